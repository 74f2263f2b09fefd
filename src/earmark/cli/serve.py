"""`serve` and `token`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    emit,
    opened,
    opened_store,
    require_admin,
    say,
    table,
    warn,
)
from earmark.cli.logs import start_logging
from earmark.cli.options import Label, labels_in, seconds_in
from earmark.cli.policy_file import read_policy
from earmark.ledger.connect import connect
from earmark.ledger.front import Ledger
from earmark.tokens import commands as tokens
from earmark.values.errors import NotFound
from earmark.values.names import ADMIN

token = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Create, list or revoke tokens for a served ledger.",
)


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    monitor: Annotated[
        str | None, typer.Option(metavar="ACTOR", help="Let this actor read /metrics.")
    ] = None,
    rate: Annotated[int, typer.Option(min=1, help="Requests a second, for each token.")] = 2000,
    max_requests: Annotated[int, typer.Option(min=1, help="Requests in progress at once.")] = 512,
    policy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Serve this file's [gateways.NAME] and [mcp.NAME]."),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Serve the API, the webhooks, the console and any gateways, until interrupted."""
    from earmark.server import create_app
    from earmark.server.limits import Rates
    from earmark.server.listen import listen
    from earmark.sources.webhooks import warnings

    # isort: split
    from earmark.gateway.front import Gateways
    from earmark.gateway.policy import Tables

    require_admin(actor, "serve a ledger")
    tables = Tables() if policy is None else Tables.of(read_policy(policy), policy.parent)
    if policy is not None and not tables.budgets:
        warn(f"{policy} has no [gateways.NAME] or [mcp.NAME] table, so no gateway is served.")
    start_logging(as_json, quiet=True)
    with opened_store(db, create=True) as store:
        ledger = Ledger(store)

        def ready(url: str) -> None:
            for line in warnings(ledger.sources()):
                warn(line)
            for table_name, budget in tables.budgets.items():
                if not _exists(ledger, budget):
                    warn(f"{table_name} cannot be used until {budget} exists. Apply the policy.")
            if as_json:
                emit({"url": url})
                return
            say(f"Serving {store.driver.location} at {url}")
            for kind, names in tables.listing().items():
                for name in names:
                    say(f"  {url}/{kind}/{name}")
            if not ledger.tokens(limit=1):
                say(f"Nobody can sign in yet. Make a token with `earmark token create {ADMIN}`.")

        app = create_app(ledger, monitor=monitor, rate=rate, max_requests=max_requests)
        gateways = Gateways(
            store, tables, app, allows=Rates(rate).allows, max_requests=max_requests, shared=True
        )
        listen(gateways, host, port, ready, gateways.running(check=True))


def _exists(ledger: Ledger, budget: str) -> bool:
    try:
        return bool(ledger.budget(budget))
    except NotFound:
        return False


def serve_demo(port: int) -> None:
    """`demo --serve`: the console, on a lively ledger that is thrown away afterwards."""
    from earmark.server import create_app
    from earmark.server.listen import listen

    # isort: split
    from earmark.console import sign_in_link
    from earmark.console.demo import open_shop

    def ready(url: str) -> None:
        say(f"Open {sign_in_link(url, secret)}")
        say("Press Ctrl-C to stop. The ledger is then thrown away.")

    with TemporaryDirectory() as folder:
        path = str(Path(folder, "demo.db"))
        with open_shop(path) as secret, connect(path) as ledger:
            listen(create_app(ledger), "127.0.0.1", port, ready)


@token.command()
def create(
    holder: Annotated[str, typer.Argument(metavar="ACTOR", help="Whom the token acts as.")],
    expires_in: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Its life, as in 30d or 12h.")
    ] = None,
    note: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Make a run token, which spends only in this task."),
    ] = None,
    label: Label = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    life, labels = None if expires_in is None else seconds_in(expires_in), labels_in(label)
    with opened(db, actor, create=True) as ledger:
        secret = ledger.create_token(holder, expires_in=life, note=note, task=task, labels=labels)
    if as_json:
        emit({"id": tokens.id_of(tokens.hash_of(secret)), "token": secret})
    else:
        say(secret)


@token.command("list")
def list_(
    holder: Annotated[str | None, typer.Argument(metavar="[ACTOR]", help="Only theirs.")] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """List tokens, newest first, by their ids."""
    with opened(db, actor) as ledger:
        found = list(page := ledger.tokens(holder))
        while page.next:
            found += (page := ledger.tokens(holder, after=page.next))
    if as_json:
        emit(found)
    elif found:
        rows = [
            (t.id, t.actor, t.created_at, t.expires_at, t.revoked_at, t.note, t.task) for t in found
        ]
        table(["id", "actor", "created", "expires", "revoked", "note", "task"], rows)
    else:
        say("There are no tokens. `earmark token create ACTOR` makes one.")


@token.command()
def revoke(
    id: Annotated[str, typer.Argument(help="A token's id, or the token itself.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Stop a token, from its next request on."""
    with opened(db, actor) as ledger:
        revoked = ledger.revoke_token(id)
    if as_json:
        emit(revoked)
    else:
        say(f"Revoked {revoked.id}, a token of {revoked.actor}.")
