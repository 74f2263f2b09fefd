import random
from datetime import UTC, datetime, timedelta

import pytest
from support.pure import NOON, says

from earmark.values import clock

when = datetime.fromisoformat


def test_an_instant_is_kept_and_shown_in_utc():
    paris = when("2026-03-02T13:00+01:00")
    assert clock.instant(paris).isoformat() == "2026-03-02T12:00:00+00:00"
    assert clock.stamp(paris) == "2026-03-02 12:00:00 UTC"


def test_an_instant_needs_a_zone():
    with says(
        "2026-03-02T12:00:00 has no time zone. Add one, as in '2026-03-02T12:00:00Z' or "
        "datetime.now(UTC)."
    ):
        clock.instant(when("2026-03-02T12:00"))


@pytest.mark.parametrize(
    "text", ["1969-12-31T23:59:59+00:00", "9000-01-01T00:00:00+00:00", "0001-01-01T00:00:00+14:00"]
)
def test_an_instant_is_from_1970_to_8999(text):
    assert clock.instant(when("1970-01-01T00:00Z")).year == 1970
    assert clock.instant(when("8999-12-31T23:59:59.999999Z")).year == 8999
    with says(f"{text} is out of range. Use the years 1970 to 8999."):
        clock.instant(when(text))


def test_an_instant_is_stored_in_microseconds():
    assert clock.to_micros(NOON) == 1_772_452_800_000_000
    last = datetime(8999, 12, 31, 23, 59, 59, 999_999, UTC)
    assert clock.from_epoch(clock.to_micros(last)) == last


def test_a_duration_is_seconds_or_a_timedelta():
    spans = [timedelta(microseconds=1), timedelta(seconds=90), timedelta(days=3650)]
    assert [clock.duration(span) for span in (1e-6, 90, timedelta(days=3650))] == spans


@pytest.mark.parametrize("seconds", [0, -1, 9e-7, 315_360_001, float("nan"), float("inf")])
def test_a_duration_is_above_zero_and_up_to_ten_years(seconds):
    with says(f"A duration of {seconds} s must be above 0, up to ten years."):
        clock.duration(seconds)


@pytest.mark.parametrize("span", ["60", True, None])
def test_what_is_not_a_duration(span):
    with says(f"{span!r} is not a duration. Give a number of seconds."):
        clock.duration(span)


@pytest.mark.parametrize(
    ("tries", "longest"), [(0, 2), (3, 16), (10, 2048), (11, 3600), (999, 3600)]
)
def test_back_off_doubles_up_to_an_hour_less_at_most_half(tries, longest, monkeypatch):
    for pick, seconds in (min, longest / 2), (max, longest):
        monkeypatch.setattr(random, "uniform", pick)
        assert clock.back_off(tries, timedelta(seconds=2)) == timedelta(seconds=seconds)
