"""Auditing labels, rules and grants. What they are is taken from the requests that made them."""

from simulation import policy, rulebook
from simulation.books import DAY, expect, micros, millionths, read_limit
from simulation.rulebook import Grant, Rejection, Rule

RULINGS = [
    *["refused past a limit", "refused outright", "refused for a label", "asked", "approved"],
    *["observed refused", "observed asked", "asked after a rejection", "rejection ended"],
    *["recounted in steps", "spent during a recount", "left a rolling window"],
    *["erased", "recounted after erasure"],
]
GRANTS = ["voted", "used up", "lapsed before dispatch"]
ENFORCED = "No reservation passes an enforced rule"
SUMS = "Balances are the sums of their operations"
NEVER_EARLY = "Money never leaves a rolling window early"
GRANT_LIMIT = "A grant pays no more than its limit"
OVERRIDES = "A grant never overrides a rejection"
FOR_CAUSE = "Refusals come in order, and for cause"
_REFUSED = {
    "over_budget": "refused past a limit",
    "denied": "refused outright",
    "invalid_input": "refused for a label",
}


class Rules:
    def __init__(self, reach, work):
        self.reach, self.work = reach, work
        self.erased, self.counting = set(), set()
        """The ids that `forget` has erased, and the budgets that are part of the way through a recount."""

    def follow(self, step):
        """Note what this step has set, before anything is judged by it."""
        books = step.after
        for was, quote in books.changes["quotes"]:
            if was is None:
                books.labels[quote.id] = due = self.labels_given(step, quote.budget)
                expect(quote.labels == due, "A quote has its call's and its task's labels", quote)
        for entry in books.entries:
            if entry.kind == "operation.granted":
                books.granted.setdefault(entry.subject, []).append(entry.facts["grant"])
        if step.refusal is None and (follow := getattr(self, f"follow_{step.command}", None)):
            follow(step, books, step.args)

    def labels_given(self, step, path):
        """The labels of a call, its task and its job, or None if they disagree."""
        books, merged = step.before, {}
        job = path in books.budgets and books.jobs.get(books.budgets[path].job_id)
        job = None if job and job.id in self.erased else job
        event, _ = self.work.events.get(job and (job.source, job.event_id), (None, None))
        for labels in step.args.get("labels"), step.args.get("task_labels"), event and event.labels:
            for name, value in (labels or {}).items():
                if merged.setdefault(name, value) != value:
                    return None
        return merged

    def follow_set_rule(self, step, books, args):
        fields = {**args, "limit": read_limit(str(args["limit"]))} if args.get("limit") else args
        rules = books.rules.setdefault(args["budget"], {})
        blank = Rule(args["budget"], args["name"])
        rules[args["name"]] = rules.get(args["name"], blank)._replace(**fields)

    def follow_remove_rule(self, step, books, args):
        del books.rules[args["budget"]][args["name"]]

    def follow_count_step(self, step, books, args):
        path = args["wanted"].path
        if step.answer and path in self.counting:
            self.reach("rule", "recounted in steps")
            if any(one.id in self.erased for one in policy.under(books, path)):
                self.reach("rule", "recounted after erasure")
        (self.counting.discard if step.answer else self.counting.add)(path)

    def follow_forget_batch(self, step, books, args):
        self.erased.update(found.id for found in step.answer.erased)
        for id in self.erased & books.grants.keys():
            # It had ended, and a clock that goes back finds that it covers nobody.
            books.grants[id] = books.grants[id]._replace(where={args["label"]: []})
        for was, _ in (*books.changes["quotes"], *books.changes["operations"]):
            named = was.labels.get(args["label"]) == args["value"]
            promise = "Only the named value's work is erased, and only under that budget"
            expect(named and policy.is_under(was.budget, args["budget"]), promise, was)
        for was, operation in books.changes["operations"]:
            finished = was.state in ("succeeded", "released")
            kept = was._replace(labels={}) == operation
            expect(
                finished and kept, "Erasing takes only finished work, and none of its money", was
            )
            self.reach("rule", "erased")

    def follow_grant(self, step, books, args):
        id, limit = step.answer.id, args["limit"]
        expires_at = step.now + int(args["expires_in"].total_seconds() * 10**6)
        expect(micros(step.answer.expires_at) == expires_at, "A grant lasts as long as was asked")
        named = (r.ask for r in rulebook.rules_on(books, args["budget"]) if r.ask is not True)
        may = rulebook.is_approver(books.path(args["budget"]), step.actor) or any(
            step.actor in (people or ()) for people in named
        )
        expect(may, "Only somebody who can be asked may make a grant", step.actor)
        terms = millionths(limit), limit.unit, expires_at, args.get("actions"), args.get("where")
        books.grants[id] = Grant(id, args["budget"], step.actor, *terms, revoked=False)

    def follow_revoke_grant(self, step, books, args):
        grant = books.grants[args["id"]]
        may = step.actor == grant.by or rulebook.is_approver(books.path(grant.budget), step.actor)
        expect(may, "Only its maker or an approver revokes a grant", step.actor, grant)
        books.grants[grant.id] = grant._replace(revoked=True)

    def check(self, step):
        books = step.after
        for was, quote in books.changes["quotes"]:
            self.check_asked(step, was, quote)
        for was, operation in books.changes["operations"]:
            if was is None and not operation.outside:
                self.check_reservation(step, operation, books.quotes[operation.quote_id])
            if any(policy.is_under(operation.budget, path) for path in self.counting):
                self.reach("rule", "spent during a recount")
        if step.refusal == "approval_required":
            self.check_request(step, books.quotes[step.error.quote.id], step.error.approval.votes)
        # These go last, since this step's quote was judged by the rejections before it.
        for entry in books.entries:
            if entry.kind == "quote.rejected":
                self.remember_rejection(step, books.quotes[entry.subject])
            elif entry.kind == "quote.approved":
                votes = books.approvals[entry.facts["approval"]].votes
                self.end_rejections(step, books.quotes[entry.subject], votes)

    def check_asked(self, step, was, quote):
        earlier, now = set((was and was.asked) or ()), set(quote.asked or ())
        expect(earlier <= now, "A rule that has asked goes on asking", was, quote)
        if now == earlier:
            return
        books = step.after
        own = next((o.id for old, o in books.changes["operations"] if old is None), None)
        causes = rulebook.ruling(books, quote, step.now, own, late=True).asked
        if was is None:
            # A call that comes back reworded is put to the people who were asked before.
            alike = [q for q in step.before.quotes.values() if q.action == quote.action]
            causes = causes.union(*(other.asked or () for other in alike))
        expect(now - earlier <= causes, "Only a rule that trips asks", quote, causes)

    def check_request(self, step, quote, votes):
        books = step.after
        ruling = rulebook.ruling(books, quote, step.now)
        expect(not ruling.refusals, "Nobody is asked about a call that a rule refuses", ruling)
        expect(ruling.asked <= set(quote.asked or ()), "Each rule that trips asks", quote, ruling)
        voters = rulebook.with_grants(books, quote, votes, step.now)
        expect(not rulebook.is_approved(books, quote, voters), FOR_CAUSE, quote, voters)
        said = {(r.budget, r.rule) for r in step.error.facts.get("reasons", ()) if r.rule}
        due = {rule[:2] for rule in rulebook.asking(books, quote)}
        expect(said == due, "A request names the rules that ask", said, due)
        if ruling.asked:
            self.reach("rule", "asked after a rejection" if ruling.rejected else "asked")
        for grant in () if quote.turned_down or ruling.rejected else books.grants.values():
            silent = rulebook.stands_for(books, grant, quote, step.now) and grant.by not in voters
            if silent and rulebook.spent_on(books, grant):
                self.reach("grant", "used up")

    def check_reservation(self, step, operation, quote):
        books, votes = step.after, step.after.approvals[operation.approval_id].votes
        expect(operation.labels == books.labels[quote.id], "Labels are fixed with the quote")
        sure = rulebook.ruling(books, quote, step.now, operation.id)
        late = rulebook.ruling(books, quote, step.now, operation.id, late=True)
        expect(not sure.refusals, ENFORCED, operation, sure)
        expect(sure.asked <= set(quote.asked or ()), ENFORCED, quote, sure)
        expect(rulebook.is_approved(books, quote, votes), ENFORCED, quote, votes)
        seen = set(operation.observed)
        expect(sure.observed <= seen <= late.observed, "Observing says what it saw", seen, sure)
        for *_, outcome in seen:
            self.reach("rule", f"observed {outcome}")
        if sure.asked:
            self.reach("rule", "approved")
        for id in books.granted.get(operation.id, ()):
            self.check_grant(step, books.grants[id], operation, quote, votes)

    def check_grant(self, step, grant, operation, quote, votes):
        books = step.after
        expect(rulebook.stands_for(books, grant, quote, step.now), "A grant keeps to its terms")
        expect(policy.worth(0, quote, grant.unit) == 0, GRANT_LIMIT, grant, quote)
        expect(rulebook.spent_on(books, grant) <= grant.limit, GRANT_LIMIT, grant, operation)
        able = rulebook.able_grants(books, quote, step.now, operation.id)
        expect(grant in able, OVERRIDES, grant, quote)
        first = min(other.expires_at for other in able if other.by == grant.by)
        expect(grant.expires_at == first, "The grant that expires first pays", grant, able)
        needed = not rulebook.is_approved(books, quote, set(votes) - {grant.by})
        expect(needed, "A grant votes only where it is needed", grant, quote)
        self.reach("grant", "voted")

    def names_its_rule(self, step, quotes):
        """Whether a refusal is by a rule, which must then refuse one of these forms of the call."""
        if not (name := step.error.facts.get("rule")):
            return False
        rulings = [rulebook.ruling(step.after, quote, step.now, late=True) for quote in quotes]
        found = {(rule, code) for one in rulings for (_, rule), code in one.refusals.items()}
        expect((name, step.refusal) in found, FOR_CAUSE, name, step.refusal, quotes, rulings)
        self.reach("rule", _REFUSED[step.refusal])
        return True

    def remember_rejection(self, step, quote):
        books = step.after
        for rule in rulebook.asking(books, quote):
            values = rulebook.values_of(rule, books.labels[quote.id])
            if values and all(value is not None for _, value in values):
                until = step.now + 31 * DAY
                books.rejections.append(
                    Rejection(rule[:2], values, quote.amount, quote.unit, until)
                )

    def end_rejections(self, step, quote, votes):
        books = step.after
        for rule in rulebook.asking(books, quote) if step.actor != quote.proposer else ():
            if not rulebook.is_asked(books, rule, step.actor):
                continue
            for one in rulebook.rejections(books, rule, books.labels[quote.id], step.now):
                approved = policy.worth(quote.amount, quote, one.unit)
                enough = approved is not None and approved >= one.amount
                if enough and rulebook.is_satisfied(books, rule, quote, votes):
                    books.rejections.remove(one)
                    self.reach("rule", "rejection ended")

    def check_balances(self, ledger, books, now, paths, quotes):
        """The balances on these paths, and those of their rules for these quotes' labels."""
        budgets = {b.path: b for path in paths for b in books.path(path)}
        for path, budget in budgets.items():
            shown = ledger.balances(path) if budget.limits else []
            for limit, balance in zip(budget.limits, shown, strict=True):
                self.check_balance(books, policy.under(books, path), limit, budget, now, balance)
            for rule in books.rules.get(path, {}).values():
                every = {rulebook.values_of(rule, books.labels[quote]) for quote in quotes}
                for labels in map(dict, sorted(every, key=str)) if rule.limit else ():
                    if None not in labels.values():
                        [balance] = ledger.balances(path, rule=rule.name, labels=labels)
                        counted = rulebook.counted_by(books, rule, labels)
                        self.check_balance(books, counted, rule.limit, budget, now, balance)
            live = [
                grant
                for grant in books.grants.values()
                if grant.budget == path and not grant.revoked and now < grant.expires_at
            ]
            if live:
                left = {grant.id: millionths(grant.left) for grant in ledger.grants(path)}
                due = {g.id: max(0, g.limit - rulebook.spent_on(books, g)) for g in live}
                expect(left == due, SUMS, live, left, due)

    def check_balance(self, books, operations, limit, budget, now, balance):
        held, least = policy.use(books, operations, limit, budget.timezone, now)
        _, most = policy.use(books, operations, limit, budget.timezone, now, late=True)
        shown = tuple(map(millionths, (balance.held, balance.committed, balance.available)))
        if limit.length:
            expect(shown[1] >= least, NEVER_EARLY, limit, shown)
            if any(one.committed and now > one.dispatched_at + limit.length for one in operations):
                self.reach("rule", "left a rolling window")
        fits = shown[0] == held and least <= shown[1] <= most and sum(shown) == limit.amount
        expect(fits, SUMS, budget.path, limit, shown, (held, least, most))
