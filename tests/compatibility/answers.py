"""Print the JSON Schema of what a version's Python client reads.

server/release_1.json is what this printed when it was run on release 1's code.
"""

import json

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from earmark.ledger import wire
from earmark.server.commands import COMMANDS
from earmark.values.errors import Code
from earmark.values.limit import Limit, Window

KEPT = ("type", "enum", "pattern", "$ref", "anyOf", "items", "properties")


class Schemas(GenerateJsonSchema):
    def function_plain_schema(self, schema):
        if getattr(schema["function"]["function"], "__self__", None) is Limit:
            return {"type": "string", "pattern": f"[^/]+(/({'|'.join(Window)}))?"}
        return super().function_plain_schema(schema)


def essential(schema):
    """Only what decides whether a value can be read."""
    kept = {word: schema[word] for word in KEPT if word in schema}
    if "anyOf" in kept:
        kept["anyOf"] = [essential(one) for one in kept["anyOf"]]
    if "items" in kept:
        kept["items"] = essential(kept["items"])
    if "properties" in kept:
        kept["properties"] = {name: essential(one) for name, one in kept["properties"].items()}
    return kept


def described():
    types = {name: command.returns for name, command in COMMANDS.items()}
    for code in Code:
        types |= {f"{code}.{name}": fact for name, fact in wire.fact_types(code).items()}
    wanted = [(name, "validation", adapter) for name, adapter in types.items()]
    found, shared = TypeAdapter.json_schemas(
        wanted, ref_template="{model}", schema_generator=Schemas
    )
    schemas = {name: schema for (name, _), schema in found.items()} | shared["$defs"]
    return {name: essential(schema) for name, schema in sorted(schemas.items())}


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(one)}" for name, one in described().items()]
    print("{\n" + ",\n".join(lines) + "\n}")
