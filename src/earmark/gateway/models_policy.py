"""One `[gateways.NAME]` table of a policy file. It can be checked without the `server` extra."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StrictBool, StrictInt, model_validator

from earmark.metering.options import FREE_STATUSES, Options
from earmark.values.amount import AmountLike
from earmark.values.errors import InvalidInput, missing_extra
from earmark.values.names import Path, Variable


@dataclass(frozen=True)
class Kind:
    """Where a provider is, and the variables that its clients read. The usual one is first."""

    url: str
    key_vars: tuple[str, ...]
    url_vars: tuple[str, ...]


KINDS = {
    "openai": Kind(
        "https://api.openai.com/v1", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    ),
    "anthropic": Kind(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
    ),
}


def _base_url(url: str) -> str:
    if not re.fullmatch(r"(?ai)https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[\w./~%+:@-]*)?", url):
        raise InvalidInput(
            "Give the provider's base URL, starting with http:// or https://, with no password "
            "and no query."
        )
    return url.rstrip("/")


class ModelPolicy(BaseModel):
    """One provider, the variable that holds its key, and how its calls are metered."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["openai", "anthropic"]
    budget: Path
    key_env: Variable = ""
    url: Annotated[str, AfterValidator(_base_url)] = ""
    prices: dict[str, dict[str, Any]] = {}
    max_output_tokens: StrictInt | None = None
    max_input_tokens: StrictInt | None = None
    hosted_allowance: AmountLike | None = None
    estimate: StrictBool = True
    fit: StrictBool = True
    free_statuses: tuple[StrictInt, ...] = FREE_STATUSES

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, table: Any) -> Any:
        if not isinstance(table, dict) or (kind := KINDS.get(str(table.get("kind")))) is None:
            return table
        given = {name: value for name, value in table.items() if value is not None}
        return {"key_env": kind.key_vars[0], "url": kind.url} | given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.options().prices:
            try:
                from earmark.metering.prices import PriceList
            except ModuleNotFoundError as error:
                raise missing_extra("A gateway's prices", "server") from error
            PriceList(self.kind, self.prices)
        return self

    def options(self) -> Options:
        return Options(
            prices=self.prices,
            max_output_tokens=self.max_output_tokens,
            max_input_tokens=self.max_input_tokens,
            hosted_allowance=self.hosted_allowance,
            estimate=self.estimate,
            fit=self.fit,
            free_statuses=self.free_statuses,
        )
