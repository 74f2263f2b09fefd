"""What an operator puts right: `resource`, `cancel`, `retry`, `readmit` and `credit`."""

from __future__ import annotations

import re
from typing import Annotated, Any

import typer

from earmark.admission.records import Job, JobState
from earmark.cli.answers import OperationId
from earmark.cli.common import DEFAULT_DB, As, Db, Json, cell, emit, facts, opened, say, warn
from earmark.spending.approvals import NO_REASON
from earmark.spending.records import Operation
from earmark.values.errors import InvalidInput, NotFound


def resource(
    id: Annotated[str, typer.Argument(metavar="ID", help="The resource's id.")],
    version: Annotated[
        str | None,
        typer.Option(help="Its version. Digits are an ordered number, unless in double quotes."),
    ] = None,
    allowed: Annotated[
        bool | None, typer.Option("--allow/--deny", help="Whether work on it may go on.")
    ] = None,
    actors: Annotated[
        str | None, typer.Option(metavar="A,B", help="Who alone may work on it; '*' for anyone.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let the version move back.")] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Show a resource's state or, with any of its options, record it."""
    changes: dict[str, Any] = {}
    if version is not None:
        number = re.fullmatch(r"0|-?[1-9][0-9]{0,18}", version)
        changes["version"] = int(version) if number else version.strip('"')
    elif force:
        raise InvalidInput("--force needs the --version to go back to.")
    if allowed is not None:
        changes["allowed"] = allowed
    if actors is not None:
        names = [name.strip() for name in actors.split(",") if name.strip()]
        changes["actors"] = None if names == ["*"] else names
    with opened(db, actor) as ledger:
        found = ledger.set_resource(id, force=force, **changes) if changes else ledger.resource(id)
    if found.version != changes.get("version", found.version):
        warn(f"Version {version} is older than {found.version}, and was ignored. --force sets it.")
    if as_json:
        emit(found)
        return
    who = "anyone" if found.actors is None else cell(found.actors or "nobody")
    say(f"Resource {found.id}", bold=True)
    allows = "yes" if found.allowed else "no"
    facts([("Version", cell(found.version)), ("Allowed", allows), ("Actors", who)])


def cancel(
    id: Annotated[str, typer.Argument(metavar="ID", help="A job's id, or an operation's.")],
    reason: Annotated[str | None, typer.Option(help="Why, for the record.")] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """End a job, or release a reservation that has not been dispatched."""
    found: Operation | Job
    with opened(db, actor) as ledger:
        try:
            found = ledger.cancel(id, reason=reason)
        except NotFound:
            try:
                found = ledger.cancel_job(id, reason=reason or NO_REASON)
            except NotFound:
                raise NotFound(
                    f"There is no job or operation {id}. `earmark jobs` and `earmark operations` "
                    "list them."
                ) from None
    if as_json:
        emit(found)
    elif found.state is JobState.UNKNOWN:
        say(f"{id} can spend no more. It ends once its unknown operations are settled.")
    else:
        say(f"{id} is {found.state}: {found.reason}")


def retry(
    id: Annotated[str, typer.Argument(metavar="JOB", help="The failed job's id.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Give a failed job a fresh set of attempts. Actions that it finished are not run again."""
    with opened(db, actor) as ledger:
        job = ledger.retry_job(id)
    if as_json:
        emit(job)
    else:
        say(f"{id} is {job.state}, for the next worker.")


def readmit(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="Where the event came from.")],
    event: Annotated[str, typer.Argument(metavar="EVENT", help="The event's id.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Decide again on a refused event, under the policy as it is now."""
    with opened(db, actor) as ledger:
        decision = ledger.readmit(source, event)
    if as_json:
        emit(decision)
    else:
        details = filter(None, [decision.outcome, decision.job_id, decision.reason])
        say(f"{event}: {', '.join(details)}")


def credit(
    id: OperationId,
    amount: Annotated[str, typer.Argument(metavar="AMOUNT", help="What came back: '20 USD'.")],
    key: Annotated[
        str, typer.Option(help="Names this credit, so that giving it again books nothing more.")
    ],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Book money that came back from a succeeded operation."""
    with opened(db, actor) as ledger:
        operation = ledger.credit(id, amount, key=key)
    if as_json:
        emit(operation)
    else:
        say(f"{id} has had {operation.credited} back, of {operation.committed}.")
