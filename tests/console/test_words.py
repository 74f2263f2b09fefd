"""No page speaks the code's language."""

import re
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.console import Person, crawl
from support.server import running
from support.tenants import populate

import earmark
from earmark.admission.records import JobState, Outcome
from earmark.console import display, glossary
from earmark.console.demo import open_shop
from earmark.console.forms import FORMS
from earmark.console.routes import PAGES
from earmark.server import create_app

FORBIDDEN = {
    "a word of the API": r"(?i)\b(operation|quot(e|ed)|receiver|disput|contradict|commit|releas|reserv"
    r"|dispatch|unknown|resolv|idempot|journal|ledger|lease|lookup|grant|revok|admit|readmit"
    r"|supersed|prun|reconcil|succeeded|denied|available)\w*",
    "JSON": r'[{}\[\]]|":|\b(null|true|false|None(?! match)|True|False)\b',
    "a backtick or an escape": r"`|\\[a-z]",
    "a command": r"\bearmark[ .][a-z]|--[a-z]",
    "an internal name": r"_\w|[a-z](Error|Exception)\b|\b[0-9a-f]{20,}\b",
    "an amount in another style": r"(?<![\d.,:])\b\d+(\.\d)? (USD|EUR)|\d{4}\.\d\d|\b1 calls|(USD|EUR)/",
    "a machine's time": r"\d{4}-\d\d-\d\d|\d\d:\d\d(?! [A-Z]{3})",
}


def faults(pages):
    return {
        (address.partition("?")[0], kind, page.text[max(found.start() - 30, 0) : found.end() + 20])
        for address, page in pages.items()
        for kind, pattern in FORBIDDEN.items()
        for found in re.finditer(pattern, page.text)
    }


def test_no_page_of_the_demo_speaks_the_codes_language(tmp_path):
    path = str(tmp_path / "shop.db")
    with (
        open_shop(path) as token,
        earmark.connect(path) as ledger,
        running(create_app(ledger)) as url,
    ):
        admin = Person(url)
        with admin.http:
            admin.sign_in(token)
            # The month's plain refunds are all alike, and the morning's records come first.
            pages = crawl(
                admin,
                *("./", "find?id=A-2104", "find?id=A-2112", "operations"),
                most_alike=lambda kind: (
                    20 if "id" in kind else 5 if "path" in kind else len(kind) < 4
                ),
            )
    assert {address.partition("?")[0] or "inbox" for address in pages} == set(PAGES)
    assert faults(pages) == set()
    everything = " ".join(page.text for page in pages.values())
    for shown in (
        "Reversed",
        "In progress",
        "Already paid",
        "On trial",
        "standing approval of dana",
    ):
        assert shown in everything


@pytest.mark.backends("sqlite")
def test_no_refusal_of_a_form_or_an_address_speaks_it_either(ledger, clock, person):
    made, admin = populate(ledger, clock), person("admin")
    ledger.set_budget("acme", reconcilers="bea")
    spender, pages = (
        person("spender"),
        crawl(admin, most_alike=lambda kind: 9 * ("id" in kind) or len(kind) < 3),
    )
    forms = [form for page in pages.values() for form in page.forms if form[0] in FORMS]
    typed = {
        "outcome": "applied",
        "note": "Seen",
        "reason": "Why not",
        "limit": "5",
        "lasts": "1 day",
    }
    for n, (action, fields) in enumerate(forms):
        pages[f"{action}?not allowed {n}"] = spender.post(
            action, fields | typed | spender.get("").form("sign-out")
        )
        pages[f"{action}?incomplete {n}"] = admin.post(action, fields | {"cost": "1,2,3"})
        for attempt in ("first", "late"):
            pages[f"{action}?{attempt} {n}"] = admin.post(action, fields | typed)
    clock.advance(timedelta(days=2))
    for address in (
        "quote",
        "jobs?state=x",
        "budget?path=x",
        "find?id=x",
        f"quote?id={made.granted.id}",
        "sign-in",
    ):
        pages[address] = admin.get(address)
    assert {page.status for page in pages.values()} == {200, 400, 403, 404, 409}
    assert faults(pages) == set()


def test_the_glossary_has_words_for_every_state_and_code():
    assert set(glossary.PAYMENTS) == set(earmark.OperationState)
    assert set(glossary.JOBS) == set(JobState)
    assert set(glossary.EVENTS) == set(Outcome) - {Outcome.DUPLICATE}
    assert len({glossary.of_refusal(code) for code in earmark.Code}) == len(earmark.Code)


@pytest.mark.parametrize(
    ("amount", "words"),
    [
        ("46.5 USD", "46.50 USD"),
        ("12000 USD", "12,000.00 USD"),
        ("0.000125 USD", "0.000125 USD"),
        ("1500 JPY", "1,500 JPY"),
        ("1 calls", "1 call"),
        ("2500 tokens", "2,500 tokens"),
    ],
)
def test_amounts_are_exact_and_in_one_style(amount, words):
    assert display.money(earmark.Amount.parse(amount)) == words


def test_the_ledgers_reasons_are_reworded_and_a_persons_are_not():
    rejected = "luis rejected 40.5 USD for order 7 at 2026-03-02 23:30:48 UTC: a fraud"
    assert glossary.of_reason(rejected, ZoneInfo("Asia/Dubai")) == (
        "Earlier, luis rejected 40.50 USD for order 7 on 3 Mar 2026, 03:30 UTC+04: a fraud."
    )
    assert glossary.of_reason("Only 5 USD was quoted!", UTC) == "Only 5 USD was quoted!"
