"""The MCP gateway: a server that shows another's tools, and guards those that cost money."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from earmark.gateway.mcp_policy import (
    BUDGET_TOOL,
    Paid,
    Policy,
    action_name,
    paid_heading,
    warnings,
)
from earmark.integrations._words import for_model
from earmark.ledger.front import AsyncLedger
from earmark.ledger.session import Scope, Session, enclosing
from earmark.runtime import guard
from earmark.runtime.template import label_templates
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Balance, Operation, OperationState
from earmark.spending.transitions import outcome_unknown
from earmark.values.clock import stamp
from earmark.values.errors import (
    ApprovalRequired,
    Denied,
    EarmarkError,
    Expired,
    InvalidInput,
    OutcomeUnknown,
    missing_extra,
    shown,
)
from earmark.values.names import lineage
from earmark.values.validation import unknown_key

try:
    import anyio
    from mcp import Client, MCPError, types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server

    from earmark.gateway.mcp_lookup import Finder, lookup_arguments
    from earmark.gateway.mcp_schema import checked_arguments
    from earmark.gateway.mcp_upstream import Unreachable, Upstream, text_of
    from earmark.runtime import claims
except ModuleNotFoundError as error:
    raise missing_extra("The MCP gateway", "mcp") from error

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
    """The server for one client, which spends as the table's actor, from the table's budget."""
    if policy.actor is None:
        raise InvalidInput(f"[mcp.{name}]: 'actor' is required on stdio. Add it, or give --as.")
    agent = ledger.acting_as(policy.actor)
    # Entering a misspelt child would open it, without the limits that were meant.
    await agent.budget(policy.budget)
    async with agent.task(policy.budget):
        inside = enclosing(name)
    async with guarded(name, policy, folder, inside.session, lambda _: inside) as server:
        yield server


@asynccontextmanager
async def guarded(
    name: str,
    policy: Policy,
    folder: Path,
    reconciler: Session,
    task_of: Callable[[_Context], Scope],
    secrets: Sequence[str] = (),
) -> AsyncIterator[Server[Any]]:
    """The server, once the policy has been checked against the upstream's tools.

    Each call spends in `task_of(its context)`. Meanwhile `reconciler` looks unknown calls up.
    `secrets` are masked in what is stored and logged.
    """
    try:
        async with anyio.create_task_group() as tasks:
            upstream = Upstream(policy, folder, tasks, secrets)
            client, tools = await upstream.reach()
            _check_tools(name, policy, tools)
            handlers = _Handlers(name, policy, upstream, task_of)
            for finder in handlers.finders.values():
                tasks.start_soon(finder.keep_settling, reconciler)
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
            paid.templates(known := tools[tool].input_schema.get("properties"))
            label_templates(paid.labels, tool, known)
            if paid.lookup:
                lookup_arguments(paid, tools[tool], tools)
        except InvalidInput as error:
            raise InvalidInput(f"{paid_heading(name, tool)}: {error}") from None
    for warning in warnings(name, policy):
        log.warning("%s", warning)
    if hidden := [tool for tool in tools if not policy.shows(tool)]:
        log.info("Hidden, since the policy does not name them: %s.", ", ".join(map(shown, hidden)))


class _Handlers:
    def __init__(
        self, name: str, policy: Policy, upstream: Upstream, task_of: Callable[[_Context], Scope]
    ) -> None:
        self._name, self._policy, self._upstream, self._task_of = name, policy, upstream, task_of
        self.finders = {
            tool: Finder(name, policy, tool, upstream)
            for tool, paid in policy.paid.items()
            if paid.lookup
        }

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
                return await _budget(self._task_of(context))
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
        if tool.name not in self._policy.paid:
            timeout, progress = self._policy.timeout, context.session.report_progress
            answer = await client.call_tool(tool.name, arguments, timeout.total_seconds(), progress)
            return _passed_on(answer)
        arguments = checked_arguments(tool, arguments)
        try:
            return await self._pay(context, client, tool.name, arguments)
        except OutcomeUnknown as unknown:
            if (finder := self.finders.get(tool.name)) is not None:
                operation = await finder.settle(self._task_of(context).session, unknown.operation)
                if operation.state is OperationState.SUCCEEDED:
                    return _replayed(operation)
                if operation.state is OperationState.RELEASED:
                    return _refusal("Not done. The server says that the call had no effect.")
            if not isinstance(unknown, _Failed):
                raise
            return _refusal(
                f"{for_model(unknown)} The server's error, which does not change this: {unknown}"
            )

    async def _pay(
        self, context: _Context, client: Client, tool: str, arguments: dict[str, Any]
    ) -> types.CallToolResult:
        inside = self._task_of(context)
        paid, timeout = self._policy.paid[tool], self._policy.timeout
        cost, terms = paid.terms(arguments)
        beginning = guard.begin(
            inside,
            inside.session,
            action_name(self._name, tool),
            arguments,
            cost,
            deadline_after=timeout,
            **terms,
        )
        if (begun := await claims.claim(beginning)).call is None:
            return _replayed(begun.operation)
        try:
            # The session sends once. The client's own call_tool can send a call again.
            answer = await client.session.call_tool(
                tool, arguments, timeout.total_seconds(), context.session.report_progress
            )
        except BaseException as error:
            if type(error) is MCPError:
                return await self._end_failed(begun, paid, _refusal(error.message), error.code)
            operation = await claims.settle(begun, None, type(error).__name__)
            if isinstance(error, Exception):
                raise outcome_unknown(operation) from None
            raise
        answer = _passed_on(answer)
        if answer.is_error:
            return await self._end_failed(begun, paid, answer)
        await claims.settle(begun, Applied(self._upstream.stored(answer)))
        return answer

    async def _end_failed(
        self, begun: guard.Guard, paid: Paid, error: types.CallToolResult, code: int | None = None
    ) -> types.CallToolResult:
        """The error's text may quote the arguments, so the model hears it and not the journal."""
        text = text_of(error)
        if (proof := paid.proof(text, code)) is not None:
            await claims.settle(begun, NoEffect(f"the server's error matched {proof!r}"))
            return _refusal(f"Not done. {text}")
        cause = "an error from the tool" if code is None else f"the error {code}"
        if paid.on_error == "charge":
            await claims.settle(begun, Applied(self._upstream.stored(error)), cause, estimate=True)
            return error
        raise _Failed(text, operation=await claims.settle(begun, None, cause))


class _Failed(OutcomeUnknown):
    """The server answered with an error that proves nothing. The message is the server's."""


async def _budget(inside: Scope) -> types.CallToolResult:
    agent = AsyncLedger(inside.session.backend, inside.session.actor)
    lines: list[str] = []
    for path in lineage(inside.path):
        # A parent that the agent may not read limits it all the same, unseen.
        with suppress(Denied):
            budget = await agent.budget(path)
            lines += map(_standing, await agent.balances(path))
            lines += [f"{path}: a person must approve above {a}." for a in budget.approve_above]
            lines += [f"{path}: frozen, so nothing can be spent."] * (budget.frozen is not None)
    text = "\n".join(lines) or "There is no limit that you may read."
    return types.CallToolResult(content=[types.TextContent(text=text)])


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
