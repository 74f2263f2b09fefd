"""Signing in, and what keeps other sites and old cookies out."""

from datetime import timedelta

import pytest
from fastapi import FastAPI
from support.console import asked
from support.server import running

from earmark.server import create_app
from earmark.values.errors import Unavailable

pytestmark = pytest.mark.backends("sqlite")


def cookie_of(page, name):
    answers = [*page.response.history, page.response]
    lines = [line for answer in answers for line in answer.headers.get_list("set-cookie")]
    [line] = [line for line in lines if line.startswith(f"{name}=")]
    return set(line.lower().split("; ")[1:])


def test_the_token_goes_into_a_guarded_cookie_and_onto_no_page(ledger, person):
    dana, token = person(), ledger.create_token("dana")
    inbox = dana.sign_in(f"  {token}\n")
    assert (inbox.status, inbox.path) == (200, "/")
    assert cookie_of(inbox, "earmark_token") == {"httponly", "samesite=lax"}
    assert token not in inbox.html


def test_the_cookie_is_secure_behind_a_proxy_that_ends_tls(ledger, person, url):
    dana = person()
    fields = dana.get("sign-in").form("sign-in") | {"token": ledger.create_token("dana")}
    answer = dana.post("sign-in", fields, origin=url.replace("http:", "https:"))
    assert cookie_of(answer, "earmark_token") == {"httponly", "samesite=lax", "secure"}


@pytest.mark.parametrize("token", ["", "earmark_" + "0" * 64, "päss\u202e", "x" * 5000])
def test_a_wrong_token_signs_nobody_in(person, token):
    stranger = person()
    refused = stranger.sign_in(token)
    assert refused.status == 401
    assert "not known, or has expired" in refused.text
    assert stranger.get("budgets").path == "/sign-in?back=budgets"


@pytest.mark.parametrize("end", ["signs out", "revoked", "expires"])
def test_a_sign_in_ends(ledger, agent, person, clock, end):
    quote, dana = asked(agent), person()
    inbox = dana.sign_in(ledger.create_token("dana", expires_in=60))
    if end == "signs out":
        assert "You are signed out." in dana.submit(inbox, "sign-out").text
    elif end == "revoked":
        ledger.revoke_token(ledger.tokens("dana")[0].id)
    else:
        clock.advance(timedelta(seconds=60))
    assert dana.get("").path == "/sign-in"
    assert dana.submit(inbox, "approve").status == 401
    assert ledger.review(quote.id).approval.state == "pending"


def test_a_form_is_taken_only_from_this_persons_own_page(ledger, agent, person):
    quote, dana, luis = asked(agent), person("dana"), person("luis")
    form = dana.get("").form("approve")
    forged = [
        dana.post("approve", {name: form[name] for name in ("id", "digest")}),
        dana.post("approve", form | {"csrf": "é"}),
        dana.post("approve", luis.get("").form("approve")),
        dana.post("approve", form, origin="https://elsewhere.example"),
        dana.post("approve", form, origin="null"),
        dana.post("approve", form, **{"sec-fetch-site": "cross-site"}),
        dana.post("approve", form, **{"sec-fetch-site": "same-site"}),
        dana.post("sign-out", {}),
        person().post("sign-in", {"token": ledger.create_token("luis")}),
    ]
    assert [page.status for page in forged] == [403] * 9
    assert ledger.review(quote.id).approval.state == "pending"
    assert dana.post("approve", form, **{"sec-fetch-site": "same-origin"}).status == 200
    assert ledger.review(quote.id).approval.state == "granted"


def test_a_form_does_not_outlive_a_change_of_person(ledger, agent, person):
    quote, shared = asked(agent), person("dana")
    inbox = shared.get("")
    shared.sign_in(ledger.create_token("luis"))
    assert shared.submit(inbox, "approve").status == 403
    assert ledger.review(quote.id).approval.state == "pending"


def test_every_answer_forbids_framing_inline_code_and_other_hosts(person):
    dana, stranger = person("dana"), person()
    pages = [dana.get(address) for address in ("", "find?id=x", "jobs?state=x", "console.js")]
    pages += [stranger.get("budgets"), stranger.post("approve", {}), dana.post("approve", {})]
    assert [page.status for page in pages] == [200, 404, 400, 200, 200, 401, 403]
    for answer in (one for page in pages for one in (*page.response.history, page.response)):
        policy = dict(
            p.split(" ", 1) for p in answer.headers["content-security-policy"].split("; ")
        )
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert policy["script-src"] == policy["form-action"] == "'self'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert answer.headers["x-frame-options"] == "DENY"
        assert answer.headers["x-content-type-options"] == "nosniff"
    assert pages[0].response.headers["cache-control"] == "no-store"


