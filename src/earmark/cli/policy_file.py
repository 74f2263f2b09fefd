"""Reading earmark.toml."""

from __future__ import annotations

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from earmark.admission.policy_tables import MAX_POLICY
from earmark.values.data import MAX_DEPTH
from earmark.values.errors import InvalidInput

DEFAULT_FILE = Path("earmark.toml")
# The parser's time grows with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(
    rf"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{MAX_DEPTH}}}"""
)


def read_policy(file: Path) -> dict[str, Any]:
    """The tables of a policy file, with its numbers exact."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_POLICY + 1)
    except OSError as error:
        raise InvalidInput(
            f"{file} cannot be read: {error.strerror}. Check the path; `earmark init` writes an "
            "example."
        ) from None
    if len(content) > MAX_POLICY:
        raise InvalidInput(f"{file} is larger than {MAX_POLICY:,} bytes. Split it into several.")
    try:
        text = content.decode("utf-8-sig")
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text, parse_float=_exact)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{file}, line {line}, is not UTF-8. Save the file as UTF-8.") from None
    except RecursionError:
        raise InvalidInput(f"{file} is nested more than {MAX_DEPTH} levels deep.") from None
    except (ValueError, ArithmeticError) as error:
        raise InvalidInput(f"{file} is not valid TOML: {error}.{_hint(text, error)}") from None


def _exact(text: str) -> float | Decimal:
    return near if Decimal(repr(near := float(text))) == Decimal(text) else Decimal(text)


def _hint(text: str, error: Exception) -> str:
    """The line itself is never repeated, since someone may have put a secret on it."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].removesuffix("\r") if place else ""
    if "\r" in line:
        return " Save it with LF or CRLF line endings."
    if unseen := [c for c in line if not c.isprintable() and c != "\t"]:
        return f" That line has the invisible character U+{ord(unseen[0]):04X}. Retype it."
    if line.startswith("```"):
        return " Remove the Markdown fence."
    if re.match(r"""\s*\[[^"'#]*/""", line):
        return ' Put a name with a slash in quotes: [budgets."acme/support"].'
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return " Replace its curly quotes with straight ones."
    if re.match(r"""[^"'#=]*=[^"'#]*[A-Za-z]""", line):
        return ' Text and amounts go in quotes, as in "50 USD"; true and false are lower-case.'
    return ""
