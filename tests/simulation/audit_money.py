"""Auditing quotes, approvals, operations and balances."""

from collections import defaultdict

from simulation import policy, rulebook
from simulation.audit_calls import FROZEN, REPLAY
from simulation.audit_rules import FOR_CAUSE
from simulation.books import DAY, SECOND, expect, micros, millionths

MARGIN, MEMORY = 60 * SECOND, DAY
OPERATIONS = [
    *["new > reserved", "reserved > unknown", "reserved > released", "new > succeeded"],
    *["unknown > succeeded", "unknown > released", "released > succeeded", "succeeded > released"],
]
APPROVALS = [
    *["new > pending", "new > granted", "new > used", "new > rejected"],
    *["pending > granted", "pending > used", "pending > rejected", "pending > revoked"],
    *["granted > pending", "granted > used", "granted > rejected", "granted > revoked"],
    *["used > revoked", "revoked > rejected"],
]
ONE_USE = "An approval covers one quote, one proposer and one operation"
HELD = "Unknown money is freed by evidence alone"
RECHECKED = "Authority is checked again at each dispatch"
NOT_REVIVED = "Nothing recorded as expired is revived"


class Money:
    def __init__(self, reach, work, rules, calls, shops):
        self.reach, self.work, self.rules, self.calls, self.shops = reach, work, rules, calls, shops
        self.paid_by, self.tokens, self.votes = {}, {}, defaultdict(set)
        self.expired, self.rejected = set(), set()
        self.fenced = set()
        """The quotes of calls that were unanswered at the migration, which may have lapsed with it."""
        self.mistakable = set()
        """Operations that a person released or reversed. People can be wrong, and nothing else may be."""

    def check(self, step):
        changes = step.after.changes
        for was, quote in changes["quotes"]:
            if was is not None:
                self.check_changed(step, was, quote)
        if judge := getattr(self, f"judge_{step.command}", None):
            judge(step)
        for was, approval in changes["approvals"]:
            self.check_approval(step, was, approval)
        for was, operation in changes["operations"]:
            self.check_operation(step, was, operation)
        if changes["operations"]:
            self.check_shops(step.after)

    def check_changed(self, step, was, quote):
        elsewhere = step.command == "begin_call" and self.calls.was_turned_down(quote.id)
        turned_down = was.turned_down or step.command in ("reject", "revoke") or elsewhere
        if was._replace(asked=quote.asked, turned_down=turned_down and quote.turned_down) == quote:
            return
        left = {"prune_batch": was.labels, "forget_batch": {}}.get(step.command)
        expect(was._replace(pruned=True, labels=left) == quote, "A quote never changes", was, quote)
        books = step.after
        states = {o.state for o in books.operations.values() if o.quote_id == quote.id}
        if step.now < quote.expires_at:
            states |= {a.state for a in books.approvals.values() if a.quote_id == quote.id}
        unfinished = states & {"reserved", "unknown", "pending", "granted"}
        expect(not unfinished, "Only finished work is pruned", quote, unfinished)

    def check_shops(self, books):
        """The ledger against what really happened."""
        effects = {}
        for shop in self.shops.values():
            expect(len(set(shop.sent)) == len(shop.sent), "No operation is sent twice", shop.sent)
            for id in shop.sent:
                expect(id in self.tokens, "An operation is unknown before it is sent", id)
            effects.update(shop.effects)
        for operation in books.operations.values():
            effect = effects.get(operation.id)
            if operation.outside:
                continue
            if operation.state == "succeeded":
                spent = effect and millionths(effect.cost)
                expect(operation.committed == spent, "It commits what was spent", operation, effect)
            elif effect and operation.id not in self.mistakable:
                expect(operation.state == "unknown", HELD, operation, effect)
        for ids in self.calls.identities.values():
            paid = [id for id in ids if id in effects and id not in self.mistakable]
            expect(len(paid) <= 1, "Nothing is paid twice", paid)

    def check_approval(self, step, was, approval):
        if was is None or was.state != approval.state:
            self.reach("approval", f"{was.state if was else 'new'} > {approval.state}", approval)
        quote = step.after.quotes[approval.quote_id]
        if step.command in ("approve", "begin_call"):
            self.votes[approval.id].add(step.actor)
        for entry in step.after.entries:
            if entry.kind == "operation.granted" and entry.facts["approval"] == approval.id:
                self.votes[approval.id].add(step.after.grants[entry.facts["grant"]].by)
        expect(set(approval.votes) <= self.votes[approval.id], "Each vote was cast", approval)
        if approval.state == "granted":
            voters = rulebook.with_grants(step.after, quote, approval.votes, step.now)
            expect(rulebook.is_approved(step.after, quote, voters), ONE_USE, approval)
        if approval.state == "rejected":
            self.rejected.add(quote.id)

    def check_operation(self, step, was, operation):
        quote, state = step.after.quotes[operation.quote_id], operation.state
        if was is None and step.command == "record":
            self.reach("operation", f"new > {state}", operation)
            return
        if was is None:
            self.check_reservation(step, operation, quote)
        old = was.state if was else "reserved"
        if state != old:
            self.reach("operation", f"{old} > {state}", operation)
        if state in ("reserved", "unknown"):
            expect(operation.held >= (was.held if was else quote.amount), HELD, was, operation)
        if (old, state) == ("reserved", "unknown"):
            expect(getattr(step.answer, "call", None), "Only a won claim makes it unknown")
            expect(quote.id not in self.rejected, "A rejection is final", quote)
        elif (old, state) == ("reserved", "released"):
            if step.now >= quote.expires_at and step.command == "release_expired":
                self.expired.add(quote.id)
            elif step.command not in ("cancel", "revoke", "reject", "claim_dispatch"):
                expect(step.now >= quote.expires_at, "A live reservation is kept", operation)
        elif (old, state) == ("unknown", "released"):
            self.reach("release", self.way_released(step, was), operation)
        elif (old, state) == ("succeeded", "released"):
            self.mistakable.add(operation.id)
        elif (old, state) == ("unknown", "succeeded") and step.command != "resolve":
            expect(not was.disputed, "A dispute waits for a person", was)
            if operation.committed > operation.amount:
                self.check_dearer(step, operation, quote._replace(amount=operation.committed))

    def check_dearer(self, step, operation, dearer):
        books, at = step.after, operation.dispatched_at
        ruling = rulebook.ruling(books, dearer, step.now, operation.id, at=at)
        unasked = rulebook.is_approved(books, dearer, [dearer.proposer], ruling.asked)
        over = policy.exceeded(books, dearer, at, operation.id) or ruling.refusals
        expect(unasked and not over, "More than quoted needs room", operation, over)

    def check_reservation(self, step, operation, quote):
        self.reach("operation", "new > reserved")
        approval = step.after.approvals[operation.approval_id]
        first = self.paid_by.setdefault(approval.id, operation.id)
        expect(first == operation.id, ONE_USE, first, operation)
        terms = quote.id, quote.proposer, quote.amount, quote.budget
        actual = approval.quote_id, operation.actor, operation.amount, operation.budget
        expect(terms == actual and approval.state == "used", ONE_USE, approval, operation)
        expect(policy.is_countable(step.after, quote), "No budget is passed by for its unit", quote)
        expect(not any(b.frozen for b in step.after.path(quote.budget)), FROZEN, operation)
        over = policy.exceeded(step.after, quote, step.now, operation.id)
        expect(not over, "No reservation takes a budget past its limit", operation, over)

    def way_released(self, step, was):
        evidence, too_late = step.args.get("evidence"), was.deadline + MARGIN
        no_effect = getattr(evidence, "kind", None) == "no_effect"
        if step.command == "resolve":
            budgets = step.before.path(was.budget)
            may = step.actor == "admin" or policy.has_role(budgets, step.actor, "approvers")
            expect(
                no_effect and may and step.actor != was.actor and step.now >= too_late, HELD, was
            )
            self.mistakable.add(was.id)
            return "person"
        shop = self.shops[was.action]
        if no_effect:
            expect(was.id in shop.closed, HELD, was)
            return "cancel" if step.args.get("cancelled") else "rejection"
        looked = step.command == "end_lookup" and not step.args.get("error") and evidence is None
        expect(looked and shop.enforces_deadline and not was.pending, HELD, was)
        in_time = (
            too_late < micros(step.args["started_at"]) and step.now < was.dispatched_at + MEMORY
        )
        expect(in_time, HELD, was)
        return "deadline"

    def objections(self, step, quote, approval, operation=None):
        """The codes of all that stands against spending on a quote now, in the manual's order.

        `operation` is given at a dispatch. The rules' own refusals are left to `Rules`.
        """
        books, found = step.before, []
        resource = books.resources.get(quote.resource)
        if (
            step.actor not in (quote.proposer, "admin")
            or not policy.may_spend(books, quote.budget, quote.proposer)
            or not policy.may_use(resource, quote.proposer)
            or any(budget.frozen for budget in books.path(quote.budget))
        ):
            found.append("denied")
        if job_id := quote.job_id or self.work.leased.get(step.lease):
            found += self.work.objections(step, books.jobs[job_id])
        if step.now >= quote.expires_at or quote.id in self.expired or quote.pruned:
            found.append("expired")
        if resource and resource.version != quote.version:
            found.append("resource_changed")
        if approval.quote_id != quote.id:
            found.append("approval_mismatch")
        if approval.state in ("rejected", "revoked"):
            found.append("approval_rejected")
        if step.command == "reserve" and approval.id in self.paid_by:
            found.append("approval_used")
        books, quote = step.after, step.after.quotes[quote.id]
        if operation:
            voters = rulebook.still_voting(books, operation, step.now)
            asked = rulebook.ruling(books, quote, step.now, totals=False).asked
        else:
            own = step.args["id"] if step.args["id"] not in step.before.operations else None
            voters, asked = rulebook.with_grants(books, quote, approval.votes, step.now, own), ()
        if not rulebook.is_approved(books, quote, voters, asked):
            found.append("approval_required")
            if operation and len(voters) < len(approval.votes):
                self.reach("grant", "lapsed before dispatch")
        return found

    def check_code(self, step, quote, code, found):
        """A refusal names the first objection. A job that has ended may name its own cause."""
        if code == "invalid_input":
            expect(not policy.is_countable(step.before, quote), "A refusal has a cause", quote)
        elif code == "expired" and quote.id in self.fenced:
            self.expired.add(quote.id)
        elif code == "expired" and self.work.has_reached(quote.expires_at):
            # Inside a job, the expiry that went on record may have been the job's.
            self.expired.update([] if quote.job_id or step.lease else [quote.id])
        elif "lease_lost" not in found:
            expect([code] == found[:1], FOR_CAUSE, code, found, quote)

    def judge_approve(self, step):
        quote = step.before.quotes.get(step.args["quote_id"])
        if step.refusal == "expired":
            over = step.now >= quote.expires_at or quote.pruned
            self.check_code(step, quote, "expired", ["expired"] * over)
        elif step.refusal:
            self.rules.names_its_rule(step, [quote])
        elif step.after.changes["approvals"]:
            expect(step.args["digest"] == quote.digest, "A vote is for the digest that was seen")
            expect(step.now < quote.expires_at and quote.id not in self.expired, NOT_REVIVED, quote)
            expect(quote.id not in self.rejected, "A rejection is final", quote)

    def judge_reserve(self, step):
        books, args = step.before, step.args
        quote, approval = books.quotes[args["quote_id"]], books.approvals[args["approval_id"]]
        if step.refusal == "unavailable":
            return
        found = self.objections(step, quote, approval)
        if earlier := books.operations.get(args["id"]):
            same = (earlier.quote_id, earlier.approval_id) == (quote.id, approval.id)
            fair = [None if same else "conflict", *(code for code in found if code == "denied")]
            expect(step.refusal in fair and not step.after.changes["operations"], REPLAY, earlier)
        elif step.refusal is None:
            expect("approval_used" not in found, ONE_USE, approval)
            expect(quote.id not in self.expired, NOT_REVIVED, quote)
            expect(not found, "A reservation passes every check", found, quote, approval)
        elif self.rules.names_its_rule(step, [quote]):
            expect(set(found) <= {"approval_required"}, FOR_CAUSE, step.refusal, found)
        else:
            full = policy.exceeded(step.after, quote, step.now, late=True)
            self.check_code(step, quote, step.refusal, found + ["over_budget"] * bool(full))

    def judge_claim_dispatch(self, step):
        if step.refusal:
            return
        was = step.before.operations[step.args["id"]]
        if step.answer.call:
            self.check_permission(step, was.id)
        elif was.state == "reserved":
            quote, approval = (
                step.before.quotes[was.quote_id],
                step.before.approvals[was.approval_id],
            )
            code = step.answer.operation.code
            found = self.objections(step, quote, approval, was)
            refusals = rulebook.ruling(step.after, quote, step.now, totals=False).refusals
            if code not in refusals.values() or set(found) - {"approval_required"}:
                self.check_code(step, quote, code, found)

    def check_permission(self, step, id):
        """The ledger has told a caller to go ahead."""
        operation, token = step.after.operations[id], step.args["token"]
        expect(operation.state == "unknown", "An operation is unknown before it is sent", operation)
        expect(self.tokens.setdefault(id, token) == token, "One claim wins", operation)
        expect(step.now < operation.deadline, "A claim wins only before its deadline", operation)
        quote = step.after.quotes[operation.quote_id]
        approval = step.after.approvals[operation.approval_id]
        found = self.objections(step, quote, approval, operation)
        found += rulebook.ruling(step.after, quote, step.now, totals=False).refusals
        expect("lease_lost" not in found, "A run that lost its lease cannot spend", operation)
        expect(not found and policy.is_countable(step.before, quote), RECHECKED, found, operation)
        expect(step.answer.call.digest == quote.digest, "What was approved is what runs")

    def judge_begin_call(self, step):
        if step.refusal is None and step.answer.call:
            self.check_permission(step, step.answer.operation.id)

    def judge_settle(self, step):
        """Evidence is taken from whoever made the call, whatever has become of their rights."""
        expect(step.refusal in (None, "unavailable"), "Evidence is always recorded", step.refusal)
        self.judge_end_lookup(step)

    judge_end_call = judge_settle

    def judge_end_lookup(self, step):
        if step.refusal or (evidence := step.args["evidence"]) is None:
            return
        operation = step.after.operations[step.args["id"]]
        if evidence.kind == "pending":
            return
        if step.before.operations[operation.id].reversed:
            taken = not step.after.changes["operations"]
        elif evidence.kind == "no_effect":
            taken = operation.state == "released"
        elif evidence.digest != step.after.quotes[operation.quote_id].digest:
            was = step.before.operations[operation.id]
            taken = operation.disputed if was.state == "unknown" else operation.state == "succeeded"
        elif operation.state == "unknown":
            taken = operation.disputed and operation.amount < operation.held
            taken = taken and operation.held == millionths(evidence.amount)
        else:
            taken = operation.state == "succeeded"
        expect(taken, "Evidence settles an operation, or disputes it", operation, evidence)
