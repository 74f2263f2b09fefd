"""The OpenAPI document, made from the commands' own annotations."""

from __future__ import annotations

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from earmark.ledger import wire
from earmark.server.commands import GROUPS, INTERNAL
from earmark.store.command import Command
from earmark.values.errors import BY_CODE, Code

_TEXT = {"type": "string"}
_HEADERS = {
    wire.KEY: "Random text. A repeat with the same key gets the first answer, and changes nothing.",
    wire.ACTOR: "Act as this actor, percent-encoded. Only an admin's token may name another.",
    wire.LEASE: "The lease from claim_job, for spending inside a job's task.",
}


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


@cache
def document() -> dict[str, Any]:
    commands = {c: tag for tag, group in GROUPS.items() if tag != INTERNAL for c in group}
    facts = {name: t for kind in BY_CODE.values() for name, t in wire.fact_types(kind).items()}
    wanted: list[tuple[tuple[str, str], JsonSchemaMode, TypeAdapter[Any]]] = [
        *((("takes", c.name), "validation", c.accepts) for c in commands),
        *((("gives", c.name), "serialization", c.returns) for c in commands),
        *((("fact", name), "serialization", adapter) for name, adapter in facts.items()),
    ]
    found, shared = TypeAdapter.json_schemas(
        wanted, ref_template="#/components/schemas/{model}", schema_generator=_Schemas
    )
    schemas = {key: schema for (key, _), schema in found.items()}
    for evidence in ("Applied", "NoEffect"):
        # It has a default in Python, but in JSON nothing else tells the two apart.
        shared["$defs"][evidence].setdefault("required", []).append("kind")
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
    return {
        "openapi": "3.1.0",
        "info": {"title": "Earmark", "version": version("earmark")},
        "security": [{"token": []}],
        "paths": {
            f"/v1/{c.name}": {
                "post": _post(c, tag, schemas["takes", c.name], schemas["gives", c.name])
            }
            for c, tag in commands.items()
        }
        | _OTHERS,
        "components": {
            "schemas": {**shared["$defs"], "Problem": problem},
            "parameters": {
                name: {"name": name.title(), "in": "header", "description": text, "schema": _TEXT}
                for name, text in _HEADERS.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _post(command: Command[..., Any], tag: str, takes: Any, gives: Any) -> dict[str, Any]:
    summary, _, rest = (inspect.getdoc(command.function) or command.name).partition("\n\n")
    headers = _HEADERS if command.writes else [wire.ACTOR]
    return {
        "operationId": command.name,
        "tags": [tag],
        "summary": summary,
        "description": rest,
        "parameters": [{"$ref": f"#/components/parameters/{name}"} for name in headers],
        "requestBody": {"required": True, "content": {wire.JSON: {"schema": takes}}},
        "responses": _responses(gives),
    }
