"""`init`: a project small enough to read, and complete enough to run."""

from __future__ import annotations

import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.common import Json, UnusedAs, UnusedDb, emit, say
from earmark.values.errors import Conflict, InvalidInput

FILES = ("earmark.toml", "app.py", "events.jsonl")
NEXT = (
    "earmark apply earmark.toml",
    "earmark deliver inventory events.jsonl",
    "earmark worker app --drain",
    "earmark budgets",
    "earmark inbox",
)


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write.")] = Path(),
    db: UnusedDb = None,
    as_json: Json = False,
    actor: UnusedAs = None,
) -> None:
    """Write a policy, a handler with its action, and some events. Nothing is overwritten."""
    if taken := [name for name in FILES if os.path.lexists(folder / name)]:
        raise Conflict(
            f"{folder.resolve()} already has {', '.join(taken)}, so nothing was written. "
            "Name another folder: earmark init example"
        )
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file. Name a folder: earmark init example")
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        with (folder / name).open("xb") as file:
            file.write((files("earmark.cli") / "starter" / name).read_bytes())
    if as_json:
        emit([folder / name for name in FILES])
        return
    say(f"Wrote {', '.join(FILES)}. To run them:")
    say()
    for line in ([] if folder == Path() else [f"cd {shlex.quote(str(folder))}"]) + list(NEXT):
        say(f"  {line}", "cyan")
