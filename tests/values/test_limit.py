from datetime import UTC, datetime, timedelta

import pytest
from pydantic import TypeAdapter
from support.pure import says, usd

from earmark import InvalidInput, Limit, Window
from earmark.values.limit import LimitLike, window_end, zone_name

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
        ("hour", "UTC", "2026-03-02T12:10:20.000030", "2026-03-02T13:00"),
        ("hour", "Asia/Kolkata", "2026-03-02T12:00", "2026-03-02T12:30"),
        ("hour", NEW_YORK, "2026-11-01T05:30", "2026-11-01T06:00"),
        ("hour", NEW_YORK, "2026-11-01T06:30", "2026-11-01T07:00"),
        ("day", NEW_YORK, "2026-11-01T04:00", "2026-11-02T05:00"),
        ("day", NEW_YORK, "2027-03-14T05:00", "2027-03-15T04:00"),
        # Santiago has no midnight on 6 September 2026.
        ("day", "America/Santiago", "2026-09-05T12:00", "2026-09-06T04:00"),
        ("week", "UTC", "2026-03-01T23:59", "2026-03-02T00:00"),
        ("week", "UTC", "2026-03-02T00:00", "2026-03-09T00:00"),
        ("week", "UTC", "2026-03-04T09:00", "2026-03-09T00:00"),
        ("month", "UTC", "2026-01-31T12:00", "2026-02-01T00:00"),
        ("month", "UTC", "2028-02-29T12:00", "2028-03-01T00:00"),
        ("month", "Asia/Tokyo", "2026-12-31T14:59", "2026-12-31T15:00"),
        ("month", "Asia/Tokyo", "2026-12-31T15:00", "2027-01-31T15:00"),
    ],
)
def test_windows_follow_the_calendar(window, zone, at, end):
    found = window_end(Window(window), zone, datetime.fromisoformat(at + "Z"))
    assert found == datetime.fromisoformat(end + "Z")
    assert found.tzinfo is UTC


@pytest.mark.parametrize("window", [Window.LIFETIME, Window.CALL, Window.ROLLING])
def test_only_a_calendar_window_has_an_end(window):
    assert window_end(window, "UTC", datetime(2026, 3, 2, tzinfo=UTC)) is None


def test_a_limit_is_read_from_an_amount_or_a_limit_and_checked_again():
    assert Limit.parse(usd("1.5")) == Limit(usd("1.5"), Window.LIFETIME)
    assert Limit.parse(Limit(usd(5), "week")).window is Window.WEEK


def test_a_bad_limit_says_why():
    how = "is not a window. Use minute, hour, day, week or month, as in '100 USD/day'."
    how += " For a rolling window, give its length, as in '150 USD/30 days'."
    with says(f"'day/day' {how}"):
        Limit.parse("1 USD/day/day")
    how = "Write it as '100 USD/day', or as '100 USD' for a lifetime."
    with says(f"'5 USD per day' is not an amount: it needs a number and a unit. {how}"):
        Limit.parse("5 USD per day")
    with says(f"'$100' is not an amount: a currency symbol is ambiguous. {how}"):
        Limit.parse("$100/day")
    with says("1.5 calls is not a whole number of calls."):
        Limit.parse("1.5 calls")


@pytest.mark.parametrize("kind", [Limit, LimitLike])
def test_a_limit_is_text_in_json(kind):
    adapter = TypeAdapter(kind)
    assert adapter.dump_json(adapter.validate_json('"5 usd/Day"')) == b'"5 USD/day"'


def test_a_zone_is_found_in_any_letter_case():
    found = [zone_name(name) for name in ("UTC", "utc", " america/NEW_YORK ")]
    assert found == ["UTC", "UTC", NEW_YORK]


@pytest.mark.parametrize("name", ["Mars", "localtime", "../UTC", ""])
def test_a_zone_is_an_iana_name(name):
    with says(f"'{name}' is not a time zone. Use an IANA name such as 'America/New_York'."):
        zone_name(name)


@pytest.mark.parametrize(
    ("window", "minutes", "clean"),
    [
        ("1 minute", 1, "1 minute"),
        ("2minutes", 2, "2 minutes"),
        ("1 hour", 60, "60 minutes"),
        ("90 minutes", 90, "90 minutes"),
        ("120 minutes", 120, "2 hours"),
        ("1 day", 1440, "24 hours"),
        ("36 hours", 2160, "36 hours"),
        ("48 hour", 2880, "2 days"),
        (" 30  Days ", 43_200, "30 days"),
        ("2 weeks", 20_160, "14 days"),
        ("3650 days", 5_256_000, "3650 days"),
    ],
)
def test_a_rolling_window_has_a_length_and_one_spelling(window, minutes, clean):
    limit = Limit.parse(f"150 USD/{window}")
    assert limit == Limit.parse(limit) == Limit(usd(150), "rolling", timedelta(minutes=minutes))
    assert str(limit) == f"150 USD/{clean}"


def test_a_limit_for_each_call():
    limit = Limit.parse("500 usd / Call")
    assert (limit, str(limit)) == (Limit(usd(500), Window.CALL), "500 USD/call")


@pytest.mark.parametrize("window", ["0 days", "3651 days", "5256001 minutes", "9999999 weeks"])
def test_a_rolling_window_is_from_a_minute_to_ten_years(window):
    with says(f"'{window}' is not a window. Use from 1 minute to 3650 days."):
        Limit.parse(f"1 USD/{window}")


@pytest.mark.parametrize(
    "window", ["rolling", "days", "1.5 days", "-1 days", "3 months", "2 calls"]
)
def test_windows_that_are_not_read(window):
    with pytest.raises(InvalidInput, match="give its length"):
        Limit.parse(f"1 USD/{window}")


@pytest.mark.parametrize(
    ("window", "seconds"),
    [("rolling", 90), ("rolling", 0), ("rolling", -60), ("lifetime", 3600), ("day", 3600)],
)
def test_a_length_is_never_rounded_or_dropped(window, seconds):
    with says(
        "Only a rolling window has a length, and it is in whole minutes. Write the limit as text, "
        "such as '150 USD/90 minutes'."
    ):
        Limit.parse(Limit(usd(1), Window(window), timedelta(seconds=seconds)))
