"""`forget`: erase all that finished work says about one customer, or any other label's value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from earmark.audit import erasing
from earmark.audit.erasing import ErasedBatch, Target
from earmark.audit.find import Found
from earmark.audit.reading import Progress
from earmark.audit.retention import Key
from earmark.spending.access import budgets_on
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.labels import LabelName, LabelText
from earmark.values.names import Path

if TYPE_CHECKING:
    from earmark.ledger.session import Session

# Events come first: a failed job whose event is erased cannot be retried, to find its results gone.
Kind = Literal["event", "job", "refusal", "quote", "operation", "grant", "token", "reply"]


@dataclass(frozen=True)
class Forgotten:
    """What was `erased`, and what was `left` because it is still needed.

    Besides the kinds that `find` gives, either may have a "grant" or a "token". Once what was left
    has finished, call `forget` again.
    """

    erased: tuple[Found, ...]
    left: tuple[Found, ...]


@command(try_without_lock=True, label="forget")
def forget_batch(
    tx: Tx,
    budget: Path,
    label: LabelName,
    value: LabelText,
    kind: Kind,
    *,
    after: Key | None = None,
) -> ErasedBatch:
    """Erase a few records of one kind. See `forget`."""
    tx.require_admin("erase")
    budgets_on(tx, budget)
    target = Target(budget, label, value)
    if kind == "grant":
        return erasing.grants(tx, target, after)
    if kind == "token":
        return erasing.tokens(tx, target, after)
    if kind == "reply":
        return erasing.replies(tx, target, after)
    return erasing.records(tx, kind, target, after)


async def forget(session: Session, /, budget: str, label: str, value: Any) -> Forgotten:
    """Erase, for good, the finished work under `budget` whose label `label` has this `value`.

    Its arguments, results, keys, labels, payloads and saved state go. Its amounts stay in every
    limit and rule, and a repeat of a call is still recognised. Only an admin may.
    """
    return await forget_all(session, budget, label, value, lambda _: None)


async def forget_all(
    session: Session, budget: str, label: str, value: Any, progress: Progress
) -> Forgotten:
    erased: list[Found] = []
    left: list[Found] = []
    for kind in get_args(Kind):
        after = None
        while True:
            batch = await session.run(forget_batch, budget, label, value, kind, after=after)
            erased += batch.erased
            left += batch.left
            progress(len(batch.erased))
            if (after := batch.next) is None:
                break
    # An event that came with several contents has a record for each.
    return Forgotten(tuple(dict.fromkeys(erased)), tuple(dict.fromkeys(left)))
