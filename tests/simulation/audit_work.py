"""Auditing deliveries, resources, jobs and leases."""

from collections import Counter, defaultdict, namedtuple
from itertools import count

from simulation import policy
from simulation.books import expect, micros

DELIVERIES = [
    *["duplicate", "conflict", "denied", "unsupported", "expired", "stale"],
    *["overlap", "ahead", "admitted"],
]
TENANTS = ["denied", "admitted", "overlap"]
CLAIMS = ["not_pending", "expired", "denied", "superseded", "claimed"]
FINAL = ["succeeded", "failed", "expired", "denied", "superseded", "cancelled"]
_NEXT = {
    "new": ["waiting", "pending"],
    "waiting": ["pending", "expired", "superseded", "cancelled"],
    "pending": ["running", "expired", "denied", "superseded", "cancelled"],
    "running": ["waiting", "pending", "unknown", *FINAL],
    "unknown": ["pending", *FINAL],
    "failed": ["pending"],
}
JOBS = [f"{state} > {to}" for state, others in _NEXT.items() for to in others]
DECIDED = "A delivery gets the first outcome that applies"
FENCED = "A run that lost its lease cannot renew or finish"

Lease = namedtuple("Lease", "token until")


class Work:
    def __init__(self, reach):
        self.reach, self.latest = reach, 0
        self.events, self.leases, self.leased, self.places = {}, {}, {}, {}
        self.replaced, self.attempts = defaultdict(set), Counter()
        self.started, self.returned, self.changed_overlap = set(), {}, set()
        self.place = count()

    def has_reached(self, expiry):
        """Whether the clock has ever reached `expiry`, whatever it says now."""
        return self.latest >= expiry

    def holds_lease(self, step, id, token):
        lease = self.leases.get(id)
        return lease is not None and lease.token == token and step.now < lease.until

    def objections(self, step, job):
        if not self.holds_lease(step, job.id, step.lease):
            return ["lease_lost"]
        books = step.before
        workflow = books.workflows[job.workflow]
        state = policy.obsolete(books, job, step.now, workflow.recheck == "dispatch")
        if state is None and books.budgets[f"{job.budget}/{job.id}"].owner != workflow.actor:
            state = "denied"
        return [{"superseded": "resource_changed"}.get(state, state)] if state else []

    def check(self, step):
        changes = step.after.changes
        for was, workflow in changes["workflows"]:
            if was and was.overlap != workflow.overlap:
                self.changed_overlap.add(workflow.name)
        if step.refusal == "lease_lost":
            # The lapse is on record now, so no clock may undo it.
            token = step.args.get("lease") or step.lease
            self.leases = {
                id: lease
                for id, lease in self.leases.items()
                if lease.token != token or step.now < lease.until
            }
        elif step.refusal is None and (judge := getattr(self, f"judge_{step.command}", None)):
            judge(step)
        for was, resource in changes["resources"]:
            self.check_resource(step, was, resource)
        for was, _ in changes["events"]:
            expect(was is None or step.command == "readmit", "A decision stands", was)
        self.follow_jobs(step)
        if changes["jobs"] or changes["operations"]:
            self.check_jobs(step.after)

    def check_resource(self, step, was, resource):
        if step.command != "set_resource":
            source = step.before.sources.get(step.args.get("source"))
            trusted = source and source.authoritative and isinstance(resource.version, int)
            expect(trusted, "Only an authoritative source's event moves a resource", resource)
        if was and isinstance(was.version, str) and was.version != resource.version:
            self.replaced[was.id].add(was.version)
        elif was and isinstance(was.version, int) and not step.args.get("force"):
            expect(resource.version >= was.version, "An older version is ignored", was, resource)

    def follow_jobs(self, step):
        """Walk each job through the journal's entries, which must end where the table does."""
        states = {}
        for was, job in step.after.changes["jobs"]:
            if was is None:
                outcome = next(e.kind for e in step.after.entries if e.facts.get("job") == job.id)
                states[job.id] = {"event.admitted": "pending", "event.ahead": "waiting"}[outcome]
                self.reach("job", f"new > {states[job.id]}")
            elif was.version != job.version and was.event_id == job.event_id:
                own = step.command == "set_resource" and self.holds_lease(step, job.id, step.lease)
                expect(own, "Only a job's own run moves its pin", was, job)
        for entry in step.after.entries:
            noun, _, state = entry.kind.partition(".")
            if noun == "job" and state in (*_NEXT, *FINAL):
                id = entry.subject
                old = states.get(id) or step.before.jobs[id].state
                if (old, state) != ("unknown", "unknown"):
                    self.moved(step, step.after.jobs[id], old, state)
                states[id] = state
        for was, job in step.after.changes["jobs"]:
            expect(job.state == (states.get(job.id) or was.state), "Each move is recorded", job)
            if was is None and job.state == "pending":
                self.places[job.id] = next(self.place)

    def moved(self, step, job, old, state):
        self.reach("job", f"{old} > {state}", job)
        allowed = step.before.workflows[job.workflow].max_attempts
        if old == "failed":
            self.attempts[job.id] = 0
        if state == "pending" and (old == "failed" or job.id not in self.places):
            self.places[job.id] = next(self.place)
        if old == "running":
            self.leases.pop(job.id, None)
        if state == "running":
            self.started.add(job.id)
            self.returned.pop(job.id, None)
            self.attempts[job.id] += 1
            expect(self.attempts[job.id] <= allowed, "A job has at most max_attempts", job)
            workflow = step.before.workflows[job.workflow]
            self.leases[job.id] = Lease(step.answer.lease, step.now + workflow.lease)
            self.leased[step.answer.lease] = job.id
            self.check_turn(step.after, job, workflow)
        elif state == "failed":
            expect(self.attempts[job.id] >= allowed, "A job fails only with no attempts left", job)
        elif state == "succeeded":
            awaited = self.returned.get(job.id)
            done = awaited is not None and all(
                step.after.operations[id].state == "succeeded" for id in awaited
            )
            expect(done, "A job succeeds once its handler returned and its calls succeeded", job)

    def lane(self, books, workflow, resource, source):
        """The jobs that an event can overlap."""
        if resource is None and not source.startswith("schedule:"):
            return []
        return [
            job
            for job in books.jobs.values()
            if (job.workflow, job.resource) == (workflow, resource)
            and (resource or job.source == source)
        ]

    def check_turn(self, books, job, workflow):
        if workflow.name in self.changed_overlap:
            return
        for other in self.lane(books, job.workflow, job.resource, job.source):
            if other.id == job.id or other.state in FINAL or other.id not in self.places:
                continue
            if workflow.overlap in ("queue", "coalesce"):
                later = self.places[other.id] > self.places[job.id]
                expect(
                    later and other.state == "pending", "One runs at a time, in order", job, other
                )
            elif workflow.overlap == "replace":
                expect(other.state != "running", "A new job replaces the old", job, other)

    def check_jobs(self, books):
        in_doubt = {one.job_id for one in books.operations.values() if one.state == "unknown"}
        for job in books.jobs.values():
            fits = job.state == "running" or (job.state == "unknown") == (job.id in in_doubt)
            expect(fits, "A job is unknown while one of its operations is", job)

    def judge_deliver(self, step):
        source, event = step.args["source"], step.args["event"]
        if (first := self.events.get((source, event.id))) is None:
            self.events[source, event.id] = event, step.answer.outcome
            self.check_outcome(step, source, event, self.outcome_of(step, source, event))
            return
        same = vars(first[0]) == vars(event)
        self.check_outcome(step, source, event, "duplicate" if same else "conflict")
        changes = step.after.changes
        expect(not changes["jobs"] and not changes["resources"], "A repeat starts nothing")
        expect(not same or step.answer.original == first[1], "A duplicate names the first outcome")
        kept = [e for e in step.after.events.values() if e.name.startswith(f"{source}/{event.id}/")]
        expect(same or len(kept) > 1, "Both sides of a conflict are kept", kept)

    def judge_readmit(self, step):
        source = step.args["source"]
        event, _ = self.events[source, step.args["event_id"]]
        was = step.before.events[f"{source}/{event.id}/"]
        expect(was.job_id is None, "Only a refused event is readmitted", was)
        self.check_outcome(step, source, event, self.outcome_of(step, source, event))

    def check_outcome(self, step, source, event, due):
        expect(step.answer.outcome == due, DECIDED, due, step.answer, event)
        self.reach("delivery", due)
        if due == "overlap" and step.before.workflows[event.workflow].overlap == "coalesce":
            job = step.after.jobs[step.answer.job_id]
            expect(job.event_id == event.id, "A coalesced job carries the newest event", job)
        kinds = [e.kind for e in step.after.entries if e.subject == f"{source}/{event.id}"]
        expect(kinds == [f"event.{due}"], "Each delivery is recorded", kinds)
        made = [job for was, job in step.after.changes["jobs"] if was is None]
        expect(len(made) == (due in ("ahead", "admitted")), "Only admission makes a job", made)
        for job in made:
            tenant = policy.tenant_of(step.before, step.before.workflows[job.workflow], event)
            expect(job.budget == tenant, "A job runs in the budget that its event names", job)
        if event.spend_from and due in TENANTS:
            self.reach("tenant", due)

    def outcome_of(self, step, source, event):
        books = step.before
        workflow, resource = (
            books.workflows.get(event.workflow),
            books.resources.get(event.resource),
        )
        if not workflow or not policy.is_listed(workflow, source):
            return "denied"
        if not policy.may_use(resource, workflow.actor):
            return "denied"
        if not policy.tenant_of(books, workflow, event):
            return "denied"
        if event.workflow_version not in workflow.versions:
            return "unsupported"
        if event.expires_at and step.now >= micros(event.expires_at):
            return "expired"
        ordered = isinstance(event.version, int)
        ahead = event.resource and (not resource or event.version not in (None, resource.version))
        if ahead and resource:
            older = (
                ordered and isinstance(resource.version, int) and event.version < resource.version
            )
            if older or event.version in self.replaced[resource.id]:
                return "stale"
        if ahead and ordered and source in books.sources and books.sources[source].authoritative:
            moved = step.after.resources.get(event.resource)
            expect(moved and moved.version == event.version, "Its source's word moves it", moved)
            # Moving it wakes and supersedes waiting jobs before overlap is tested.
            ahead, books = False, step.after
        for job in self.lane(books, workflow.name, event.resource, source):
            if job.id in step.before.jobs and self.stands_for(step, job, event, workflow, ahead):
                return "overlap"
        return "ahead" if ahead else "admitted"

    def stands_for(self, step, job, event, workflow, ahead):
        has_run = job.id in self.started
        if workflow.overlap == "coalesce":
            return not ahead and job.state == "pending" and not has_run
        if workflow.overlap not in ("skip", "once") or job.version != event.version:
            return False
        if workflow.overlap == "once" and has_run:
            return True
        if job.state not in ("waiting", "pending"):
            return job.state not in FINAL
        # One that can never run stands for nothing.
        ends = [job.expires_at]
        if job.state == "waiting":
            ends.append((job.waited_since or job.created_at) + workflow.max_wait)
        wanted = (
            policy.is_listed(workflow, job.source)
            and job.workflow_version in workflow.versions
            and policy.may_run_in(workflow, job.budget)
        )
        return wanted and not any(end is not None and step.now >= end for end in ends)

    def judge_claim_job(self, step):
        was, outcome = step.before.jobs[step.args["id"]], str(step.answer.outcome)
        self.reach("claim", outcome)
        promise, job = "Authority is checked again at the claim", step.after.jobs[was.id]
        expect(job.attempts == was.attempts + (outcome == "claimed"), "Only a claim counts", job)
        if outcome == "not_pending":
            due = job.state == "pending" and job.due_at is not None and step.now >= job.due_at
            expect(not due, "A job that is due can be claimed", job)
            return
        lease = self.leases.get(was.id)
        expect(lease is None or step.now >= lease.until, "A live lease is never taken", was)
        if (was.state, outcome) != ("waiting", "expired"):
            due = policy.obsolete(step.before, was, step.now) or "claimed"
            expect(outcome == due, promise, due, outcome, was)

    def judge_renew_job(self, step):
        id, token = step.args["id"], step.args["lease"]
        expect(self.holds_lease(step, id, token), FENCED, step.before.jobs[id])
        workflow = step.before.workflows[step.before.jobs[id].workflow]
        self.leases[id] = Lease(token, step.now + workflow.lease)

    def judge_finish_job(self, step):
        id, args = step.args["id"], step.args
        if not self.holds_lease(step, id, args["lease"]):
            expect(not step.after.changes["jobs"], FENCED, step.before.jobs[id])
        elif "waiting_for" in args or "retry_after" in args:
            self.attempts[id] -= 1
        elif "error" not in args:
            operations = step.before.operations.values()
            self.returned[id] = [o.id for o in operations if (o.job_id, o.state) == (id, "unknown")]
