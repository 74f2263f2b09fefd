"""Pruning the bulky and private parts of finished work, a small batch at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pydantic import Field

from earmark.audit.reading import Progress, rows_after
from earmark.spending import terms
from earmark.spending.tables import KEY
from earmark.spending.transitions import REMEMBERS_FOR
from earmark.store.command import command
from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import Duration, Instant, duration, from_epoch, to_micros
from earmark.values.errors import InvalidInput
from earmark.values.names import root_of

if TYPE_CHECKING:
    from earmark.ledger.session import Session

KEEP_FOR = timedelta(days=90)
MAX_ROWS = 100
MAX_BYTES = 8 * 2**20
"""A batch ends at this many rows or bytes, so that live work never waits long for its locks."""

Kind = Literal["events", "jobs", "operations", "quotes", "refusals"]


class _Rule(NamedTuple):
    key: Sequence[str]
    bulk: str
    finished: str
    """When the row `t` has something to prune, and may lose it."""
    change: str
    other_budget: str = "t.budget"
    keyed: terms.Kind | None = None
    """What the index of keys calls it, if it has a key."""


_JOB_IS_OVER = (
    "(t.job_id IS NULL OR (SELECT j.finished_at FROM jobs j WHERE j.id = t.job_id) <= {before})"
)
# A reconciler that is still looking, or a person with a contradiction, needs the arguments. Where
# no worker runs, nothing clears `due_at`, so it counts only for as long as a worker would look.
_SETTLED = (
    "{o}.settled_at <= {{before}} AND {o}.contradicted = 0 AND {o}.callback_at IS NULL "
    "AND ({o}.due_at IS NULL "
    "OR ({o}.settled_at <= {{given_up}} AND coalesce({o}.pending_until, 0) <= {{given_up}}))"
)
_APPROVALS = "SELECT count(*) FROM approvals a WHERE a.quote_id = t.id"
DROP_RESULT = "result_gone = CASE WHEN result IS NULL THEN result_gone ELSE 1 END, result = NULL"
_HAS_KEY = '"key" IS NOT NULL'

FINISHED: dict[terms.Kind, str] = {
    "event": f"received_at <= {{before}} AND {_JOB_IS_OVER}",
    "job": "finished_at <= {before}",
    "operation": f"{_SETTLED.format(o='t')} AND {_JOB_IS_OVER}",
    "quote": f"""created_at <= {{before}} AND {_JOB_IS_OVER}
        AND (expires_at <= {{before}} OR (
            ({_APPROVALS}) > 0 AND ({_APPROVALS} AND a.state || '' IN ('pending', 'granted')) = 0))
        AND ({_APPROVALS} AND a.operation_id IS NOT NULL AND (SELECT count(*) FROM operations o
            WHERE o.id = a.operation_id AND {_SETTLED.format(o="o")}) = 0) = 0""",
    "refusal": "last_at <= {before}",
}
"""When nothing needs the content of the row `t` any more. `{before}` is the cut-off."""

# Events come first: once its event is pruned, a failed job cannot be retried to find results gone.
_RULES: dict[Kind, _Rule] = {
    "events": _Rule(
        ["id", "source", "variant"],
        "data",
        f"pruned = 0 AND (data IS NOT NULL OR job_id IS NOT NULL) AND {FINISHED['event']}",
        "data = NULL, pruned = 1",
        # `readmit` locks the root that the workflow has today.
        "(SELECT w.budget FROM workflows w WHERE w.name = t.workflow)",
    ),
    "jobs": _Rule(
        ["id"],
        "saved",
        f"(saved IS NOT NULL OR errors <> '[]') AND {FINISHED['job']}",
        "saved = NULL, errors = '[]'",
    ),
    "operations": _Rule(
        ["id"],
        "result",
        f"(result IS NOT NULL OR {_HAS_KEY}) AND {FINISHED['operation']}",
        f'{DROP_RESULT}, "key" = NULL',
        keyed="operation",
    ),
    "quotes": _Rule(
        ["id"],
        "args",
        f"(args IS NOT NULL OR {_HAS_KEY}) AND {FINISHED['quote']}",
        'args = NULL, "key" = NULL',
        keyed="quote",
    ),
    "refusals": _Rule(
        ["id"], '"key"', f"{_HAS_KEY} AND {FINISHED['refusal']}", '"key" = NULL', keyed="refusal"
    ),
}


@dataclass(frozen=True)
class Pruned:
    """How many payloads, saved states, results, arguments and keys were removed, by their record."""

    before: datetime
    events: int = 0
    jobs: int = 0
    operations: int = 0
    quotes: int = 0
    refusals: int = 0


@dataclass(frozen=True)
class PrunedBatch:
    """Pass `next` as `after`, until it is None."""

    before: datetime
    examined: int
    pruned: int
    next: list[str] | None


Key = Annotated[
    list[Annotated[str, Field(max_length=1000, pattern="^[^\x00]*$")]], Field(max_length=3)
]


@command(try_without_lock=True)
def prune_batch(
    tx: Tx,
    kind: Kind,
    *,
    before: Instant | None = None,
    older_than: Duration | None = None,
    after: Key | None = None,
) -> PrunedBatch:
    """Prune a few records that finished by `before`, and `older_than` ago. See `prune`."""
    tx.require_admin("prune")
    rule = _RULES[kind]
    if after is not None and len(after) != len(rule.key):
        raise InvalidInput("That is not a cursor of these records. Pass `next` as it was given.")
    latest = tx.now - duration(older_than) if older_than else tx.now
    before = min(before or latest, latest)
    finished = by_then(tx, rule.finished, before)
    size = f"CASE WHEN {finished} THEN coalesce(octet_length({rule.bulk}), 0) END"
    select = f"{size}, t.budget, {rule.other_budget}"
    rows = rows_after(tx, f"{kind} t", rule.key, select, after)
    chosen, locks, bytes_freed, examined = [], set(), 0, 0
    for *key, length, budget, other in rows:
        examined, after = examined + 1, key
        if length is not None:
            chosen.append((key, root_of(budget or LEDGER_WIDE)))
            locks |= {root_lock(budget or LEDGER_WIDE), root_lock(other or LEDGER_WIDE)}
            bytes_freed += length
            if len(chosen) == MAX_ROWS or bytes_freed >= MAX_BYTES:
                break
    if chosen:
        # With nothing to remove, it has taken no lock at all.
        tx.lock(*locks)
        one = " AND ".join(f"{name} = ?" for name in rule.key)
        for key, _ in chosen:
            if rule.keyed:
                _unindex_key(tx, kind, rule.keyed, key[0])
            tx.execute(f"UPDATE {kind} SET {rule.change} WHERE {one}", *key)
        for root, count in Counter(root for _, root in chosen).items():
            tx.record(root, "ledger.pruned", kind, count=count, before=before)
    return PrunedBatch(before, examined, len(chosen), after if rows else None)


def by_then(tx: Tx, finished: str, before: datetime) -> str:
    """A condition from `FINISHED`, with its times filled in."""
    return finished.format(before=to_micros(before), given_up=to_micros(tx.now - REMEMBERS_FOR))


def _unindex_key(tx: Tx, table: str, kind: terms.Kind, id: str) -> None:
    sql = f'SELECT created_at, "key" FROM {table} WHERE id = ? AND {_HAS_KEY}'
    for at, key in tx.rows(sql, id):
        terms.remove(tx, terms.rows_for(kind, from_epoch(at), id, {}, KEY.read(key)))


async def prune(
    session: Session,
    /,
    older_than: float | timedelta | None = None,
    *,
    before: datetime | None = None,
) -> Pruned:
    """Remove the payloads, arguments, results and keys of work that finished `older_than` ago.

    The default is 90 days, unless `before` gives the time itself. Labels stay, and a repeat is
    still recognised.
    """
    return await prune_all(session, older_than, before, lambda _: None)


async def prune_all(
    session: Session,
    older_than: float | timedelta | None,
    before: datetime | None,
    progress: Progress,
) -> Pruned:
    if older_than is None and before is None:
        older_than = KEEP_FOR
    age = None if older_than in (0, timedelta(0)) else older_than
    counts: Counter[str] = Counter()
    for kind in _RULES:
        after = None
        while True:
            batch = await session.run(prune_batch, kind, before=before, older_than=age, after=after)
            before, after = batch.before, batch.next
            counts[kind] += batch.pruned
            progress(batch.examined)
            if after is None:
                break
    return Pruned(batch.before, **counts)
