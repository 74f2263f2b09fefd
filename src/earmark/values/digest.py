"""Digests: SHA-256 over a versioned RFC 8785 document, as docs/digest.md specifies."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from earmark.values.data import canonical, tagged

VERSION = 1


def digest(kind: str, data: Any) -> str:
    """The digest of plain data. `kind` keeps one sort of document from passing for another."""
    return sha256(canonical([f"earmark/{kind}/{VERSION}", tagged(data)])).hexdigest()


def fingerprint(*parts: str) -> str:
    """128 bits that stand for some names, or for a secret that must not be stored."""
    return sha256("\0".join(parts).encode()).hexdigest()[:32]
