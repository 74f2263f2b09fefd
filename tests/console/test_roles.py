"""Every page and form, as every role, as another tenant and signed out."""

from urllib.parse import urlencode

import pytest
from support.sql import sql
from support.tenants import ACTORS, populate

from earmark.console.forms import FORMS
from earmark.console.lists import Filters
from earmark.console.routes import PAGES

READERS = {"admin", "spender", "approver", "reconciler", "worker"}
LISTS = ["", "budgets", "operations", "events", "jobs", "report", "answered"]


@pytest.fixture
def made(ledger, clock):
    return populate(ledger, clock)


def records(made):
    """The pages about something of acme's."""
    return [
        ("quote", {"id": made.asked.id}),
        ("operation", {"id": "acme-sent"}),
        ("event", {"source": "acme-feed", "id": "acme-1"}),
        ("job", {"id": made.failed}),
        ("budget", {"path": "acme"}),
        ("find", {"id": "acme-paid"}),
        ("why", {"id": made.running}),
        *((page, {"budget": "acme"}) for page in LISTS[2:]),
        *((f"{page}.csv", {"budget": "acme"}) for page in LISTS[2:]),
        ("label", {"name": "order", "value": "1", "budget": "acme"}),
    ]


def contents(database):
    tables = [
        "journal",
        "quotes",
        "approvals",
        "operations",
        "budgets",
        "counters",
        "events",
        "jobs",
        "tokens",
        "grants",
        "answers",
    ]
    return {table: sorted(map(repr, sql(database, f"SELECT * FROM {table}"))) for table in tables}


def test_people_read_only_what_their_roles_allow_and_reading_changes_nothing(
    ledger, made, person, database
):
    ledger.approve(made.granted.id, made.granted.digest)
    covered = {page.removesuffix(".csv") for page, _ in records(made)}
    assert covered | {*LISTS[1:], "inbox"} == set(PAGES)
    people = {actor: person(actor) for actor in ACTORS}
    before = contents(database)
    for actor, someone in people.items():
        for address in LISTS:
            page = someone.get(address)
            assert page.status == 200, (actor, address)
            readers = READERS if address else {"admin", "approver"}
            assert ("acme" in page.html) == (actor in readers), (actor, address)
        for address, parameters in records(made):
            page = someone.get(address, **parameters)
            assert page.status == (200 if actor in READERS else 404), (actor, address)
            unasked = page.html
            for given in parameters.values():
                unasked = unasked.replace(given, "")
            if actor not in READERS:
                assert "acme" not in unasked and "USD" not in unasked, (actor, address)
    stranger = person()
    for address in LISTS + [f"{page}?{urlencode(given)}" for page, given in records(made)]:
        page = stranger.get(address)
        assert page.actions == {"sign-in"} and "acme" not in page.text, address
    approval = people["admin"].get("quote", id=made.asked.id).form("approve")
    assert {people["admin"].get(name, **approval).status for name in FORMS} == {405}
    assert contents(database) == before


@pytest.mark.backends("sqlite")
def test_each_form_is_offered_to_and_taken_from_the_right_roles_alone(
    ledger, made, person, database
):
    deciders = {"admin", "approver"}
    ledger.set_budget("acme/cold")
    ledger.freeze("acme/cold")
    ledger.grant("acme", "5 USD", expires_in=60)
    forms = {
        "approve": (deciders, f"quote?id={made.asked.id}"),
        "reject": (deciders, f"quote?id={made.asked.id}"),
        "revoke": (deciders, f"quote?id={made.granted.id}"),
        "resolve": (deciders, "operation?id=acme-sent"),
        "grant": (deciders, f"quote?id={made.asked.id}"),
        "revoke-grant": (deciders, "budget?path=acme"),
        "cancel": ({"admin", "spender"}, "operation?id=acme-held"),
        "freeze": ({"admin"}, "budget?path=acme"),
        "unfreeze": ({"admin"}, "budget?path=acme/cold"),
        "retry-job": ({"admin"}, f"job?id={made.failed}"),
        "cancel-job": ({"admin"}, f"job?id={made.pending}"),
        "readmit": ({"admin"}, "event?source=acme-feed&id=acme-refused"),
    }
    assert set(forms) == set(FORMS)
    people, stranger = {actor: person(actor) for actor in ACTORS}, person()
    typed = {"outcome": "applied", "note": "x", "reason": "x", "limit": "5", "lasts": "1 day"}
    before = contents(database)
    for action, (allowed, address) in forms.items():
        fields = people["admin"].get(address).form(action) | typed
        assert stranger.post(action, fields).status == 401
        for actor, someone in people.items():
            page = someone.get(address)
            assert (action in page.actions) == (actor in allowed), (actor, action)
            if actor not in allowed:
                answer = someone.post(action, fields | page.form("sign-out"))
                assert answer.status in (403, 404), (actor, action)
                assert actor in READERS or "USD" not in answer.html
    assert contents(database) | {"journal": 0} == before | {"journal": 0}


def test_bad_addresses_get_a_page_that_says_what_is_wrong(made, person):
    admin = person("admin")
    values = ["\0", "a\nb", "\u202e", "%", "' OR ''='", "<x>", "../..", "-1", "9" * 30, "x" * 9000]
    good = dict(records(made))
    for page, query in PAGES.items():
        shared = set(Filters._fields) if page in ("events", "jobs", "answered") else set()
        for name in set(query.parameters) - shared - {"rows_only"}:
            for value in values:
                answer = admin.get(page, **good.get(page, {}) | {name: value})
                assert answer.status in (200, 400, 404), (page, name, value)
                assert answer.text and "<x>" not in answer.html
    for address, status in {
        "quote": 400,
        "event?id=acme-1": 400,
        "operations?until=0001-01-01": 400,
        "operations?until=9999-12-31": 400,
        "operations?since=2026-03-02&until=2026-03-01": 400,
        "operations?value=A-1": 400,
        "report?since=1970-01-02&until=9000-01-01": 200,
        "report.csv?by=Not+a+label": 400,
        "operations?before=0": 200,
        "operations?after=3130": 400,
        "operations?unheard=of&state=": 200,
        "why?id=%ff%fe": 404,
        "find?id=+": 200,
    }.items():
        assert admin.get(address).status == status, address


def test_what_is_another_tenants_looks_the_same_as_what_does_not_exist(made, person):
    rival = person("rival")
    for address, given in records(made):
        missing = {
            name: "none" if name in ("id", "path", "budget") else v for name, v in given.items()
        }
        theirs, nothing = rival.get(address, **given), rival.get(address, **missing)
        sought = given.get("id", "none")
        assert (theirs.status, theirs.html.replace(sought, "none")) == (404, nothing.html), address
