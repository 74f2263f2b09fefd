"""All that spending knows of the layers above it: jobs and notifications."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from earmark.spending.news import News
from earmark.spending.records import Operation
from earmark.store.tx import Tx


class JobPort(Protocol):
    def caller_job(self, tx: Tx) -> str | None:
        """The job that the caller is a run of, whether or not its lease still holds."""

    def check_lease(self, tx: Tx, job_id: str) -> None:
        """Refuse unless the caller is the job's current run."""

    def check_authority(self, tx: Tx, job_id: str) -> None:
        """Refuse unless that run may still spend. A job that may not is ended."""

    def operation_moved(self, tx: Tx, before: Operation | None, after: Operation) -> None: ...

    def quote_answered(self, tx: Tx, job_id: str, quote_id: str) -> None: ...


class Ports(NamedTuple):
    """What `connect` gives each transaction."""

    jobs: JobPort
    post: Callable[[Tx, News], None]
