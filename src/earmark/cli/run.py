"""`run`: any command under a limit, with a run token in place of the keys."""

from __future__ import annotations

import os
import secrets
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from earmark.cli import common
from earmark.cli.common import DEFAULT_DB, As, Db, is_served, naming_budget, opened, say, warn
from earmark.cli.logs import start_logging
from earmark.cli.options import Label, labels_in, seconds_in
from earmark.cli.policy_file import DEFAULT_FILE, read_policy
from earmark.cli.run_environment import (
    around_proxies,
    models_in_environment,
    pointing_at,
    without_secrets,
)
from earmark.cli.run_process import Runner
from earmark.cli.run_summary import show, summarise, wait_for_settling
from earmark.gateway.policy import Tables
from earmark.ledger.front import Ledger
from earmark.spending.budgets import open_task
from earmark.tokens.commands import whoami
from earmark.values.clock import duration
from earmark.values.data import dumps, plain
from earmark.values.errors import EarmarkError, InvalidInput, Unavailable, shown
from earmark.values.limit import Limit
from earmark.values.names import ADMIN, check_path, is_under, lineage
from earmark.values.records import replace

BUDGET, SPENDER = "runs", "run"
"""What is made and used when nothing names a budget."""
_EXAMPLE = 'earmark run --limit "5 USD" -- node agent.js'
_NOT_CHOSEN = (
    f"This folder's {DEFAULT_FILE} says where keys are sent and which programs are started, so it "
    f"is not used unasked. If you trust it, name its budget or give --policy {DEFAULT_FILE}. "
    f"To run without it, give --policy {os.devnull}."
)

run = typer.Typer(add_completion=False, rich_markup_mode=None)


class _WithCommand(TyperCommand):
    """What follows `--` is the command, which the parser would otherwise take for BUDGET."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args:
            args, ctx.obj = args[: args.index("--")], args[args.index("--") + 1 :]
        if not ctx.obj and {"-h", "--help"}.isdisjoint(args):
            raise InvalidInput(f"Put the command after --, as in: {_EXAMPLE}")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@run.command("run", cls=_WithCommand)
def run_command(
    context: typer.Context,
    limit: Annotated[
        list[str], typer.Option(metavar="AMOUNT", help='The most that it may spend: "5 USD".')
    ],
    budget: Annotated[
        str | None, typer.Argument(metavar="BUDGET", help="The budget to open its task under.")
    ] = None,
    label: Label = None,
    expires_in: Annotated[
        str, typer.Option(metavar="DURATION", help="When its token stops working at the latest.")
    ] = "24h",
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With BUDGET, by default earmark.toml.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    actor: As = None,
) -> None:
    """Run a command under a limit, with a run token in place of the providers' keys.

    What it spent is printed to standard error, and its exit code is passed on.
    """
    command: list[str] = context.obj
    limits, labels = [Limit.parse(one) for one in limit], labels_in(label)
    life = duration(seconds_in(expires_in))
    budget = None if budget is None else check_path(budget)
    file = policy or DEFAULT_FILE
    content = read_policy(file) if policy or file.exists() else {}
    environment, copies = without_secrets(content)
    for name in copies:
        warn(f"earmark: {name} holds a copy of a secret, so the command does not get it.")
    if shutil.which(command[0]) is None:
        say(f"earmark: {shown(command[0])} is not a command that can be run.", "red", err=True)
        raise typer.Exit(127)
    tables = None
    if not is_served(db):
        tables = Tables.of(content, file.parent)
        if tables.budgets and policy is None and budget is None:
            raise InvalidInput(_NOT_CHOSEN)
        budget = budget or _deepest(tables)
        tables = _own_tables(tables, budget)
    # A budget that the policy declares must be applied, or its limits would be missing.
    sets_up = tables is not None and budget == BUDGET and BUDGET not in content.get("budgets", ())
    start_logging(quiet=True)
    with opened(db, create=sets_up) as ledger, ExitStack() as serving:
        if sets_up and BUDGET not in [one.path for one in ledger.budgets()]:
            ledger.set_budget(BUDGET, spenders=sorted({SPENDER, actor or SPENDER}))
        budget, actor = _budget_and_spender(ledger, budget, actor)
        agent = ledger.acting_as(actor)
        if tables is not None:
            from earmark.gateway import loopback

            gateways = loopback.Gateways(ledger._session.backend, tables, reconciler=actor)
            url, listing = serving.enter_context(loopback.serving(gateways)), tables.listing()
            environment |= around_proxies()
        task = f"{budget}/run-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        common.run(agent, open_task, task, limits)
        token = agent.create_token(actor, task=task, labels=labels, expires_in=life)
        with Runner() as runner:
            try:
                if tables is None:
                    url, listing = _served_gateways(db, token)
                code = runner.run(command, environment | pointing_at(url, listing, token))
            finally:
                _revoke(agent, token)
            serving.close()
            _report(agent, task, as_json, wait=tables is None)
    raise typer.Exit(code)


def _own_tables(tables: Tables, budget: str) -> Tables:
    """The gateways that this process serves: the policy's, or else those that its keys allow."""
    usable = tables.open_to(budget)
    if not tables.models:
        usable = replace(usable, models=models_in_environment(budget))
    if usable.budgets:
        return usable
    if tables.budgets:
        others = ", ".join(sorted(set(tables.budgets.values())))
        raise InvalidInput(f"The policy has no gateway for {budget}. Run under one of: {others}.")
    raise InvalidInput(
        "There is no key to hold, so nothing would be metered. Set ANTHROPIC_API_KEY or "
        "OPENAI_API_KEY, or give a --policy with a [gateways.NAME] table."
    )


