"""The templates, and what they may call."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from earmark.console import answering, display, glossary
from earmark.console.forms import GRANT_LIVES


def _given(name: str, function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """A filter whose second argument is the page's `zone` or `now`."""

    @pass_context
    def from_page(context: Context, value: Any) -> Any:
        return function(value, context[name])

    return from_page


_PLAIN = (
    *(display.money, display.allowance, display.counted, display.listed, display.day),
    *(display.named, display.spaced, display.titled, display.place, display.rate),
    *(answering.standing, answering.expected, glossary.of_refusal),
)
_IN_ZONE = (
    *(display.moment, glossary.of_reason, glossary.of_system_reason, glossary.of_error),
    *(glossary.of_outcome, glossary.of_rule, glossary.of_job),
)

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=display.as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {function.__name__: function for function in _PLAIN}
TEMPLATES.filters |= {function.__name__: _given("zone", function) for function in _IN_ZONE}
TEMPLATES.filters |= {f.__name__: _given("now", f) for f in (display.age, glossary.of_payment)}
TEMPLATES.globals |= {"link": display.link, "words": glossary, "GRANT_LIVES": GRANT_LIVES}
