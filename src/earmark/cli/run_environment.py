"""The environment of a run's command: the gateways' addresses and a run token, and no secret."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from earmark.gateway.models_policy import KINDS, ModelPolicy
from earmark.gateway.table import checked, distinctive
from earmark.values.errors import InvalidInput

_ALWAYS_REMOVED = {
    "EARMARK_TOKEN",
    "EARMARK_DB",
    *(name for kind in KINDS.values() for name in kind.key_vars),
}


def models_in_environment(budget: str) -> dict[str, ModelPolicy]:
    """A gateway for each provider that has a key here, at the base URL that its SDK would use."""
    models = {}
    for name, kind in KINDS.items():
        if key := next(filter(os.environ.get, kind.key_vars), None):
            variable = next(filter(os.environ.get, kind.url_vars), kind.url_vars[0])
            url = os.environ.get(variable, "").strip() or None
            table = {"kind": name, "budget": budget, "key_env": key, "url": url}
            models[name] = checked(ModelPolicy, table, variable)
    return models


def without_secrets(policy: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
    """This process's environment less its secrets, and the other names that held a copy of one."""
    named = _ALWAYS_REMOVED.union(_variables_in(policy))
    secrets = [found for name in named if (found := distinctive(os.environ.get(name, "")))]
    rest = {name: value for name, value in os.environ.items() if name not in named}
    copies = [name for name, value in rest.items() if any(one in value for one in secrets)]
    return {name: value for name, value in rest.items() if name not in copies}, copies


def _variables_in(value: Any, key: str = "") -> Iterator[str]:
    """Every key of a policy that names variables ends with `_env`, and may hold a list or a table."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _variables_in(inner, key if key.endswith("_env") else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _variables_in(inner, key)
    elif isinstance(value, str) and key.endswith("_env"):
        yield value


def pointing_at(url: str, listing: Mapping[str, Any], token: str) -> dict[str, str]:
    """The variables that lead clients to the gateways in `listing`, which are served at `url`."""
    if not listing["gateways"] and not listing["mcp"]:
        raise InvalidInput(f"{url} has no gateway for this budget. Serve it with --policy.")
    variables = {"EARMARK_RUN_TOKEN": token}
    for name, kind in listing["gateways"].items():
        variables[_variable("GATEWAY", name)] = address = f"{url}/gateways/{name}"
        # An SDK has one base URL, so it gets the first gateway of its kind.
        if kind in KINDS and KINDS[kind].key_vars[0] not in variables:
            variables[KINDS[kind].key_vars[0]] = token
            variables |= dict.fromkeys(KINDS[kind].url_vars, address)
    for name in listing["mcp"]:
        variables[_variable("MCP", name)] = f"{url}/mcp/{name}"
    return variables


def _variable(kind: str, name: str) -> str:
    return f"EARMARK_{kind}_{name.upper().replace('-', '_')}_URL"


def around_proxies() -> dict[str, str]:
    """A proxy could not reach this machine's loopback, and should not see the run token."""
    if not any(name.lower() in ("http_proxy", "all_proxy") for name in os.environ):
        return {}
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    hosts = listed if listed == "*" else ",".join(filter(None, [listed, "127.0.0.1"]))
    return {"no_proxy": hosts, "NO_PROXY": hosts}
