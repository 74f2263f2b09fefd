"""Earmark: the gate between an event, an agent and the money.

These names, and those in `earmark.testing`, `earmark.receivers`, `earmark.integrations` and
`earmark.server`, are public. Every other module is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earmark._public import *  # noqa: F403
else:
    # Loaded on first use, so that `earmark --help` and pytest's start-up do not pay for the ledger.
    def __getattr__(name):
        if name == "__all__" or not name.startswith("_"):
            public = _import_module("earmark._public")
            if name == "__all__" or name in public.__all__:
                return globals().setdefault(name, getattr(public, name))
        raise AttributeError(f"module 'earmark' has no attribute '{name}'")

    def __dir__():
        return __getattr__("__all__")
