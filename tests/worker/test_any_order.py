"""Seeded runs of everything that can happen to one resource's jobs, in any order."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from support.jobs import send, shop, work

import earmark

STEPS = 150


class Story:
    def __init__(self, ledger, clock, policy, seed):
        self.ledger, self.clock, self.random = ledger, clock, random.Random(seed)
        self.buyer, self.policy = ledger.acting_as("buyer"), policy
        self.version, self.runs, self.paid = 1, [], []
        self.spender, self.wrong = None, False
        shop(ledger, overlap=policy, approve_above="5 USD", max_attempts=2, max_wait=600)

        @earmark.action(cost="{amount} USD", key="{job}")
        def buy(job: str, amount: int):
            self.check_may_spend(job)
            self.paid.append(job)
            if self.random.random() < 0.4:
                raise TimeoutError

        buy.lookup(lambda call: earmark.Applied())
        self.buy = buy

    def check_may_spend(self, id):
        job = self.ledger.job(id)
        current = [claim for claim in self.runs if claim.job.id == id][-1]
        fresh = job.version in (None, self.version) and job.due_at > self.clock.now()
        live = job.expires_at is None or job.expires_at > self.clock.now()
        self.wrong |= not (job.state == "running" and current is self.spender and fresh and live)

    def pick(self, things):
        return self.random.choice(list(things) or [None])

    def deliver(self):
        version = self.pick([None, self.version - 1, self.version, self.version, self.version + 1])
        expires_at = self.pick([None, None, self.clock.now() + timedelta(seconds=90)])
        id = self.random.getrandbits(60)
        send(self.ledger, id, version, resource="item", expires_at=expires_at)

    def move_on(self):
        self.version += 1
        self.ledger.set_resource("item", version=self.version)

    def wait(self):
        self.clock.advance(self.pick([3, 10, 61]))

    def claim(self):
        due = next(iter(self.buyer.due_jobs({"restock": [1]})), None)
        if due and (claim := self.buyer.claim_job(due.id)).lease:
            assert claim.job.version in (None, self.version)
            self.runs.append(claim)

    def spend(self):
        if claim := self.pick(self.runs[-3:]):
            self.spender, amount = claim, 9 if int(claim.job.event.id) % 3 == 0 else 1
            try:
                with self.buyer.task(claim.job.task, lease=claim.lease):
                    self.buy(claim.job.id, amount)
            except earmark.ApprovalRequired as asked:
                self.buyer.finish_job(claim.job.id, claim.lease, waiting_for=asked.quote.id)

    def finish(self):
        if claim := self.pick(self.runs[-3:]):
            how = self.pick([{}, {"error": "no"}, {"error": "no"}, {"retry_after": 0}])
            self.buyer.finish_job(claim.job.id, claim.lease, **how)

    def answer(self):
        if job := self.pick(job for job in self.jobs() if job.waiting_for):
            quote = self.ledger.review(job.waiting_for).quote
            self.ledger.acting_as("dana").approve(quote.id, quote.digest)

    def reconcile(self):
        earmark.Worker(self.ledger, [self.buy]).drain()

    def cancel(self):
        if job := self.pick(job for job in self.jobs() if not job.finished_at):
            self.ledger.cancel_job(job.id)

    def retry(self):
        if job := self.pick(job for job in self.jobs() if job.state == "failed"):
            self.ledger.retry_job(job.id)

    def jobs(self):
        return sorted(self.ledger.jobs(limit=1000), key=lambda job: job.event.id)

    def step(self):
        common = [self.deliver, self.claim, self.spend, self.finish] * 4
        rare = [self.move_on, self.wait, self.answer, self.reconcile, self.cancel, self.retry]
        refusals = earmark.LeaseLost, earmark.Expired, earmark.ResourceChanged
        with suppress(earmark.OutcomeUnknown, *refusals):
            self.pick(common + rare)()
        if self.policy in ("queue", "coalesce", "replace"):
            assert len(list(self.ledger.jobs(state="running"))) <= 1


@pytest.mark.backends("sqlite")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("policy", list(earmark.Overlap))
def test_no_stale_run_spends_and_no_job_is_stranded(ledger, clock, policy, seed):
    story = Story(ledger, clock, policy, seed)
    for _ in range(STEPS):
        story.step()
    for _ in range(3):
        clock.advance(3600)
        work(ledger, lambda job: None, story.buy)
    assert not story.wrong
    assert len(story.paid) == len(set(story.paid)) > 0
    assert [job for job in story.jobs() if not job.finished_at] == []
