"""The OpenAPI document, made from the commands' own annotations."""

from __future__ import annotations

import inspect
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from earmark.ledger import wire
from earmark.server.commands import GROUPS, INTERNAL, keeps_reply
from earmark.store.command import Command
from earmark.values.errors import Code

_TEXT = {"type": "string"}
_ABOUT = (
    "Each command is a POST of its arguments by name. An amount is text, such as `12.50 USD`, a "
    "time is RFC 3339, and a duration is a number of seconds. Answers may gain fields."
)
_WORDS = {r"\bNone\b": "null", "`after=`": "`after`", "/Route-(In|Out)put$": "/Route"}
_HEADERS = {
    wire.KEY: "Random text. A repeat with the same key gets the first answer, and changes nothing.",
    wire.ACTOR: "Act as this actor, percent-encoded. Only an admin's token may name another.",
    wire.VERSION: "Send 2 to be sure of whole answers. 1 leaves out what release 1 cannot read.",
    wire.LEASE: "The lease from claim_job, for spending inside a job's task.",
}


_PUBLISHED = {
    "begin_call": "task action args cost token key_fields labels resource repeatable deadline_after",
    "end_call": "task id token evidence error",
}
"""Commands whose other arguments are for Earmark's own client."""


def _responses(gives: Any, kind: str = wire.JSON) -> dict[str, Any]:
    problem = {wire.PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        "200": {"description": "The answer.", "content": {kind: {"schema": gives}}},
        "default": {"description": "A refusal or a failure.", "content": problem},
    }


_DECISIONS = {"type": "array", "items": {"$ref": "#/components/schemas/Decision"}}
_OTHERS: dict[str, Any] = {
    "/hooks/{source}": {
        "post": {
            "operationId": "hook",
            "tags": ["Events"],
            "summary": "Take a signed webhook, or CloudEvents with a publisher's token.",
            "security": [{}, {"token": []}],
            "parameters": [{"name": "source", "in": "path", "required": True, "schema": _TEXT}],
            "requestBody": {"content": {wire.JSON: {"schema": {}}}},
            "responses": _responses({"type": "object", "properties": {"decisions": _DECISIONS}}),
        }
    },
    "/healthz": {
        "get": {
            "operationId": "healthz",
            "tags": ["Administration"],
            "summary": "Whether the database answers.",
            "security": [],
            "responses": _responses({"type": "object", "properties": {"status": {"const": "ok"}}}),
        }
    },
    "/metrics": {
        "get": {
            "operationId": "metrics",
            "tags": ["Administration"],
            "summary": "Figures for Prometheus.",
            "responses": _responses(_TEXT, "text/plain"),
        }
    },
}


class _Schemas(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "number"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(re.sub(r"^Page\[(\w+)\]$", r"\1Page", name))


def _tidy(shared: dict[str, Any]) -> None:
    """Turn what pydantic says of Python's records into what is true of their JSON."""
    del shared["Applied"]["properties"]["result_gone"]
    if shared.pop("Route-Output", None):  # Newer pydantics describe it twice.
        shared["Route"] = shared.pop("Route-Input")
    for name, schema in shared.items():
        if "properties" not in schema:
            continue
        schema["title"] = name
        if name in ("Applied", "NoEffect"):
            # It has a default in Python, but in JSON nothing else tells the two apart.
            schema.setdefault("required", []).append("kind")
        elif name not in ("Event", "Route"):
            # The others are only ever answers, which spell out every field.
            schema["required"] = list(schema["properties"])


def _in_json(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _in_json(inner) for key, inner in part.items()}
    if isinstance(part, list):
        return [_in_json(inner) for inner in part]
    if isinstance(part, str):
        for python, json in _WORDS.items():
            part = re.sub(python, json, part)
    return part


@cache
def document() -> dict[str, Any]:
    commands = {c: tag for tag, group in GROUPS.items() if tag != INTERNAL for c in group}
    facts = {name: t for code in Code for name, t in wire.fact_types(code).items()}
    wanted: list[tuple[tuple[str, str], JsonSchemaMode, TypeAdapter[Any]]] = [
        *((("takes", c.name), "validation", c.accepts) for c in commands),
        *((("gives", c.name), "serialization", c.returns) for c in commands),
        *((("fact", name), "serialization", adapter) for name, adapter in facts.items()),
    ]
    found, shared = TypeAdapter.json_schemas(
        wanted, ref_template="#/components/schemas/{model}", schema_generator=_Schemas
    )
    schemas = {key: schema for (key, _), schema in found.items()}
    records = shared["$defs"]
    # Left among the records, the arguments of `quote` and a `Quote` would be one generated class.
    takes = {name: records.pop(name) for name in (c.name for c in commands)}
    for name, published in _PUBLISHED.items():
        takes[name]["properties"] = {n: takes[name]["properties"][n] for n in published.split()}
    # Only those other arguments can leave it with no answer.
    schemas["gives", "begin_call"] = schemas["gives", "claim_dispatch"]
    _tidy(records)
    # Errors may give one name different types, so a fact is also allowed to be null.
    known = {name: {"anyOf": [schemas["fact", name], {"type": "null"}]} for name in facts}
    members = {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"type": "integer"},
        "code": {"enum": [code.value for code in Code]},
        "detail": _TEXT,
        "facts": {"type": "object", "properties": known},
    }
    problem = {"type": "object", "properties": members, "required": list(members)}
    whole = {
        "openapi": "3.1.0",
        "info": {"title": "Earmark", "version": version("earmark"), "description": _ABOUT},
        "security": [{"token": []}],
        "paths": {
            f"/v1/{c.name}": {
                "post": _post(
                    c,
                    tag,
                    takes[c.name] | {"title": f"{c.name} arguments"},
                    schemas["gives", c.name],
                )
            }
            for c, tag in commands.items()
        }
        | _OTHERS,
        "components": {
            "schemas": {**records, "Problem": problem},
            "parameters": {
                name: {"name": name.title(), "in": "header", "description": text, "schema": _TEXT}
                for name, text in _HEADERS.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
    return dict(_in_json(whole))


def _post(command: Command[..., Any], tag: str, takes: Any, gives: Any) -> dict[str, Any]:
    summary, _, rest = (inspect.getdoc(command.function) or "").partition("\n\n")
    rest = rest.partition("For Earmark's own client:")[0].strip()
    headers = [wire.ACTOR, *[wire.LEASE] * command.writes, *[wire.KEY] * keeps_reply(command)]
    headers.append(wire.VERSION)
    return {
        "operationId": command.name,
        "tags": [tag],
        "summary": summary,
        "description": rest,
        "parameters": [{"$ref": f"#/components/parameters/{name}"} for name in headers],
        "requestBody": {"required": True, "content": {wire.JSON: {"schema": takes}}},
        "responses": _responses(gives),
    }
