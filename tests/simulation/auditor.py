"""The auditor: after each step it compares the ledger with its own model and the shops' records.

It imports nothing of Earmark. Its tables of transitions are written by hand from the manual.
"""

from collections import Counter, namedtuple

from simulation.audit_calls import REPEATS, Calls
from simulation.audit_later import LATER, Later
from simulation.audit_money import APPROVALS, OPERATIONS, Money
from simulation.audit_rules import GRANTS, RULINGS, Rules
from simulation.audit_work import CLAIMS, DELIVERIES, JOBS, TENANTS, Work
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
    "rule": RULINGS,
    "grant": GRANTS,
    "later": LATER,
    "repeat": REPEATS,
    "tenant": TENANTS,
}
"""All that a run must reach."""

Step = namedtuple("Step", "command id actor lease args now answer refusal error before after")
"""One request as the ledger saw it, even if its caller never heard the answer."""


class Auditor:
    def __init__(self, sql, shops, ledger):
        self.sql, self.books, self.reached, self.steps = sql, Books(), Counter(), 0
        self.ledger = ledger
        """It is asked only what a user would be shown. None while the ledger has format 1."""
        self.work, self.later = Work(self.reach), Later(self.reach)
        self.rules = Rules(self.reach, self.work)
        self.calls = Calls(self.reach, self.work, self.rules)
        self.money = Money(self.reach, self.work, self.rules, self.calls, shops)

    def reach(self, kind, what, *facts):
        expect(what in GOALS[kind], f"The manual has no {kind} '{what}'", *facts)
        self.reached[kind, what] += 1

    def check(self, **exchange):
        self.steps += 1
        before, self.books = self.books, self.books.next(self.sql, 2 if self.ledger else 1)
        step = Step(**exchange, before=before, after=self.books)
        self.work.latest = max(self.work.latest, step.now)
        self.rules.follow(step)
        # Work goes last, since the others judge by the leases as they were before this step.
        for part in self.later, self.calls, self.money, self.rules, self.work:
            part.check(step)
        self.check_journal(step)
        if self.ledger:
            self.check_shown(step)

    def check_shown(self, step):
        """The balances that this step may have changed, and the inbox."""
        books = step.after
        operations = [one for _, one in books.changes["operations"]]
        paths = {one.budget for one in operations}
        paths |= {budget.path for was, budget in books.changes["budgets"] if was}
        if step.command == "set_rule" and not step.refusal:
            paths.add(step.args["budget"])
        elif step.command in ("reverse", "record", "credit") and not step.refusal:
            paths.add(
                step.answer.budget
            )  # A repeat changes no operation, and must change no total.
        if paths and not operations:
            operations = books.operations.values()
        quotes = [one.quote_id for one in operations]
        self.rules.check_balances(self.ledger, books, step.now, paths, quotes)
        if any(one.pending for _, one in books.changes["operations"]):
            self.later.check_inbox(self.ledger, books, step.now)

    def check_every_balance(self, now):
        books = self.books
        quotes = [one.quote_id for one in books.operations.values()]
        self.rules.check_balances(self.ledger, books, now, books.budgets, quotes)

    def check_migration(self, ledger, now):
        self.ledger, self.books = ledger, self.books.next(self.sql)
        changed = [change for changes in self.books.changes.values() for change in changes]
        expect(not changed, "A migration keeps all that the ledger held", *changed)
        self.check_every_balance(now)
        self.calls.of_format_1.update(self.books.operations)
        operations = self.books.operations.values()
        self.money.fenced = {one.quote_id for one in operations if one.state == "unknown"}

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
                subject = step.args["budget"] if step.command == "forget_batch" else record[0]
                expect(any(entry.subject == subject for entry in entries), promise, record)
        for entry in entries:
            if entry.kind in _EXPLAINED:
                expect(entry.facts.get("reason"), promise, entry)


_EXPLAINED = {
    "operation.released",
    *(f"job.{state}" for state in ("failed", "expired", "denied", "superseded", "cancelled")),
    *(f"event.{outcome}" for outcome in DELIVERIES if outcome not in ("admitted", "duplicate")),
}
