"""The auditor: after each step it compares the ledger with its own model and the shops' records.

It imports nothing of Earmark. Its tables of transitions are written by hand from the manual.
"""

from collections import Counter, namedtuple

from simulation.audit_money import APPROVALS, OPERATIONS, Money
from simulation.audit_work import CLAIMS, DELIVERIES, JOBS, Work
from simulation.books import Books, expect

REFUSALS = [
    *["invalid_input", "not_found", "denied", "conflict", "expired", "resource_changed"],
    *["approval_required", "approval_rejected", "approval_mismatch", "approval_used"],
    *["over_budget", "lease_lost", "outcome_unknown", "unavailable", "corrupt"],
]
GOALS = {
    "operation": OPERATIONS,
    "approval": APPROVALS,
    "job": JOBS,
    "release": ["rejection", "cancel", "deadline", "person"],
    "delivery": DELIVERIES,
    "claim": CLAIMS,
    "refusal": REFUSALS,
}
"""All that a run must reach."""

Step = namedtuple("Step", "command id actor lease args now answer refusal before after")
"""One request as the ledger saw it, even if its caller never heard the answer."""


class Auditor:
    def __init__(self, sql, shops, balances):
        self.sql, self.books, self.reached = sql, Books(), Counter()
        self.steps, self.work = 0, Work(self.reach)
        self.money = Money(self.reach, self.work, shops, balances)

    def reach(self, kind, what, *facts):
        expect(what in GOALS[kind], f"The manual has no {kind} '{what}'", *facts)
        self.reached[kind, what] += 1

    def check(self, **exchange):
        self.steps += 1
        before, self.books = self.books, self.books.next(self.sql)
        step = Step(**exchange, before=before, after=self.books)
        self.work.latest = max(self.work.latest, step.now)
        # Money goes first, since it judges by the leases as they were before this step.
        self.money.check(step)
        self.work.check(step)
        self.check_journal(step)

    def check_journal(self, step):
        entries, changes = step.after.entries, step.after.changes
        promise = "Each decision is recorded, with its reason, in the transaction that made it"
        expect(all(entry.command.hex() == step.id for entry in entries), promise, entries)
        if step.refusal:
            self.reach("refusal", step.refusal)
        if step.refusal == "unavailable":
            expect(not entries and not any(changes.values()), "A failed request changes nothing")
        elif step.refusal:
            reasons = [
                e.facts.get("reason") for e in entries if e.facts.get("code") == step.refusal
            ]
            expect(any(reasons), promise, entries)
        expect(entries or not changes["approvals"], promise, changes["approvals"])
        for table in ("operations", "resources", "workflows"):
            for _, record in changes[table]:
                expect(any(entry.subject == record[0] for entry in entries), promise, record)
        for entry in entries:
            if entry.kind in _EXPLAINED:
                expect(entry.facts.get("reason"), promise, entry)


_EXPLAINED = {
    "operation.released",
    *(f"job.{state}" for state in ("failed", "expired", "denied", "superseded", "cancelled")),
    *(f"event.{outcome}" for outcome in DELIVERIES if outcome not in ("admitted", "duplicate")),
}
