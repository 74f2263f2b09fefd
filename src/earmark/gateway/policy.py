"""The gateways' tables of a policy file. They are read when a gateway starts, and never stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from earmark.admission.policy_tables import KINDS, heading
from earmark.gateway.mcp_policy import Policy, gateways
from earmark.gateway.models_policy import ModelPolicy
from earmark.gateway.table import checked, named
from earmark.values.errors import InvalidInput
from earmark.values.names import is_under
from earmark.values.validation import unknown_key


@dataclass(frozen=True)
class Tables:
    """Each `[gateways.NAME]` and `[mcp.NAME]`, and the folder in which MCP servers are started."""

    models: dict[str, ModelPolicy] = field(default_factory=dict)
    mcp: dict[str, Policy] = field(default_factory=dict)
    folder: Path = Path()

    @classmethod
    def of(cls, policy: Mapping[str, Any], folder: Path) -> Tables:
        # A misspelt table would otherwise leave a run under another budget, in silence.
        known = [*KINDS, "gateways", "mcp"]
        if unknown := [key for key in policy if key not in known]:
            raise InvalidInput(f"The policy: {unknown_key(unknown[0], known)}")
        models = {
            name: checked(ModelPolicy, table, heading("gateways", name))
            for name, table in named("gateways", policy.get("gateways", {})).items()
        }
        return cls(models, gateways(policy.get("mcp", {})), folder)

    @property
    def budgets(self) -> dict[str, str]:
        """Each table's budget, by its heading."""
        return {
            **{heading("gateways", name): table.budget for name, table in self.models.items()},
            **{heading("mcp", name): table.budget for name, table in self.mcp.items()},
        }

    def open_to(self, task: str) -> Tables:
        """The tables that a run token for this task may use."""
        return Tables(
            {name: table for name, table in self.models.items() if is_under(task, table.budget)},
            {name: table for name, table in self.mcp.items() if is_under(task, table.budget)},
            self.folder,
        )

    def listing(self) -> dict[str, Any]:
        """What `GET /gateways` answers: names and kinds, and no address or variable."""
        return {"gateways": {n: t.kind for n, t in self.models.items()}, "mcp": list(self.mcp)}
