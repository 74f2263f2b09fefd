"""Routes: which events an outside payload becomes. No I/O."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import datetime
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import combinations, product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from earmark.admission.records import Event, WorkflowVersion
from earmark.admission.versions import time_as_version, timestamp, whole
from earmark.values.clock import from_epoch, to_micros
from earmark.values.data import MAX_PAYLOAD, plain
from earmark.values.digest import digest, fingerprint
from earmark.values.errors import InvalidInput, missing_extra, shown
from earmark.values.labels import MAX_LABELS, LabelName, label_text
from earmark.values.names import MAX_INTEGER, Id, Text, check_id, check_path, check_version
from earmark.values.records import replace
from earmark.values.validation import OneOrMany, unknown_key

MAX_ROUTES = 100
MAX_EXPRESSION = 1000
MAX_NAME = 200
NO_WORKFLOW = "-"
_EXPRESSIONS = ("when", "id", "resource", "version", "expires_at", "spend_from")
_SINCE_FORMAT_2 = ("version_is_time", "labels", "spend_from")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d")

Expression = Annotated[str, Field(min_length=1, max_length=MAX_EXPRESSION)]


@dataclass(frozen=True)
class Route:
    """Makes an event for `workflow`, at `workflow_version`, of each payload that it matches.

    A payload matches if its type fits one of the globs in `on`, and `when` is true of it. The
    event's id is the delivery's, or what `id` finds, then a slash and the route's `name`.
    `resource`, `version`, `expires_at`, `spend_from` and each value of `labels` find those fields
    of the event. All these, and `when`, are JMESPath over the payload. With `version_is_time`, the
    version is read as a time in any usual spelling.
    """

    workflow: Id
    on: Annotated[Sequence[str], OneOrMany(Id, 100)] = ("*",)
    when: Expression | None = None
    name: Id | None = None
    workflow_version: WorkflowVersion = 1
    id: Expression | None = None
    resource: Expression | None = None
    version: Expression | None = None
    expires_at: Expression | None = None
    _: KW_ONLY
    version_is_time: bool = False
    labels: Annotated[dict[LabelName, Expression], Field(max_length=MAX_LABELS)] = field(
        default_factory=dict, hash=False
    )
    spend_from: Expression | None = None


def stored_form(one: Route) -> dict[str, Any]:
    """A route's fields. One that format 1 lacked is there only if it is set."""
    return {key: value for key, value in vars(one).items() if value or key not in _SINCE_FORMAT_2}


@dataclass(frozen=True)
class Message:
    """One payload from outside. `stable` is the part of it that every copy has alike, if not all."""

    delivery: str
    type: str
    payload: Any = field(repr=False)
    stable: Any = field(default=None, repr=False)
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Routed:
    """An event to decide, or with a `problem`, what is known of one that could not be read.

    `content` is the message's digest, so that a redelivery is a duplicate even if a route changed.
    """

    event: Event
    content: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    problem: Text | None = None


def route(routes: Sequence[Route], message: Message) -> list[Routed]:
    """One event for each route that matches, in the routes' order."""
    candidates = [one for one in routes if any(fnmatchcase(message.type, on) for on in one.on)]
    if not candidates:
        return []
    data = plain(message.payload, MAX_PAYLOAD, "The payload")
    content = digest("message", data if message.stable is None else message.stable)
    routed = []
    for one in candidates:
        name, problem = one.name or one.workflow, None
        known: dict[str, Any] = {"workflow": one.workflow, "workflow_version": one.workflow_version}
        try:
            if one.when is not None and not _read(one, "when", data, _is_true):
                continue
            # These come first, so that even an unreadable event is kept under its customer.
            known["labels"] = {
                label: _find(f"labels.{label}", expression, data, _label)
                for label, expression in one.labels.items()
            }
            known["spend_from"] = _read(one, "spend_from", data, _path)
            event = Event(
                **known,
                id=event_id(_read(one, "id", data, _name) or message.delivery, name),
                resource=_read(one, "resource", data, _name),
                version=_read(
                    one, "version", data, _time_version if one.version_is_time else _version
                ),
                expires_at=_read(one, "expires_at", data, _time) or message.expires_at,
            )
        except InvalidInput as error:
            event = Event(**known, id=event_id(message.delivery, name))
            problem = f"the route {name} cannot read this payload: {error}"
        # The events share one copy of the payload, however many routes match.
        routed.append(Routed(event.model_copy(update={"data": data}), content, problem))
    return routed


def event_id(delivery: str, name: str) -> str:
    """delivery/name, with a fingerprint in place of a delivery id that no id could hold."""
    try:
        return check_id(f"{delivery}/{name}")
    except InvalidInput:
        return f"{fingerprint(ascii(delivery))}/{name}"


def _read(one: Route, key: str, payload: Any, convert: Callable[[Any], Any]) -> Any:
    expression = getattr(one, key)
    return None if expression is None else _find(key, expression, payload, convert)


def _find(key: str, expression: str, payload: Any, convert: Callable[[Any], Any]) -> Any:
    compiled = _compiled(expression)
    try:
        return convert(compiled.search(payload))
    except InvalidInput as error:
        cause = str(error)
    except Exception as error:
        # jmespath's own messages quote the payload, and a reason goes into the journal.
        cause = f"it does not fit the payload's types ({type(error).__name__})."
    raise InvalidInput(f"{key} = {shown(expression)}: {cause}")


def _is_true(found: Any) -> bool:
    """JMESPath's truth, in which 0 is true."""
    return found is not None and found is not False and found not in ("", [], {})


