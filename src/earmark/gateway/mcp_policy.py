"""The `[mcp.NAME]` tables of a policy file. They can be checked without the SDK."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from fractions import Fraction
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    ValidationError,
    model_validator,
)

from earmark.admission.policy import heading
from earmark.runtime.template import Template
from earmark.values.amount import Amount, exact_number, from_micros
from earmark.values.clock import duration
from earmark.values.errors import InvalidInput, shown
from earmark.values.names import ADMIN, Id, Names, Path, Variable, check_id
from earmark.values.validation import OneOrMany, invalid

BUDGET_TOOL = "earmark_budget"
MAX_TOOLS = 1000
UNCLEAR_CODES = (-32000, -32001, -32600, -32603, -32700)
"""The SDK's client makes these up itself, for a reply that is lost, late or unreadable."""

M = TypeVar("M", bound=BaseModel)


class _Figures(Template):
    """A model chose these values, and the server must not read one otherwise than Earmark does."""

    def _written(self, value: Any) -> str:
        if not re.fullmatch(
            r"(?a)\d+(\.\d+)?( \w+)?|[A-Za-z][\w-]*", text := super()._written(value)
        ):
            raise InvalidInput(
                f"{shown(text)} cannot be part of a cost. Give a plain number from 0 up, as in 12.5."
            )
        return text


def _proof(error: object) -> int | str:
    if type(error) is int and error not in UNCLEAR_CODES:
        return error
    if isinstance(error, str) and error.strip():
        return error
    raise InvalidInput(
        f"{shown(error)} cannot prove that nothing happened. Give how the error's text starts, or "
        f"a JSON-RPC code other than {', '.join(map(str, UNCLEAR_CODES))}."
    )


def _address(url: str) -> str:
    if not re.fullmatch(r"(?i)https?://[^/?#@\s]+([/?]\S*)?", url):
        raise InvalidInput(
            "Give an address that starts with http:// or https://, with no password."
        )
    return url


def _header(name: str) -> str:
    if not re.fullmatch(r"(?a)[\w-]+", name):
        raise InvalidInput("A key here is a header's name, such as Authorization.")
    return name


def _words(command: object) -> list[str]:
    if not (isinstance(command, list) and command and all(type(w) is str for w in command)):
        raise InvalidInput('Give a list of words in quotes, as in ["python", "server.py"].')
    return command


_Url = Annotated[str, AfterValidator(_address)]


class Paid(BaseModel):
    """What one tool costs, and which of its calls are the same payment."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    cost: str
    quantity: str = "1"
    key: str | None = None
    repeatable: StrictBool = False
    no_effect: Annotated[
        Sequence[int | str], OneOrMany(Annotated[int | str, PlainValidator(_proof)], 100)
    ] = ()

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.repeatable == (self.key is not None):
            raise InvalidInput(
                'Give either a key, such as "{order_id}", or repeatable = true if every call is a '
                "new purchase."
            )
        cost, quantity, key = self.templates(None)
        if key is not None and key.is_constant:
            raise InvalidInput(
                "The key has no field, so every call would be the same payment. Put an argument's "
                'name in braces, as in "{order_id}".'
            )
        if cost.is_constant:
            Amount.parse(cost.value({}))
        if quantity.is_constant:
            exact_number(quantity.value({}))
        return self

    def templates(
        self, known: Collection[str] | None
    ) -> tuple[Template, Template, Template | None]:
        return (
            _Figures(self.cost, "The cost", known),
            _Figures(self.quantity, "The quantity", known),
            None if self.key is None else Template(self.key, "The key", known),
        )

    def terms(self, arguments: Mapping[str, Any]) -> tuple[Amount, str | None]:
        """A call's cost and key."""
        cost, quantity, key = self.templates(None)
        each, many = Amount.parse(cost.value(arguments)), exact_number(quantity.value(arguments))
        total = from_micros(math.ceil(each.micros * Fraction(many)), each.unit)
        return Amount.parse(str(total)), key.key(arguments) if key else None

    def proof(self, text: str, code: int | None = None) -> int | str | None:
        """The entry that an error matches. Only its start counts, as the rest may quote a model."""
        if code in UNCLEAR_CODES:
            return None
        matches = (
            e for e in self.no_effect if (text.startswith(e) if type(e) is str else e == code)
        )
        return next(matches, None)


class Policy(BaseModel):
    """One upstream server, and what an agent may do with it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    actor: Id
    budget: Path
    command: Annotated[list[str], PlainValidator(_words)] | None = None
    pass_env: Annotated[Sequence[str], OneOrMany(Variable, 100)] = ()
    url: _Url | None = None
    headers_env: dict[Annotated[str, AfterValidator(_header)], Variable] = {}
    free: Names = ()
    paid: Annotated[dict[Id, Paid], Field(max_length=MAX_TOOLS)] = {}
    timeout: Annotated[timedelta, PlainValidator(duration)] = timedelta(seconds=60)
    console_url: _Url | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise InvalidInput("Give either a command or a url for the server.")
        if self.pass_env if self.url else self.headers_env:
            raise InvalidInput("pass_env goes with a command, and headers_env with a url.")
        if self.actor == ADMIN:
            raise InvalidInput("'admin' may not spend. Give the agent its own name.")
        if both := self.paid.keys() & self.free:
            raise InvalidInput(f"{shown(min(both))} is both free and paid. Keep one.")
        if self.shows(BUDGET_TOOL):
            raise InvalidInput(f"{BUDGET_TOOL} is the gateway's own tool. Leave it out.")
        return self

    def shows(self, tool: str) -> bool:
        return tool in self.paid or tool in self.free


def gateways(tables: object) -> dict[str, Policy]:
    """Check what a policy file has under `mcp`."""
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise InvalidInput("Each MCP server is a table with a name. Write [mcp.NAME].")
    return {name: _policy(name, table) for name, table in tables.items()}


def paid_heading(name: str, tool: str) -> str:
    return heading(heading("mcp", name)[1:-1] + ".paid", tool)


def action_name(name: str, tool: str) -> str:
    """Two servers may each have a `buy`, and one's key must not replay the other's call."""
    return check_id(f"{name}/{tool}")


def _policy(name: str, table: dict[str, Any]) -> Policy:
    where = heading("mcp", name)
    if not re.fullmatch(r"(?a)[\w-]{1,100}", name):
        raise InvalidInput(f"{where}: A name has up to 100 letters, digits, '_' or '-'.")
    if isinstance(tools := table.get("paid"), dict):
        paid = {tool: _read(Paid, terms, paid_heading(name, tool)) for tool, terms in tools.items()}
        table = table | {"paid": paid}
    return _read(Policy, table, where)


def _read(kind: type[M], table: object, where: str) -> M:
    if not isinstance(table, dict):
        raise InvalidInput(f"{where} must be a table, with a cost and a key.")
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        raise invalid(error, where, kind.model_fields) from None
