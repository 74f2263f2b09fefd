"""Auditing an action's calls: which are one payment, and why one is refused."""

import json
from collections import defaultdict
from types import SimpleNamespace

from simulation import policy, rulebook
from simulation.audit_rules import FOR_CAUSE, OVERRIDES
from simulation.books import expect, millionths

REPEATS = [
    *["replayed", "respelled", "after a deploy", "after a migration", "after a reversal"],
    *["of outside spend", "with its key kept"],
]
REPLAY = "The same identity is a replay with the same content, and a conflict with other content"
FROZEN = "Nothing is spent under a frozen budget"
_NEW = "note", None
"""The parameter that a deploy adds, at its default."""


def _content(arguments):
    return json.dumps(arguments, sort_keys=True)


def _plainly(content):
    arguments = json.loads(content)
    return arguments | {"ref": str(arguments["ref"]).strip()}


def _key(path, action, fields):
    return path.split("/")[0], action, *(str(field).strip() for field in fields)


class Calls:
    def __init__(self, reach, work, rules):
        self.reach, self.work, self.rules = reach, work, rules
        self.identities, self.content, self.last_try = defaultdict(list), {}, {}
        self.requests, self.turned_down = defaultdict(dict), set()
        """What each identity has put to people since it last ran, and those that they refused."""
        self.unseen, self.sent_keys, self.of_format_1 = set(), set(), set()

    def check(self, step):
        if step.command == "begin_call":
            self.judge_begin_call(step)
        elif step.command == "record" and step.args.get("key") and step.after.changes["operations"]:
            identity = _key(step.args["budget"], step.args["action"], step.args["key"])
            self.identities[identity].append(step.answer.id)
            self.last_try[identity, repr(step.args["key"])] = step.answer.id
            self.requests.pop(identity, None)
        for entry in step.after.entries:
            if entry.kind in ("quote.rejected", "quote.revoked"):
                self.turned_down.add(entry.subject)
            elif entry.kind == "operation.granted":
                quote_id = step.after.operations[entry.subject].quote_id
                expect(quote_id not in self.turned_down, OVERRIDES, quote_id)
        for was, operation in step.after.changes["operations"]:
            released = was and (was.state, operation.state) == ("unknown", "released")
            if released and getattr(step.args.get("evidence"), "keep_key", False):
                self.unseen.add(operation.id)

    def was_turned_down(self, quote_id):
        """Whether people refused the call that this quote asks for, in any task."""
        return any(
            quote_id in ids and self.turned_down & set(ids) for ids in self.requests.values()
        )

    def identity_of(self, args, content):
        return args["token"] if args.get("repeatable") else self.request_of(args, content)

    def request_of(self, args, content):
        """Repeatable calls are different payments, and yet they share a request to people."""
        if args.get("key_fields"):
            return _key(args["task"], args["action"], args["key_fields"])
        return args["task"], args["action"], content

    def judge_begin_call(self, step):
        args, books = step.args, step.before
        older = {name: value for name, value in args["args"].items() if (name, value) != _NEW}
        forms = [_content(args["args"]), _content(older)]
        identities = list(dict.fromkeys(self.identity_of(args, form) for form in forms))
        requests = [self.request_of(args, form) for form in forms]
        asked = [books.quotes[id] for one in requests for id in self.requests[one]]
        earlier = [books.operations[id] for one in identities for id in self.identities[one]]
        standing = [operation for operation in earlier if operation.state != "released"]
        started = [one for was, one in step.after.changes["operations"] if was is None]
        expect(not (standing and started), REPLAY, standing, started)
        labels = self.rules.labels_given(step, args["task"])
        if labels is None:
            promise = "A task about one customer cannot pay another"
            expect(step.refusal in ("denied", "unavailable"), promise, args)
        elif step.refusal == "conflict":
            others = [one for one in standing if self.content.get(one.id) not in forms]
            hidden = [one for one in (*standing, *asked) if not self.may_read(step, one)]
            expect(others or hidden, REPLAY, earlier)
            self.note_repeat(step, others, forms)
        elif step.refusal == "approval_required":
            content = _content(step.error.quote.args)
            expect(content in forms, "People are asked about the call that was made", content)
            self.requests[self.request_of(args, content)][step.error.quote.id] = content, labels
        elif step.refusal in ("over_budget", "denied", "invalid_input"):
            self.check_cause(step, labels, asked)
        elif started:
            content = _content(step.answer.call.args)
            expect(content in forms, "What was asked for is what runs", content)
            self.check_started(step, started[0], content, labels)
        elif step.refusal is None and not self.waits_for_another(step):
            id = step.answer.operation.id
            same = id in self.content and _plainly(self.content[id]) in map(_plainly, forms)
            expect(same and id in [one.id for one in earlier], REPLAY, id)
            self.reach("repeat", "replayed")
            self.note_repeat(step, [books.operations[id]], forms)

    def waits_for_another(self, step):
        """With no key, a call may have to wait for any call of its action that is in flight."""
        return step.answer.running and not step.args.get("key_fields")

    def may_read(self, step, operation):
        return policy.has_role(step.before.path(operation.budget), step.actor, "spenders")

    def note_repeat(self, step, operations, forms):
        for operation in operations:
            content = self.content.get(operation.id)
            if operation.outside:
                self.reach("repeat", "of outside spend")
            elif json.loads(content)["ref"] != step.args["args"]["ref"]:
                self.reach("repeat", "respelled")
            elif content == forms[1] != forms[0]:
                self.reach("repeat", "after a deploy")
            if operation.id in self.of_format_1:
                self.reach("repeat", "after a migration")

    def check_started(self, step, operation, content, labels):
        books, args = step.after, step.args
        identity, quote = self.identity_of(args, content), books.quotes[operation.quote_id]
        expect(not any(b.frozen for b in books.path(operation.budget)), FROZEN, operation)
        expect(books.labels[quote.id] == labels, "A call runs under its own labels", quote, labels)
        requests = self.requests.pop(self.request_of(args, content), {})
        voters = set(books.approvals[operation.approval_id].votes) - {quote.proposer}
        if any(asked != (content, labels) for asked in requests.values()):
            rule_is_gone = quote.asked and not rulebook.asking(books, quote)
            promise = "A reworded request needs people too, at any amount"
            expect(voters or rule_is_gone, promise, operation, requests)
        if self.turned_down.intersection(requests):
            expect(voters and operation.id not in books.granted, OVERRIDES, operation, requests)
        if not args.get("key_fields") and not args.get("repeatable"):
            self.check_nothing_in_doubt(step, operation)
        # Ids and idempotency keys follow from a key as it is spelled.
        spelled = identity, repr(args.get("key_fields"))
        last = books.operations.get(self.last_try.get(spelled))
        self.check_key(step.answer.call.idempotency_key, last)
        self.last_try[spelled] = operation.id
        self.identities[identity].append(operation.id)
        self.content[operation.id] = content

    def check_key(self, key, last):
        if last and last.id in self.unseen:
            expect(key == last.idempotency_key, "A key that was never seen is sent again", last)
            self.reach("repeat", "with its key kept")
        else:
            expect(key not in self.sent_keys, "A new payment has a new key", key, last)
        self.sent_keys.add(key)
        if last and last.reversed:
            self.reach("repeat", "after a reversal")

    def check_cause(self, step, labels, asked):
        books, args, cost = step.after, step.args, step.args["cost"]
        rates = books.rates.get(cost.unit)
        call = SimpleNamespace(
            id=None,
            budget=args["task"],
            action=args["action"],
            amount=millionths(cost),
            unit=cost.unit,
            rates=rates.rates if rates else {},
            labels=labels,
        )
        # A call that has asked people goes on at the rates of that time.
        quotes = [call, *(q for q in asked if (q.amount, q.unit) == (call.amount, call.unit))]
        if self.rules.names_its_rule(step, quotes):
            return
        if step.refusal == "over_budget":
            cause = any(policy.exceeded(books, quote, step.now, late=True) for quote in quotes)
        elif step.refusal == "invalid_input":
            cause = not all(policy.is_countable(books, quote) for quote in quotes)
        else:
            cause = (
                step.lease
                or not policy.may_spend(books, call.budget, step.actor)
                or not policy.may_use(books.resources.get(args.get("resource")), step.actor)
                or any(budget.frozen for budget in books.path(call.budget))
            )
        expect(cause, FOR_CAUSE, step.refusal, call)

    def check_nothing_in_doubt(self, step, started):
        for other in step.before.operations.values():
            if (other.budget, other.action) == (started.budget, started.action):
                overdue = other.state == "unknown" and step.now >= other.deadline
                expect(not overdue, "Without a key, no call starts while one is in doubt", other)
