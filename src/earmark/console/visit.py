"""One request from a browser: who made it, whether its form is ours, and the page that answers.

Nothing is kept on the server, so any copy of it can answer. Every address is relative and one
segment deep, and cookies take their path from it, so the console works under any prefix.
"""

from __future__ import annotations

import asyncio
import hmac
import secrets
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.requests import ClientDisconnect

from earmark.console.forms import Notice
from earmark.console.glossary import worded
from earmark.console.templating import TEMPLATES
from earmark.sources.intake import TooLarge
from earmark.values.errors import InvalidInput

MAX_FORM = 32 * 1024
MAX_FIELDS = 20
TOKEN, FORM_KEY, NOTICE = "earmark_token", "earmark_form", "earmark_notice"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def sign_in_link(base_url: str, token: str) -> str:
    """The token is in the fragment, which a browser never sends, so no log can hold it."""
    return f"{base_url.rstrip('/')}/sign-in#token={quote(token, safe='')}"


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.actor: str | None = None
        self.token = unquote(request.cookies.get(TOKEN, ""))
        self.form: dict[str, str] = {}
        self._given_proof = ""
        self._form_key = request.cookies.get(FORM_KEY) or secrets.token_hex(16)

    def _proof(self, signed_in: bool = True) -> str:
        """What each form carries. It is tied to the actor, so it cannot outlive a change of one."""
        signed = f"{self.actor}\0{self.token}" if self.actor and signed_in else ""
        return hmac.new(self._form_key.encode(), signed.encode(), "sha256").hexdigest()

    async def read_form(self) -> None:
        body = b""
        try:
            async for chunk in self.request.stream():
                if len(body := body + chunk) > MAX_FORM:
                    raise worded(TooLarge, "That is too much text. Go back and shorten it.")
        except ClientDisconnect:
            raise worded(InvalidInput, "That form was cut short. Send it again.") from None
        try:
            fields = dict(parse_qsl(body.decode(), max_num_fields=MAX_FIELDS))
        except ValueError:
            raise worded(InvalidInput, "That form cannot be read. Reload its page.") from None
        self._given_proof = fields.pop("csrf", "")
        self.form = {name: value.strip() for name, value in fields.items()}

    def is_our_form(self, signing_in: bool = False) -> bool:
        """Whether one of our own pages sent the form, for the person who is signed in now.

        A sign-in form is nobody's, so it outlasts a sign-in in another tab. Tabs that open together
        may each be given a key, and only the last is kept, so there the browser's word is enough.
        """
        if signing_in and self.request.headers.get("sec-fetch-site") == "same-origin":
            return True
        proofs = {self._proof(), self._proof(signed_in=not signing_in)}
        proven = any(hmac.compare_digest(self._given_proof.encode(), p.encode()) for p in proofs)
        return proven and self._from_this_origin()

    def _from_this_origin(self) -> bool:
        headers = self.request.headers
        if site := headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        origin = headers.get("origin")
        return origin is None or origin.partition("://")[2] == headers.get("host")

    async def page(self, template: str, status: int = 200, /, **context: Any) -> Response:
        shared = {
            "actor": self.actor,
            "can_sign_out": bool(self.token),
            "csrf": self._proof(signed_in=template != "sign-in"),
            "own_csrf": self._proof(),
            "here": self.address if self.request.method == "GET" else "",
            "typed": self.form,
            "notice": self._notice(),
            "problem": None,
            "question": None,
        }
        # Arguments and payloads can be large, and the same loop answers agents.
        render = TEMPLATES.get_template(f"{template}.html").render
        html = await asyncio.to_thread(render, shared | context)
        response = HTMLResponse(html, status, HEADERS)
        if FORM_KEY not in self.request.cookies:
            self.remember(response, FORM_KEY, self._form_key)
        if NOTICE in self.request.cookies:
            self.remember(response, NOTICE, "")
        return response

    def _notice(self) -> Notice | None:
        parts: list[Any] = unquote(self.request.cookies.get(NOTICE, "")).split("\0")
        return Notice(*parts) if len(parts) == len(Notice._fields) else None

    def go(self, address: str, notice: Notice | None = None) -> Response:
        """Redirect to one of our pages. Whatever `address` holds, it leads to no other site."""
        response = RedirectResponse(f"./{address}", 303, HEADERS)
        if notice:
            short = notice._replace(name=notice.name[:100], after=notice.after[:300])
            self.remember(response, NOTICE, "\0".join(short))
        return response

    def remember(self, response: Response, name: str, value: str) -> None:
        """Set a cookie until the browser closes, or remove it if `value` is empty."""
        # Behind a proxy that ends TLS, only the browser's own word shows the scheme.
        https = self.request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            name,
            quote(value, safe=""),
            max_age=None if value else 0,
            path=None,
            secure=https or self.request.url.scheme == "https",
            httponly=True,
            samesite="lax",
        )

    @property
    def address(self) -> str:
        """This page, as `go` takes it."""
        url = self.request.url
        return url.path.rpartition("/")[2] + (f"?{url.query}" if url.query else "")
