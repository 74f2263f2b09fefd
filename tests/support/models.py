"""A server that speaks OpenAI's and Anthropic's wire formats, and both real SDKs behind one face."""

import asyncio
import json
import re
import time
from collections import deque
from contextvars import copy_context
from decimal import Decimal
from typing import ClassVar

import anthropic
import openai

from earmark.integrations import anthropic as for_anthropic
from earmark.integrations import openai as for_openai
from support.loopback import Reply

EVENTS = {"Content-Type": "text/event-stream"}
WORDS = ["Secret ", "answer"]


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def chat(body, usage, **more):
    usage = usage or {
        "prompt_tokens": 100,
        "completion_tokens": 20,
        "total_tokens": 120,
        "prompt_tokens_details": {"cached_tokens": 40},
    }
    head = {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": body.get("model"),
        **more,
    }
    if not body.get("stream"):
        message = {"role": "assistant", "content": "".join(WORDS)}
        return head | {
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": usage,
        }
    chunks = [head | {"choices": [{"index": 0, "delta": {"content": w}}]} for w in WORDS]
    if body.get("stream_options", {}).get("include_usage"):
        chunks = [*(c | {"usage": None} for c in chunks), head | {"choices": [], "usage": usage}]
    return [*map(event, chunks), b"data: [DONE]\n\n"]


def responses(body, usage, **more):
    usage = usage or {
        "input_tokens": 100,
        "output_tokens": 20,
        "input_tokens_details": {"cached_tokens": 40},
    }
    message = {"type": "message", "content": [{"type": "output_text", "text": "".join(WORDS)}]}
    whole = {"id": "r", "created_at": 1, "model": body["model"], "output": [message]}
    whole |= {"usage": usage, **more}
    if not body.get("stream"):
        return whole
    deltas = [{"type": "response.output_text.delta", "delta": word} for word in WORDS]
    return [*map(event, deltas), event({"type": "response.completed", "response": whole})]


def messages(body, usage):
    usage = usage or {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20}
    head = {"id": "m", "type": "message", "role": "assistant", "model": body["model"]}
    if not body.get("stream"):
        return head | {"content": [{"type": "text", "text": "".join(WORDS)}], "usage": usage}
    last = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    delta = {"type": "content_block_delta", "index": 0}
    first, *rest = [event(delta | {"delta": {"type": "text_delta", "text": w}}) for w in WORDS]
    start = head | {"content": [], "usage": usage | {"output_tokens": 1}}
    block = {"type": "text", "text": ""}
    return [
        event({"type": "message_start", "message": start})
        + event({"type": "content_block_start", "index": 0, "content_block": block})
        + first,
        *rest,
        event({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last}),
        event({"type": "message_stop"}),
    ]


def embeddings(body, usage):
    return {"model": body["model"], "data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 100}}


FORMATS = {
    "/v1/chat/completions": chat,
    "/v1/responses": responses,
    "/v1/responses/compact": responses,
    "/v1/embeddings": embeddings,
    "/v1/messages": messages,
}


def form_of(asked):
    path = re.sub(r"^/openai(/deployments/[^/]+)?", "/v1", asked.target.partition("?")[0])
    return FORMATS.get(path)


class Provider:
    """Each of `faults` takes one good reply, and returns what is sent in its place."""

    def __init__(self):
        self.requests, self.faults, self.usage, self.more = [], deque(), None, {}

    def answer(self, asked):
        self.requests.append(asked)
        if (form := form_of(asked)) is None:
            return Reply(200, {"data": [], "input_tokens": 7})
        content = form(json.loads(asked.body), self.usage, **self.more)
        reply = Reply(200, iter(content), EVENTS) if type(content) is list else Reply(200, content)
        return self.faults.popleft()(reply) if self.faults else reply


class Caller:
    """One API of one SDK, plain or async. Its methods all block."""

    def __init__(self, api, url, runner=None, timeout=60, max_retries=2, **options):
        self.api, self._runner = api, runner
        sdk, ours = (anthropic, for_anthropic) if api == "messages" else (openai, for_openai)
        kind = "Async" if runner else ""
        http = getattr(sdk, f"Default{kind}HttpxClient")(transport=ours.Transport(**options))
        name, base = ("Anthropic", url) if api == "messages" else ("OpenAI", f"{url}/v1")
        self.client = getattr(sdk, kind + name)(
            api_key="none",
            base_url=base,
            http_client=http,
            timeout=timeout,
            max_retries=max_retries,
        )

    def wait(self, answer):
        async def awaited():
            return await answer

        return self._runner.run(awaited(), context=copy_context()) if self._runner else answer

    def start(self, prompt="Secret prompt", bound=1000, **options):
        said = [{"role": "user", "content": prompt}]
        if self.api == "messages":
            fixed = {"model": "claude-haiku-4-5", "messages": said, "max_tokens": bound}
            return self.client.messages.create(**fixed | options)
        if self.api == "chat":
            fixed = {"model": "gpt-4o", "messages": said, "max_completion_tokens": bound}
            return self.client.chat.completions.create(**fixed | options)
        fixed = {"model": "gpt-4o", "input": said, "max_output_tokens": bound}
        return self.client.responses.create(**fixed | options)

    def ask(self, *args, **options):
        return self.wait(self.start(*args, **options))

    def next_word(self, stream):
        """The next piece of text, or None at the end."""
        while piece := self.wait(anext(stream, None)) if self._runner else next(stream, None):
            if self.api == "chat":
                return piece.choices[0].delta.content
            if piece.type == "response.output_text.delta":
                return piece.delta
            if piece.type == "content_block_delta":
                return piece.delta.text
        return None

    def words(self, stream):
        return list(iter(lambda: self.next_word(stream), None))

    def cancel_when(self, condition):
        async def cancel():
            task = asyncio.ensure_future(self.start())
            while not condition():
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            return task.cancelled()

        return self.wait(cancel())


class Biller:
    """A provider that writes as much as it may, up to `answer_tokens`, and keeps its own bill.

    A prompt is a token for every four bytes of the request. The prices are the providers' own.
    """

    PRICES: ClassVar = {"gpt-4o": (Decimal("2.5"), 10), "claude-sonnet-4-6": (3, 15)}

    def __init__(self, answer_tokens=10**9):
        self.answer_tokens, self.requests, self.charges = answer_tokens, [], []

    @property
    def bill(self):
        return sum(self.charges, Decimal(0))

    def answer(self, asked):
        self.requests.append(asked)
        body, form = json.loads(asked.body), form_of(asked)
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        inputs = len(asked.body) // 8 * 2
        outputs = min([self.answer_tokens, *(body[name] for name in names if name in body)])
        price_in, price_out = self.PRICES[body["model"]]
        self.charges.append(Decimal(inputs * price_in + outputs * price_out) / 10**6)
        sides = ("prompt", "completion") if form is chat else ("input", "output")
        content = form(body, {f"{sides[0]}_tokens": inputs, f"{sides[1]}_tokens": outputs})
        return Reply(200, iter(content), EVENTS) if type(content) is list else Reply(200, content)


def paused(go_on, ended=None):
    """A fault that sends a stream's first piece, then comments until `go_on`, then the rest.

    `ended` is set once the reader has had all of it or has hung up.
    """

    def pieces(body):
        try:
            yield next(body)
            give_up = time.monotonic() + 60
            while not go_on.wait(0.02) and time.monotonic() < give_up:
                yield b": waiting\n\n"
            yield from body
        finally:
            if ended:
                ended.set()

    return lambda reply: Reply(200, pieces(reply.body), EVENTS)


def eventually(condition):
    give_up = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.01)
    return found
