"""An action's cost, key and resource, worked out from its arguments."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from string import Formatter
from typing import Any

from earmark.values.data import MAX_ARGUMENTS, number_text, plain
from earmark.values.errors import InvalidInput, shown
from earmark.values.labels import check_labels
from earmark.values.validation import unknown_key

_FORMATTER = Formatter()


class Template:
    """A format string over the arguments, or a function that takes some of them by name."""

    def __init__(
        self, source: str | Callable[..., Any], what: str, known: Collection[str] | None
    ) -> None:
        self._what = what
        self._function = source if callable(source) else None
        self._parts: list[tuple[str, str | None]] = []
        self._takes: list[str] | None
        if callable(source):
            parameters = self._parameters(source)
            takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
            used = [
                p.name
                for p in parameters
                if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
                and (p.default is p.empty or p.name in (known or ()))
            ]
            self._takes = None if takes_all else used
        else:
            self._parts = self._parse(source)
            used = [re.split(r"[.\[]", field)[0] for _, field in self._parts if field is not None]
        for name in used if known is not None else ():
            if name not in (known or ()):
                mistake = unknown_key(name, known or (), "one of its arguments")
                raise InvalidInput(f"{what} must name its arguments: {mistake}")

    @property
    def is_constant(self) -> bool:
        return self.uses_only(())

    def uses_only(self, names: Collection[str]) -> bool:
        """Whether it is a format string with no field but these."""
        fields = (field for _, field in self._parts if field is not None)
        return self._function is None and all(field in names for field in fields)

    def _parameters(self, function: Callable[..., Any]) -> Collection[inspect.Parameter]:
        with suppress(ValueError):  # A built-in such as `str` has no signature.
            parameters = inspect.signature(function).parameters.values()
            if all(p.kind is not p.POSITIONAL_ONLY for p in parameters):
                return parameters
        raise InvalidInput(
            f"{self._what} must take its arguments by name, as `lambda order_id: ...` does."
        )

    def _parse(self, source: object) -> list[tuple[str, str | None]]:
        if not isinstance(source, str):
            raise InvalidInput(
                f"{self._what} is {shown(source)}. Give a format string such as '{{amount}} USD', "
                "or a function."
            )
        try:
            parts = list(_FORMATTER.parse(source))
        except ValueError as error:
            raise InvalidInput(f"{self._what} is not a format string: {error}.") from None
        if any(spec or conversion for _, _, spec, conversion in parts):
            raise InvalidInput(
                f"{self._what} has a format spec, which could round a value or merge two. Remove "
                "it, or give a function."
            )
        return [(text, field) for text, field, _, _ in parts]

    def _field(self, field: str, arguments: Mapping[str, Any]) -> Any:
        try:
            value = _FORMATTER.get_field(field, (), arguments)[0]
        except (LookupError, AttributeError, TypeError, ValueError):
            value = None
        if value is None:
            raise InvalidInput(f"{self._what} needs '{field}', which is None or missing. Give it.")
        return value

    def _called(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
        value = function(**self._taken(arguments))
        parts = value if isinstance(value, tuple) else (value,)
        if not parts or any(part is None for part in parts):
            raise InvalidInput(f"{self._what} gave None. It must give a value for every call.")
        return value

    def value(self, arguments: Mapping[str, Any]) -> Any:
        """The text, with numbers as plain decimals; or whatever the function returns."""
        if self._function is not None:
            return self._called(self._function, arguments)
        return "".join(
            text + ("" if field is None else self._written(self._field(field, arguments)))
            for text, field in self._parts
        )

    def _written(self, value: Any) -> str:
        data = plain(value, MAX_ARGUMENTS, self._what)
        if type(data) in (dict, list):
            raise InvalidInput(
                f"{self._what} cannot write a {type(value).__name__} as text. Name one part of it, "
                "as in '{order[id]}' or '{order.id}'."
            )
        return number_text(data) if type(data) in (int, float, Decimal) else str(data)

    def label(self, arguments: Mapping[str, Any]) -> Any:
        """A label's value. A function may give None, which leaves the label off."""
        if self._function is None:
            return self.value(arguments)
        return self._function(**self._taken(arguments))

    def _taken(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        names = arguments if self._takes is None else self._takes
        return {name: arguments.get(name) for name in names}

    def key_fields(self, arguments: Mapping[str, Any]) -> list[Any]:
        """The values of a key's fields, as plain data."""
        if self._function is None:
            fields = [self._field(f, arguments) for _, f in self._parts if f is not None]
        else:
            value = self._called(self._function, arguments)
            fields = list(value) if isinstance(value, tuple) else [value]
        data: list[Any] = plain(fields, MAX_ARGUMENTS, self._what)
        if all(type(field) is str and not field.strip() for field in data):
            raise InvalidInput(
                f"{self._what} is blank, so every such call would be the same payment. Give it."
            )
        return data


def label_templates(
    labels: Mapping[str, Any] | None, what: str, known: Collection[str] | None
) -> dict[str, Template]:
    """The `labels=` of an action or a tool, which `what` names."""
    if not isinstance(labels := labels or {}, Mapping):
        raise InvalidInput(f'The labels of {what} map names to values: {{"order": "{{order}}"}}.')
    names = check_labels(dict.fromkeys(labels, "checked"))
    return {name: Template(labels[name], f"The label {name} of {what}", known) for name in names}


def labels_of(templates: Mapping[str, Template], arguments: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: template.label(arguments) for name, template in templates.items()}
    return {name: value for name, value in values.items() if value is not None}
