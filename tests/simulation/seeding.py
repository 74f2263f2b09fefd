"""Making Earmark's ids, tokens and jitter follow from a seed."""

import itertools
import random
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch


@contextmanager
def seeded(seed, first_id=1):
    # Ids count up, so a change in how many Earmark draws leaves a seed's history as it was.
    numbers = itertools.count(first_id)
    with (
        patch("secrets.token_hex", lambda size: f"{next(numbers):0{2 * size}x}"),
        patch("earmark.values.names.time", SimpleNamespace(time_ns=lambda: 0)),
        patch("earmark.values.clock.random", random.Random(seed)),
        # This wait is on the real clock.
        patch("earmark.runtime.guard.WAIT_FOR_TWIN", -1),
    ):
        yield