def test_signing_in_leads_only_to_a_page_of_the_console(ledger, person):
    token, dana = ledger.create_token("dana"), person()
    dana.http.follow_redirects = False
    for back in (
        "//elsewhere.example",
        "https://elsewhere.example",
        "../v1/x",
        "\\\\a",
        "a\r\nb: c",
    ):
        answer = dana.submit(dana.get("sign-in"), "sign-in", token=token, back=back)
        assert answer.response.headers["location"] == "./"


@pytest.mark.parametrize("prefix", ["", "/ops/money"])
def test_a_notifications_link_works_through_sign_in(ledger, agent, person, prefix):
    quote, host = asked(agent), FastAPI()
    host.mount(prefix, create_app(ledger))
    with running(host) as url:
        dana = person(at=url + prefix)
        gate = dana.get("find", id=quote.id)
        assert gate.path.startswith(f"{prefix}/sign-in?")
        gate = dana.submit(gate, "sign-in", token="mistyped")
        request = dana.submit(gate, "sign-in", token=ledger.create_token("dana"))
        assert request.path == f"{prefix}/quote?id={quote.id}"
        assert "You approved Buy for 60.00 USD." in dana.submit(request, "approve").text
        assert {cookie.path for cookie in dana.http.cookies.jar} == {prefix or "/"}


def test_a_host_app_can_say_who_is_signed_in(ledger, agent, person):
    quote = asked(agent)
    with running(create_app(ledger, authenticate=lambda r: r.headers.get("x-user"))) as url:
        dana = person(at=url)
        for address in ("", "sign-in"):
            gate = dana.get(address)
            assert (gate.status, gate.actions) == (401, set())
        dana.http.headers["x-user"] = "dana"
        inbox = dana.get("")
        assert "Sign out" not in inbox.html
        assert dana.post("approve", inbox.form("approve") | {"csrf": ""}).status == 403
        dana.submit(inbox, "approve")
    assert "dana" in ledger.review(quote.id).approval.votes


@pytest.mark.backends("postgres")
def test_any_copy_of_the_server_takes_anothers_cookie_and_form(ledger, reopen, agent, person, url):
    quote, dana = asked(agent), person("dana")
    inbox = dana.get("")
    with running(create_app(reopen())) as other:
        dana.http.base_url = other
        answer = dana.submit(inbox, "approve")
        assert str(answer.response.url) == f"{other}/"
        assert "You approved Buy for 60.00 USD." in answer.text
    dana.http.base_url = url
    assert "Nothing needs you" in dana.get("").text
    assert ledger.review(quote.id).approval.state == "granted"


def test_a_ledger_that_is_down_tells_only_the_log_where_it_is(ledger, person, monkeypatch, caplog):
    async def down(request):
        raise Unavailable("db.internal refused the connection.")

    dana = person("dana")
    monkeypatch.setattr(ledger._session.backend, "run_async", down)
    page = dana.get("budgets")
    assert page.status == 503
    assert "cannot reach its records" in page.text
    assert "db.internal" not in page.html
    assert "db.internal" in caplog.text


def test_two_links_opened_while_signed_out_each_lead_to_their_request(ledger, agent, person):
    quotes, dana, token = [asked(agent), asked(agent)], person(), ledger.create_token("dana")
    gates = [dana.get("find", id=quote.id) for quote in quotes]
    landed = [dana.submit(gate, "sign-in", token=token) for gate in gates]
    assert [page.path for page in landed] == [f"/quote?id={quote.id}" for quote in quotes]
    assert [dana.submit(page, "approve").status for page in landed] == [200, 200]


def test_a_token_that_expires_in_a_form_leads_back_to_the_request(ledger, agent, person, clock):
    quote, dana = asked(agent), person()
    inbox = dana.sign_in(ledger.create_token("dana", expires_in=60))
    clock.advance(timedelta(seconds=60))
    gate = dana.submit(inbox, "approve")
    page = dana.submit(gate, "sign-in", token=ledger.create_token("dana"))
    assert page.path == f"/quote?id={quote.id}"
    # The inbox in another tab is from the earlier sign-in. It too leads to the request.
    again = dana.submit(inbox, "approve")
    assert (again.status, ledger.review(quote.id).approval.state) == (403, "pending")
    assert dana.submit(again, "approve").banner[0] == "good"
