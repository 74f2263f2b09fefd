"""What the manual says is allowed, worked out again from the books alone."""

import math
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from simulation.books import MILLION, SECOND

_PERIODS = {"hour": "%F %H %z", "day": "%F", "week": "%G %V", "month": "%Y %m", "lifetime": ""}


@lru_cache(4096)
def period(at, window, zone):
    return datetime.fromtimestamp(at // SECOND, ZoneInfo(zone)).strftime(_PERIODS[window])


def worth(amount, quote, unit):
    """An amount of the quote's unit in another, rounded up. None if they are not related."""
    if unit == quote.unit:
        return amount
    return math.ceil(amount * quote.rates[unit]) if unit in quote.rates else None


def use(books, budget, limit, at):
    """What is held and what is committed against one limit, in the window around `at`."""
    held = committed = 0
    window, inside = period(at, limit.window, budget.timezone), budget.path + "/"
    for operation in books.operations.values():
        if operation.state == "released" or not (operation.budget + "/").startswith(inside):
            continue
        spent = operation.state == "succeeded"
        amount = operation.committed - operation.credited if spent else operation.held
        quote = books.quotes[operation.quote_id]
        counted = MILLION if limit.unit == "calls" else worth(amount, quote, limit.unit) or 0
        if not spent:
            held += counted
        elif period(operation.dispatched_at, limit.window, budget.timezone) == window:
            committed += counted
    return held, committed


def exceeded(books, quote, at, adding=False):
    """The limits that count this quote and are exceeded, or would be by `adding` it."""
    over = []
    for budget in books.path(quote.budget):
        for limit in budget.limits:
            cost = MILLION if limit.unit == "calls" else worth(quote.amount, quote, limit.unit)
            if (
                cost is not None
                and sum(use(books, budget, limit, at)) + adding * cost > limit.amount
            ):
                over.append((budget.path, limit))
    return over


def is_countable(books, quote):
    """Whether each budget that limits money has a limit that can count this quote."""
    for budget in books.path(quote.budget):
        units = [limit.unit for limit in budget.limits if limit.unit != "calls"]
        if units and all(worth(0, quote, unit) is None for unit in units):
            return False
    return True


def has_role(budgets, actor, role):
    return any(actor in getattr(budget, role) for budget in budgets)


def may_spend(books, path, actor):
    budgets = books.path(path)
    return has_role(budgets, actor, "spenders") and all(b.owner in (None, actor) for b in budgets)


def may_use(resource, actor):
    return not resource or (
        resource.allowed and (resource.actors is None or actor in resource.actors)
    )


def needs_people(budget, quote, amount):
    compared = [(worth(amount, quote, t.unit), t.amount) for t in budget.approve_above]
    above = [value > threshold for value, threshold in compared if value is not None]
    return bool(compared) and (not above or any(above))


def people(budgets, quote, votes):
    """How many of these votes are from approvers, other than the proposer."""
    voters = set(votes) - {quote.proposer}
    return sum(voter == "admin" or has_role(budgets, voter, "approvers") for voter in voters)


def is_approved(books, quote, votes):
    budgets = books.path(quote.budget)
    asked = [i for i, b in enumerate(budgets) if needs_people(b, quote, quote.amount)]
    if quote.escalated and not asked:
        asked = [0, *(i for i, b in enumerate(budgets) if b.approve_above)][-1:]
    if asked:
        return all(people(budgets[: i + 1], quote, votes) >= budgets[i].quorum for i in asked)
    return quote.proposer in votes or people(budgets, quote, votes) > 0


def is_listed(workflow, source):
    return source in workflow.sources or source.startswith("schedule:")


def obsolete(books, job, now, version=True):
    """The state that a job must end in, if it may not go on."""
    workflow, resource = books.workflows[job.workflow], books.resources.get(job.resource)
    if job.expires_at is not None and now >= job.expires_at:
        return "expired"
    if not (
        is_listed(workflow, job.source)
        and job.workflow_version in workflow.versions
        and may_use(resource, workflow.actor)
        and may_spend(books, job.budget, workflow.actor)
    ):
        return "denied"
    if version and job.version is not None and job.version != resource.version:
        return "superseded"
    return None
