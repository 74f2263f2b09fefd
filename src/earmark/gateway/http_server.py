"""The settings that `earmark serve` and `earmark run` both give uvicorn."""

from __future__ import annotations

from typing import Any

import uvicorn
from starlette.types import ASGIApp


def http_server(app: ASGIApp, **options: Any) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        # httptools, which uvicorn takes if it is installed, puts no limit on a request's headers,
        # and drops the body of a request that offers HTTP/2.
        http="h11",
        ws="none",
        **options,
    )
    return uvicorn.Server(config)
