"""The console's addresses. A page is one query and a form is one command, run as the visitor."""

from __future__ import annotations

import io
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from earmark.audit.tabular import csv_writer
from earmark.console import budgets, forms, glossary, lists, records, reports, search
from earmark.console.display import link
from earmark.console.downloads import SHEETS
from earmark.console.visit import HEADERS, TOKEN, Visit
from earmark.ledger.session import Session
from earmark.sources.intake import TooLarge
from earmark.store.command import Backend, Command
from earmark.values.errors import Code, Denied, EarmarkError, InvalidInput, NotFound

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
    "answered": lists.answered_page,
    "report": reports.report_page,
    "label": search.label_page,
    "find": search.find,
    "why": search.why_page,
}
_FILES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
_STATUSES = {
    Code.INVALID_INPUT: 400,
    Code.DENIED: 403,
    Code.NOT_FOUND: 404,
    Code.CORRUPT: 500,
    Code.UNAVAILABLE: 503,
}
_FAILED = (
    "Try again in a moment, and tell an engineer if it goes on. If you gave an answer, open its "
    "page again to see whether it was recorded."
)
_TROUBLE = {
    400: (
        "That cannot be used",
        "Something in the address or a filter is wrong. Go back and check it.",
    ),
    404: ("Not found", "There is no such page, or it is not one that you may see."),
    500: ("The records are damaged", _FAILED),
    503: ("Earmark cannot reach its records", _FAILED),
}
_NOT_OURS = (
    "Nothing was changed, because that page came from an earlier sign-in or another site. "
    "Look again before you answer."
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
                if method == "POST":
                    await visit.read_form()
                if not visit.actor and not public:
                    return await turn_away(visit, name)
                return await handler(visit)
            except EarmarkError as error:
                return await _trouble(visit, error)

        routes.add_api_route(f"/{name}", endpoint, methods=[method], name=f"console_{name}")

    async def identify(visit: Visit) -> None:
        if actor_of_request and (actor := await actor_of_request(visit.request)):
            visit.actor, visit.token = actor, ""
        elif actor_of_token and visit.token:
            visit.actor = await actor_of_token(visit.token)

    async def turn_away(visit: Visit, name: str) -> Response:
        if actor_of_token and visit.request.method == "GET":
            return visit.go(link("sign-in", back=visit.address))
        visit.form = {"back": _record(forms.FORMS[name], visit.form) if name in forms.FORMS else ""}
        problem = "Your sign-in has ended, so nothing was changed. Sign in, and answer again."
        return await sign_in_page(visit, 401, problem)

    async def sign_in_page(visit: Visit, status: int = 200, problem: str = "") -> Response:
        if actor_of_token is None:
            message = "Sign in to the application that holds this console, and come back."
            return await visit.page("trouble", 401, title="Not signed in", message=message)
        back = _ours(visit.form.get("back") or visit.request.query_params.get("back", ""))
        return await visit.page("sign-in", status, problem=problem, back=back)

    async def sign_in(visit: Visit) -> Response:
        if not visit.is_our_form(signing_in=True):
            return await sign_in_page(visit, 403, "That page was out of date. Sign in again.")
        token = visit.form.get("token")
        if not token or not actor_of_token or not await actor_of_token(token):
            problem = "That token is not known, or has expired or been withdrawn. Ask an admin for a new one."
            return await sign_in_page(visit, 401, problem)
        response = visit.go(_ours(visit.form.get("back", "")))
        visit.remember(response, TOKEN, token)
        return response

    async def sign_out(visit: Visit) -> Response:
        if not visit.is_our_form():
            raise glossary.worded(
                Denied, "That page was out of date. Reload it, and sign out again."
            )
        response = visit.go("sign-in", forms.Notice("You are signed out."))
        visit.remember(response, TOKEN, "")
        return response

    def session(visit: Visit) -> Session:
        assert visit.actor, "a session with no actor would be an admin's"
        return Session(backend, visit.actor, blocking=False)

    async def load(
        visit: Visit, page: str, given: Mapping[str, str], **more: Any
    ) -> dict[str, Any]:
        try:
            return await session(visit).run(PAGES[page], **_arguments(page, given) | more)
        except Denied as error:
            # What is another tenant's must look like what does not exist.
            raise NotFound(str(error)) from None

    def showing(page: str) -> Handler:
        async def show(visit: Visit) -> Response:
            context = await load(visit, page, visit.request.query_params)
            if only := context.get("go_to"):
                return visit.go(only)
            return await visit.page(page, context.get("status", 200), **context)

        return show

    def downloading(page: str) -> Handler:
        async def download(visit: Visit) -> Response:
            given, sheet = {**visit.request.query_params, "after": ""}, SHEETS[page]

            async def lines(part: dict[str, Any]) -> AsyncIterator[str]:
                text = io.StringIO()
                text.write("\ufeff")  # This tells a spreadsheet that the file is UTF-8.
                write = csv_writer(text, sheet.heading(part))
                while True:
                    write(sheet.rows(part))
                    yield text.getvalue()
                    if "listed" not in part or (after := part["listed"].next) is None:
                        return
                    text.truncate(text.seek(0))
                    part = await load(visit, page, given, rows_only=True, after=after)

            first = await load(visit, page, given, rows_only=True)
            saved = {"Content-Disposition": f'attachment; filename="{sheet.name}.csv"'}
            return StreamingResponse(lines(first), 200, HEADERS | saved, "text/csv")

        return download

    def taking(form: forms.Form) -> Handler:
        async def again(visit: Visit, status: int, **words: Any) -> Response:
            """The record as it now stands, with what was typed."""
            context = await load(visit, form.page, visit.form)
            return await visit.page(form.page, status, **context | words)

        async def take(visit: Visit) -> Response:
            if not visit.is_our_form():
                with suppress(InvalidInput, NotFound):
                    return await again(visit, 403, problem=_NOT_OURS, typed={})
                raise glossary.worded(Denied, _NOT_OURS)
            try:
                answer = await form.submit(session(visit), forms.Fields(visit.form))
            except EarmarkError as refusal:
                if (status := _status(refusal)) >= 500:
                    raise
                return await again(visit, status, problem=glossary.of_problem(refusal))
            if isinstance(answer, forms.Question):
                return await again(visit, 200, question=answer, action=visit.address)
            back = visit.form.get("back")
            return visit.go(_ours(back) if back else _record(form, visit.form), answer)

        return take

    for page in PAGES:
        add("GET", "" if page == "inbox" else page, showing(page))
    for page in SHEETS:
        add("GET", f"{page}.csv", downloading(page))
    for name, form in forms.FORMS.items():
        add("POST", name, taking(form))
    add("GET", "sign-in", sign_in_page, public=True)
    add("POST", "sign-in", sign_in, public=True)
    add("POST", "sign-out", sign_out)
    for name, kind in _FILES.items():
        routes.add_api_route(f"/{name}", _file(name, kind), name=f"console_{name}")
    return routes


def _arguments(page: str, given: Mapping[str, str]) -> dict[str, Any]:
    names = [name for name in PAGES[page].parameters if name != "rows_only"]
    return {name: text for name in names if (text := given.get(name, "").strip())}


def _record(form: forms.Form, fields: Mapping[str, str]) -> str:
    return link(form.page, **_arguments(form.page, fields))


def _ours(address: str) -> str:
    """The address if it is one of the console's pages, and otherwise the inbox's."""
    page = address.partition("?")[0].removesuffix(".csv")
    return address if page in PAGES and page != "inbox" else ""


def _status(error: EarmarkError) -> int:
    return 413 if isinstance(error, TooLarge) else _STATUSES.get(error.code, 409)


async def _trouble(visit: Visit, error: EarmarkError) -> Response:
    if (status := _status(error)) >= 500:
        # Where the database is, and what it said, are for the operator alone.
        log.error("The console could not answer: %s", error)
    title, message = _TROUBLE.get(status, ("That did not work", glossary.of_problem(error)))
    if error.facts.get("worded"):
        message = str(error)
    return await visit.page("trouble", status, title=title, message=message)


def _file(name: str, kind: str) -> Callable[[], Awaitable[Response]]:
    content = (Path(__file__).with_name("static") / name).read_bytes()

    async def endpoint() -> Response:
        return Response(content, 200, HEADERS | {"Cache-Control": "max-age=300"}, kind)

    return endpoint
