"""Settling a paid tool's unknown calls by asking another tool of its server. Nothing is sent again."""

from __future__ import annotations

import logging
import re
from contextlib import suppress
from typing import Any

import anyio
from mcp import types

from earmark.gateway.mcp_policy import Answers, Fields, LookupTool, Paid, Policy, action_name
from earmark.gateway.mcp_schema import fault_in
from earmark.gateway.mcp_upstream import Upstream, text_of
from earmark.ledger.flows import look_up
from earmark.ledger.session import Session
from earmark.spending.due import due_lookups, take_lookups
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Call, Lookup, Operation
from earmark.spending.settlement import begin_lookup
from earmark.values.data import loads
from earmark.values.errors import EarmarkError, InvalidInput, shown
from earmark.values.validation import unknown_key

log = logging.getLogger("earmark")

POLL_SECONDS = 2.0
_NOTHING = ("", "null", "false", "[]", "{}")


def lookup_arguments(
    paid: Paid, buy: types.Tool, tools: dict[str, types.Tool]
) -> dict[str, Fields]:
    """How each argument of the lookup follows from those of the purchase."""
    assert paid.lookup is not None
    if (find := tools.get(paid.lookup.tool)) is None:
        raise InvalidInput(unknown_key(paid.lookup.tool, tools, "one of the server's tools"))
    known, taken = buy.input_schema.get("properties"), find.input_schema.get("properties", {})
    key = Fields(paid.key or "", "The key", known).names
    required = find.input_schema.get("required", ())
    if (given := paid.lookup.arguments) is None:
        wanted = {*map(_argument_of, key), *required}
        given = {n: f"{{{n}}}" for n in taken if n in wanted and n in (known or wanted)}
    arguments = {n: Fields(text, f"The lookup's {n}", known) for n, text in given.items()}
    used = {field for template in arguments.values() for field in template.names}
    # With part of the key left out, another purchase could be taken for this one.
    missing = [field for field in sorted(key) if used.isdisjoint([field, _argument_of(field)])]
    if missing := missing or [name for name in required if name not in arguments]:
        raise InvalidInput(
            f"The lookup {find.name} is not given {shown(missing[0])}. Say how, as in lookup = "
            f'{{ tool = "{find.name}", arguments = {{ id = "{{order_id}}" }} }}.'
        )
    return arguments


def _argument_of(field: str) -> str:
    return re.split(r"[.\[]", field)[0]


class Finder:
    """Looks up the calls of one paid tool."""

    def __init__(self, name: str, policy: Policy, tool: str, upstream: Upstream) -> None:
        self._name, self._policy, self._tool, self._upstream = name, policy, tool, upstream

    async def settle(self, session: Session, operation: Operation) -> Operation:
        """Look one operation up now, and return it as it then stands."""
        with suppress(EarmarkError):
            return await self._look_up(session, await session.run(begin_lookup, operation.id))
        return operation

    async def keep_settling(self, session: Session) -> None:
        """Look each operation up when the ledger says that it is due, until cancelled."""
        action = action_name(self._name, self._tool)
        while True:
            try:
                # Another budget's gateway may give another server the same name.
                due = await session.run(due_lookups, action, budgets=[self._policy.budget])
                ids = [one.id for one in due]
                for lookup in await session.run(take_lookups, action, ids=ids) if ids else ():
                    await self._look_up(session, lookup)
            except EarmarkError as error:
                log.warning("Calls of %s were not looked up, and will be later: %s", action, error)
            await anyio.sleep(POLL_SECONDS)

    async def _look_up(self, session: Session, lookup: Lookup) -> Operation:
        # The server knows a purchase only by its key. Once a call is released that key may be used
        # again, so only a call that is unknown, and no longer running, can be told by it.
        return await look_up(session, lookup, self) if lookup.may_cancel else lookup.operation

    async def lookup(self, call: Call, /) -> Applied | NoEffect | None:
        client, tools = await self._upstream.reach()
        paid, buy = self._policy.paid[self._tool], tools[self._tool]
        assert paid.lookup is not None
        arguments = {n: t.typed(call.args) for n, t in lookup_arguments(paid, buy, tools).items()}
        timeout = self._policy.timeout.total_seconds()
        answer = await client.session.call_tool(paid.lookup.tool, arguments, timeout)
        if _matches(answer, paid.lookup.no_effect):
            return NoEffect(f"{paid.lookup.tool} said that it had no effect")
        if not _found(answer, paid.lookup):
            return None
        return Applied(self._upstream.stored(_receipt(buy, answer)))


def _found(answer: types.CallToolResult, lookup: LookupTool) -> bool:
    if answer.is_error:
        return False
    if lookup.found:
        return _matches(answer, lookup.found)
    if answer.content:
        return text_of(answer).strip() not in _NOTHING
    return any((answer.structured_content or {}).values())


def _matches(answer: types.CallToolResult, listed: Answers) -> bool:
    text, objects = text_of(answer), [answer.structured_content]
    with suppress(InvalidInput):
        objects.append(loads(text))

    def has(fields: dict[str, Any]) -> bool:
        return any(isinstance(one, dict) and fields.items() <= one.items() for one in objects)

    return any(text.startswith(one) if isinstance(one, str) else has(one) for one in listed)


def _receipt(buy: types.Tool, answer: types.CallToolResult) -> types.CallToolResult:
    """What the agent gets in place of the purchase's own answer."""
    words = f"Done: {buy.name} succeeded, so do not repeat it. This is the server's record of it."
    schema, data = buy.output_schema, answer.structured_content
    # A client throws away a success that does not fit the tool's schema, and shows an error's text.
    fits = schema is None or fault_in(data, schema, buy.name) is None
    return types.CallToolResult(
        content=[types.TextContent(text=words), *answer.content],
        structured_content=data if fits else None,
        is_error=not fits,
    )
