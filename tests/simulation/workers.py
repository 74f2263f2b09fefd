"""Sources, workers, and those who get in their way."""

from contextlib import suppress

import earmark
from earmark.admission.schedules import fire_schedules
from simulation.actions import Declined
from simulation.actors import COMMITS
from simulation.audit_work import FINAL
from simulation.business import Business


class Cast(Business):
    """All the actors of one history."""

    def __init__(self, world):
        super().__init__(world)
        self.events, self.plans = [], {}

    async def source(self):
        """Delivers new events, and old ones again, sometimes changed."""
        for _ in range(self.pick([1, 2])):
            if self.events and self.chance(0.25):
                source, event = self.pick(self.events)
                if self.chance(0.4):
                    change = self.pick([{"data": 2}, {"expires_at": self.soon(900)}])
                    event = earmark.Event(**vars(event) | change)
            else:
                source, event = self.pick(["erp", "hook"] * 10 + ["stranger"]), self.new_event()
                self.events.append((source, event))
            if (decision := await self.admin.deliver(source, event)).job_id:
                self.meanwhile(0.6, self.owner if decision.outcome == "ahead" else self.worker)

    def new_event(self):
        if "serve" in self.world.books.workflows and self.chance(0.2):
            return self.tenants_event()
        resource, version = self.pick(["item"] * 5 + ["repo", None, "unseen"]), None
        if resource == "repo":
            version = self.pick(COMMITS)
        elif resource and self.chance(0.9):
            version = self.world.books.resources["item"].version + self.pick([-1, 0, 0, 0, 0, 1])
        return earmark.Event(
            id=self.fresh("e"),
            workflow="restock" if self.chance(0.85) else "review",
            workflow_version=1 if self.chance(0.96) else 2,
            resource=resource,
            version=version,
            expires_at=self.soon(None, None, 45, 45, 400) if self.chance(0.96) else self.soon(-1),
            labels=self.labels() if self.chance(0.5) else {},
        )

    async def worker(self):
        """Claims a job and runs its handler, which makes the same calls at each attempt."""
        if self.chance(0.15):
            await self.admin._session.run(fire_schedules)
        if job := self.one("jobs", *["pending"] + ["running", "waiting"] * self.chance(0.5)):
            await self.run(job)

    async def run(self, job):
        me = self.acting(self.world.books.workflows[job.workflow].actor)
        if (claim := await me.claim_job(job.id)).lease:
            ending = await self.handle(me, claim)
            await me.finish_job(job.id, claim.lease, **ending)
            self.meanwhile(0.4, self.worker, self.reconciler, self.approver, self.operator)

    async def handle(self, me, claim):
        job = claim.job
        plan = self.plans.setdefault(
            job.id, [self.new_call(0.6) for _ in range(self.pick([1, 2, 3]))]
        )
        try:
            async with me.task(job.task, lease=claim.lease):
                for call in plan:
                    self.interrupt(job)
                    if self.chance(0.2):
                        await me.renew_job(job.id, claim.lease)
                    if job.resource == "item" and self.chance(0.05):
                        await me.set_resource("item", version=(job.version or 0) + 1)
                    # A framework may tell the model of a failure, and carry on.
                    with suppress(*[earmark.OutcomeUnknown, Declined] * self.chance(0.7)):
                        path = self.pick([job.task, job.task, job.budget])
                        await (self.buy(me, path) if self.chance(0.12) else self.call(*call))
                if self.in_doubt(job) and self.chance(0.7):
                    self.interrupt(job)
                    await self.call("pay", self.fresh(""), "1 USD")
        except earmark.ApprovalRequired as asked:
            if asked.quote.job_id == job.id:
                return {"waiting_for": asked.quote.id}
            return {"error": "ApprovalRequired"}
        except (earmark.EarmarkError, Declined) as error:
            if isinstance(error, earmark.LeaseLost) and self.world.fault("clock goes back"):
                self.world.advance(-30)
            return {"error": type(error).__name__}
        return self.pick([{}, {}, {}, {"error": "a bug"}, {"retry_after": 0}])

    def in_doubt(self, job):
        operations = self.world.books.operations.values()
        return any((one.job_id, one.state) == (job.id, "unknown") for one in operations)

    def interrupt(self, job):
        """Change the world under a run, and the more readily if it has money in doubt."""
        world = self.world
        if not world.calm and self.chance(0.8 if self.in_doubt(job) else 0.3):
            world.start(self.upset(job), "upset")
            world.running.wakes = world.turn + 4

    async def upset(self, job):
        world, how = self.world, self.pick(["cancel", *["version", "permission", "pause"] * 2])
        if job.expires_at and job.expires_at < job.due_at and self.chance(0.7):
            world.advance(max(0, (job.expires_at - world.clock.now()).total_seconds()))
        elif how == "pause":
            # The run wakes to find that its lease has lapsed, and perhaps gone to another.
            world.advance(max(0, (job.due_at - world.clock.now()).total_seconds()))
            self.meanwhile(0.3, self.timekeeper)
            await self.run(job)
        elif how == "cancel":
            await self.admin.cancel_job(job.id, reason="not needed")
        elif how == "version":
            await self.owner()
        else:
            await self.censor(job.workflow)

    async def operator(self):
        if job := self.one("jobs", "failed"):
            await self.admin.retry_job(job.id)
        elif self.events and self.chance(0.3):
            source, event = self.pick(self.events)
            await self.admin.readmit(source, event.id)
        elif job := self.pick(j for j in self.world.books.jobs.values() if j.state not in FINAL):
            await self.admin.cancel_job(job.id, reason="not needed")
