"""Sources: who may deliver, how their events arrive, and whether their word on a version is final."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from earmark.admission.routes import Route, Routes, stored_form
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.table import FLAG, JSON, TUPLE, Codec, Table, choice
from earmark.store.tx import Tx, root_lock
from earmark.values.data import dumps, loads
from earmark.values.errors import Denied, InvalidInput
from earmark.values.names import ADMIN, KEEP, Id, Names, SourceName, Variable, given
from earmark.values.records import replace
from earmark.values.validation import Named, OneOrMany, unknown_key


class SourceKind(StrEnum):
    """How a source's events arrive: as webhooks, or from a broker."""

    GITHUB = "github"
    STRIPE = "stripe"
    STANDARD_WEBHOOKS = "standard-webhooks"
    CLOUDEVENTS = "cloudevents"
    NATS = "nats"
    KAFKA = "kafka"
    SHOPIFY = "shopify"
    ZENDESK = "zendesk"
    SLACK = "slack"


@dataclass(frozen=True)
class Source:
    """Where events come from. An authoritative one is the system of record for its resources."""

    name: str
    publishers: tuple[str, ...] = ()
    authoritative: bool = False
    kind: SourceKind | None = None
    secret_env: tuple[str, ...] = ()
    routes: tuple[Route, ...] = ()
    servers: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    stream: str | None = None
    subject: str | None = None
    consumer_group: str | None = None
    options: dict[str, bool | int | float | str] = field(default_factory=dict)
    credentials_env: dict[str, str] = field(default_factory=dict)


SOURCES = Table(
    "sources",
    Source,
    "name",
    memo=True,
    publishers=TUPLE,
    authoritative=FLAG,
    kind=choice(SourceKind),
    secret_env=TUPLE,
    routes=Codec(
        lambda routes: dumps([stored_form(route) for route in routes]),
        lambda text: tuple(Route(**{**one, "on": tuple(one["on"])}) for one in loads(text)),
    ),
    servers=TUPLE,
    topics=TUPLE,
    options=JSON,
    credentials_env=JSON,
)

_BROKER = ("consumer_group", "options", "credentials_env")
_NEEDS_AND_TAKES: dict[SourceKind | None, tuple[tuple[str, ...], tuple[str, ...]]] = {
    None: ((), ()),
    SourceKind.GITHUB: (("secret_env",), ()),
    SourceKind.STRIPE: (("secret_env",), ()),
    SourceKind.STANDARD_WEBHOOKS: (("secret_env",), ()),
    SourceKind.SHOPIFY: (("secret_env",), ()),
    SourceKind.ZENDESK: (("secret_env",), ()),
    SourceKind.SLACK: (("secret_env",), ()),
    SourceKind.CLOUDEVENTS: ((), ()),
    SourceKind.NATS: (("servers", "stream"), ("subject", *_BROKER)),
    SourceKind.KAFKA: (("servers", "topics"), _BROKER),
}
_SETTINGS = ("secret_env", "servers", "topics", "stream", "subject", *_BROKER)
_NATS_KEYS = {"options": ("ack_wait",), "credentials_env": ("user", "password", "token")}
# Another value for one of these would lose events, or read some that were never committed.
_KAFKA_FIXED = {
    "bootstrap.servers",
    "metadata.broker.list",
    "group.id",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "enable.partition.eof",
    "isolation.level",
}
_KAFKA_SAFE_RESETS = ("earliest", "smallest", "beginning", "error")
_SECRET = re.compile(r"(password|passphrase|secret|token|key\.pem|(jaas|oauthbearer)\.config)$")


def _server(address: str) -> str:
    if "@" in address:
        raise InvalidInput("An address is stored, so name its credentials in credentials_env.")
    return address


def _dotted(table: Any) -> Any:
    """TOML reads an unquoted sasl.username as a table in a table."""
    if not isinstance(table, Mapping) or len(table) > 100:
        return table
    flat: dict[Any, Any] = {}
    nested = list(table.items())
    while nested and len(flat) <= 100:
        key, value = nested.pop(0)
        if isinstance(value, Mapping) and len(str(key)) < 255:
            nested += [(f"{key}.{inner}", one) for inner, one in value.items()]
        else:
            flat[key] = value
    return flat


_Server = Annotated[Id, AfterValidator(_server)]
_Option = (
    bool
    | int
    | Annotated[float, Field(allow_inf_nan=False)]
    | Annotated[str, Field(max_length=10_000)]
)
_Options = Annotated[dict[Id, _Option], Field(max_length=100), BeforeValidator(_dotted)]
_Credentials = Annotated[dict[Id, Variable], Field(max_length=100), BeforeValidator(_dotted)]


