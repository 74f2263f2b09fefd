import time

import pytest


@pytest.fixture(autouse=True)
def far_from_greenwich(monkeypatch):
    """The machine's own zone must change nothing."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        yield
    time.tzset()
