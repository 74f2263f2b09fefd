"""What every command shares: its three options, its ledger, and how it prints."""

from __future__ import annotations

import dataclasses
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import accumulate
from typing import Annotated, Any, ParamSpec, TypeVar

import typer
from rich.cells import cell_len, chop_cells

from earmark.admission.policy_tables import did_you_mean
from earmark.ledger.connect import DEFAULT, _driver, _scheme, connect, open_store
from earmark.ledger.front import Ledger
from earmark.ledger.session import complete
from earmark.store.command import Command
from earmark.store.engine import Store
from earmark.values.data import MAX_DEPTH, dumps, plain
from earmark.values.errors import Denied, InvalidInput, NotFound, escaped, shown
from earmark.values.names import ADMIN

P = ParamSpec("P")
R = TypeVar("R")

_LABEL = 13
_COLOURS = {
    "green": ("succeeded", "admitted", "reserved"),
    "yellow": ("unknown", "waiting", "ahead"),
    "red": ("failed", "denied", "conflict", "over_budget"),
    "cyan": ("released", "duplicate", "stale", "overlap", "expired", "superseded", "cancelled"),
}

DEFAULT_DB = DEFAULT
Db = Annotated[
    str,
    typer.Option(
        "--db",
        envvar="EARMARK_DB",
        metavar="PATH_OR_URL",
        help="A SQLite file, postgresql://... or, with EARMARK_TOKEN set, http(s)://...",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
As = Annotated[str | None, typer.Option("--as", metavar="ACTOR", help="Act as this actor.")]
# So that a script can give every command the same three options.
_NO_LEDGER = "Has no effect: this command opens no ledger of yours."
UnusedDb = Annotated[str | None, typer.Option("--db", metavar="PATH_OR_URL", help=_NO_LEDGER)]
UnusedAs = Annotated[str | None, typer.Option("--as", metavar="ACTOR", help=_NO_LEDGER)]


def is_served(db: str) -> bool:
    return _scheme(db) in ("http", "https")


def token_for(db: str) -> str | None:
    return (os.environ.get("EARMARK_TOKEN", "").strip() or None) if is_served(db) else None


def has_ledger(db: str) -> bool:
    """False where connecting would make an empty ledger."""
    if is_served(db):
        return True
    driver = _driver(db)
    if not driver.remote:
        return os.path.exists(driver.location) and os.path.getsize(driver.location) > 0
    with closing(driver.connect()) as connection:
        return driver.holds_ledger(connection)


def require_ledger(db: str) -> None:
    if not has_ledger(db):
        raise NotFound(
            f"There is no ledger at {_driver(db).location}. Check --db or EARMARK_DB, or create "
            "one with `earmark apply` or `earmark migrate`."
        )


@contextmanager
def opened(db: str, actor: str | None = None, *, create: bool = False) -> Iterator[Ledger]:
    """The ledger that --db and --as name."""
    if not create:
        require_ledger(db)
    with connect(db, token=token_for(db)) as ledger:
        yield ledger if actor is None else ledger.acting_as(actor)


def require_admin(actor: str | None, to: str) -> None:
    """For work on the database itself, where no command is there to check --as."""
    if actor not in (None, ADMIN):
        raise Denied(f"Only an admin may {to}, and this is {actor}. Leave --as out.")


@contextmanager
def opened_store(db: str, *, create: bool = False, migrate: bool | None = None) -> Iterator[Store]:
    """The database itself, for work that cannot be done over HTTP."""
    if is_served(db):
        raise InvalidInput(
            "This command needs the database itself. Give --db its file or its postgresql:// URL."
        )
    if not create:
        require_ledger(db)
    with closing(open_store(db, migrate=migrate)) as store:
        yield store


@contextmanager
def naming_budget(ledger: Ledger, path: str | None) -> Iterator[None]:
    """If the budget that a person typed is not there, offer the nearest that they may read."""
    try:
        yield
    except NotFound:
        if path is None:
            raise
        hint = did_you_mean(path, (budget.path for budget in ledger.budgets()))
        raise NotFound(
            f"There is no budget {shown(path)}. {hint or '`earmark budgets` lists them.'}"
        ) from None


def run(ledger: Ledger, command: Command[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Run a command that is not one of the ledger's methods."""
    return complete(ledger._session.run(command, *args, **kwargs))


def emit(value: Any) -> None:
    """Print data or records as one line of JSON."""
    typer.echo(json_line(value))


def json_line(value: Any) -> str:
    text = dumps(plain(public(value), sys.maxsize, depth=2 * MAX_DEPTH))
    if not text.isprintable():
        text = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
    return text


def public(value: Any) -> Any:
    """Without the hidden fields of records, which hold leases and claims."""
    if isinstance(value, Mapping):
        return {key: public(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [public(inner) for inner in value]
    if not dataclasses.is_dataclass(value) or hasattr(value, "__get_pydantic_core_schema__"):
        return value
    return {f.name: public(getattr(value, f.name)) for f in dataclasses.fields(value) if f.compare}


def cell(value: object) -> str:
    """Any value as one line that is safe to show."""
    if value is None or value == "":
        return "-"
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%SZ")
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value)) or "-"
    return escaped(str(value))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    """Print one line. It is never read as markup, and its control characters are escaped."""
    typer.secho(escaped(text), fg=colour, bold=bold or None, err=err)


def warn(text: str) -> None:
    say(text, "yellow", err=True)


def paint(word: str) -> str:
    """A state or an outcome in its colour, which is dropped when the output is not a terminal."""
    colour = next((colour for colour, words in _COLOURS.items() if word in words), None)
    return typer.style(word, fg=colour) if colour else word


def _room(err: bool = False) -> int:
    """The columns that a line may take. In a file or a pipe, one record stays on one line."""
    stream = sys.stderr if err else sys.stdout
    return max(shutil.get_terminal_size().columns, 40) if stream.isatty() else sys.maxsize


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print columns. A heading that starts with '>' aligns its column to the right.

    No cell is ever cut, since people copy ids: what a terminal has no room for goes under its row.
    """
    names = [heading.lstrip(">") for heading in headings]
    lines = [[name.upper() for name in names], *([cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    room = _room()
    fit = max(1, sum(end - 2 <= room for end in accumulate(width + 2 for width in widths)))
    for number, line in enumerate(lines):
        padded = []
        for heading, text, width in zip(headings[:fit], line, widths, strict=False):
            gap, text = " " * (width - cell_len(text)), paint(text)
            padded.append(gap + text if heading.startswith(">") else text + gap)
        typer.secho("  ".join(padded).rstrip(), bold=number == 0 or None)
        rest = zip(names[fit:], line[fit:], strict=True)
        under: list[str] = []
        for fact in [f"{name}: {text}" for name, text in rest if number and text != "-"]:
            if under and cell_len(under[-1] + fact) + 2 <= room:
                under[-1] += f"  {fact}"
            else:
                under.append(f"  {fact}")
        for text in under:
            typer.secho(text, dim=True)


def facts(labelled: Iterable[tuple[str, str]], *, err: bool = False) -> None:
    """Print values beside labels. A long one wraps in its column, so it cannot pose as a label."""
    room = _room(err) - _LABEL - 2
    for label, value in labelled:
        for piece in chop_cells(escaped(value), room) or [""]:
            typer.echo(f"  {typer.style(label.ljust(_LABEL), dim=True)}{piece}", err=err)
            label = ""


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """A bar, on a terminal only. Move it with `advance(amount)`, or `advance(0, total=n)`."""
    if not sys.stderr.isatty():
        yield lambda amount=1, total=None: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(escaped(description)), total=total)
        yield lambda amount=1, total=None: bar.update(task, advance=amount, total=total)
