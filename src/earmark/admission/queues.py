"""Choosing the jobs to run next, so that no budget's backlog holds up another's jobs.

A queue is the jobs that one version of a workflow has in one budget. The table `job_queues` has a row
for each: when its first job is due, how many budgets on its path are frozen, and its `place` among
its workflow's queues. Triggers keep those rows, and send a queue to the back when it is served. So
finding work reads neither a backlog nor a frozen budget's jobs.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from earmark.admission.lifecycle import LEASE_LAPSED
from earmark.admission.records import Workflow
from earmark.admission.rules import RUNNING
from earmark.admission.tables import JOBS, WORKFLOWS
from earmark.store.paging import marks, unindexed
from earmark.store.tx import Tx
from earmark.values.clock import to_micros

# `IS NOT NULL` repeats the condition of a partial index, which is not used otherwise.
_DUE = "due_at <= ? AND due_at IS NOT NULL AND freezes = 0"
_QUEUES_IN_A_STATEMENT = 64


class _Queue(NamedTuple):
    place: int
    due_at: int
    budget: str
    version: int


class Queued(NamedTuple):
    """A due job. These sort oldest first."""

    due_at: int
    turn: int
    id: str
    budget: str
    workflow_version: int
    resource: str | None
    state: str
    attempts: int
    attempts_before_retry: int
    errors: str

    def runs_alone(self, workflow: Workflow) -> bool:
        """Whether it may be what kills its workers, or may be about to fail for one that does.

        One lost worker is ordinary, and costs no concurrency while attempts are left to spare.
        """
        left = workflow.max_attempts - (self.attempts - self.attempts_before_retry)
        if not self.attempts or left < 1:
            return False
        # A running job is due only when its lease has lapsed.
        ends = [*json.loads(self.errors), *[LEASE_LAPSED] * (self.state == RUNNING)]
        return ends[-2:] == [LEASE_LAPSED] * 2 or (left == 1 and ends[-1:] == [LEASE_LAPSED])


def workflows_with_work(tx: Tx, names: Collection[str]) -> list[Workflow]:
    """One statement, however many there are: it is all that an idle worker asks."""
    first = f"SELECT 1 FROM job_queues WHERE workflow = name AND {_DUE} ORDER BY due_at LIMIT 1"
    where = f"name IN ({marks(names)}) AND ({first}) = 1"
    return tx.find(WORKFLOWS, where, *names, to_micros(tx.now)) if names else []


def next_jobs(tx: Tx, workflow: str, versions: Collection[int], limit: int) -> list[Queued]:
    """Up to `limit` due jobs: the oldest of each budget in turn, then the second oldest, and so on."""
    queues = _due_queues(tx, workflow, versions, limit)
    found: dict[tuple[str, int], list[Queued]] = {(q.budget, q.version): [] for q in queues}
    unread, share = list(found), 0
    while unread and (room := limit - sum(map(len, found.values()))) > 0:
        # Share the room among the queues that may have more, until it is used or none has.
        share += -(-room // len(unread))
        found |= {queue: [] for queue in unread}
        for job in _first_jobs(tx, workflow, unread, share):
            found[job.budget, job.workflow_version].append(job)
        unread = [queue for queue in unread if len(found[queue]) == share]
    by_budget: dict[str, list[Queued]] = defaultdict(list)
    for (budget, _), jobs in found.items():
        by_budget[budget] += jobs
    rounds = zip_longest(*map(sorted, by_budget.values()))
    return [job for job in chain.from_iterable(rounds) if job is not None][:limit]


def _due_queues(tx: Tx, workflow: str, versions: Collection[int], limit: int) -> list[_Queue]:
    select = (
        "SELECT place, due_at, budget, workflow_version FROM job_queues "
        f"WHERE workflow = ? AND workflow_version IN ({marks(versions)})"
    )
    values = workflow, *versions, to_micros(tx.now), limit + 1
    rows = tx.rows(f"{select} AND {_DUE} ORDER BY due_at LIMIT ?", *values) if versions else []
    if len(rows) > limit:
        # More are due than can be listed, so those at the front must be. Adding 0 rules out the
        # index on due_at, which would read them all.
        in_turn = _DUE.replace("due_at <=", "due_at + 0 <=")
        rows = tx.rows(f"{select} AND {in_turn} ORDER BY place LIMIT ?", *values)
    return sorted(_Queue(*row) for row in rows)[:limit]


def _first_jobs(
    tx: Tx, workflow: str, queues: Sequence[tuple[str, int]], count: int
) -> Iterator[Queued]:
    one = (
        f"SELECT * FROM (SELECT {', '.join(map(JOBS.column, Queued._fields))} FROM jobs WHERE {unindexed('budget')} = ? "
        "AND workflow_version = ? AND workflow = ? AND due_at <= ? ORDER BY due_at, turn LIMIT ?) AS q"
    )
    for start in range(0, len(queues), _QUEUES_IN_A_STATEMENT):
        some = queues[start : start + _QUEUES_IN_A_STATEMENT]
        values = [v for queue in some for v in (*queue, workflow, to_micros(tx.now), count)]
        for row in tx.rows(" UNION ALL ".join([one] * len(some)), *values):
            yield Queued(*row)


def wrong_queues(tx: Tx) -> Iterator[str]:
    """Where `job_queues` differs from the jobs and budgets, in words for `verify`."""
    freezes = (
        "SELECT count(*) FROM budgets WHERE frozen IS NOT NULL "
        "AND path || '/' = substr(budget || '/', 1, length(path) + 1)"
    )
    key, rows = "budget, workflow, workflow_version", "WHERE due_at IS NOT NULL"
    due = tx.rows(f"SELECT {key}, min(due_at), ({freezes}) FROM jobs {rows} GROUP BY {key}")
    kept = tx.rows(f"SELECT {key}, due_at, freezes FROM job_queues {rows}")
    for budget, workflow in sorted({row[:2] for row in set(due) ^ set(kept)}):
        yield f"The queue of {workflow} in {budget} does not match its jobs and freezes."
