"""Making a receiver into an action, which any framework takes as a tool."""

from __future__ import annotations

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

from earmark.ledger.flows import current_call, finder_of
from earmark.runtime.action import Action, action
from earmark.spending.evidence import Applied, NoEffect, Pending
from earmark.spending.records import Call
from earmark.values.amount import Amount
from earmark.values.errors import Denied, InvalidInput

P = ParamSpec("P")
R = TypeVar("R")


class Declined(Denied):
    """The receiver refused the call for `reason`. Nothing happened, and the money is released."""


class NotNow(NoEffect):
    """The service was busy or out of reach, so the same call may well succeed later."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, keep_key=True)


def none_if_pending(find: Callable[P, R]) -> Callable[P, R | None]:
    """A public lookup, which answers None for what is pending. The ledger calls `find` itself."""

    @functools.wraps(find)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return find(*args, **kwargs)
        except Pending:
            return None

    vars(lookup)["_earmark_find"] = find
    return lookup


class Service(ABC):
    """What the built-in receivers share."""

    _name: ClassVar[str | None] = None
    _description: ClassVar[str | None] = None
    _parameters: ClassVar[Mapping[str, Any]] = {}
    _may_enforce_deadline: ClassVar[bool] = True

    @abstractmethod
    def apply(self, call: Call, /) -> Applied | NoEffect: ...

    def action(
        self,
        *,
        cost: str | Amount | Callable[..., Amount | str],
        key: str | Callable[..., Any],
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Action[..., Any]:
        """This receiver as a guarded function, with its lookup. A refusal raises `Declined`.

        `cost` is what a call may spend, and `key` says which calls are one payment. Each is a
        format string or a function over the arguments. `name` and `description` are the tool's, as
        a model sees them. `parameters` maps names to types, beyond the receiver's own. Other
        `options` go to `earmark.action`.
        """
        if (called := name or self._name) is None:
            raise InvalidInput("The action needs a name. Give one, as in name='buy'.")
        if options.get("enforces_deadline") and not self._may_enforce_deadline:
            raise InvalidInput(
                f"The service behind {called} knows no deadline, so finding nothing there proves "
                "nothing. Leave enforces_deadline out."
            )
        types = {**self._parameters, **(parameters or {})}
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        try:
            listed = [inspect.Parameter(name, kind, annotation=t) for name, t in types.items()]
        except ValueError as error:
            raise InvalidInput(f"The parameters of {called}: {error}.") from None

        def send(*_: Any, **__: Any) -> Applied | NoEffect:
            return self.apply(current_call())

        send.__name__ = send.__qualname__ = called
        send.__doc__ = description or self._description
        send.__annotations__ = dict(types)
        vars(send)["__signature__"] = inspect.Signature(listed)
        guarded = action(cost=cost, key=key, name=called, **options)(send)
        if (lookup := finder_of(self)) is not None:
            guarded.lookup(lookup)

        # Raised after settling, so that the ledger keeps the service's own reason.
        @functools.wraps(guarded)
        def tool(*args: Any, **kwargs: Any) -> Any:
            result = guarded(*args, **kwargs)
            if isinstance(result, NoEffect):
                message = f"{called} had no effect: {result.reason.rstrip('.')}."
                raise Declined(message, reason=result.reason, _temporary=isinstance(result, NotNow))
            return result

        tool.__annotations__ = dict(types)  # From Python 3.14, `wraps` leaves assigned ones behind.
        return cast("Action[..., Any]", tool)
