"""The model gateway among the kills: an agent with a run token, and a provider with its own bill.

A token of output costs 1 USD, and each request asks for a different number of them and gets them all.
So the provider can tell, from the ledger's rows, which operation holds the money for a request.
"""

import itertools
import json
import os
from contextlib import suppress
from pathlib import Path

import httpx2
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from support.sql import sql

from earmark.gateway.front import Gateways
from earmark.gateway.policy import Tables

TASK = "models/run"
_PRICES = {"counted": {"input_mtok": 0, "output_mtok": 10**6}}


def gateway(store, provider_url):
    os.environ["TRIAL_KEY"] = "a-key"
    table = {"kind": "anthropic", "budget": "models", "key_env": "TRIAL_KEY", "url": provider_url}
    return Gateways(store, Tables.of({"gateways": {"ai": table | {"prices": _PRICES}}}, Path()))


def provider(shop):
    """An ASGI app that speaks as Anthropic does, and bills each request in the payee's records."""

    async def app(scope, receive, send):
        if scope["type"] != "http":
            return
        try:
            asked = await Request(scope, receive).json()
        except ClientDisconnect:
            return  # The gateway was killed while it sent the request, so nothing is billed.
        tokens = asked["max_tokens"]
        holds = f"budget = '{TASK}' AND state = 'unknown' AND held = {tokens * 10**6}"
        [(id,)] = sql(shop.database, f"SELECT max(id) FROM operations WHERE {holds}")
        shop.payee.requests.add(id=id, order=f"request {tokens}", amount=tokens, paid=True)
        usage = {"input_tokens": 1, "output_tokens": tokens}
        message = {"id": f"msg_{tokens}", "type": "message", "model": "counted", "usage": usage}
        response = JSONResponse(message | {"content": [], "stop_reason": "max_tokens"})
        if asked["stream"]:
            events = [
                {"type": "message_start", "message": message},
                {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": usage},
                {"type": "message_stop"},
            ]
            text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            response = Response(text, media_type="text/event-stream")
        await response(scope, receive, send)

    return app


def ask(shop, url, token, times=None):
    """Go on asking. A request that a dead gateway took with it is not sent again."""
    with httpx2.Client(
        base_url=url, headers={"x-api-key": token}, timeout=150, trust_env=False
    ) as client:
        for _ in itertools.islice(itertools.count(), times):
            tokens, said = shop.shared.next("request"), [{"role": "user", "content": "Go on."}]
            body = {"model": "counted", "max_tokens": tokens, "messages": said}
            with suppress(httpx2.TransportError):
                answer = client.post(
                    "/gateways/ai/v1/messages", json=body | {"stream": tokens % 2 == 0}
                )
                assert answer.status_code == 200, answer.text
