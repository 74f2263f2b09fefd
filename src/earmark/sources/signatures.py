"""Checking a webhook's HMAC while its body streams past."""

from __future__ import annotations

import hmac
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping

from earmark.values.errors import Denied

TOLERANCE = 300


class Seal:
    """The signatures that a request claims, against those that its bytes have under each key."""

    def __init__(
        self,
        keys: Iterable[bytes],
        prefix: bytes,
        claimed: Iterable[str],
        spell: Callable[[bytes], str] = bytes.hex,
    ) -> None:
        self._macs = [hmac.new(key, prefix, "sha256") for key in keys]
        self._claimed = [one.encode(errors="replace") for one in claimed]
        self._spell = spell
        if not self._claimed:
            raise Denied(
                "The request has no signature in its sender's scheme. Check the source's kind."
            )

    def update(self, chunk: bytes) -> None:
        for mac in self._macs:
            mac.update(chunk)

    def check(self) -> None:
        true = [self._spell(mac.digest()).encode() for mac in self._macs]
        if not any(hmac.compare_digest(one, claim) for one in true for claim in self._claimed):
            raise Denied("The signature does not match. Check that both ends have the same secret.")


def in_base64(signature: bytes) -> str:
    return b64encode(signature).decode()


def required(headers: Mapping[str, str], name: str) -> str:
    """A header that the proof needs. Without it the secret is not the first thing to doubt."""
    if not (value := headers.get(name)):
        raise Denied(
            f"The request has no {name} header. Check that the source's kind is this sender's, "
            "and that the sender is set to sign."
        )
    return value


def check_fresh(signed_at: str, now: float) -> None:
    if not re.fullmatch("[0-9]{1,12}", signed_at):
        raise Denied("The request's signed time is missing, or not in whole seconds since 1970.")
    check_age(int(signed_at), now)


def check_age(signed_at: float, now: float) -> None:
    if abs(now - signed_at) > TOLERANCE:
        raise Denied(f"The request was not signed within {TOLERANCE} s of now. Check both clocks.")
