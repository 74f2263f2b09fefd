"""A statement as people save it gives the clean rows, or a message that names the cause."""

import csv
import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import InvalidInput
from earmark.cli import statement

NAMED = {"reference": "Ref", "amount": "Sum", "unit": "Cur", "date": "Day"}
NOON = datetime(2026, 3, 20, 12, tzinfo=UTC)


def rows(data, named=NAMED, zone=UTC):
    data = data if isinstance(data, bytes) else data.encode()
    stream = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    return [(r.reference, r.micros, r.unit, r.at) for r in statement.read(stream, named, zone).rows]


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


AMOUNTS = [
    lambda n: f"{n:.2f}",
    lambda n: f"{n:,.2f}",
    lambda n: swapped(f"{n:.2f}"),
    lambda n: swapped(f"{n:,.2f}"),
    lambda n: swapped(f"{n:,.2f}").replace(".", "\u202f"),
    lambda n: f"({-n:,.2f})" if n < 0 else f"{n:,.2f}",
    lambda n: f"-${-n:,.2f}" if n < 0 else f"${n:,.2f}",
    lambda n: f"{n:.2f} USD".replace("-", "\u2212"),
]
TIMES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%MZ",
    "%d %b %Y %H:%M",
    "%B %d, %Y %I:%M %p",
    "%Y/%m/%d %H:%M",
]


@given(
    st.lists(
        st.tuples(
            st.from_regex(r'[A-Za-z][a-zé0-9_,;"=]{0,12}', fullmatch=True),
            st.decimals(-(10**8), 10**8, places=2),
            st.datetimes(datetime(2020, 1, 1), datetime(2030, 1, 1)),  # noqa: DTZ001
        ),
        max_size=6,
    ),
    st.sampled_from(AMOUNTS),
    st.sampled_from(TIMES),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.permutations(range(5)),
    st.sampled_from(["", "\ufeff", "Refunds, March\n\n", "sep=;\r\n"]),
    st.sampled_from([str, str.upper, " {} ".format]),
)
def test_every_way_of_saving_gives_the_same(
    payments, amount, time, delimiter, end, order, top, dress
):
    file = io.StringIO(top, newline="")
    file.seek(len(top))
    writer = csv.writer(file, delimiter=delimiter, lineterminator=end)
    lines = [[*map(dress, ["Ref", "Sum", "Cur", "Day", "Note"])], [""] * 5]
    lines += [[r, amount(n), dress("usd"), at.strftime(time), f"a{end}b"] for r, n, at in payments]
    writer.writerows([line[i] for i in order] for line in lines)
    cut = {"microsecond": 0, "tzinfo": UTC} | ({} if "%S" in time else {"second": 0})
    assert rows(file.getvalue()) == [
        (r, int(n * 10**6), "USD", at.replace(**cut)) for r, n, at in payments
    ]


@given(
    st.binary(max_size=60) | st.text('0123456789.,;-"( )\n\0eE:TZ+USD', max_size=60).map(str.encode)
)
def test_anything_else_is_read_or_refused_by_name(noise):
    for data in (
        noise,
        b"Ref,Cur,Day,Sum\nA,USD,2026-03-02," + noise,
        b"Ref,Cur,Sum,Day\nA,USD,1," + noise,
    ):
        try:
            found = rows(data)
        except InvalidInput as error:
            message = str(error)
        else:
            assert all(type(micros) is int and at.tzinfo for _, micros, _, at in found)
            continue
        assert message.startswith(("Line ", "The statement"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('A,"1,234",USD,2026-03-20', "Line 2: '1,234'"),
        ('A,1.234,USD,2026-03-20\nB,"5,50",USD,2026-03-20', "Line 2: '1.234' is ambiguous"),
        ("A,1,234.50,USD,2026-03-20", "Line 2: It has more cells"),
        ("A,5,USD,03/04/2026", "the day may come first or the month"),
        ("A,5,USD,13/04/2026\nB,5,USD,04/14/2026", "Some dates have the day first"),
        ("A,5,USD,13/04/2026\nB,5,USD,31/04/2026", "Line 3.*is not a date"),
        ("A,5,USD,2026-03", "names no day"),
        ("A,5,USD,46101", "is not a date"),
        ("A,5,USD", "is not a date"),
        ("A,,USD,2026-03-20", "is not an amount"),
        ("A,(5,USD,2026-03-20", "is not an amount"),
        ("A,5 EUR,USD,2026-03-20", "is not an amount"),
        ('A,5,USD,2026-03-20\n"B,5,USD,2026-03-20', "Line 3 is not valid CSV"),
        (",5,USD,2026-03-20", "needs a reference"),
        ("1.23457E+11,5,USD,2026-03-20", "turned into a number"),
        ("A" * 2**21, "line 2 has over"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_unclear_is_never_guessed(body, cause):
    with pytest.raises(InvalidInput, match=cause):
        rows(f"Ref,Sum,Cur,Day\n{body}")


@pytest.mark.parametrize(
    ("data", "named", "cause"),
    [
        ("", NAMED, "is empty"),
        ("Ref,Sum,Cur,Day".encode("utf-16"), NAMED, "Save it as CSV UTF-8"),
        ("Ref,Total,Cur,Day", NAMED, "no column for --amount 'Sum'.*'Total'"),
        ("Ref,Sum,Sum,Cur,Day", NAMED, "Two columns are headed 'sum'"),
        ("id,amount,currency,date", {}, "is not one of Stripe's exports.*'date'"),
        ("Ref,Sum,Cur,Day", {}, "Name the columns with --reference"),
        ("id,amount,currency,created\n17,5,usd,2026-03-20", {}, "not one of Stripe's ids"),
        ("source_id,gross,currency,created", {}, "reporting_category"),
    ],
)
def test_headings_that_do_not_fit(data, named, cause):
    with pytest.raises(InvalidInput, match=cause):
        rows(data, named)


@pytest.mark.parametrize(
    "export",
    [
        "created,currency,gross,reporting_category,source_id\n"
        "2026-03-20 13:00:00,usd,-12.50,refund,re_1\n2026-03-20 13:00:00,usd,-0.30,fee,",
        "id,Type,Source,Amount,Fee,Net,Currency,Created (UTC)\n"
        "txn_1,payment_refund,re_1,-12.50,0.00,-12.50,usd,2026-03-20 12:00",
        "id,Amount,Currency,Created date (UTC),Status\n"
        "re_1,12.50,usd,2026-03-20 12:00:00,succeeded\nre_2,1.00,usd,2026-03-20 12:00:00,failed",
        "created_utc;currency;gross;reporting_category;source_id\n"
        "2026-03-20 12:00:00;usd;-12,50;refund;re_1",
    ],
)
def test_stripes_exports(export):
    assert rows(export, {}, ZoneInfo("Europe/Berlin")) == [("re_1", 12_500_000, "USD", NOON)]


@pytest.mark.parametrize(
    "dates",
    [("3/2/2026 9:05", "3/20/2026 12:00 PM"), ("02.03.2026 09:05", "20.03.2026 12:00:00")],
)
def test_one_date_shows_whether_the_others_have_the_day_first(dates):
    found = rows("Ref,Sum,Cur,Day\nA,1,USD,{}\nB,1,USD,{}".format(*dates))
    assert [at for *_, at in found] == [datetime(2026, 3, 2, 9, 5, tzinfo=UTC), NOON]
