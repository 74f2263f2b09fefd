"""An action's arguments and result, read through its annotations."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from types import SimpleNamespace
from typing import Any, get_type_hints

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from earmark.values.errors import InvalidInput
from earmark.values.validation import invalid, unknown_key

_FIXED = (str, int, float, bool, Decimal, type(None))


class Signature:
    def __init__(self, function: Callable[..., Any], name: str, ignore: Iterable[str]) -> None:
        self._function, self._name = function, name
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        for ignored in (ignore := set(ignore)) - parameters.keys():
            raise InvalidInput(f"The ignore= of {name}: {unknown_key(ignored, parameters)}")
        ignore |= {"self", "cls"} & set(list(parameters)[:1])
        self.content = [parameter for parameter in parameters if parameter not in ignore]

    def _adapter(self, name: str) -> TypeAdapter[Any]:
        """Annotations are read one by one and late: an ignored one may never resolve."""
        parameter = self._signature.parameters.get(name)
        written = parameter.annotation if parameter else self._signature.return_annotation
        if written is inspect.Parameter.empty:
            return TypeAdapter(Any)
        holder = SimpleNamespace(__annotations__={name: written})
        namespace = getattr(inspect.unwrap(self._function), "__globals__", {})
        kind = get_type_hints(holder, namespace, include_extras=True)[name]
        if parameter and parameter.kind is parameter.VAR_POSITIONAL:
            kind = tuple[kind, ...]  # type: ignore[valid-type]
        elif parameter and parameter.kind is parameter.VAR_KEYWORD:
            kind = dict[str, kind]  # type: ignore[valid-type]
        try:
            return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))
        except PydanticUserError:  # Models and dataclasses bring a config of their own.
            return TypeAdapter(kind)

    @cached_property
    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        try:
            return {name: self._adapter(name) for name in self.content}
        except NameError as error:
            raise InvalidInput(
                f"An annotation of {self._name} cannot be read: {error}. Define it at the top of "
                "the module, or name the parameter in ignore=."
            ) from None

    @cached_property
    def _returns(self) -> TypeAdapter[Any]:
        try:
            return self._adapter("return")
        except (NameError, PydanticUserError):
            return TypeAdapter(Any)

    def bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], by_name: bool | None = None
    ) -> inspect.BoundArguments:
        """Validate and copy the arguments once, so that what is digested is what runs."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InvalidInput(f"{self._name}: {str(error)[:200]}.") from None
        bound.apply_defaults()
        for name, adapter in self._adapters.items():
            value = bound.arguments[name]
            try:
                value = adapter.validate_python(value, by_name=by_name)
            except ValidationError as error:
                # `amount: int = None` is wrong, but it is the author's own default.
                if value is not self._signature.parameters[name].default:
                    raise invalid(error, f"{self._name}({name}=)") from None
            try:
                bound.arguments[name] = value if type(value) in _FIXED else copy.deepcopy(value)
            except (TypeError, RecursionError):
                raise InvalidInput(
                    f"{self._name}({name}=) cannot be copied: it is nested too deep, or it is not "
                    "data. Name a client or a context in ignore=."
                ) from None
        return bound

    def rebind(self, content: dict[str, Any]) -> inspect.BoundArguments:
        """The arguments of a stored call, where a model's fields go by name and not by alias."""
        stored = inspect.BoundArguments(self._signature, dict(content))
        if content.keys() - self._signature.parameters.keys():
            return self.bind((), content)
        return self.bind(stored.args, stored.kwargs, by_name=True)

    def stored_form(self, result: Any) -> Any:
        if type(result) in _FIXED:
            return result
        try:
            return self._returns.dump_python(result, by_alias=True, round_trip=True, warnings=False)
        except Exception:
            return result

    def declared_form(self, stored: Any) -> Any:
        """A stored result in the declared return type, or as it is if it never was of that type."""
        try:
            return self._returns.validate_python(stored, strict=False)
        except ValidationError:
            return stored
