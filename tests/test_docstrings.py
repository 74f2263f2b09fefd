"""An editor shows a function's docstring, so each public one names all of its arguments."""

import inspect
import re

from support import public

import earmark

# Earmark makes these itself, or they are protocols, so nobody calls their constructors.
NOT_CONSTRUCTED = (
    earmark.Action,
    earmark.AsyncLedger,
    earmark.EarmarkError,
    earmark.Handler,
    earmark.Ledger,
    earmark.Receiver,
    earmark.Task,
)


def has_a_constructor_for_users(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("earmark")]
    if public.fields(kind) or any(base in NOT_CONSTRUCTED for base in ours):
        return False
    return any("__init__" in vars(base) for base in ours)


def callables():
    for module, exports in public.modules():
        for name, thing in exports.items():
            if inspect.isclass(thing):
                if has_a_constructor_for_users(thing):
                    yield f"{module}.{name}", thing
                for member, method in public.members(thing).items():
                    if not isinstance(method, property):
                        yield f"{module}.{name}.{member}", method
            elif callable(thing):
                yield f"{module}.{name}", thing


def unexplained(function):
    """The arguments that start no span of code in its docstring, as `limit` or `on=[]` does."""
    text = inspect.getdoc(function) or ""
    if inspect.isclass(function):
        text += function.__init__.__doc__ or ""
    spans = re.findall(r"`([^`]+)`", text)
    named = {re.match(r"\w*", span)[0] for span in spans}
    return [one.name for one in public.parameters(function) if one.name not in named]


def test_every_public_function_explains_each_argument():
    found = dict(callables())
    assert {"earmark.action", "earmark.Worker", "earmark.AsyncLedger.set_rule"} <= set(found)
    assert [name for name, function in found.items() if not inspect.getdoc(function)] == []
    assert {name: left for name, one in found.items() if (left := unexplained(one))} == {}


def test_an_argument_that_is_only_an_ordinary_word_is_not_explained():
    def pay(amount, key, limit, note):
        """Pay `amount` once for each key, with `note=None` and no `limits`."""

    assert unexplained(pay) == ["key", "limit"]
