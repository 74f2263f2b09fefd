"""Which rows of a list the caller may see, at a cost that does not grow with its roles.

The table `roles` has a row for each subtree in which an actor has a role, as the range from
"path/" to "path0". A subtree inside another is left out, so one actor's ranges never overlap. A
budget can then be in only one of them: the last that starts at or before it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from earmark.spending.access import budgets_on, check_reader, existing
from earmark.spending.records import Budget
from earmark.spending.tables import BUDGETS
from earmark.store.paging import Condition, Page, joined, older_than, page, subtree, unindexed
from earmark.store.table import Row, Table
from earmark.store.tx import Tx
from earmark.values.names import ADMIN

R = TypeVar("R")
FEW = 16
"""Up to this many subtrees are named in a query. With more, each row is looked up in `roles`."""
_NAMED = "rule:"
"""Starts the role of the people whom a rule names."""
DECLARED_PATH = unindexed("path")
"""What the index budgets_declared_under is on."""


def few_subtrees(tx: Tx, under: str | None = None, role: str = "any") -> list[str] | None:
    """The tops of the subtrees where the caller has a role, or None if they are many or all."""
    if under is not None:
        check_reader(tx, budgets_on(tx, under))
        return [under]
    if tx.actor == ADMIN:
        return None
    sql = f"SELECT starts FROM roles WHERE actor = ? AND role = ? LIMIT {FEW + 1}"
    tops = [starts.removesuffix("/") for (starts,) in tx.rows(sql, tx.actor, role)]
    return tops if len(tops) <= FEW else None


def has_any_role(tx: Tx) -> bool:
    return few_subtrees(tx) != []


def visible(tx: Tx, under: str | None = None, column: str = "budget") -> Condition:
    """The rows that the caller may read, by the budget in `column`."""
    return among(tx, few_subtrees(tx, under), column)


def among(tx: Tx, tops: list[str] | None, column: str = "budget", role: str = "any") -> Condition:
    """`visible`, given the answer of `few_subtrees`."""
    if tops is None:
        return with_role(tx, role, column)
    return joined([subtree(top, column) for top in tops], "OR")


def with_role(tx: Tx, role: str, column: str = "budget") -> Condition:
    """The rows on whose budget the caller has a role: 'any', or one that `_roles` gives."""
    if tx.actor == ADMIN:
        return joined([])
    nearest = (
        "SELECT ends FROM roles WHERE roles.actor = ? AND role = ? "
        f"AND starts <= {column} || '/' ORDER BY starts DESC LIMIT 1"
    )
    return f"({nearest}) > {column} || '/'", (tx.actor, role)


def rules_that_name(tx: Tx) -> Iterator[tuple[str, str]]:
    """The names of the rules that ask the caller by name, in any budget, each after its role."""
    sql = "SELECT role FROM roles WHERE actor = ? AND role > ? ORDER BY role LIMIT 1"
    role = _NAMED
    while (found := tx.rows(sql, tx.actor, role)) and (role := found[0][0]).startswith(_NAMED):
        yield role, role.removeprefix(_NAMED)


def reconcilable(tx: Tx) -> Condition:
    """The operations that the caller may look up: all where it reconciles, and its own."""
    if tx.actor == ADMIN:
        return joined([])
    own = joined([("actor = ?", (tx.actor,)), with_role(tx, "spenders")])
    return joined([own, with_role(tx, "reconcilers")], "OR")


def visible_page(
    tx: Tx,
    table: Table[R],
    order: Sequence[str],
    conditions: Sequence[Condition],
    after: str | None,
    limit: int,
    *,
    under: str | None = None,
    size: str | None = None,
) -> Page[R]:
    """A `page` of what the caller may read, from a table with indexes on time and on budget.

    By budget, all of the caller's rows are read and sorted. By time, everybody's are read until the
    page is full. Both are sampled, further each time, to find which of them ends sooner.
    """
    tops, time = few_subtrees(tx, under), order[0]
    if tops is None or _sooner_by_time(tx, table, among(tx, tops), order, after, limit):
        # SQLite is surer to use an index for the order if a condition can use it too.
        conditions = [among(tx, tops, unindexed("budget")), (f"{time} >= 0", ()), *conditions]
    else:
        # Adding 0 rules out the index on time.
        conditions, order = [among(tx, tops), *conditions], [f"{time} + 0", *order[1:]]
    return page(tx, table, order, conditions, after, limit, size)


def _sooner_by_time(
    tx: Tx, table: Table[R], mine: Condition, order: Sequence[str], after: str | None, limit: int
) -> bool:
    reach = 4 * limit
    while _count(tx, joined([]), table, mine, f"LIMIT {reach + 1}") > reach:
        newest = f"ORDER BY {order[0]} DESC LIMIT {reach}"
        if _count(tx, mine, table, older_than(order, after), newest) > limit:
            return True
        reach *= 4
    return False


def _count(tx: Tx, counted: Condition, table: Table[R], sample: Condition, tail: str) -> int:
    hit = f"CASE WHEN {counted[0]} THEN 1 END AS hit"
    sql = f"SELECT count(hit) FROM (SELECT {hit} FROM {table.name} WHERE {sample[0]} {tail}) AS few"
    return int(tx.rows(sql, *counted[1], *sample[1])[0][0])


def declared_budgets(tx: Tx, within: Condition) -> list[Budget]:
    """The budgets that an admin has set. `within` is a condition on `DECLARED_PATH`."""
    return tx.find(BUDGETS, f"declared = 1 AND ({within[0]})", *within[1])


def note_roles(tx: Tx, before: Budget | None, after: Budget) -> None:
    """Bring `roles` up to date with a budget that has just been put."""
    if _roles(after) == (_roles(before) if before else set()):
        return
    path, budgets = after.path, existing(tx, after.path)
    if before is not None:
        budgets += declared_budgets(tx, subtree(path, DECLARED_PATH))
        tx.defer(("DELETE FROM roles WHERE starts >= ? AND starts < ?", (path + "/", path + "0")))
    for row in _rows(budgets):
        if row[2].startswith(path + "/"):
            tx.defer(("INSERT INTO roles VALUES (?, ?, ?, ?)", row))


def wrong_roles(tx: Tx) -> Iterator[str]:
    """Where `roles` differs from the budgets, in words for `verify`."""
    due = set(_rows(tx.scan(BUDGETS, ["path"], "declared = 1")))
    found = set(tx.rows("SELECT actor, role, starts, ends FROM roles"))
    for actor, starts in sorted({(row[0], row[2]) for row in due ^ found}):
        yield f"The index of roles does not match what {actor} may do in {starts[:-1]}."


def _roles(budget: Budget) -> set[tuple[str, str]]:
    return {
        *((actor, "spenders") for actor in budget.spenders),
        *((actor, "reconcilers") for actor in budget.reconcilers),
        *((actor, "approvers") for actor in budget.approvers),
        *(
            (actor, _NAMED + r.name)
            for r in budget.rules
            if isinstance(r.ask, tuple)
            for actor in r.ask
        ),
        *((actor, "any") for actor in (*budget.spenders, *budget.approvers, *budget.reconcilers)),
    }


def _rows(budgets: Iterable[Budget]) -> Iterator[Row]:
    ends: dict[tuple[str, str], str] = {}
    for budget in sorted(budgets, key=lambda one: one.path + "/"):
        for held in sorted(_roles(budget)):
            # In this order, a subtree that starts before the last one ended lies inside it.
            if budget.path + "/" >= ends.get(held, ""):
                ends[held] = budget.path + "0"
                yield *held, budget.path + "/", budget.path + "0"
