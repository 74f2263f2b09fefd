"""Every page and form, as every role, as another tenant and signed out."""

from urllib.parse import urlencode

import pytest
from support.sql import sql
from support.tenants import ACTORS, populate

from earmark.console.forms import FORMS
from earmark.console.routes import PAGES

READERS = {"admin", "spender", "approver", "reconciler", "worker"}
LISTS = ["", "budgets", "operations", "events", "jobs"]


@pytest.fixture
def made(ledger, clock):
    return populate(ledger, clock)


def records(made):
    """The pages about something of acme's, with the status that an outsider gets."""
    return [
        (403, "quote", {"id": made.asked.id}),
        (403, "operation", {"id": "acme-sent"}),
        (404, "event", {"source": "acme-feed", "id": "acme-1"}),
        (403, "job", {"id": made.failed}),
        (403, "budget", {"path": "acme"}),
        (403, "find", {"id": "acme-paid"}),
        (403, "why", {"id": made.running}),
        *((403, page, {"budget": "acme"}) for page in ("operations", "events", "jobs")),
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
    ]
    return {table: sorted(map(repr, sql(database, f"SELECT * FROM {table}"))) for table in tables}


def test_people_read_only_what_their_roles_allow_and_reading_changes_nothing(
    made, person, database
):
    assert {page for _, page, _ in records(made)} | {*LISTS[1:], "inbox"} == set(PAGES)
    people = {actor: person(actor) for actor in ACTORS}
    before = contents(database)
    for actor, someone in people.items():
        for address in LISTS:
            page = someone.get(address)
            assert page.status == 200, (actor, address)
            readers = READERS if address else {"admin", "approver"}
            assert ("acme" in page.html) == (actor in readers), (actor, address)
        for refusal, address, parameters in records(made):
            page = someone.get(address, **parameters)
            assert page.status == (200 if actor in READERS else refusal), (actor, address)
            unasked = page.html
            for given in parameters.values():
                unasked = unasked.replace(given, "")
            if actor not in READERS:
                assert "acme" not in unasked and "USD" not in unasked, (actor, address)
    stranger = person()
    for address in LISTS + [f"{page}?{urlencode(given)}" for _, page, given in records(made)]:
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
    forms = {
        "approve": (deciders, f"quote?id={made.asked.id}"),
        "reject": (deciders, f"quote?id={made.asked.id}"),
        "revoke": (deciders, f"quote?id={made.granted.id}"),
        "resolve": (deciders, "operation?id=acme-sent"),
        "cancel": ({"admin", "spender"}, "operation?id=acme-held"),
        "freeze": ({"admin"}, "budget?path=acme"),
        "unfreeze": ({"admin"}, "budget?path=acme/cold"),
        "retry-job": ({"admin"}, f"job?id={made.failed}"),
        "cancel-job": ({"admin"}, f"job?id={made.pending}"),
        "readmit": ({"admin"}, "event?source=acme-feed&id=acme-refused"),
    }
    assert set(forms) == set(FORMS)
    people, stranger = {actor: person(actor) for actor in ACTORS}, person()
    before = contents(database)
    for action, (allowed, address) in forms.items():
        fields = people["admin"].get(address).form(action) | {"outcome": "applied", "note": "x"}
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
    good = {page: given for _, page, given in records(made)}
    for page, query in PAGES.items():
        shared = {"budget", "until", "before"} if page in ("events", "jobs") else set()
        for name in set(query.parameters) - shared:
            for value in values:
                answer = admin.get(page, **good.get(page, {}) | {name: value})
                assert answer.status in (200, 400, 404), (page, name, value)
                assert answer.text and "<x>" not in answer.html
    for address, status in {
        "quote": 400,
        "event?id=acme-1": 400,
        "operations?until=0001-01-01": 200,
        "operations?until=9999-12-31": 200,
        "operations?before=0": 200,
        "operations?after=3130": 400,
        "operations?unheard=of&state=": 200,
        "why?id=%ff%fe": 404,
        "find?id=+": 200,
    }.items():
        assert admin.get(address).status == status, address