def _present(found: Any) -> Any:
    if found is None:
        raise InvalidInput("it finds nothing. Mend it, or leave such payloads out with `when`.")
    return found


def _scalar(found: Any) -> str | int:
    found = whole(_present(found))
    if type(found) is not str and type(found) is not int:
        raise InvalidInput(f"it finds a {type(found).__name__}, not text or a whole number.")
    return found


def _printable(found: Any) -> str | int:
    """The usual message quotes the value, and a reason goes into the journal for good."""
    scalar = _scalar(found)
    try:
        return check_version(scalar)
    except InvalidInput:
        raise InvalidInput(
            "it finds blank, long or unprintable text, or a number past 64-bit range."
        ) from None


def _name(found: Any) -> str:
    return check_id(_printable(found))


def _label(found: Any) -> str:
    return label_text(_present(found))


def _path(found: Any) -> str:
    path = str(_scalar(found))
    try:
        return check_path(path)
    except InvalidInput:  # Its message quotes the value.
        raise InvalidInput("what it finds is not a budget's path, like acme/support.") from None


def _time_version(found: Any) -> int:
    return time_as_version(_present(found))


def _version(found: Any) -> int | str:
    if isinstance(whole(found), float | Decimal):
        raise InvalidInput("it finds a float. If that is a time, add version_is_time = true.")
    version = _printable(found)
    if isinstance(version, str):
        if _TIMESTAMP.match(version):
            return to_micros(timestamp(version))
        if re.fullmatch("[0-9]{1,20}", version) and int(version) <= MAX_INTEGER:
            return int(version)
    return version


def _time(found: Any) -> datetime | None:
    if found is None:
        return None
    moment = _scalar(found)
    if isinstance(moment, str):
        return timestamp(moment)
    if not 0 <= moment < 10**11:
        raise InvalidInput("what it finds is not a time in seconds since 1970.")
    return from_epoch(moment * 1_000_000)


@lru_cache(1024)
def _compiled(expression: str) -> Any:
    try:
        from jmespath import compile, exceptions, functions
    except ModuleNotFoundError as error:
        raise missing_extra("A route with an expression", "routes") from error
    try:
        compiled = compile(expression)
    except (exceptions.JMESPathError, RecursionError) as error:
        place = getattr(error, "lex_position", getattr(error, "lexer_position", None))
        where = "" if place is None else f", at character {place + 1}"
        raise InvalidInput(
            f"{shown(expression)} is not JMESPath{where}. "
            "Write it as in: issue.state == 'open' && issue.comments > `3`"
        ) from None
    _check_calls(compiled.parsed, functions.Functions.FUNCTION_TABLE)
    return compiled


def _check_calls(tree: Any, known: Mapping[str, Any]) -> None:
    """jmespath itself notices a wrong call only when a payload reaches it."""
    nodes = [tree]
    while nodes:
        node = nodes.pop()
        nodes += [child for child in node["children"] if isinstance(child, dict)]
        if node["type"] == "function_expression":
            name, given = node["value"], len(node["children"])
            if name not in known:
                raise InvalidInput(f"JMESPath has no function {shown(name)}. Check its spelling.")
            takes = known[name]["signature"]
            if given < len(takes) or (given > len(takes) and not takes[-1].get("variadic")):
                raise InvalidInput(f"{name}() takes {len(takes)} argument(s), and has {given}.")


def _known_keys(given: Any) -> Any:
    known = [one.name for one in fields(Route)]
    for key in given if isinstance(given, Mapping) else ():
        if key not in known:
            raise InvalidInput(unknown_key(key, known))
    return vars(given) if isinstance(given, Route) else given


def _checked(one: Route) -> Route:
    expressions = {key: getattr(one, key) for key in _EXPRESSIONS}
    expressions |= {f"labels.{label}": expression for label, expression in one.labels.items()}
    for key, expression in expressions.items():
        if expression is not None:
            try:
                _compiled(expression)
            except InvalidInput as error:
                raise InvalidInput(f"{key}: {error}") from None
    if one.version is not None and one.resource is None:
        raise InvalidInput("A version needs the resource that it is a version of. Add `resource`.")
    if one.version_is_time and one.version is None:
        raise InvalidInput("version_is_time needs a version to read. Add `version`.")
    if len(name := one.name or one.workflow) > MAX_NAME:
        raise InvalidInput(f"A route's name has at most {MAX_NAME} characters. Give it a `name`.")
    return replace(one, name=name)


def _distinct(routes: Sequence[Route]) -> Sequence[Route]:
    for a, b in combinations(routes, 2):
        if a.name == b.name and any(_may_meet(*globs) for globs in product(a.on, b.on)):
            raise InvalidInput(
                f"Two routes named {a.name} could match one payload, and their events would share "
                "an id. Give each its own `name`."
            )
    return routes


def _may_meet(a: str, b: str) -> bool:
    """Whether one type could match both globs. It errs towards yes."""
    head_a, head_b = (re.split(r"[*?\[]", glob, maxsplit=1)[0] for glob in (a, b))
    if head_a == a or head_b == b:
        return fnmatchcase(a, b) or fnmatchcase(b, a)
    return head_a.startswith(head_b) or head_b.startswith(head_a)


Routes = Annotated[
    Sequence[Route | Mapping[str, Any]],
    OneOrMany(Annotated[Route, BeforeValidator(_known_keys), AfterValidator(_checked)], MAX_ROUTES),
    AfterValidator(_distinct),
]
