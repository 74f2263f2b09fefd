"""`@earmark.action`: a function that cannot overspend or run twice."""

from __future__ import annotations

import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, cast, overload

from earmark.ledger.flows import new_token
from earmark.ledger.session import complete, enclosing, in_event_loop
from earmark.ledger.settled import Settled, run_settled
from earmark.runtime import guard
from earmark.runtime.origin import Origin
from earmark.runtime.signature import Signature
from earmark.runtime.template import Template, label_templates, labels_of
from earmark.spending.calls import begin_call
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.operations import DEADLINE_AFTER
from earmark.spending.records import Call
from earmark.spending.transitions import REMEMBERS_FOR
from earmark.values.amount import Amount
from earmark.values.clock import duration
from earmark.values.errors import InvalidInput
from earmark.values.names import check_id
from earmark.values.records import replace
from earmark.values.validation import unknown_key

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
Asker = TypeVar("Asker", bound=Callable[[Call], Any])
Listener = TypeVar("Listener", bound=Settled)
Exceptions = type[Exception] | Sequence[type[Exception]]


class Action(Protocol[P, R_co]):
    """A guarded function. It keeps the signature and docstring of the one that it wraps."""

    __name__: str
    __qualname__: str

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...

    @overload
    def __get__(self, instance: None, owner: Any = None, /) -> Self: ...
    @overload
    def __get__(
        self: Action[Concatenate[Any, Q], R], instance: object, owner: Any = None, /
    ) -> Action[Q, R]: ...

    def lookup(self, function: Asker, /) -> Asker:
        """Declare how to find out whether a call took effect.

        `function` takes the `Call`, and returns `Applied`, `NoEffect`, or None if it finds nothing.
        """

    def cancel(self, function: Asker, /) -> Asker:
        """Declare how to close a call's key for good.

        `function` takes the `Call`. It returns `NoEffect` only if the receiver has not acted on
        that key and now never will.
        """

    def settled(self, function: Listener, /) -> Listener:
        """Declare a `function` of (operation, call), for the work that follows a payment.

        It runs at least once after a call succeeds, is released or is reversed, however that comes
        to be known. If it fails, a worker runs it again.
        """


