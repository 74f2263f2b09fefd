"""The commands that are served: all that the ledger's layers declare."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from earmark import admission, audit, spending
from earmark.spending.tokens import token_holder
from earmark.store.command import Command


@cache
def commands() -> tuple[Command[..., Any], ...]:
    """Each checks its own caller's role. One whose name starts with '_' is not served."""
    modules = [
        import_module(found.name)
        for package in (spending, admission, audit)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    return tuple(
        value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, Command)
        and value.function.__module__ == module.__name__
        and not name.startswith("_")
        and value is not token_holder
    )
