"""Reading budgets, quotes and operations."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, NamedTuple

from earmark.spending import counters, rule_commands
from earmark.spending.access import budgets_on, check_reader, load_operation
from earmark.spending.listing import Listing
from earmark.spending.records import Balance, Budget, Operation, OperationState
from earmark.spending.tables import OPERATIONS
from earmark.spending.visibility import DECLARED_PATH, declared_budgets, visible
from earmark.store.command import query
from earmark.store.paging import (
    Condition,
    Cursor,
    Page,
    PageSize,
    bytes_of,
    equal,
    joined,
    page,
    unindexed,
)
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import Instant
from earmark.values.errors import InvalidInput
from earmark.values.labels import Labels
from earmark.values.names import Id, Path
from earmark.values.validation import Named

_OPEN = (OperationState.RESERVED, OperationState.UNKNOWN)


@query
def balances(
    tx: Tx, path: Path, *, rule: Id | None = None, labels: Labels | None = None
) -> list[Balance]:
    """One balance for each of a budget's limits, in the order given. These are what decide.

    With `rule`, it is instead the balance of that rule of the budget `path`, for these `labels`.
    """
    found = budget(tx, path)
    if rule is not None:
        return rule_commands.balance(tx, found, rule, labels or {})
    if labels:
        raise InvalidInput("Only a rule counts by labels. Name it with rule=.")
    return [counters.balance(tx, found, limit) for limit in found.limits]


@query
def budget(tx: Tx, path: Path) -> Budget:
    """The budget or task at `path`."""
    path_budgets = budgets_on(tx, path)
    check_reader(tx, path_budgets)
    return path_budgets[-1]


@query
def budgets(tx: Tx, under: Path | None = None) -> list[Budget]:
    """The budgets that an admin has set and the caller may read, parents first. No tasks.

    With `under`, only that budget and those below it.
    """
    found = declared_budgets(tx, visible(tx, under, DECLARED_PATH))
    return sorted(found, key=lambda one: one.path.split("/"))


@query
def operation(tx: Tx, id: Id) -> Operation:
    """The operation with this `id`, as it stands now."""
    found, path_budgets = load_operation(tx, id)
    check_reader(tx, path_budgets)
    return found


@query
def operations(
    tx: Tx,
    budget: Path | None = None,
    *,
    state: Annotated[OperationState | str, Named(OperationState)] | None = None,
    action: Id | None = None,
    after: Cursor | None = None,
    limit: PageSize = 100,
    labels: Labels | None = None,
    since: Instant | None = None,
    until: Instant | None = None,
) -> Page[Operation]:
    """The operations that the caller may read, newest first.

    Give `budget` for only those in its subtree, and `state`, `action` or `labels` for only those that
    have them. `since` and `until` choose by when one was made: since <= created_at < until.
    A page has at most `limit`, and fewer if their results are large. Pass its `next` as `after`.
    """
    return OperationFilter(budget, state, action, None, labels, since, until).page(tx, after, limit)


class Total(NamedTuple):
    """How many operations are in one state and unit, and the sums of their figures."""

    state: OperationState
    operations: int
    amount: Amount
    held: Amount
    committed: Amount
    credited: Amount


class OperationFilter(NamedTuple):
    """Which operations to list or total, of those that the caller may read."""

    budget: str | None = None
    state: OperationState | str | None = None
    action: str | None = None
    actor: str | None = None
    labels: Mapping[str, str] | None = None
    since: datetime | None = None
    until: datetime | None = None

    def page(self, tx: Tx, after: str | None, limit: int) -> Page[Operation]:
        if self.state in _OPEN:
            return page(tx, OPERATIONS, ["created_at + 0", "id"], [self._open(tx)], after, limit)
        return self._listing().page(tx, after, limit, bytes_of("result"))

    def totals(self, tx: Tx) -> list[Total]:
        """Exact totals. It reads each operation."""
        where, values = self._open(tx) if self.state in _OPEN else self._listing().everything(tx)
        # Each sum is taken in two halves, since the whole may pass 64 bits.
        sums = ", ".join(f"sum({n} >> 32), sum({n} & 4294967295)" for n in Total._fields[2:])
        sql = f"SELECT state, unit, count(*), {sums} FROM operations WHERE {where}"
        totals = []
        for name, unit, count, *halves in sorted(tx.rows(f"{sql} GROUP BY state, unit", *values)):
            pairs = zip(halves[::2], halves[1::2], strict=True)
            figures = [from_micros((int(high) << 32) + int(low), unit) for high, low in pairs]
            totals.append(Total(OperationState(name), count, *figures))
        return totals

    def _listing(self) -> Listing[Operation]:
        # `operations_released` has only that state. With a label, the label's index serves better.
        indexed = self.state == OperationState.RELEASED and not self.labels
        state = {"state" if indexed else unindexed("state"): self.state}
        having = equal(**state, action=self.action, actor=self.actor)
        return Listing(
            OPERATIONS, "operation", self.budget, self.labels or {}, self.since, self.until, having
        )

    def _open(self, tx: Tx) -> Condition:
        """Unsettled operations are few, and the index operations_open has only those."""
        unsettled = "settled_at IS NULL", ()
        return joined([visible(tx, self.budget), unsettled, self._listing().filters(tx, None)])
