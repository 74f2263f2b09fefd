"""The console's addresses. A page is one query and a form is one command, run as the visitor."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response

from earmark.console import budgets, forms, lists, records, search
from earmark.console.display import link
from earmark.console.visit import HEADERS, TOKEN, Visit
from earmark.ledger.session import Session
from earmark.sources.intake import TooLarge
from earmark.store.command import Backend, Command
from earmark.values.errors import Code, EarmarkError

log = logging.getLogger("earmark")
Handler = Callable[[Visit], Awaitable[Response]]

PAGES: dict[str, Command[..., dict[str, Any]]] = {
    "inbox": records.inbox_page,
    "quote": records.quote_page,
    "operation": records.operation_page,
    "event": records.event_page,
    "job": records.job_page,
    "budgets": budgets.budgets_page,
    "budget": budgets.budget_page,
    "operations": lists.operations_page,
    "events": lists.events_page,
    "jobs": lists.jobs_page,
    "find": search.find,
    "why": search.why_page,
}
_FILES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
_TROUBLE = {
    Code.INVALID_INPUT: (400, "That cannot be used"),
    Code.DENIED: (403, "Not allowed"),
    Code.NOT_FOUND: (404, "Not found"),
    Code.CORRUPT: (500, "The ledger is damaged"),
    Code.UNAVAILABLE: (503, "The ledger is not answering"),
}
_FAILED = (
    "The server's log says why. If you sent a form, open its record again to see whether your "
    "answer was recorded."
)


def router(
    backend: Backend,
    actor_of_token: Callable[[str], Awaitable[str | None]] | None,
    actor_of_request: Callable[[Request], Awaitable[str | None]] | None = None,
) -> APIRouter:
    """The console's routes. `actor_of_request` is asked first, and then the sign-in cookie."""
    routes = APIRouter(include_in_schema=False)

    def add(method: str, name: str, handler: Handler, public: bool = False) -> None:
        async def endpoint(request: Request) -> Response:
            visit = Visit(request)
            try:
                await identify(visit)
                if not visit.actor and not public:
                    return await turn_away(visit)
                if method == "POST":
                    await visit.read_form()
                return await handler(visit)
            except EarmarkError as error:
                status, title = _trouble(error)
                message = str(error)
                if status >= 500:
                    # Where the database is, and what it said, are for the operator alone.
                    log.error("The console could not answer: %s", error)
                    message = _FAILED
                return await visit.page("trouble", status, title=title, message=message)

        routes.add_api_route(f"/{name}", endpoint, methods=[method], name=f"console_{name}")

    async def identify(visit: Visit) -> None:
        if actor_of_request and (actor := await actor_of_request(visit.request)):
            visit.actor, visit.token = actor, ""
        elif actor_of_token and visit.token:
            visit.actor = await actor_of_token(visit.token)

    async def turn_away(visit: Visit) -> Response:
        if actor_of_token and visit.request.method == "GET":
            return visit.go(link("sign-in", back=visit.address))
        return await sign_in_page(visit, 401, "You are not signed in, so nothing was done.")

    async def sign_in_page(visit: Visit, status: int = 200, problem: str = "") -> Response:
        if actor_of_token is None:
            message = "Sign in to the application that holds this console, and come back."
            return await visit.page("trouble", 401, title="Not signed in", message=message)
        back = visit.form.get("back") or visit.request.query_params.get("back", "")
        return await visit.page("sign-in", status, problem=problem, back=back)

    async def sign_in(visit: Visit) -> Response:
        token = visit.form.get("token")
        if not token or not actor_of_token or not await actor_of_token(token):
            problem = "That token is unknown, expired or revoked. Ask an admin for a new one."
            return await sign_in_page(visit, 401, problem)
        back = visit.form.get("back", "")
        response = visit.go(back if back.partition("?")[0] in PAGES else "")
        visit.remember(response, TOKEN, token)
        return response

    async def sign_out(visit: Visit) -> Response:
        response = visit.go("sign-in", "You are signed out.")
        visit.remember(response, TOKEN, "")
        return response

    def session(visit: Visit) -> Session:
        assert visit.actor, "a session with no actor would be an admin's"
        return Session(backend, visit.actor, blocking=False)

    async def load(visit: Visit, page: str, given: Any) -> dict[str, Any]:
        query = PAGES[page]
        arguments = {n: text for n in query.parameters if (text := given.get(n, "").strip())}
        return await session(visit).run(query, **arguments)

    def showing(page: str) -> Handler:
        async def show(visit: Visit) -> Response:
            context = await load(visit, page, visit.request.query_params)
            if only := context.get("go_to"):
                return visit.go(only)
            return await visit.page(page, **context)

        return show

    def taking(form: forms.Form) -> Handler:
        async def take(visit: Visit) -> Response:
            try:
                notice = await form.submit(session(visit), forms.Fields(visit.form))
            except EarmarkError as refusal:
                if (status := _trouble(refusal)[0]) >= 500:
                    raise
                # Show the record as it now stands, with the reason and all that was typed.
                context = await load(visit, form.page, visit.form)
                return await visit.page(form.page, status, problem=str(refusal), **context)
            names = PAGES[form.page].parameters
            record = link(form.page, **{name: visit.form.get(name) for name in names})
            return visit.go("" if "inbox" in visit.form else record, notice)

        return take

    for page in PAGES:
        add("GET", "" if page == "inbox" else page, showing(page))
    for name, form in forms.FORMS.items():
        add("POST", name, taking(form))
    add("GET", "sign-in", sign_in_page, public=True)
    add("POST", "sign-in", sign_in, public=True)
    add("POST", "sign-out", sign_out)
    for name, kind in _FILES.items():
        routes.add_api_route(f"/{name}", _file(name, kind), name=f"console_{name}")
    return routes


def _trouble(error: EarmarkError) -> tuple[int, str]:
    status, title = _TROUBLE.get(error.code, (409, "Refused"))
    return 413 if isinstance(error, TooLarge) else status, title


def _file(name: str, kind: str) -> Callable[[], Awaitable[Response]]:
    content = (Path(__file__).with_name("static") / name).read_bytes()

    async def endpoint() -> Response:
        return Response(content, 200, HEADERS | {"Cache-Control": "max-age=300"}, kind)

    return endpoint
