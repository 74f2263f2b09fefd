"""Where an action's function was written, to tell two that share a name by accident."""

from __future__ import annotations

import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from earmark.values.names import MAX_ID

_declared: dict[str, dict[str, Origin]] = defaultdict(dict)
"""This program's functions that are actions, by name and then by origin."""


class Origin:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = str(getattr(function, "__module__", None))
        qualified = getattr(function, "__qualname__", function.__name__)
        self.text = ascii(f"{self._module}:{qualified}")[1:-1][:MAX_ID]
        # One file can be imported under two names, as a script is when it is also `__main__`.
        file = getattr(inspect.unwrap(function), "__globals__", {}).get("__file__")
        self._place = os.path.realpath(file) if file else self._module, qualified
        self._was_imported = self._module in sys.modules
        self._same_name = _declared[function.__name__]
        self._same_name[self.text] = self

    def namesakes(self) -> list[str]:
        """The origins of the other functions of this name that the program has now."""
        return [
            other.text
            for other in list(self._same_name.values())
            if other._place != self._place
            and (other._module in sys.modules or not other._was_imported)
        ]
