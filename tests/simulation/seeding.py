"""Making Earmark's ids, tokens and jitter follow from a seed."""

import itertools
import random
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from earmark.ledger.redelivery import Undelivered


async def _no_sleep(session, seconds):
    pass


def _keep_sending(world, request, at_once):
    """A live process goes on sending its evidence, which arrives some turns later."""
    if not world.running.dead and not world.broken:
        world.start(world.repeat(request), "redelivery", asleep=True)
    return Undelivered(request)


@contextmanager
def seeded(seed, first_id=1):
    # Ids count up, so a change in how many Earmark draws leaves a seed's history as it was.
    numbers = itertools.count(first_id)
    seconds = itertools.count(step=3)
    with (
        patch("secrets.token_hex", lambda size: f"{next(numbers):0{2 * size}x}"),
        patch("earmark.values.names.time", SimpleNamespace(time_ns=lambda: 0)),
        patch("earmark.values.clock.random", random.Random(seed)),
        # A call that waits for its twin gives up after a few turns, and not by the real clock.
        patch("earmark.runtime.guard.time", SimpleNamespace(monotonic=lambda: next(seconds))),
        # A recount then takes several steps, even of a short history.
        patch("earmark.spending.recounts.STEP", 2),
        patch("earmark.spending.recounts._REMOVED_AT_ONCE", 3),
        patch("earmark.runtime.guard._process", SimpleNamespace(id="one", began_at=0)),
        patch("earmark.ledger.session.Session.sleep", _no_sleep),
        patch("earmark.ledger.redelivery.keep_sending", _keep_sending),
    ):
        yield
