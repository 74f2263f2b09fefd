"""Claiming, in one request, the jobs that a worker starts together."""

from __future__ import annotations

import asyncio

from earmark.admission.jobs import MAX_CLAIMS, claim_job, claim_jobs
from earmark.admission.queries import DueJob
from earmark.admission.records import JobClaim
from earmark.ledger.session import Session
from earmark.values.errors import EarmarkError, Unavailable
from earmark.values.records import replace

_Claimed = dict[str, JobClaim]


class Claims:
    """Claims for one actor that are asked for in the same turn of the event loop are sent as one."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._unsent: dict[str, tuple[list[str], asyncio.Task[_Claimed]]] = {}

    async def claim(self, due: DueJob) -> JobClaim:
        session = replace(self._session, actor=due.actor)
        if due.actor not in self._unsent:
            self._unsent[due.actor] = [], asyncio.create_task(self._send(session, due.actor))
        ids, sending = self._unsent[due.actor]
        ids.append(due.id)
        return (await sending).get(due.id) or await session.run(claim_job, due.id)

    async def _send(self, session: Session, actor: str) -> _Claimed:
        """The jobs that it leaves out are each claimed alone."""
        ids, _ = self._unsent.pop(actor)
        if len(ids) == 1:
            return {ids[0]: await session.run(claim_job, ids[0])}
        try:
            claims = await session.run(claim_jobs, ids[:MAX_CLAIMS])
        except Unavailable:
            raise
        except EarmarkError:
            return {}  # One job's refusal fails them all, before any is claimed.
        return {claim.job.id: claim for claim in claims}
