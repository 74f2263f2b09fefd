"""Journalling refusals, and making a flood of them heard."""

from __future__ import annotations

import logging
from collections import Counter

from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Tx
from earmark.values.errors import EarmarkError

log = logging.getLogger("earmark")

MAX_REASON = 500
FLOOD = 1000
"""Refusals of one actor, in one minute and one process, that raise the alarm."""


class Refusals:
    """Every refusal is one entry of bounded size. None is dropped, so a flood is announced."""

    def __init__(self) -> None:
        self._minute = 0
        self._counts: Counter[str] = Counter()

    def record(self, tx: Tx, command: str, refusal: EarmarkError) -> None:
        path, noun, subject, facts = tx.topic or (LEDGER_WIDE, "command", command, {})
        why = {"command": command, "code": refusal.code, "reason": str(refusal)[:MAX_REASON]}
        tx.record(path, f"{noun}.refused", subject, **facts, **why)
        if (minute := int(tx.now.timestamp() // 60)) != self._minute:
            self._minute, self._counts = minute, Counter()
        self._counts[tx.actor] += 1
        if self._counts[tx.actor] % FLOOD == 0:
            count = self._counts[tx.actor]
            tx.record(path, "actor.flooded", tx.actor, refusals=count)
            log.warning(
                "%s was refused %d times this minute, and each is journalled. Stop its loop, or "
                "revoke its token.",
                tx.actor,
                count,
            )
