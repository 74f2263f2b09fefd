"""An action's arguments and result, read through its annotations."""

from __future__ import annotations

import copy
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations, islice
from types import SimpleNamespace, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from earmark.values.data import MAX_ARGUMENTS
from earmark.values.errors import InvalidInput
from earmark.values.interruptions import is_interruption
from earmark.values.validation import invalid, unknown_key

_FIXED = (str, int, float, bool, Decimal, type(None))
_CONTEXT = re.compile(r"\b(RunContext(Wrapper)?|ToolRuntime|FunctionInvocationContext)\b")
_OTHER_KIND = re.compile(r"^(missing|literal_error|enum|extra_forbidden)$|_(type|parsing)$")
_NUMBERS = (int, float, Decimal, "int", "float", "Decimal")


def _twins(kind: Any) -> str | None:
    """Two members of a union that no digest can tell apart, since it covers fields alone."""
    members = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        for one, other in combinations(members, 2):
            if (shape := _shape(one)) is not None and shape == _shape(other):
                return f"{one.__name__} and {other.__name__}"
    return next(filter(None, map(_twins, members)), None)


def _shape(kind: Any) -> dict[str, Any] | None:
    if is_dataclass(kind):
        return {name: field.type for name, field in kind.__dataclass_fields__.items()}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    return None


def _is_required(parameter: inspect.Parameter) -> bool:
    if isinstance(parameter.default, FieldInfo):
        return parameter.default.is_required()
    gathers = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not gathers


class Signature:
    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        ignore: Iterable[str],
        nearby: Mapping[str, Any] | None = None,
    ) -> None:
        self._function, self._name = function, name
        # An annotation that is text may name a class of the function in which it was written.
        found = (
            nearby.items() if nearby and "<locals>" in getattr(function, "__qualname__", "") else ()
        )
        self._local = {key: one for key, one in found if issubclass(type(one), type)}
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        for ignored in (ignore := set(ignore)) - parameters.keys():
            raise InvalidInput(f"The ignore= of {name}: {unknown_key(ignored, parameters)}")
        ignore |= {"self", "cls"} & set(list(parameters)[:1])
        self.content = [parameter for parameter in parameters if parameter not in ignore]
        written = {name: parameters[name].annotation for name in self.content}
        for parameter, kind in written.items():
            if _CONTEXT.search(str(kind)):
                raise InvalidInput(
                    f"{name}({parameter}=) is a framework's context, which is no part of the "
                    f"payment. Add ignore=['{parameter}']."
                )
        self.numbers = {name for name, kind in written.items() if kind in _NUMBERS}

    def _adapter(self, name: str) -> TypeAdapter[Any]:
        """Annotations are read one by one and late: an ignored one may never resolve."""
        parameter = self._signature.parameters.get(name)
        written = parameter.annotation if parameter else self._signature.return_annotation
        if written is inspect.Parameter.empty:
            return TypeAdapter(Any)
        holder = SimpleNamespace(__annotations__={name: written})
        namespace = getattr(inspect.unwrap(self._function), "__globals__", {})
        kind = get_type_hints(holder, namespace, self._local, include_extras=True)[name]
        if parameter and (twins := _twins(kind)):
            raise InvalidInput(
                f"{self._name}({name}=): {twins} have the same fields, so an approval of one would "
                "cover the other. Give each a field such as kind: Literal['refund']."
            )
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
            adapters = {name: self._adapter(name) for name in self.content}
            for adapter in adapters.values():
                adapter.rebuild()  # One that is incomplete says so only when it is used.
            return adapters
        except (NameError, PydanticUserError) as error:
            cause = str(error).splitlines()[0].rstrip(".")
            raise InvalidInput(
                f"An annotation of {self._name} cannot be read: {cause}. Mend it, or name the "
                "parameter in ignore=."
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
            if type(value) is FieldInfo and not value.is_required():
                value = value.get_default(call_default_factory=True)
            try:
                value = adapter.validate_python(value, by_name=by_name)
                if type(value).__name__ == "ValidatorIterator":  # What becomes of an Iterable.
                    value = list(islice(value, MAX_ARGUMENTS))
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

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        """Each optional parameter's value, as `bind` leaves it, in a call that does not give it."""
        defaults = {}
        for name in self.content:
            if _is_required(parameter := self._signature.parameters[name]):
                continue
            value = parameter.default
            if value is parameter.empty:
                value = () if parameter.kind is parameter.VAR_POSITIONAL else {}
            elif type(value) is FieldInfo:
                value = value.get_default(call_default_factory=True)
            with suppress(ValidationError):
                value = self._adapters[name].validate_python(value)
            defaults[name] = list(value) if type(value).__name__ == "ValidatorIterator" else value
        return defaults

    def at_default(self, content: dict[str, Any]) -> list[str]:
        """The arguments that are at their defaults, whether or not the caller gave them."""
        return [
            name
            for name, default in self._defaults.items()
            # To Python, True is 1.
            if (type(value := content[name]) is bool) == (type(default) is bool)
            and value == default
        ]

    def rebind(self, content: dict[str, Any]) -> inspect.BoundArguments:
        """The arguments of a stored call, where a model's fields go by name and not by alias."""
        stored = inspect.BoundArguments(self._signature, dict(content))
        if content.keys() - self._signature.parameters.keys():
            return self.bind((), content)
        return self.bind(stored.args, stored.kwargs, by_name=True)

    def could_take(self, content: dict[str, Any]) -> bool:
        """False if stored arguments have names or kinds that no call of this function has.

        A rule on values, such as a maximum, is not applied: it may be newer than the call.
        """
        if content.keys() - set(self.content):
            return False
        for name in self.content:
            parameter = self._signature.parameters[name]
            if name not in content:
                if _is_required(parameter):
                    return False
            elif content[name] is not parameter.default and self._is_other_kind(
                name, content[name]
            ):
                return False
        return True

    def _is_other_kind(self, name: str, value: Any) -> bool:
        try:
            self._adapters[name].validate_python(value, strict=False, by_name=True)
        except ValidationError as error:
            return any(_OTHER_KIND.search(one["type"]) for one in error.errors())
        except Exception:  # A validator of the user's need not expect the stored form.
            return False
        return False

    def stored_form(self, result: Any) -> Any:
        if type(result) in _FIXED:
            return result
        try:
            return self._returns.dump_python(
                result, by_alias=False, round_trip=True, warnings=False
            )
        except Exception as error:
            if is_interruption(error):
                raise
            return result

    def declared_form(self, stored: Any) -> Any:
        """A stored result in the declared return type, or as it is if it never was of that type."""
        try:
            return self._returns.validate_python(stored, strict=False, by_name=True)
        except ValidationError:
            return stored
