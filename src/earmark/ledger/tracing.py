"""OpenTelemetry spans, for programs that have set it up. Others never import it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from earmark.values.errors import EarmarkError

_NOTHING = nullcontext()


def _configured() -> bool:
    # A module that another thread is still importing may lack its names.
    trace = sys.modules.get("opentelemetry.trace")
    provider = getattr(trace, "get_tracer_provider", None)
    return provider is not None and type(provider()).__name__ != "ProxyTracerProvider"


def span(command: str) -> AbstractContextManager[None]:
    """A span around one command."""
    return _span(command) if _configured() else _NOTHING


def trace_headers() -> dict[str, str]:
    """What lets a server join the current trace."""
    headers: dict[str, str] = {}
    if _configured():
        from opentelemetry import propagate

        propagate.inject(headers)
    return headers


@contextmanager
def _span(command: str) -> Iterator[None]:
    from opentelemetry import trace

    # Messages can quote arguments, so a span carries only the code.
    with trace.get_tracer("earmark").start_as_current_span(
        f"earmark.{command}",
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield
        except Exception as error:
            code = error.code.value if isinstance(error, EarmarkError) else "error"
            current.set_attribute("earmark.outcome", code)
            if code in ("unavailable", "corrupt", "error"):
                current.set_status(trace.StatusCode.ERROR)
            raise
        current.set_attribute("earmark.outcome", "ok")
