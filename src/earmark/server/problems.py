"""Every error that the server sends is an Earmark error, as application/problem+json."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from earmark.ledger import wire
from earmark.server import release_1
from earmark.values.errors import Code, Denied, EarmarkError, InvalidInput, NotFound, Unavailable

log = logging.getLogger("earmark")

_RETRY = {"retry-after": "1"}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}


class Refusal(HTTPException):
    """An error with a status other than its code's own."""

    def __init__(self, status: int, error: EarmarkError) -> None:
        super().__init__(status, str(error))
        self.error = error


def respond(
    error: EarmarkError,
    status: int | None = None,
    headers: Mapping[str, str] | None = None,
    *,
    to_release_1: bool = False,
) -> Response:
    status = status or wire.STATUS[error.code]
    headers = {**_HEADERS.get(status, {}), **(headers or {})}
    body = wire.write_problem(error, status)
    return Response(
        release_1.problem(body) if to_release_1 else body, status, headers, wire.PROBLEM
    )


async def handle(database: str, request: Request, error: Exception) -> Response:
    if isinstance(error, EarmarkError):
        if error.code in (Code.UNAVAILABLE, Code.CORRUPT) and database in str(error):
            # Where the database is, and what it said, are for the operator alone.
            log.error("%s", error)
            error = type(error)("The server cannot use its database now. Its log says why.")
        return respond(error, to_release_1=release_1.is_caller(request.headers))
    if isinstance(error, Refusal):
        return respond(error.error, error.status_code)
    if not isinstance(error, HTTPException):
        return respond(Unavailable("The server failed on this request. Its log says why."), 500)
    kinds = {401: Denied, 403: Denied, 404: NotFound, 429: Unavailable, 503: Unavailable}
    kind = kinds.get(error.status_code, InvalidInput)
    hint = " Commands are POST /v1/NAME, and /openapi.json lists them."
    message = f"{error.detail}.{hint if error.status_code in (404, 405) else ''}"
    return respond(kind(message), error.status_code, error.headers)
