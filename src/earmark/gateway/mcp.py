"""The MCP gateway: a server that shows another's tools, and guards those that cost money."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from earmark.gateway.mcp_policy import BUDGET_TOOL, Paid, Policy, action_name, paid_heading
from earmark.integrations._words import for_model
from earmark.ledger.front import AsyncLedger
from earmark.ledger.session import Scope, enclosing
from earmark.runtime import guard
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Balance, Operation
from earmark.spending.transitions import outcome_unknown
from earmark.values.clock import stamp
from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.errors import (
    ApprovalRequired,
    Denied,
    EarmarkError,
    Expired,
    InvalidInput,
    missing_extra,
    shown,
)
from earmark.values.names import clip, lineage
from earmark.values.validation import unknown_key

try:
    import anyio
    from jsonschema import exceptions, validators  # type: ignore[import-untyped]
    from mcp import Client, MCPError, types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server
    from referencing import Registry

    from earmark.gateway.mcp_upstream import Unreachable, Upstream
    from earmark.runtime import claims
except ModuleNotFoundError as error:
    raise missing_extra("The MCP gateway", "mcp") from error

__all__: list[str] = []

log = logging.getLogger("earmark")

_Context = ServerRequestContext[Any]
_BUDGET = types.Tool(
    name=BUDGET_TOOL,
    description="Show how much you may still spend, and above what amount a person must approve.",
    input_schema={"type": "object", "properties": {}},
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)


async def serve(ledger: AsyncLedger, name: str, policy: Policy, folder: Path) -> None:
    """Serve on stdin and stdout, until the client closes them."""
    async with gateway(ledger, name, policy, folder) as server, stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


@asynccontextmanager
async def gateway(
    ledger: AsyncLedger, name: str, policy: Policy, folder: Path
) -> AsyncIterator[Server[Any]]:
    """The server, once the policy has been checked against the ledger and the upstream's tools."""
    agent = ledger.acting_as(policy.actor)
    # Entering a misspelt child would open it, without the limits that were meant.
    await agent.budget(policy.budget)
    async with agent.task(policy.budget):
        inside = enclosing(name)
    try:
        async with anyio.create_task_group() as tasks:
            upstream = Upstream(policy, folder, tasks)
            client, tools = await upstream.reach()
            _check_tools(name, policy, tools)
            handlers = _Gateway(agent, inside, name, policy, upstream)
            yield Server(
                name,
                version=version("earmark"),
                instructions=client.instructions,
                on_list_tools=handlers.list_tools,
                on_call_tool=handlers.call_tool,
            )
            tasks.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None


def _check_tools(name: str, policy: Policy, tools: dict[str, types.Tool]) -> None:
    for tool in (*policy.free, *policy.paid):
        if tool not in tools:
            hint = unknown_key(tool, tools, "one of the server's tools")
            raise InvalidInput(f"[mcp.{name}]: {hint}")
    for tool, paid in policy.paid.items():
        try:
            action_name(name, tool)
            paid.templates(tools[tool].input_schema.get("properties"))
        except InvalidInput as error:
            raise InvalidInput(f"{paid_heading(name, tool)}: {error}") from None
    if hidden := [tool for tool in tools if not policy.shows(tool)]:
        log.info("Hidden, since the policy does not name them: %s.", ", ".join(map(shown, hidden)))