def skipping_option(source: Source) -> str | None:
    """What to say if a Kafka source is set to jump over messages that it has not read."""
    # librdkafka takes a topic's options with this prefix too.
    for option in ("auto.offset.reset", "topic.auto.offset.reset"):
        reset = str(source.options.get(option, "earliest")).lower()
        if reset not in _KAFKA_SAFE_RESETS or option in source.credentials_env:
            return (
                f"With this {option}, the source {source.name} loses the events that wait in any "
                "partition for which its group has no offset. Remove the option. To leave out old "
                "messages, set the group's offsets in Kafka before the first worker starts."
            )
    return None


def _check_settings(source: Source) -> None:
    needs, takes = _NEEDS_AND_TAKES[source.kind]
    it = f"The source {source.name}, of {f'kind {source.kind}' if source.kind else 'no kind'},"
    for key in _SETTINGS:
        if key in needs and not getattr(source, key):
            raise InvalidInput(f"{it} needs {key}. Add it.")
        if key not in needs + takes and getattr(source, key):
            raise InvalidInput(f"{it} has no use for {key}. Remove it, or set another kind.")
    for option in source.options:
        if _SECRET.search(option.lower()):
            raise InvalidInput(f"{option} is a secret. Name its variable in credentials_env.")
    if fixed := _KAFKA_FIXED & {*source.options, *source.credentials_env}:
        raise InvalidInput(f"Earmark sets {min(fixed)} itself. Remove it.")
    if source.kind is SourceKind.KAFKA and (problem := skipping_option(source)):
        raise InvalidInput(problem)
    if source.kind is SourceKind.NATS:
        for table, known in _NATS_KEYS.items():
            for key in getattr(source, table).keys() - known:
                raise InvalidInput(f"{table}: {unknown_key(key, known)}")
        wait = source.options.get("ack_wait", 1)
        if isinstance(wait, str | bool) or not 0 < wait <= 3600:
            raise InvalidInput("options: ack_wait is in seconds, above 0 and up to 3600.")


def load_source(tx: Tx, name: str) -> Source:
    """A source needs no declaring: an admin may deliver as any."""
    return tx.get(SOURCES, name) or Source(name)


def check_publisher(tx: Tx, name: str) -> None:
    if tx.actor != ADMIN:
        check_publishes(tx.actor, load_source(tx, name))


def check_publishes(actor: str, source: Source) -> None:
    if actor != ADMIN and actor not in source.publishers:
        raise Denied(f"{actor} is not one of the publishers of {source.name}. An admin can add it.")


@command()
def set_source(
    tx: Tx,
    name: SourceName,
    *,
    publishers: Names | None = KEEP,
    authoritative: bool | None = KEEP,
    kind: Annotated[SourceKind | str, Named(SourceKind)] | None = KEEP,
    secret_env: Annotated[Sequence[str], OneOrMany(Variable, 2)] | None = KEEP,
    routes: Routes | None = KEEP,
    servers: Annotated[Sequence[str], OneOrMany(_Server, 100)] | None = KEEP,
    topics: Annotated[Sequence[str], OneOrMany(Id, 100)] | None = KEEP,
    stream: Id | None = KEEP,
    subject: Id | None = KEEP,
    consumer_group: Id | None = KEEP,
    options: _Options | None = KEEP,
    credentials_env: _Credentials | None = KEEP,
) -> Source:
    """Create or change a source. An omitted field stays as it is, and None clears it.

    `publishers` may deliver as the source `name`. If it is `authoritative`, its events advance
    their resources' versions. `kind` says how events arrive, and `routes` make events of payloads.
    `secret_env` names the variable that holds a webhook's signing secret, or two in a rotation.

    A broker is read at `servers`: Kafka's `topics`, or a NATS `stream` and optionally one `subject`
    of it. Workers share the reading as `consumer_group`. `options` are the client's settings, and
    `credentials_env` names a variable for each setting that is secret.
    """
    tx.require_admin("set a source")
    tx.lock(root_lock(LEDGER_WIDE))
    before, blank = tx.get(SOURCES, name), Source(name)
    fields = given(
        blank,
        publishers=publishers,
        authoritative=authoritative,
        kind=kind,
        secret_env=secret_env,
        routes=routes,
        servers=servers,
        topics=topics,
        stream=stream,
        subject=subject,
        consumer_group=consumer_group,
        options=options,
        credentials_env=credentials_env,
    )
    after = replace(before or blank, **fields)
    _check_settings(after)
    if after != before:
        tx.put(SOURCES, after)
        was = before or blank
        changed = {k: v for k, v in asdict(after).items() if getattr(after, k) != getattr(was, k)}
        if "routes" in changed:
            changed["routes"] = [stored_form(route) for route in after.routes]
        tx.record(LEDGER_WIDE, "source.set", name, **changed)
    return after


@query
def source(tx: Tx, name: SourceName) -> Source:
    """A source that the caller may deliver as. One that was never declared has no settings."""
    check_publisher(tx, name)
    return load_source(tx, name)


@query
def sources(tx: Tx) -> list[Source]:
    """The declared sources that the caller may deliver as."""
    return [one for one in tx.scan(SOURCES, ["name"]) if tx.actor in (ADMIN, *one.publishers)]