class Guarded:
    """An action's declaration, which is also its receiver."""

    lookup: Callable[[Call], Any] | None = None
    cancel: Callable[[Call], Any] | None = None
    _earmark_settled: Settled | None = None

    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        origin: Origin | None,
        signature: Signature,
        templates: dict[str, Template],
        labels: dict[str, Template],
        options: dict[str, Any],
        no_effect: tuple[type[Exception], ...],
        actual: Callable[[Any], Amount | str | None] | None,
        enforces_deadline: bool,
        remembers_for: timedelta,
    ) -> None:
        self.name = name
        self.enforces_deadline = enforces_deadline
        self.remembers_for = remembers_for
        self.is_async = inspect.iscoroutinefunction(function)
        self._function, self._origin, self._signature = function, origin, signature
        self._templates, self._labels, self._options = templates, labels, dict(options)
        self._no_effect, self._actual = no_effect, actual
        self._could_take = signature.could_take
        self.apply = self._apply_async if self.is_async else self._apply_plain

    async def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        inside = enclosing(self.name)
        if not self.is_async and in_event_loop():
            words = (
                f"{self.name} is a plain function, so it would block this event loop. Make it "
                "`async def`, or call it through asyncio.to_thread."
            )
            if not inside.session.blocking:
                raise InvalidInput(words)
            # A notebook always has a loop, and a plain ledger never promised not to block one.
            warnings.warn(words.replace("would block", "blocks"), RuntimeWarning, stacklevel=4)
        bound = self._signature.bind(args, kwargs)
        content, cost, options = self._terms(bound)
        session = inside.session_for(blocking=not self.is_async)
        options["may_be_retry"] = "key" not in self._templates
        begun = await guard.begin(inside, session, self.name, content, cost, **options)
        if begun.call is None:
            return self._signature.declared_form(begun.operation.result)
        settled = self._earmark_settled
        try:
            ended = await begun.run(lambda: self._invoke(bound), self._evidence, self._no_effect)
        except self._no_effect:
            if settled is not None:
                await run_settled(session, settled, begun.call)
            raise
        if settled is not None:
            await run_settled(session, settled, begun.call, ended.operation)
        result = guard.result_of(ended)
        return result.result if isinstance(result, Applied) else result

    async def ask(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Raise ApprovalRequired if the call would, for a framework that pauses before a tool."""
        inside = enclosing(self.name)
        content, cost, options = self._terms(self._signature.bind(args, kwargs))
        options |= {"tool_call_id": inside.tool_call_id, "ask_only": True}
        options["task_labels"] = inside.labels
        await inside.session_for(blocking=False).run(
            begin_call, inside.path, self.name, content, cost, new_token(), **options
        )

    def _terms(
        self, bound: inspect.BoundArguments
    ) -> tuple[dict[str, Any], Amount, dict[str, Any]]:
        content = {name: bound.arguments[name] for name in self._signature.content}
        options = dict(self._options)
        if at_default := self._signature.at_default(content):
            options["at_default"] = at_default
        if self._origin is not None:
            options["origin"] = self._origin.text
            if namesakes := self._origin.namesakes():
                options["namesakes"] = namesakes
        if key := self._templates.get("key"):
            options["key_fields"] = key.key_fields(content)
        if self._labels:
            options["labels"] = labels_of(self._labels, content)
        if resource := self._templates.get("resource"):
            options["resource"] = resource.value(content)
        return content, _cost(self.name, self._templates["cost"], content), options

    async def _invoke(self, bound: inspect.BoundArguments) -> Any:
        result = self._function(*bound.args, **bound.kwargs)
        if self.is_async:
            return await result
        if inspect.iscoroutine(result):
            result.close()
            raise TypeError(f"{self.name} returned a coroutine. Declare it with `async def`.")
        return result

    def _evidence(self, result: Any) -> Applied | NoEffect:
        evidence = result if isinstance(result, Applied | NoEffect) else Applied(result)
        if isinstance(evidence, NoEffect):
            return evidence
        amount = evidence.amount
        if (
            amount is None
            and self._actual is not None
            and (result is not evidence or evidence.result is not None)
        ):
            amount = self._actual(evidence.result)
        stored = self._signature.stored_form(evidence.result)
        return replace(
            evidence, result=stored, amount=None if amount is None else Amount.parse(amount)
        )

    async def _apply_async(self, call: Call) -> Applied | NoEffect:
        """The bare function, as `check_receiver` tries it. The ledger never dispatches to this."""
        bound = self._signature.rebind(call.args)
        try:
            result = await self._invoke(bound)
        except self._no_effect as error:
            return NoEffect(f"the action raised {type(error).__name__}")
        return self._evidence(result)

    def _apply_plain(self, call: Call) -> Applied | NoEffect:
        return complete(self._apply_async(call))

    def declare_settled(self, function: Listener) -> Listener:
        try:
            inspect.signature(function).bind(None, None)
        except TypeError:
            raise InvalidInput(
                f"The settled function of {self.name} must take two arguments: the operation and "
                "the call."
            ) from None
        self._earmark_settled = function
        self._options["calls_back"] = True
        return function

    def declare(self, role: str, function: Asker) -> Asker:
        """Add a lookup or a cancel, whose results pass through `actual` like the action's own."""
        try:
            inspect.signature(function).bind(None)
        except TypeError:
            raise InvalidInput(
                f"The {role} of {self.name} must take one argument, the call. For a method, give "
                f"it once it is bound, as in {self.name}.{role}(shop.find)."
            ) from None

        def priced(found: Any) -> Any:
            return self._evidence(found) if isinstance(found, Applied) else found

        async def awaited(call: Call) -> Any:
            return priced(await function(call))

        is_async = inspect.iscoroutinefunction(function)
        setattr(self, role, awaited if is_async else lambda call: priced(function(call)))
        return function


def _cost(name: str, template: Template, content: dict[str, Any]) -> Amount:
    cost = template.value(content)
    try:
        return Amount.parse(cost)
    except InvalidInput as error:
        raise InvalidInput(f"The cost of {name}: {error}") from None


def _explains_usage(declare: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(declare)
    def checked(*args: P.args, **options: P.kwargs) -> R:
        known = inspect.signature(declare).parameters
        for option in options.keys() - known.keys():
            raise InvalidInput(f"@earmark.action: {unknown_key(option, known)}")
        if args or "cost" not in options:
            raise InvalidInput(
                "Give an action its cost by name: @earmark.action(cost='{amount} USD')."
            )
        return declare(*args, **options)

    return checked


@_explains_usage
def action(
    *,
    cost: str | Amount | Callable[..., Amount | str],
    key: str | Callable[..., Any] | None = None,
    resource: str | Callable[..., str] | None = None,
    labels: Mapping[str, str | Callable[..., Any]] | None = None,
    name: str | None = None,
    ignore: Iterable[str] = (),
    no_effect: Exceptions = (),
    actual: Callable[[Any], Amount | str | None] | None = None,
    repeatable: bool = False,
    deadline_after: float | timedelta = DEADLINE_AFTER,
    enforces_deadline: bool = False,
    remembers_for: float | timedelta = REMEMBERS_FOR,
) -> Callable[[Callable[P, R]], Action[P, R]]:
    """Guard a plain or async function that spends money in the enclosing task.

    `cost`, `key`, `resource` and each label are format strings over the call's arguments, such as
    "{amount} USD", or functions that take those arguments by name.

    - `cost` is what a call may spend. That much is held before the function runs.
    - `key` says which calls are one payment, anywhere under the root budget. Without it, they are
      the calls with equal arguments in one task.
    - `resource` is the id of the business object that the call acts on. The call is refused if the
      ledger does not know that object, does not allow it, or has seen it change since the quote.
    - `labels` maps names to what the call is about, such as its customer, for rules, searches and
      reports. A function that returns None leaves its label off.
    - `name` is the action's name, by default the function's. It is part of each payment's identity.
    - `ignore` names the parameters that are not part of the call, such as a client or a framework's
      context. They are not stored or compared.
    - `no_effect` lists the exceptions that prove that nothing happened, and so free the money. Any
      other leaves it held.
    - `actual` maps the function's result to its true cost, where that can differ from `cost`.
    - `repeatable` makes each call a new payment, even with the same arguments.
    - `deadline_after` is the time from a call's dispatch to its `deadline`, in seconds or as a
      timedelta. The function is not interrupted. After it, a call with no answer is looked up.
    - `enforces_deadline` says that the receiver refuses a request that arrives after its deadline.
      A later lookup that finds nothing then frees the money.
    - `remembers_for` is how long after a dispatch the receiver can still find the call. After that,
      finding nothing frees nothing.
    """
    errors = tuple(no_effect) if isinstance(no_effect, Sequence) else (no_effect,)
    if not all(
        isinstance(e, type) and issubclass(e, Exception) and e is not Exception for e in errors
    ):
        raise InvalidInput(
            "no_effect takes the exception classes that prove that nothing happened, such as a "
            "declined card. Exception itself would include a timeout."
        )
    if repeatable and key is not None:
        raise InvalidInput(
            "A key says that calls are one payment, and repeatable that they are not. Keep one."
        )
    options: dict[str, Any] = {"repeatable": repeatable, "deadline_after": duration(deadline_after)}
    sources: dict[str, Any] = {
        "cost": str(cost) if isinstance(cost, Amount) else cost,
        "key": key,
        "resource": resource,
    }

    def decorate(function: Callable[P, R]) -> Action[P, R]:
        if not callable(function) or not (name or hasattr(function, "__name__")):
            raise InvalidInput(
                f"An action wraps a function, and this is a {type(function).__name__}. Put "
                "@earmark.action directly above the def, below any other decorator."
            )
        called = check_id(name or function.__name__)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise InvalidInput(
                f"{called} is a generator, which runs after it returns. Return a value."
            )
        ignored = [ignore] if isinstance(ignore, str) else ignore
        signature = Signature(function, called, ignored, sys._getframe(1).f_locals)
        templates = {
            part: Template(source, f"The {part} of {called}", signature.content)
            for part, source in sources.items()
            if source is not None or part == "cost"
        }
        if "key" in templates and templates["key"].is_constant:
            raise InvalidInput(
                f"The key of {called} has no field, so every call would be the same payment. "
                "Put the argument's name in braces, as in '{order_id}'."
            )
        if templates["cost"].uses_only(signature.numbers):
            _cost(called, templates["cost"], dict.fromkeys(signature.numbers, 1))
        guarded = Guarded(
            function,
            called,
            None if name else Origin(function),
            signature,
            templates,
            label_templates(labels, called, signature.content),
            options,
            errors,
            actual,
            enforces_deadline,
            duration(remembers_for),
        )

        def plain(*args: Any, **kwargs: Any) -> Any:
            return complete(guarded.call(args, kwargs))

        async def awaitable(*args: Any, **kwargs: Any) -> Any:
            return await guarded.call(args, kwargs)

        # A real function, since frameworks inspect their tools.
        wrapper = functools.wraps(function)(awaitable if guarded.is_async else plain)
        vars(wrapper).update(
            _earmark_receiver=guarded,
            lookup=functools.partial(guarded.declare, "lookup"),
            cancel=functools.partial(guarded.declare, "cancel"),
            settled=guarded.declare_settled,
        )
        if inspect.isfunction(function):
            # For an adapter to tell that its framework was given this, and not the action.
            vars(function)["_earmark_unguarded"] = function
        return cast("Action[P, R]", wrapper)

    return decorate
