"""The `[mcp.NAME]` tables of a policy file. They can be checked without the SDK."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainValidator,
    StrictBool,
    model_validator,
)

from earmark.admission.policy_tables import heading
from earmark.gateway.table import checked, named
from earmark.runtime.template import Template, label_templates, labels_of
from earmark.values.amount import Amount, exact_number, from_micros
from earmark.values.clock import duration
from earmark.values.errors import InvalidInput, shown
from earmark.values.names import ADMIN, Id, Names, Path, Variable, check_id
from earmark.values.validation import OneOrMany

BUDGET_TOOL = "earmark_budget"
MAX_TOOLS = 1000
UNCLEAR_CODES = (-32000, -32001, -32600, -32603, -32700)
"""The SDK's client makes these up itself, for a reply that is lost, late or unreadable."""
_NO_PROOF = (*UNCLEAR_CODES, -32601, -32602)
"""SDKs give the last two when a handler fails a validation or a request, which may follow paying."""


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


class Fields(Template):
    """A format string whose fields can be listed, and read with their own types."""

    @property
    def names(self) -> set[str]:
        return {field for _, field in self._parts if field is not None}

    def typed(self, arguments: Mapping[str, Any]) -> Any:
        """The text; or, if the string is one field and nothing else, that field's own value."""
        match self._parts:
            case [("", str(field))]:
                return self._field(field, arguments)
        return self.value(arguments)


def _code_in(text: str) -> int | None:
    """The TypeScript SDK turns an error with a code into a result whose text starts with it."""
    found = re.match(r"(?a)MCP error (-\d{5})\b", text)
    return int(found[1]) if found else None


def _answer(answer: object) -> str | dict[str, Any]:
    if (isinstance(answer, str) and answer.strip()) or (isinstance(answer, dict) and answer):
        return answer
    raise InvalidInput(
        'Give how the answer\'s text starts, or some of its fields, as in { status = "paid" }.'
    )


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


Answers = Sequence[str | dict[str, Any]]
_Answers = Annotated[Answers, OneOrMany(Annotated[Any, PlainValidator(_answer)], 100)]


class LookupTool(BaseModel):
    """A tool that says what became of a purchase, and how to read what it says."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tool: Id
    arguments: dict[str, str] | None = None
    found: _Answers = ()
    no_effect: _Answers = ()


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
    on_error: Literal["hold", "charge"] = "hold"
    lookup: LookupTool | None = None
    labels: dict[str, str] = {}

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.repeatable == (self.key is not None):
            raise InvalidInput(
                'Give either a key, such as "{order_id}", or repeatable = true if every call is a '
                "new purchase."
            )
        if self.repeatable and self.lookup:
            raise InvalidInput("A lookup finds a purchase by its key, so give a key.")
        label_templates(self.labels, "the tool", None)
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

    def templates(self, known: Collection[str] | None) -> tuple[Template, Template, Fields | None]:
        return (
            _Figures(self.cost, "The cost", known),
            _Figures(self.quantity, "The quantity", known),
            None if self.key is None else Fields(self.key, "The key", known),
        )

    def terms(self, arguments: Mapping[str, Any]) -> tuple[Amount, dict[str, Any]]:
        """A call's cost, and its key and labels as `begin_call` takes them."""
        cost, quantity, key = self.templates(None)
        each, many = Amount.parse(cost.value(arguments)), exact_number(quantity.value(arguments))
        total = from_micros(math.ceil(each.micros * Fraction(many)), each.unit)
        return Amount.parse(str(total)), {
            "key_fields": key.key_fields(arguments) if key else None,
            "repeatable": self.repeatable,
            "labels": labels_of(label_templates(self.labels, "the tool", None), arguments),
        }

    def proof(self, text: str, code: int | None = None) -> int | str | None:
        """The entry that an error matches. Only its start counts, as the rest may quote a model."""
        if code in _NO_PROOF or _code_in(text) in _NO_PROOF:
            return None
        matches = (
            e for e in self.no_effect if (text.startswith(e) if type(e) is str else e == code)
        )
        return next(matches, None)


class Policy(BaseModel):
    """One upstream server, and what an agent may do with it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    actor: Id | None = None
    """Who spends on stdio. Over HTTP it is the run token's actor."""
    budget: Path
    command: Annotated[list[str], PlainValidator(_words)] | None = None
    pass_env: Annotated[Sequence[str], OneOrMany(Variable, 100)] = ()
    url: _Url | None = None
    headers_env: dict[Annotated[str, AfterValidator(_header)], Variable] = {}
    free: Names = ()
    paid: dict[Id, Paid] = {}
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
        if dear := self.paid.keys() & {p.lookup.tool for p in self.paid.values() if p.lookup}:
            raise InvalidInput(f"{shown(min(dear))} is paid, so it cannot be a lookup.")
        if self.shows(BUDGET_TOOL):
            raise InvalidInput(f"{BUDGET_TOOL} is the gateway's own tool. Leave it out.")
        return self

    @property
    def variables(self) -> list[str]:
        """The environment variables that hold the server's secrets."""
        return [*self.pass_env, *self.headers_env.values()]

    def shows(self, tool: str) -> bool:
        return tool in self.paid or tool in self.free


def gateways(tables: object) -> dict[str, Policy]:
    """Check what a policy file has under `mcp`."""
    return {name: _policy(name, table) for name, table in named("mcp", tables).items()}


def paid_heading(name: str, tool: str) -> str:
    return heading(heading("mcp", name)[1:-1] + ".paid", tool)


def action_name(name: str, tool: str) -> str:
    """Two servers may each have a `buy`, and one's key must not replay the other's call."""
    return check_id(f"{name}/{tool}")


def warnings(name: str, policy: Policy) -> Iterator[str]:
    """Entries of `no_effect` that a policy may list, and that are never taken as proof."""
    for tool, paid in policy.paid.items():
        for entry in paid.no_effect:
            if (entry if isinstance(entry, int) else _code_in(entry)) in _NO_PROOF:
                yield (
                    f"{paid_heading(name, tool)}: no_effect ignores {entry!r}, since a server can "
                    "give that error after it has paid. Remove it."
                )


def _policy(name: str, table: dict[str, Any]) -> Policy:
    if isinstance(tools := table.get("paid"), dict):
        if len(tools) > MAX_TOOLS:
            raise InvalidInput(
                f"{heading('mcp', name)}: It may have {MAX_TOOLS:,} paid tools. Split it in two."
            )
        paid = {tool: _paid(terms, paid_heading(name, tool)) for tool, terms in tools.items()}
        table = table | {"paid": paid}
    return checked(Policy, table, heading("mcp", name))


def _paid(table: object, where: str) -> Paid:
    if not isinstance(table, dict):
        raise InvalidInput(f"{where} must be a table, with a cost and a key.")
    if "lookup" in table:
        lookup = table["lookup"] if isinstance(table["lookup"], dict) else {"tool": table["lookup"]}
        table = table | {"lookup": checked(LookupTool, lookup, f"{where}: lookup")}
    return checked(Paid, table, where)
