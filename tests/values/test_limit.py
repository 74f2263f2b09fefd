from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import InvalidInput, Limit, Window
from earmark.values.limit import window_end

NEW_YORK = "America/New_York"


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("100 usd", "100 USD"),
        ("USD 1,000.00 / Day", "1000 USD/day"),
        ("3 CALLS/minute", "3 calls/minute"),
    ],
)
def test_limits_as_people_write_them(text, clean):
    assert str(Limit.parse(text)) == clean


@pytest.mark.parametrize("text", ["100/day", "1 USD/", "1 USD/day/day", "1.5 calls", "1 USD/year"])
def test_bad_limits(text):
    with pytest.raises(InvalidInput):
        Limit.parse(text)


@pytest.mark.parametrize(
    ("window", "zone", "at", "end"),
    [
        ("minute", "UTC", "2026-03-02T12:00:59.999999", "2026-03-02T12:01"),
        ("minute", "UTC", "2026-03-02T12:01", "2026-03-02T12:02"),
        ("hour", "Asia/Kolkata", "2026-03-02T12:00", "2026-03-02T12:30"),
        ("hour", NEW_YORK, "2026-11-01T05:30", "2026-11-01T06:00"),
        ("hour", NEW_YORK, "2026-11-01T06:30", "2026-11-01T07:00"),
        ("day", NEW_YORK, "2026-11-01T04:00", "2026-11-02T05:00"),
        ("day", NEW_YORK, "2027-03-14T05:00", "2027-03-15T04:00"),
        # Santiago has no midnight on 6 September 2026.
        ("day", "America/Santiago", "2026-09-05T12:00", "2026-09-06T04:00"),
        ("week", "UTC", "2026-03-01T23:59", "2026-03-02T00:00"),
        ("week", "UTC", "2026-03-02T00:00", "2026-03-09T00:00"),
        ("month", "UTC", "2026-01-31T12:00", "2026-02-01T00:00"),
        ("month", "UTC", "2028-02-29T12:00", "2028-03-01T00:00"),
        ("month", "Asia/Tokyo", "2026-12-31T14:59", "2026-12-31T15:00"),
        ("month", "Asia/Tokyo", "2026-12-31T15:00", "2027-01-31T15:00"),
    ],
)
def test_windows_follow_the_calendar(window, zone, at, end):
    found = window_end(Window(window), zone, datetime.fromisoformat(at + "Z"))
    assert found == datetime.fromisoformat(end + "Z")


@given(
    st.sampled_from(list(Window)[1:]),
    st.sampled_from(["UTC", NEW_YORK, "America/Havana", "America/Santiago", "Asia/Kathmandu"]),
    st.integers(1_700_000_000, 2_000_000_000),
)
def test_windows_tile_time(window, zone, seconds):
    at = datetime.fromtimestamp(seconds, UTC)
    end = window_end(window, zone, at)
    assert at < end == window_end(window, zone, end - timedelta(microseconds=1))
    assert window_end(window, zone, end) > end
