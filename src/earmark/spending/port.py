"""All that spending knows of the layers above it: jobs and notifications."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from earmark.spending.news import News
from earmark.spending.records import Operation
from earmark.spending.verdict import EndJob, Verdict
from earmark.store.tx import Plan, Tx, Wanted


class JobPort(Protocol):
    def row(self, job_id: str) -> Wanted: ...

    def leased_row(self, lease: str) -> Wanted:
        """The row of the job that a lease names."""

    def plan(self, tx: Tx, job_id: str) -> Plan:
        """The locks and rows that `authority_refusal` needs."""

    def labels(self, tx: Tx, job_id: str) -> Mapping[str, str]: ...

    def caller_job(self, tx: Tx) -> str | None:
        """The job that the caller is a run of, whether or not its lease still holds."""

    def lease_refusal(self, tx: Tx, job_id: str) -> Verdict | None:
        """The verdict, if the caller is not the job's current run. It writes nothing."""

    def authority_refusal(self, tx: Tx, job_id: str) -> Verdict | None:
        """The same, and also if that run may no longer spend, in which case the job is to end."""

    def end(self, tx: Tx, ending: EndJob) -> None: ...

    def operation_moved(self, tx: Tx, before: Operation | None, after: Operation) -> None: ...

    def quote_answered(self, tx: Tx, job_id: str, quote_id: str) -> None: ...


class Ports(NamedTuple):
    """What `connect` gives each transaction."""

    jobs: JobPort
    post: Callable[[Tx, News], None]
