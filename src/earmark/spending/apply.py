"""The one place where a verdict is carried out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from earmark.spending import counters, news, refusals, terms, transitions, waiting
from earmark.spending.meters import Exceeded
from earmark.spending.over_budget import over_budget
from earmark.spending.records import ApprovalState
from earmark.spending.tables import APPROVALS, TABLE_OF
from earmark.spending.verdict import (
    Change,
    EndJob,
    Index,
    Journal,
    MoveApproval,
    MoveOperation,
    Put,
    Remove,
    Verdict,
    WakeJob,
)
from earmark.store.tx import Tx


def apply(tx: Tx, verdict: Verdict, call: refusals.Refusable | None = None) -> Any:
    """Make a verdict's changes, and then return its answer or raise its refusal.

    If it refuses a `call`, that call is kept.
    """
    write(tx, verdict.changes)
    if (refusal := verdict.refusal) is None:
        return verdict.answer
    error = over_budget(tx, refusal) if isinstance(refusal, Exceeded) else refusal
    tx.topic = verdict.about or tx.topic
    if call is not None:
        refusals.keep(tx, error, call)
    tx.keep()
    raise error


def write(tx: Tx, changes: Iterable[Change]) -> None:
    for change in changes:
        if type(change) is MoveOperation:
            counters.save(tx, *change)
        elif type(change) is Journal:
            tx.record(change.path, change.kind, change.subject, **change.facts)
        elif type(change) is Put:
            tx.put(TABLE_OF[type(change.record)], change.record)
        elif type(change) is MoveApproval:
            _save_approval(tx, change)
        elif type(change) is Remove:
            tx.delete(TABLE_OF[type(change.record)], change.record)
        elif type(change) is Index:
            terms.add(tx, terms.of_quote(change.quote))
        elif type(change) is WakeJob:
            if change.quote.job_id is not None:
                tx.ports.jobs.quote_answered(tx, change.quote.job_id, change.quote.id)
        elif type(change) is EndJob:
            tx.ports.jobs.end(tx, change)
        elif type(change) is news.News:
            tx.ports.post(tx, change)


def _save_approval(tx: Tx, move: MoveApproval) -> None:
    """The only way that an approval is written."""
    transitions.check_approval_move(move.before, move.after)
    tx.put(APPROVALS, move.after)
    if move.after.state is ApprovalState.PENDING:
        tx.ports.post(tx, news.approval_requested(move.quote, move.after))
        waiting.note_asks(tx, move.quote, move.after)
    elif move.before is not None and move.quote.asked:
        waiting.remove_asks(tx, move.after)
