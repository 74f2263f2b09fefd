"""What the manual says is allowed, worked out again from the books alone."""

import math
import re
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from simulation.books import MILLION, SECOND

_PERIODS = {"hour": "%F %H %z", "day": "%F", "week": "%G %V", "month": "%Y %m", "lifetime": ""}
_COUNTS = "calls", "attempts"


@lru_cache(4096)
def period(at, window, zone):
    return datetime.fromtimestamp(at // SECOND, ZoneInfo(zone)).strftime(_PERIODS[window])


def worth(amount, quote, unit):
    """An amount of the quote's unit in another, rounded up. None if they are not related."""
    if unit == quote.unit:
        return amount
    return math.ceil(amount * quote.rates[unit]) if unit in quote.rates else None


def is_under(path, budget):
    return path == budget or path.startswith(budget + "/")


def under(books, path, but=None):
    return [
        one for one in books.operations.values() if is_under(one.budget, path) and one.id != but
    ]


def cost(quote, unit):
    return MILLION if unit in _COUNTS else worth(quote.amount, quote, unit)


def use(books, operations, limit, zone, at, late=False):
    """What these operations hold and have committed against one limit, in the window around `at`.

    Money may stay in a rolling window for a sixtieth longer. With `late`, all of it does.
    """
    held = committed = 0
    for operation in operations if limit.window != "call" else ():
        sent_at, spent = operation.dispatched_at, operation.state in ("succeeded", "released")
        if operation.state == "released" and not (limit.unit == "attempts" and sent_at):
            continue
        amount = operation.committed - operation.credited if spent else operation.held
        quote = books.quotes[operation.quote_id]
        counted = MILLION if limit.unit in _COUNTS else worth(amount, quote, limit.unit) or 0
        if not spent:
            held += counted
        elif limit.length:
            committed += counted * (at < sent_at + limit.length + late * limit.length // 60)
        elif period(sent_at, limit.window, zone) == period(at, limit.window, zone):
            committed += counted
    return held, committed


def exceeded(books, quote, at, but=None, late=False):
    """The budgets' limits that cannot bear a quote. `but` is its own operation, if it has one."""
    over = []
    for budget in books.path(quote.budget):
        for limit in budget.limits:
            if (more := cost(quote, limit.unit)) is not None:
                others = under(books, budget.path, but)
                if sum(use(books, others, limit, budget.timezone, at, late)) + more > limit.amount:
                    over.append((budget.path, limit))
    return over


def is_countable(books, quote):
    """Whether each budget that limits money has a limit that can count this quote."""
    for budget in books.path(quote.budget):
        units = [limit.unit for limit in budget.limits if limit.unit not in _COUNTS]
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


def may_run_in(workflow, path):
    """A `*` stops at a slash."""
    globs = (re.escape(glob).replace(r"\*", "[^/]*") for glob in workflow.budgets)
    return path == workflow.budget or any(re.fullmatch(glob, path) for glob in globs)


def tenant_of(books, workflow, event):
    """The budget that an event's job runs in, or None if it may not have one."""
    path = event.spend_from or workflow.budget
    if not (path in books.budgets and books.budgets[path].declared and may_run_in(workflow, path)):
        return None
    is_own = event.resource is None or event.resource.startswith(path.split("/")[0] + "/")
    return path if is_own or not workflow.budgets else None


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
        and may_run_in(workflow, job.budget)
        and may_spend(books, job.budget, workflow.actor)
    ):
        return "denied"
    if version and job.version is not None and job.version != resource.version:
        return "superseded"
    return None
