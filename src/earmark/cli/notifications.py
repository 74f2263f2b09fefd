"""`notification`: listing and removing notifications. A policy file is what sets them."""

from __future__ import annotations

from typing import Annotated

import typer

from earmark.cli.common import DEFAULT_DB, As, Db, Json, emit, opened, say, table

notification = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    no_args_is_help=True,
    help="List or remove notifications. A policy file sets them.",
)


@notification.command("list")
def list_(db: Db = DEFAULT_DB, as_json: Json = False, actor: As = None) -> None:
    """List every notification."""
    with opened(db, actor) as ledger:
        found = ledger.notifications()
    if as_json:
        emit(found)
    elif found:
        rows = [(n.name, n.kind, n.budget, ", ".join(n.on), n.url or n.url_env) for n in found]
        table(["name", "kind", "budget", "on", "to"], rows)
    else:
        say("There are no notifications. Add [notifications.NAME] to a policy file, and apply it.")


@notification.command()
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The notification's name.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Remove a notification, and all that it has not yet sent."""
    with opened(db, actor) as ledger:
        removed = ledger.remove_notification(name)
    if as_json:
        emit(removed)
    else:
        say(f"Removed {removed.name}. Take it out of your policy file too, or `apply` restores it.")
