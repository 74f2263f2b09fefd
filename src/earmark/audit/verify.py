"""`verify`: work everything out again, and name what differs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain, islice
from typing import Annotated

from pydantic import AfterValidator, Field

from earmark.admission.queues import wrong_queues
from earmark.audit import books, chains, indexes
from earmark.audit.reading import Progress
from earmark.spending.visibility import wrong_roles
from earmark.store.command import query
from earmark.store.tx import Tx
from earmark.values.errors import escaped

MAX_PROBLEMS = 100
_PASSES = {
    "journal": 1,
    "operations": 3,
    "counters": 1,
    "quotes": 2,
    "approvals": 1,
    "jobs": 1,
    "terms": 1,
}
"""How many times `examine` reads each table."""
KeptHead = Annotated[str, Field(max_length=chains.MAX_HEAD), AfterValidator(chains.check_head)]


@dataclass(frozen=True)
class Verification:
    """It is true if nothing differs. `problems` words the first 100 of the `differences`.

    Keep `head` outside the ledger: a later `verify(head=)` shows that nothing up to it was lost.
    """

    ok: bool
    head: str
    operations: int
    entries: int
    differences: int = 0
    problems: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.ok


@query
def verify(tx: Tx, *, head: KeptHead | None = None) -> Verification:
    """Check the journal's chains, and recompute every counter and digest, in one snapshot.

    `head` is the head of an earlier check. With it, this one also shows that no entry up to that
    point has been changed or lost.
    """
    return examine(tx, head, lambda _: None)


def examine(tx: Tx, head: str | None, progress: Progress) -> Verification:
    tx.require_admin("verify the ledger")
    found = chain(
        chains.against_head(tx, head) if head else (),
        chains.links(tx, progress),
        chains.ends(tx),
        books.operations(tx, progress),
        books.quotes(tx, progress),
        books.approvals(tx, progress),
        books.jobs(tx, progress),
        indexes.labels_and_terms(tx, progress),
        indexes.bookings(tx, progress),
        wrong_roles(tx),
        wrong_queues(tx),
    )
    problems = tuple(map(escaped, islice(found, MAX_PROBLEMS)))
    differences = len(problems) + sum(1 for _ in found)
    now = chains.write_head(tx.ledger_id, (tip for _, tip in chains.tips(tx) if tip.seq))
    counts = _count(tx, "operations"), _count(tx, "journal")
    return Verification(not problems, now, *counts, differences, problems)


def size(tx: Tx) -> int:
    """How many rows `examine` will report as its progress."""
    return sum(_count(tx, table) * passes for table, passes in _PASSES.items())


def _count(tx: Tx, table: str) -> int:
    return int(tx.rows(f"SELECT count(*) FROM {table}")[0][0])
