"""Digests: SHA-256 over a versioned RFC 8785 document."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

import rfc8785

from earmark.values.data import number_text

VERSION = 1


def digest(kind: str, data: Any) -> str:
    """The digest of plain data. `kind` keeps one sort of document from passing for another."""
    return sha256(rfc8785.dumps([f"earmark/{kind}/{VERSION}", _tagged(data)])).hexdigest()


def _tagged(data: Any) -> Any:
    # RFC 8785 numbers are doubles, which would merge large integers and long decimals. So numbers
    # travel as text, and a tag keeps 30 apart from "30".
    kind = type(data)
    if kind is str:
        return "s:" + data
    if data is None or kind is bool:
        return data
    if kind is dict:
        return {key: _tagged(inner) for key, inner in data.items()}
    if kind is list or kind is tuple:
        return [_tagged(inner) for inner in data]
    return "n:" + number_text(data)


def fingerprint(*parts: str) -> str:
    """128 bits that stand for some names, or for a secret that must not be stored."""
    return sha256("\0".join(parts).encode()).hexdigest()[:32]
