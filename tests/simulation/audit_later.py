"""Auditing what follows a call: pending payments, reversals, credits and outside spend."""

from collections import defaultdict

from simulation import policy
from simulation.audit_calls import REPLAY
from simulation.books import expect, micros, millionths

LATER = [
    *["pending", "pending, and not found", "pending, and overdue", "reversed", "reversed again"],
    *["reversal undone", "amended", "recorded", "recorded again", "settled ran again"],
]
ONCE = "A reversal counts once"


class Later:
    def __init__(self, reach):
        self.reach, self.credits = reach, defaultdict(dict)
        self.pending_until, self.reversed, self.by_person = {}, set(), set()
        self.calls_back = set()

    def check(self, step):
        if step.refusal is None and (judge := getattr(self, f"judge_{step.command}", None)):
            judge(step)
        for was, operation in step.after.changes["operations"]:
            self.check_operation(step, was, operation)

    def check_operation(self, step, was, operation):
        id = operation.id
        if was is None and step.args.get("calls_back"):
            self.calls_back.add(id)
        if was and was.reversed and operation.state != "released":
            undone = step.command == "resolve" and step.args["evidence"].kind == "applied"
            expect(undone, "Only a person undoes a reversal", was, operation)
            self.reversed.discard(id)
            self.reach("later", "reversal undone")
        elif was and (was.state, operation.state) == ("succeeded", "released"):
            amended = step.args.get("amend") and id in self.by_person
            promise = "A payment stands until it is reversed, or a person's slip is amended"
            expect(step.command == "reverse" or amended, promise, was)
            if amended:
                self.reach("later", "amended")
        if was and was.state != operation.state:
            (self.by_person.add if step.command == "resolve" else self.by_person.discard)(id)
        expect(operation.reversed == (id in self.reversed), ONCE, operation)
        back = 0 if operation.reversed else sum(self.credits[id].values())
        expect(operation.credited == back, "A credit counts once", operation, back)
        expect(operation.state == "succeeded" or not operation.committed, ONCE, operation)

    def judge_credit(self, step):
        amount = millionths(step.args["amount"])
        first = self.credits[step.args["id"]].setdefault(step.args["key"], amount)
        expect(first == amount, REPLAY, step.args)

    def judge_reverse(self, step):
        was = step.before.operations[step.args["id"]]
        budgets = step.before.path(was.budget)
        may = step.actor == "admin" or policy.has_role(budgets, step.actor, "reconcilers")
        may = may and (was.outside or step.actor != was.actor)
        expect(may, "A reconciler reverses, and never their own payment", step.actor, was)
        if was.id in self.reversed:
            expect(not step.after.changes["operations"], ONCE, was)
            self.reach("later", "reversed again")
        else:
            expect(was.state == "succeeded", "Only a payment that succeeded is reversed", was)
            self.reversed.add(was.id)
            self.reach("later", "reversed")
        expect(step.after.operations[was.id].state == "released", ONCE, was)

    def judge_record(self, step):
        args, operation = step.args, step.after.operations[step.answer.id]
        root = args["budget"].split("/")[0]
        known = [o.id for o in policy.under(step.before, root) if o.reference == args["reference"]]
        if known:
            booked = step.after.changes["operations"]
            expect(operation.id in known and not booked, "A reference is booked once", operation)
            self.reach("later", "recorded again")
            return
        at = micros(args.get("at")) or step.now
        due = "succeeded", 1, args["budget"], millionths(args["amount"]), min(at, step.now)
        fields = "state", "outside", "budget", "committed", "dispatched_at"
        booked = tuple(getattr(operation, name) for name in fields)
        expect(booked == due, "Outside spend is booked as it was reported", operation, due)
        self.reach("later", "recorded")

    def judge_settle(self, step):
        was, evidence = step.before.operations[step.args["id"]], step.args["evidence"]
        operation = step.after.operations[was.id]
        if was.state != "unknown" or was.disputed:
            return
        if getattr(evidence, "kind", None) == "pending":
            within = int(evidence.within.total_seconds() * 10**6)
            self.pending_until.setdefault(was.id, step.now + within)
            self.reach("later", "pending")
        elif evidence is None and was.id in self.pending_until:
            self.reach("later", "pending, and not found")
        else:
            return
        stays = operation.state == "unknown" and operation.pending
        expect(stays, "A pending payment stays held until its receiver says more", operation)

    judge_end_call = judge_end_lookup = judge_settle

    def judge_begin_lookup(self, step):
        for lookup in step.answer if isinstance(step.answer, list) else [step.answer]:
            operation = step.after.operations[lookup.operation.id]
            if operation.pending and lookup.may_cancel:
                promise = "A pending payment is not cancelled before its time"
                expect(step.now >= self.pending_until[operation.id], promise, operation)
                self.reach("later", "pending, and overdue")

    judge_take_lookups = judge_begin_lookup

    def judge_take_callbacks(self, step):
        if step.answer:
            self.reach("later", "settled ran again")

    def check_inbox(self, ledger, books, now):
        pending = {id for id in self.pending_until if books.operations[id].pending}
        listed = {item.id for item in ledger.inbox()} & pending if pending else set()
        overdue = {id for id in pending if now >= self.pending_until[id]}
        expect(listed <= overdue, "A pending payment enters no inbox before its time", listed)
