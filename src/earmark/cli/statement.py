"""Reading a provider's statement: Stripe's exports, or any CSV whose columns are named."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TextIO

from earmark.cli import dates
from earmark.spending.evidence import MAX_REFERENCE, reference_text
from earmark.values.amount import Amount
from earmark.values.clock import instant
from earmark.values.errors import InvalidInput, shown

MAX_ROWS = 1_000_000
MAX_LINE = 2**20
_LINES_ABOVE_HEADER = 20
_LONGEST_DAY = timedelta(hours=25)

# For each thing that is read, the headings that Stripe's exports give it, the best first.
_STRIPE = {
    "reference": ("source id", "source", "id"),
    "amount": ("gross", "amount"),
    "unit": ("currency",),
    "date": ("created utc", "created (utc)", "created date (utc)", "created"),
}
_STRIPE_EXTRAS = {
    "category": ("reporting category", "type"),
    "status": ("status",),
    "own amount": ("customer facing amount",),
    "own unit": ("customer facing currency",),
    "intent": ("payment intent id", "paymentintent id"),
    "refund key": ("refund metadata[earmark key]", "earmark key (metadata)"),
    "payment key": ("payment metadata[earmark key]", "earmark key (metadata)"),
}
_REFUNDS = ("re_", "pyr_")
_CATEGORIES = {
    "refund": "refund",
    "payment refund": "refund",
    "refund failure": "refund failure",
    "charge": "charge",
    "payment": "charge",
}
_SIGNED = re.compile(r"([-+(]?)[$€£¥]?([-+]?)([0-9.,]+)[$€£¥]?([-)]?)")
_GROUPED_BY_POINTS = re.compile(r"[1-9][0-9]{0,2}((\.[0-9]{3})+,[0-9]+|(\.[0-9]{3}){2,})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})((?:[ ,T].*)?)")
_NO_DATE_YET = datetime.min.replace(tzinfo=UTC)
_POINT_OR_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


class Row(NamedTuple):
    """One movement of money. In Stripe's exports, `micros` is above zero for a payment.

    `optional` is a row that is compared only if the ledger has it, such as a shop's own takings.
    `doubt` says why its reference may not be the payment's own.
    """

    line: int
    reference: str
    key: str | None
    micros: int
    unit: str
    at: datetime
    optional: bool = False
    doubt: str | None = None


class Statement(NamedTuple):
    """`ignored` counts Stripe's rows that are no payment or refund, such as fees and payouts."""

    rows: list[Row]
    from_stripe: bool
    ignored: int


def read(stream: TextIO, named: Mapping[str, str], zone: tzinfo) -> Statement:
    """`named` gives the headings of `reference`, `amount`, `unit` and `date`, where they are known.

    A time with no zone is in `zone`, unless its heading says UTC.
    """
    try:
        if stream.seekable():
            # A file that is too long is refused before its rows fill the memory.
            start = stream.tell()
            deque(_lines(stream), maxlen=0)
            stream.seek(start)
        return _Reader(named, zone).read(_lines(stream))
    except UnicodeDecodeError:
        raise InvalidInput("The statement is not UTF-8 text. Save it as CSV UTF-8.") from None