def _deepest(tables: Tables) -> str:
    """The budget in which all the tables can be used."""
    budgets = sorted(set(tables.budgets.values()))
    deepest = max(budgets, key=len, default=BUDGET)
    if not all(is_under(deepest, budget) for budget in budgets):
        raise InvalidInput(f"Name the budget after `earmark run`. One of: {', '.join(budgets)}.")
    return deepest


def _budget_and_spender(ledger: Ledger, budget: str | None, actor: str | None) -> tuple[str, str]:
    actor = actor or common.run(ledger, whoami)
    budget = budget or _only_budget(ledger, actor)
    with naming_budget(ledger, budget):
        ledger.budget(budget)
    return budget, _spender(ledger, budget) if actor == ADMIN else actor


def _only_budget(ledger: Ledger, actor: str) -> str:
    paths = [b.path for b in ledger.budgets() if b.spenders and actor in (ADMIN, *b.spenders)]
    if len(paths) != 1:
        raise InvalidInput("Name the budget after `earmark run`. `earmark budgets` lists them.")
    return paths[0]


def _spender(ledger: Ledger, budget: str) -> str:
    """Whom an admin runs as, when the budget leaves no doubt."""
    spenders = {name for path in lineage(budget) for name in ledger.budget(path).spenders}
    if SPENDER in spenders or len(spenders) == 1:
        return SPENDER if SPENDER in spenders else spenders.pop()
    if not spenders:
        raise InvalidInput(f"{budget} has no spenders. Add one to its table, and apply the policy.")
    raise InvalidInput(f"Give --as one of the spenders of {budget}: {', '.join(sorted(spenders))}.")


def _revoke(agent: Ledger, token: str) -> None:
    try:
        agent.revoke_token(token)
    except EarmarkError as error:
        warn(f"earmark: The run token was not revoked, and lasts until it expires. {error}")


def _served_gateways(db: str, token: str) -> tuple[str, dict[str, Any]]:
    import httpx2

    url = db.rstrip("/")
    try:
        answer = httpx2.get(f"{url}/gateways", headers={"authorization": f"Bearer {token}"})
        if answer.status_code == 404:
            return url, Tables().listing()
        return url, answer.raise_for_status().json()
    except (httpx2.HTTPError, ValueError) as error:
        raise Unavailable(f"{url} did not list its gateways ({type(error).__name__}).") from None


def _report(agent: Ledger, task: str, as_json: bool, wait: bool) -> None:
    """The command's exit code stands, whether or not the ledger can still be read."""
    try:
        if wait:
            wait_for_settling(agent, task)
        summary = summarise(agent, task)
    except EarmarkError as error:
        warn(f"earmark: What {task} spent could not be read. {error}")
        return
    if as_json:
        typer.echo(dumps(plain(common.public(summary), 2**30)), err=True)
    else:
        show(summary)
