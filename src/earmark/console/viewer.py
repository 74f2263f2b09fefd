"""What the person who is looking may see, and the budgets, labels and days that filters offer them."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from earmark.console.glossary import worded
from earmark.spending import checks, queries
from earmark.spending.access import existing
from earmark.spending.records import Budget
from earmark.spending.tables import BUDGETS
from earmark.spending.visibility import DECLARED_PATH, FEW, few_subtrees, visible
from earmark.store.tx import Tx
from earmark.values.errors import InvalidInput
from earmark.values.names import ADMIN

MAX_BUDGETS = 200
Day = Annotated[date, Field(ge=date(1970, 1, 2), le=date(9000, 1, 1))]


def may_read(tx: Tx, budget: str | None) -> bool:
    return checks.may_read(existing(tx, budget) if budget else [], tx.actor)


def is_approver(tx: Tx, budget: str) -> bool:
    return tx.actor == ADMIN or checks.has_role(existing(tx, budget), tx.actor, "approvers")


def readable(tx: Tx, path: checks.Budgets) -> list[Budget]:
    """The lower part of a path: a role on a budget holds for all that is under it."""
    return [b for depth, b in enumerate(path) if checks.may_read(path[: depth + 1], tx.actor)]


def budget_names(tx: Tx) -> list[str]:
    """The first of the budgets that the reader may see, those nearest the top first."""
    where, values = visible(tx, None, DECLARED_PATH)
    depth = "length(path) - length(replace(path, '/', ''))"
    sql = f"SELECT path FROM budgets WHERE declared = 1 AND ({where}) ORDER BY {depth}, path"
    return [path for (path,) in tx.rows(f"{sql} LIMIT {MAX_BUDGETS}", *values)]


def zone_of(tx: Tx, budget: str | None = None) -> ZoneInfo:
    """A budget's time zone, or else the one that the reader's budgets share, or else UTC."""
    if budget is not None:
        return ZoneInfo(queries.budget(tx, budget).timezone)
    if (tops := few_subtrees(tx)) is None:
        where, values = visible(tx, None, DECLARED_PATH)
        some = f"SELECT path FROM budgets WHERE declared = 1 AND ({where}) AND path NOT LIKE ?"
        tops = [path for (path,) in tx.rows(f"{some} ORDER BY path LIMIT {FEW}", *values, "%/%")]
    zones = {found.timezone for path in tops if (found := tx.get(BUDGETS, path))}
    return ZoneInfo(zones.pop() if len(zones) == 1 else "UTC")


def setting(tx: Tx, budget: str | None = None) -> dict[str, Any]:
    """What every page needs to write a time."""
    return {"now": tx.now, "zone": zone_of(tx, budget)}


def label_names(tx: Tx, budget: str | None, others: Iterable[str | None] = ()) -> list[str]:
    """The labels of the latest payments and those that rules count by, with some others."""
    latest = queries.OperationFilter(budget).page(tx, None, 50)
    rules = [r for one in tx.get_many(BUDGETS, budget_names(tx)) if one for r in one.rules]
    names = {name for one in latest for name in one.labels} | {n for r in rules for n in r.per}
    return sorted({*names, *filter(None, others)})


def bounds(
    since: date | None, until: date | None, zone: ZoneInfo
) -> tuple[datetime | None, datetime | None]:
    """From the start of one day to the end of another."""
    if since and until and until < since:
        raise worded(InvalidInput, "The period ends before it starts. Go back, and swap the dates.")
    start = datetime.combine(since, time(), zone) if since else None
    return start, datetime.combine(until + timedelta(days=1), time(), zone) if until else None


def periods(today: date) -> dict[str, tuple[date, date]]:
    monday, first = today - timedelta(days=today.weekday()), today.replace(day=1)
    last_month = first - timedelta(days=1)
    return {
        "Today": (today, today),
        "This week": (monday, today),
        "Last week": (monday - timedelta(days=7), monday - timedelta(days=1)),
        "This month": (first, today),
        "Last month": (last_month.replace(day=1), last_month),
    }