class _Gateway:
    def __init__(
        self, agent: AsyncLedger, inside: Scope, name: str, policy: Policy, upstream: Upstream
    ) -> None:
        self._agent, self._inside, self._upstream = agent, inside, upstream
        self._name, self._policy = name, policy

    async def list_tools(self, _: _Context, __: object) -> types.ListToolsResult:
        try:
            tools = (await self._upstream.reach())[1].values()
        except Unreachable as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        # The gateway runs no call as a background task.
        listed = [
            t.model_copy(update={"execution": None}) for t in tools if self._policy.shows(t.name)
        ]
        return types.ListToolsResult(tools=[*listed, _BUDGET])

    async def call_tool(
        self, context: _Context, asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if asked.name == BUDGET_TOOL:
                return await self._budget()
            if self._policy.shows(asked.name):
                client, tools = await self._upstream.reach()
                if tool := tools.get(asked.name):
                    return await self._forward(context, client, tool, asked.arguments or {})
        except Unreachable as error:
            log.warning("%s", error)
            return _refusal(
                f"{error.code}: Not done. The server cannot be reached. Make the same call later."
            )
        except ApprovalRequired as error:
            console = self._policy.console_url
            page = console and f"at {console.rstrip('/')}/find?id={error.quote.id}"
            return _refusal(
                f"{for_model(error)} An approver answers it {page or 'from `earmark inbox`'}"
            )
        except EarmarkError as error:
            return _refusal(for_model(error))
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {shown(asked.name)}")

    async def _forward(
        self, context: _Context, client: Client, tool: types.Tool, arguments: dict[str, Any]
    ) -> types.CallToolResult:
        timeout, progress = self._policy.timeout, context.session.report_progress
        if (paid := self._policy.paid.get(tool.name)) is None:
            answer = await client.call_tool(tool.name, arguments, timeout.total_seconds(), progress)
            return _passed_on(answer)
        arguments = _checked(tool, arguments)
        cost, key = paid.terms(arguments)
        beginning = guard.begin(
            self._inside,
            self._inside.session,
            action_name(self._name, tool.name),
            arguments,
            cost,
            key=key,
            repeatable=paid.repeatable,
            deadline_after=timeout,
        )
        if (begun := await claims.claim(beginning)).call is None:
            return _replayed(begun.operation)
        try:
            # The session sends once. The client's own call_tool can send a call again.
            answer = await client.session.call_tool(
                tool.name, arguments, timeout.total_seconds(), progress
            )
        except BaseException as error:
            if type(error) is MCPError:
                return await _failed(begun, paid, error.message, error.code)
            operation = await claims.settle(begun, None, type(error).__name__)
            if isinstance(error, Exception):
                raise outcome_unknown(operation) from None
            raise
        if answer.is_error:
            texts = [part.text for part in answer.content if isinstance(part, types.TextContent)]
            return await _failed(begun, paid, "\n".join(texts))
        answer = _passed_on(answer)
        stored = answer.model_dump(mode="json", by_alias=True, exclude_unset=True)
        await claims.settle(begun, Applied(stored))
        return answer

    async def _budget(self) -> types.CallToolResult:
        lines: list[str] = []
        for path in lineage(self._policy.budget):
            # A parent that the agent may not read limits it all the same, unseen.
            with suppress(Denied):
                budget = await self._agent.budget(path)
                lines += map(_standing, await self._agent.balances(path))
                lines += [f"{path}: a person must approve above {a}." for a in budget.approve_above]
                lines += [f"{path}: frozen, so nothing can be spent."] * (budget.frozen is not None)
        text = "\n".join(lines) or "There is no limit that you may read."
        return types.CallToolResult(content=[types.TextContent(text=text)])


def _checked(tool: types.Tool, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments as they are priced, approved and sent.

    A server that takes "7" for 7 would pay under two keys, and one that refuses a call's form
    would leave its money unknown. So they are held to the tool's schema first.
    """
    arguments: dict[str, Any] = plain(given, MAX_ARGUMENTS, "The call")
    schema = tool.input_schema
    try:
        # An empty registry, so that a reference in the schema is never fetched.
        validator = validators.validator_for(schema)(schema, registry=Registry())
        fault = exceptions.best_match(validator.iter_errors(arguments))
    except Exception as error:
        raise Denied(
            f"The schema of {tool.name} cannot be used ({type(error).__name__})."
        ) from None
    if fault is not None:
        place = ".".join(map(str, fault.absolute_path)) or tool.name
        raise InvalidInput(clip(f"{place}: {fault.message}."))
    fields = [(n, f) for n, f in schema.get("properties", {}).items() if isinstance(f, dict)]
    arguments = {n: f["default"] for n, f in fields if f.get("default") is not None} | arguments
    _check_spelling(arguments)
    return arguments


def _check_spelling(data: Any) -> None:
    """Some servers, Go's among them, ignore a name's case: `Price` would replace a priced `price`."""
    if isinstance(data, dict):
        seen: dict[str, str] = {}
        for name in data:
            if (first := seen.setdefault(name.casefold(), name)) != name:
                raise InvalidInput(
                    f"{shown(first)} and {shown(name)} differ only in letter case. Give just one, "
                    "spelt as in the tool's schema."
                )
        data = list(data.values())
    for inner in data if isinstance(data, list) else ():
        _check_spelling(inner)


async def _failed(
    begun: guard.Guard, paid: Paid, text: str, code: int | None = None
) -> types.CallToolResult:
    """The error's text may quote the arguments, so the model hears it and the ledger does not."""
    if (proof := paid.proof(text, code)) is not None:
        await claims.settle(begun, NoEffect(f"the server's error matched {proof!r}"))
        return _refusal(f"Not done. {text}")
    cause = "an error from the tool" if code is None else f"the error {code}"
    words = for_model(outcome_unknown(await claims.settle(begun, None, cause)))
    return _refusal(f"{words} The server's error, which does not change this: {text}")


def _passed_on(answer: types.CallToolResult) -> types.CallToolResult:
    """Without what the protocol adds for one hop, such as the name of the server that answered."""
    meta = {k: v for k, v in (answer.meta or {}).items() if "modelcontextprotocol/" not in k}
    return answer.model_copy(update={"meta": meta or None})


def _replayed(operation: Operation) -> types.CallToolResult:
    try:
        return types.CallToolResult.model_validate(operation.result)
    except ValidationError:
        raise Expired("A person settled it, with no result.", operation=operation) from None


def _refusal(words: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=words)], is_error=True)


def _standing(balance: Balance) -> str:
    until = f" until {stamp(balance.resets_at)}" if balance.resets_at else ""
    return (
        f"{balance.budget}: of {balance.limit}, {balance.available} is left{until} "
        f"({balance.committed} spent, {balance.held} held)."
    )
