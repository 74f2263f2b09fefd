"""Earmark for Temporal: `Worker(..., interceptors=[Earmark()])`."""

from __future__ import annotations

from typing import Any

from earmark.integrations import _durable
from earmark.values.errors import EarmarkError, missing_extra

try:
    from temporalio.exceptions import ApplicationError
    from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor
except ImportError as error:
    raise missing_extra("The Temporal interceptor", "temporal") from error

__all__ = ["Earmark"]


class Earmark(Interceptor):
    """Makes an activity's Earmark error an `ApplicationError` whose `type` is the error's code.

    Final refusals are not retried.
    """

    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _Activity(next)


class _Activity(ActivityInboundInterceptor):
    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        try:
            return await self.next.execute_activity(input)
        except EarmarkError as error:
            # The cause is left out: it may quote arguments, and the history keeps every failure.
            raise ApplicationError(
                str(error), type=error.code.value, non_retryable=_durable.is_final(error)
            ) from None
