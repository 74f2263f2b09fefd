"""What the manual says of rules, grants and votes, worked out again by plain sums over history."""

from collections import namedtuple
from fnmatch import fnmatchcase

from simulation import policy
from simulation.policy import has_role, worth

Rule = namedtuple(
    "Rule",
    "budget name actions where unless limit per first ask quorum observe",
    defaults=[None] * 9,
)
Grant = namedtuple("Grant", "id budget by limit unit expires_at actions where revoked")
Rejection = namedtuple("Rejection", "rule values amount unit until")
Ruling = namedtuple("Ruling", "refusals asked observed rejected")
"""`refusals` has a code for each (budget, rule), and `observed` has (budget, rule, outcome)."""


def labels_of(books, quote):
    """A quote's labels as its caller gave them, which the auditor remembers when they are erased."""
    return books.labels.get(quote.id, quote.labels)


def _matches(text, globs):
    return text is not None and any(fnmatchcase(text, glob) for glob in globs)


def _is_among(terms, action, labels):
    return _matches(action, terms.actions or ["*"]) and all(
        _matches(labels.get(name), globs) for name, globs in (terms.where or {}).items()
    )


def covers(rule, action, labels):
    return _is_among(rule, action, labels) and not any(
        _matches(labels.get(name), globs) for name, globs in (rule.unless or {}).items()
    )


def lacks_a_label(rule, action, labels):
    needed = [*(rule.where or ())] if _matches(action, rule.actions or ["*"]) else []
    needed += [*(rule.per or ())] if covers(rule, action, labels) else []
    return any(name not in labels for name in needed)


def values_of(rule, labels):
    return tuple((name, labels.get(name)) for name in rule.per or ())


def counted_by(books, rule, labels, but=None):
    """The operations that a rule counts together with a call that has these labels."""
    return [
        operation
        for operation in policy.under(books, rule.budget, but)
        if covers(rule, operation.action, theirs := books.labels[operation.quote_id])
        and values_of(rule, theirs) == values_of(rule, labels)
    ]


def rules_on(books, path):
    return [rule for b in books.path(path) for rule in books.rules.get(b.path, {}).values()]


def _trips(books, rule, quote, at, but, late):
    if not rule.limit and not rule.first:
        return True
    others = counted_by(books, rule, labels_of(books, quote), but)
    if rule.first:
        return not any(other.state == "succeeded" for other in others)
    if (cost := policy.cost(quote, rule.limit.unit)) is None:
        return True
    zone = books.budgets[rule.budget].timezone
    return sum(policy.use(books, others, rule.limit, zone, at, late)) + cost > rule.limit.amount


def rejections(books, rule, labels, now):
    subject = rule[:2], values_of(rule, labels)
    return [one for one in books.rejections if one[:2] == subject and now < one.until]


def ruling(books, quote, now, but=None, late=False, totals=True, at=None):
    """What the rules say of a quote. `but` is its own operation, and `late` is as for `policy.use`."""
    refusals, asked, observed, rejected = {}, set(), set(), False
    labels = labels_of(books, quote)
    for rule in rules_on(books, quote.budget):
        tested = totals or not (rule.first or (rule.limit and rule.limit.window != "call"))
        outcome = None
        if lacks_a_label(rule, quote.action, labels):
            outcome = "invalid_input" if tested else None
        elif covers(rule, quote.action, labels):
            if rule.ask and rejections(books, rule, labels, now):
                outcome, rejected = "asked", rejected or not rule.observe
            elif tested and _trips(books, rule, quote, at or now, but, late):
                outcome = "asked" if rule.ask else "over_budget" if rule.limit else "denied"
        if outcome and rule.observe:
            observed.add((*rule[:2], "asked" if outcome == "asked" else "refused"))
        elif outcome == "asked":
            asked.add(rule[:2])
        elif outcome:
            refusals[rule[:2]] = outcome
    return Ruling(refusals, asked, observed, rejected)


def asking(books, quote, more=()):
    """The rules that have asked about a quote, and that still exist and are enforced."""
    names = {*(quote.asked or ()), *more}
    return [r for r in rules_on(books, quote.budget) if r[:2] in names and r.ask and not r.observe]


def is_approver(budgets, actor):
    return actor == "admin" or has_role(budgets, actor, "approvers")


def is_asked(books, rule, actor):
    return is_approver(books.path(rule.budget), actor) if rule.ask is True else actor in rule.ask


def is_satisfied(books, rule, quote, votes):
    quorum = rule.quorum or (books.budgets[rule.budget].quorum if rule.ask is True else 1)
    return sum(is_asked(books, rule, voter) for voter in set(votes) - {quote.proposer}) >= quorum


def is_above_threshold(budget, quote):
    compared = [(worth(quote.amount, quote, t.unit), t.amount) for t in budget.approve_above]
    above = [value > threshold for value, threshold in compared if value is not None]
    return bool(compared) and (not above or any(above))


def is_approved(books, quote, votes, more=()):
    """Whether these votes are enough. `more` are rules that have only now tripped."""
    budgets, rules = books.path(quote.budget), asking(books, quote, more)

    def approvers(budgets):
        return sum(is_approver(budgets, voter) for voter in set(votes) - {quote.proposer})

    depths = [i for i, budget in enumerate(budgets) if is_above_threshold(budget, quote)]
    if not depths and (quote.escalated or (quote.turned_down and not rules)):
        depths = [0, *(i for i, budget in enumerate(budgets) if budget.approve_above)][-1:]
    if not depths and not rules:
        return quote.proposer in votes or approvers(budgets) > 0
    return all(approvers(budgets[: i + 1]) >= budgets[i].quorum for i in depths) and all(
        is_satisfied(books, rule, quote, votes) for rule in rules
    )


def spent_on(books, grant, but=None):
    """What a grant's calls hold and have committed, in full."""
    return sum(
        worth(one.held + one.committed, books.quotes[one.quote_id], grant.unit)
        for one in books.operations.values()
        if grant.id in books.granted.get(one.id, ()) and one.id != but
    )


def stands_for(books, grant, quote, now):
    return (
        not grant.revoked
        and now < grant.expires_at
        and policy.is_under(quote.budget, grant.budget)
        and _is_among(grant, quote.action, labels_of(books, quote))
    )


def able_grants(books, quote, now, but=None):
    """The grants that could vote for a quote now."""
    able = [
        grant
        for grant in books.grants.values()
        if stands_for(books, grant, quote, now)
        and (cost := worth(quote.amount, quote, grant.unit)) is not None
        and spent_on(books, grant, but) + cost <= grant.limit
    ]
    barred = able and (quote.turned_down or ruling(books, quote, now, totals=False).rejected)
    return [] if barred else able


def with_grants(books, quote, votes, now, but=None):
    return [*votes, *(grant.by for grant in able_grants(books, quote, now, but))]


def still_voting(books, operation, now):
    """An operation's voters, less the makers of grants that no longer stand."""
    quote, votes = books.quotes[operation.quote_id], books.approvals[operation.approval_id].votes
    grants = [books.grants[id] for id in books.granted.get(operation.id, ())]
    rejected = grants and ruling(books, quote, now, totals=False).rejected
    gone = {g.by for g in grants if rejected or not stands_for(books, g, quote, now)}
    return [voter for voter in votes if voter not in gone]
