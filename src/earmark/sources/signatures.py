"""Checking a webhook's HMAC while its body streams past."""

from __future__ import annotations

import hmac
import re
from collections.abc import Callable, Iterable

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
            raise Denied("The request is not signed. Give the sender this source's secret.")

    def update(self, chunk: bytes) -> None:
        for mac in self._macs:
            mac.update(chunk)

    def check(self) -> None:
        true = [self._spell(mac.digest()).encode() for mac in self._macs]
        if not any(hmac.compare_digest(one, claim) for one in true for claim in self._claimed):
            raise Denied("The signature does not match. Check that both ends have the same secret.")


def check_fresh(signed_at: str, now: float) -> None:
    if not re.fullmatch("[0-9]{1,12}", signed_at):
        raise Denied("The request has no signed time. Give the sender this source's secret.")
    if abs(now - int(signed_at)) > TOLERANCE:
        raise Denied(f"The request was not signed within {TOLERANCE} s of now. Check both clocks.")