def _lines(stream: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise InvalidInput(f"The statement's line {number} has over {MAX_LINE:,} characters.")
        if number > MAX_ROWS:
            raise InvalidInput(f"A statement has at most {MAX_ROWS:,} lines. Split it.")
        yield line


def _plain(heading: str) -> str:
    return " ".join(heading.replace("_", " ").casefold().split())


class _Reader:
    def __init__(self, named: Mapping[str, str], zone: tzinfo) -> None:
        self._named, self._zone = named, zone
        self._wanted: dict[str, Sequence[str]] = {**_STRIPE}
        self._wanted |= {part: [_plain(heading)] for part, heading in named.items()}
        self._columns: dict[str, int] = {}
        self._headings: list[str] = []
        self._from_stripe = False
        self._may_have_decimal_commas = False
        self._unclear: tuple[int, str] | None = None
        """The first amount, with its line, whose point may mark either decimals or thousands."""
        self._day_comes_first: set[bool] = set()
        """What dates such as 25/03/2026 have shown."""
        self._undated: dict[int, str] = {}
        """Dates such as 03/04/2026, by line, which wait for the rest of the file."""

    def read(self, lines: Iterator[str]) -> Statement:
        top = list(islice(lines, _LINES_ABOVE_HEADER + 1))
        number, delimiter = self._find_header(top)
        self._may_have_decimal_commas = delimiter == ";"
        reader = csv.reader(
            chain(top[number:], lines), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        rows, ignored, line = [], 0, number + 1
        try:
            for cells in reader:
                if self._is_data(cells := [cell.strip() for cell in cells]):
                    if row := self._row(line, cells):
                        rows.append(row)
                    else:
                        ignored += 1
                line = number + reader.line_num + 1
            for place, row in enumerate(rows):
                if (line := row.line) in self._undated:
                    rows[place] = row._replace(at=self._in_files_order(self._undated.pop(line)))
        except csv.Error as error:
            raise InvalidInput(
                f"Line {line} is not valid CSV: {error}. Check its quotes."
            ) from None
        except InvalidInput as error:
            raise InvalidInput(f"Line {line}: {error}") from None
        if self._unclear and self._may_have_decimal_commas:
            raise InvalidInput(
                f"Line {self._unclear[0]}: {shown(self._unclear[1])} is ambiguous in this file: its "
                "point may mark decimals or thousands. Save amounts with no thousands separator, and "
                "with commas between the columns."
            )
        return Statement(rows, self._from_stripe, ignored)

    def _find_header(self, top: Sequence[str]) -> tuple[int, str]:
        """How many lines come before the rows, and what separates their cells."""
        nearest: tuple[int, list[str], list[str]] = (len(self._wanted) + 1, [], [])
        for number, line in enumerate(top, 1):
            for delimiter in ",;\t|":
                cells: list[str] = []
                with suppress(csv.Error):
                    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                headings = [*map(_plain, cells)]
                missing = [p for p, names in self._wanted.items() if not set(names) & {*headings}]
                if not missing:
                    self._take_header(headings)
                    return number, delimiter
                if any(headings) and (len(missing), -len(cells)) < (nearest[0], -len(nearest[2])):
                    nearest = len(missing), missing, cells
        _, missing, cells = nearest
        if not cells:
            raise InvalidInput("The statement is empty. Export it again, as CSV.")
        lacks = [
            f"--{part} {shown(self._named[part])}" if part in self._named else f"--{part}"
            for part in missing
        ]
        cause = f"has no column for {', '.join(lacks)}"
        if not self._named:
            cause = "is not one of Stripe's exports"
        raise InvalidInput(
            f"The statement {cause}. Its headings seem to be "
            f"{', '.join(map(shown, cells[:30]))}. Name the columns with --reference, --amount, "
            "--unit and --date."
        )

    def _take_header(self, headings: list[str]) -> None:
        self._headings = headings
        names_source = self._wanted["reference"][0] in ("source id", "source")
        has_category = {"reporting category", "type"} & {*headings}
        self._from_stripe = "reference" not in self._named or (
            names_source and "reporting category" in headings
        )
        if self._from_stripe and not has_category and {"source id", "source"} & {*headings}:
            raise InvalidInput(
                "Without the column reporting_category, a refund cannot be told from its failure. "
                "Export the statement again with it."
            )
        extras = _STRIPE_EXTRAS if self._from_stripe else {}
        for part, names in {**self._wanted, **extras}.items():
            if name := next((name for name in names if name in headings), None):
                if headings.count(name) > 1:
                    raise InvalidInput(f"Two columns are headed {shown(name)}. Rename one.")
                self._columns[part] = headings.index(name)
        if "utc" in re.findall("[a-z]+", headings[self._columns["date"]]):
            self._zone = UTC

    def _is_data(self, cells: list[str]) -> bool:
        if any(cells[len(self._headings) :]):
            raise InvalidInput("It has more cells than there are headings. Check its quotes.")
        cells += [""] * (len(self._headings) - len(cells))
        # Exports that were joined into one file repeat their headings.
        amount = self._columns["amount"]
        return any(cells) and _plain(cells[amount]) != self._headings[amount]

    def _row(self, line: int, cells: list[str]) -> Row | None:
        cell = {part: cells[column] for part, column in self._columns.items()}
        if self._from_stripe:
            return self._stripe_row(line, cell)
        micros, unit = self._money(line, cell["amount"], cell["unit"])
        return Row(
            line, _reference(cell["reference"]), None, micros, unit, self._date(line, cell["date"])
        )

    def _stripe_row(self, line: int, cell: dict[str, str]) -> Row | None:
        reference, key = cell["reference"], cell.get("refund key")
        if (category := _stripe_category(cell)) is None:
            return None
        # The ledger has what the customer saw, and Stripe may settle in another currency.
        is_own = cell.get("own amount") and cell.get("own unit") and "amount" not in self._named
        figures = ("own amount", "own unit") if is_own else ("amount", "unit")
        micros, unit = self._money(line, *(cell[part] for part in figures))
        at, doubt = self._date(line, cell["date"]), None
        if category == "charge":
            reference, key = cell.get("intent") or reference, cell.get("payment key")
        elif not reference.startswith(_REFUNDS):
            doubt = "the row does not give the refund's own id"
        micros = -abs(micros) if category == "refund failure" else abs(micros)
        optional = category == "charge"
        return Row(line, _reference(reference), key or None, micros, unit, at, optional, doubt)

    def _money(self, line: int, text: str, unit: str) -> tuple[int, str]:
        bare = re.sub(rf"(?i)^{re.escape(unit)}|{re.escape(unit)}$|[\s'\u2019]", "", text)
        found = _SIGNED.fullmatch(bare.replace("\u2212", "-"))
        if found is None or (found[1] == "(") != (found[4] == ")"):
            raise InvalidInput(f"{shown(text)} is not an amount. Write it as 12.50 or -12.50.")
        number = found[3]
        if _GROUPED_BY_POINTS.fullmatch(number):
            number = number.replace(".", "")
        if _POINT_OR_THOUSANDS.fullmatch(number):
            self._unclear = self._unclear or (line, text)
        self._may_have_decimal_commas |= bool(re.search(",[0-9]{1,2}$", number))
        amount = Amount(number, unit)
        is_negative = {"-", "("} & {found[1], found[2], found[4]}
        return -amount.micros if is_negative else amount.micros, amount.unit

    def _date(self, line: int, text: str) -> datetime:
        if (found := _YEAR_LAST.fullmatch(text)) is None:
            return self._time(text)
        if max(first := int(found[1]), second := int(found[2])) > 12:
            self._day_comes_first.add(first > second)
        self._undated[line] = text
        return _NO_DATE_YET

    def _in_files_order(self, text: str) -> datetime:
        """Whether the day or the month comes first is shown by the file's other dates, or by none."""
        if len(self._day_comes_first) > 1:
            raise InvalidInput(
                "Some dates have the day first, and others the month. Use the file as it was exported."
            )
        if not self._day_comes_first or (found := _YEAR_LAST.fullmatch(text)) is None:
            return self._time(text)
        day, month = found.group(1, 2) if True in self._day_comes_first else found.group(2, 1)
        return self._time(f"{found[3]}-{month:0>2}-{day:0>2}{found[4]}")

    def _time(self, text: str) -> datetime:
        with suppress(ValueError):  # Most exports have this form, which is far quicker to read.
            moment = datetime.fromisoformat(text)
            return instant(moment.replace(tzinfo=moment.tzinfo or self._zone))
        start, end = dates.period(text, self._zone)
        if end - start > _LONGEST_DAY:
            raise InvalidInput(f"{shown(text)} names no day. Write it as 2026-03-02.")
        return start


def _stripe_category(cell: Mapping[str, str]) -> str | None:
    """One of "refund", "refund failure" and "charge"; or None for what Earmark never books."""
    reference = cell["reference"]
    if reference and not re.fullmatch(r"(?i)[a-z]+_\w+", reference):
        raise InvalidInput(
            f"{shown(reference)} is not one of Stripe's ids. If the row is a total, remove it. For "
            "another provider's statement, name the column with --reference."
        )
    if "category" in cell:
        if not (category := _plain(cell["category"])):
            raise InvalidInput("It has no category or type. If it is a total, remove it.")
        return _CATEGORIES.get(category)
    if _plain(cell.get("status", "")) in ("failed", "canceled"):
        return None
    return "refund" if reference.startswith(_REFUNDS) else "charge"


def _reference(text: str) -> str:
    if len(text) > MAX_REFERENCE or (reference := reference_text(text)) is None:
        raise InvalidInput(
            f"It needs a reference of 1 to {MAX_REFERENCE} characters. If it is a total, remove it."
        )
    if re.fullmatch(r"[0-9]([.,][0-9]+)?E\+[0-9]+", text):
        raise InvalidInput(
            f"The reference {shown(text)} was turned into a number by a spreadsheet. Use the file "
            "as it was exported."
        )
    return reference
