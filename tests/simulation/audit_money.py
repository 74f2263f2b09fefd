"""Auditing quotes, approvals, operations and balances."""

from collections import defaultdict
from types import SimpleNamespace

from simulation import policy
from simulation.books import SECOND, expect, micros, millionths

MARGIN, MEMORY = 60 * SECOND, 86_400 * SECOND
OPERATIONS = [
    *["new > reserved", "reserved > unknown", "reserved > released"],
    *["unknown > succeeded", "unknown > released", "released > succeeded"],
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
REPLAY = "The same identity is a replay with the same content, and a conflict with other content"
NOT_REVIVED = "Nothing recorded as expired is revived"


class Money:
    def __init__(self, reach, work, shops, balances):
        self.reach, self.work, self.shops, self.balances = reach, work, shops, balances
        self.paid_by, self.tokens, self.content = {}, {}, {}
        self.votes, self.credits = defaultdict(set), defaultdict(dict)
        self.identities, self.asked = defaultdict(list), defaultdict(set)
        self.expired, self.rejected = set(), set()
        self.mistakable = set()
        """Operations that a person released. People can be wrong, and nothing else may be."""

    def check(self, step):
        changes = step.after.changes
        for was, quote in changes["quotes"]:
            if was is not None:
                self.check_pruned(step, was, quote)
        if judge := getattr(self, f"judge_{step.command}", None):
            judge(step)
        for was, approval in changes["approvals"]:
            self.check_approval(step, was, approval)
        for was, operation in changes["operations"]:
            self.check_operation(step, was, operation)
        paths = {operation.budget for _, operation in changes["operations"]}
        paths |= {budget.path for was, budget in changes["budgets"] if was}
        if paths:
            self.check_balances(step.after, step.now, paths)
            self.check_shops(step.after)

    def check_pruned(self, step, was, quote):
        same = step.command == "prune_batch" and was._replace(pruned=True) == quote
        expect(same, "A quote never changes", was, quote)
        books = step.after
        states = {o.state for o in books.operations.values() if o.quote_id == quote.id}
        if step.now < quote.expires_at:
            states |= {a.state for a in books.approvals.values() if a.quote_id == quote.id}
        unfinished = states & {"reserved", "unknown", "pending", "granted"}
        expect(not unfinished, "Only finished work is pruned", quote, unfinished)

    def check_balances(self, books, now, paths):
        for budget in {b.path: b for path in paths for b in books.path(path) if b.limits}.values():
            shown = [
                tuple(map(millionths, (one.held, one.committed, one.available)))
                for one in self.balances(budget.path)
            ]
            used = [(limit, policy.use(books, budget, limit, now)) for limit in budget.limits]
            due = [(*figures, limit.amount - sum(figures)) for limit, figures in used]
            expect(shown == due, "Balances are the sums of their operations", budget, shown, due)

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
            if operation.state == "succeeded":
                spent = effect and millionths(effect.cost)
                expect(operation.committed == spent, "It commits what was spent", operation, effect)
            elif effect and operation.id not in self.mistakable:
                expect(operation.state == "unknown", HELD, operation, effect)
        for ids in self.identities.values():
            paid = [id for id in ids if id in effects and id not in self.mistakable]
            expect(len(paid) <= 1, "Nothing is paid twice", paid)

    def check_approval(self, step, was, approval):
        if was is None or was.state != approval.state:
            self.reach("approval", f"{was.state if was else 'new'} > {approval.state}", approval)
        quote = step.after.quotes[approval.quote_id]
        if step.command in ("approve", "begin_call"):
            self.votes[approval.id].add(step.actor)
        expect(set(approval.votes) <= self.votes[approval.id], "Each vote was cast", approval)
        if approval.state == "granted":
            expect(policy.is_approved(step.after, quote, approval.votes), ONE_USE, approval)
        if approval.state == "rejected":
            self.rejected.add(quote.id)

    def check_operation(self, step, was, operation):
        quote, state = step.after.quotes[operation.quote_id], operation.state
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
        elif (old, state) == ("unknown", "succeeded") and step.command != "resolve":
            expect(not was.disputed, "A dispute waits for a person", was)
            if (cost := operation.committed) > operation.amount:
                asks = [policy.needs_people(b, quote, cost) for b in step.after.path(quote.budget)]
                over = policy.exceeded(step.after, quote, operation.dispatched_at)
                expect(not any(asks) and not over, "More than quoted needs room", operation, over)
        back = sum(self.credits[operation.id].values())
        expect(operation.credited == back, "A credit counts once", operation, back)

    def check_reservation(self, step, operation, quote):
        self.reach("operation", "new > reserved")
        approval = step.after.approvals[operation.approval_id]
        first = self.paid_by.setdefault(approval.id, operation.id)
        expect(first == operation.id, ONE_USE, first, operation)
        terms = quote.id, quote.proposer, quote.amount, quote.budget
        actual = approval.quote_id, operation.actor, operation.amount, operation.budget
        expect(terms == actual and approval.state == "used", ONE_USE, approval, operation)
        expect(policy.is_countable(step.after, quote), "No budget is passed by for its unit", quote)
        over = policy.exceeded(step.after, quote, step.now)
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
        expect(looked and shop.enforces_deadline, HELD, was)
        in_time = (
            too_late < micros(step.args["started_at"]) and step.now < was.dispatched_at + MEMORY
        )
        expect(in_time, HELD, was)
        return "deadline"

    def objections(self, step, quote, approval):
        """The codes of all that stands against spending on a quote now, in the manual's order."""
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
        if not policy.is_approved(books, quote, approval.votes):
            found.append("approval_required")
        return found

    def check_code(self, step, quote, code, found):
        """A refusal names the first objection. A job that has ended may name its own cause."""
        if code == "invalid_input":
            expect(not policy.is_countable(step.before, quote), "A refusal has a cause", quote)
        elif code == "expired" and self.work.has_reached(quote.expires_at):
            # Inside a job, the expiry that went on record may have been the job's.
            self.expired.update([] if quote.job_id or step.lease else [quote.id])
        elif "lease_lost" not in found:
            expect([code] == found[:1], "Refusals come in order, and for cause", code, found, quote)

    def judge_approve(self, step):
        quote = step.before.quotes.get(step.args["quote_id"])
        if step.refusal == "expired":
            over = step.now >= quote.expires_at or quote.pruned
            self.check_code(step, quote, "expired", ["expired"] * over)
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
        else:
            full = policy.exceeded(step.after, quote, step.now, adding=True)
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
            self.check_code(step, quote, code, self.objections(step, quote, approval))

    def check_permission(self, step, id):
        """The ledger has told a caller to go ahead."""
        operation, token = step.after.operations[id], step.args["token"]
        expect(operation.state == "unknown", "An operation is unknown before it is sent", operation)
        expect(self.tokens.setdefault(id, token) == token, "One claim wins", operation)
        expect(step.now < operation.deadline, "A claim wins only before its deadline", operation)
        quote = step.after.quotes[operation.quote_id]
        found = self.objections(step, quote, step.after.approvals[operation.approval_id])
        expect("lease_lost" not in found, "A run that lost its lease cannot spend", operation)
        expect(not found and policy.is_countable(step.before, quote), RECHECKED, found, operation)
        expect(step.answer.call.digest == quote.digest, "What was approved is what runs")

    def judge_begin_call(self, step):
        args, books = step.args, step.before
        task, action, content = args["task"], args["action"], repr(args["args"])
        if args.get("repeatable"):
            identity = args["token"]
        elif args.get("key_fields"):
            identity = task.split("/")[0], action, repr(args["key_fields"])
        else:
            identity = task, action, content
        earlier = [books.operations[id] for id in self.identities[identity]]
        standing = [operation for operation in earlier if operation.state != "released"]
        started = [one for was, one in step.after.changes["operations"] if was is None]
        expect(not (standing and started), REPLAY, standing, started)
        if step.refusal == "conflict":
            expect(standing, REPLAY, earlier)
        elif step.refusal == "approval_required" and args.get("key_fields"):
            self.asked[identity].add(content)
        elif step.refusal == "over_budget" and not self.asked[identity] and args.get("key_fields"):
            self.check_full(step, task, args["cost"])
        elif step.refusal is None:
            id = step.answer.operation.id
            expect(self.content.setdefault(id, content) == content, REPLAY, step.answer.operation)
            expect(started or id in self.identities[identity], REPLAY, step.answer.operation)
            if step.answer.call:
                self.check_permission(step, id)
        for operation in started:
            self.identities[identity].append(operation.id)
            quote = step.after.quotes[operation.quote_id]
            votes = step.after.approvals[operation.approval_id].votes
            if self.asked.pop(identity, set()) - {content}:
                voted = policy.people(books.path(task), quote, votes)
                expect(voted, "A reworded request needs people too, at any amount", operation)
            if not args.get("key_fields") and not args.get("repeatable"):
                self.check_nothing_in_doubt(step, operation)

    def check_full(self, step, task, cost):
        rates = step.before.rates.get(cost.unit)
        terms = {
            "amount": millionths(cost),
            "unit": cost.unit,
            "rates": rates.rates if rates else {},
        }
        full = policy.exceeded(step.after, SimpleNamespace(budget=task, **terms), step.now, True)
        expect(full, "Refusals come in order, and for cause", "over_budget", cost)

    def check_nothing_in_doubt(self, step, started):
        for other in step.before.operations.values():
            if (other.budget, other.action) == (started.budget, started.action):
                overdue = other.state == "unknown" and step.now >= other.deadline
                expect(not overdue, "Without a key, no call starts while one is in doubt", other)

    def judge_settle(self, step):
        """Evidence is taken from whoever made the call, whatever has become of their rights."""
        expect(step.refusal in (None, "unavailable"), "Evidence is always recorded", step.refusal)
        self.judge_end_lookup(step)

    judge_end_call = judge_settle

    def judge_end_lookup(self, step):
        if step.refusal or (evidence := step.args["evidence"]) is None:
            return
        operation = step.after.operations[step.args["id"]]
        if evidence.kind == "no_effect":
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

    def judge_credit(self, step):
        if step.refusal is None:
            amount = millionths(step.args["amount"])
            first = self.credits[step.args["id"]].setdefault(step.args["key"], amount)
            expect(first == amount, REPLAY, step.args)
