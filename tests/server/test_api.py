"""The API as another language sees it, and the client as Python does."""

import asyncio
import hashlib
import re
from decimal import Decimal

import pytest
from support.programs import free_port
from support.spending import figures, refused, reserved

import earmark
from earmark.ledger import client
from earmark.server import create_app

QUOTE = {"budget": "task", "amount": "60 SYN", "action": "buy"}


def test_a_refusal_is_a_problem_with_its_code_and_facts(site):
    reserved(site.connect("alice"), "first", "70 SYN")
    token = site.ledger.create_token("alice")
    quote = site.post("quote", token, **QUOTE).json()
    approval = site.post("approve", token, quote_id=quote["id"], digest=quote["digest"]).json()
    answer = site.post("reserve", token, id="op", quote_id=quote["id"], approval_id=approval["id"])
    assert (answer.status_code, answer.headers["content-type"]) == (402, "application/problem+json")
    problem = answer.json()
    assert (problem["status"], problem["code"]) == (402, "over_budget")
    assert problem["facts"]["requested"] == "60 SYN"
    assert problem["facts"]["balance"]["available"] == "30 SYN"
    assert [hold["operation_id"] for hold in problem["facts"]["holds"]] == ["first"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"{", "Not valid JSON"),
        (b"[]", "takes a JSON object"),
        (b"\xff", "not UTF-8"),
        (b"", "'path' is required"),
        (b'{"paht": "task"}', "Did you mean 'path'"),
        (b'{"path": "task", "path": "other"}', "twice"),
        (b'{"path": "task", "actor": "admin"}', "'actor' is not a known key"),
        (b'{"path": "\\ud800"}', "path"),
        (b'{"path": NaN}', "not JSON"),
        pytest.param(b"[" * 200_000, "nested", id="deep"),
    ],
)
def test_a_bad_body_is_a_400_that_names_the_cause(site, body, words):
    headers = {"authorization": f"Bearer {site.token}"}
    answer = site.http.post("/v1/balances", content=body, headers=headers)
    assert (answer.status_code, answer.json()["code"]) == (400, "invalid_input")
    assert words in answer.json()["detail"]


def test_a_wrong_address_or_method_is_a_problem_too(site):
    for answer, status in (
        (site.post("balance"), 404),
        (site.http.get("/v2/a/b"), 404),
        (site.http.get("/v1/balances"), 405),
    ):
        assert (answer.status_code, answer.json()["status"]) == (status, status)
        assert "/openapi.json" in answer.json()["detail"]


def test_a_cursor_walks_every_record_once(site, clock):
    alice = site.ledger.acting_as("alice")
    for number in range(5):
        reserved(alice, f"op-{number}", "1 SYN")
    pages, after = [], None
    while not pages or after:
        page = site.post("operations", limit=2, after=after).json()
        pages.append([operation["id"] for operation in page["items"]])
        after = page["next"]
        clock.advance(1)
        reserved(alice, f"newer-{len(pages)}", "1 SYN")
    assert pages == [["op-4", "op-3"], ["op-2", "op-1"], ["op-0"]]
    assert site.post("operations", limit=1001).status_code == 400
    assert site.post("operations", after="nonsense").status_code == 400


def test_numbers_and_names_cross_the_wire_exactly(site):
    site.ledger.set_budget("task", spenders="zoë 100%")
    args = {"id": 2**63 - 1, "price": Decimal("0.1000000000000000000001"), "text": "\u2028😀\0"}
    quote = site.connect().acting_as("zoë 100%").quote(**QUOTE | {"args": args})
    assert (quote.args, quote.proposer) == (args, "zoë 100%")
    assert site.ledger.review(quote.id).quote == quote


def test_an_async_client_runs_actions_at_once_within_the_limit(site, receiver):
    @earmark.action(cost="30 SYN", key="{order}")
    async def buy(order: int):
        return receiver.apply(earmark.current_call()).result

    async def main():
        token = site.ledger.create_token("alice")
        async with await earmark.connect_async(site.url, token=token) as alice, alice.task("task"):
            return await asyncio.gather(*map(buy, range(8)), return_exceptions=True)

    refusals = [answer for answer in asyncio.run(main()) if isinstance(answer, earmark.OverBudget)]
    assert (len(refusals), receiver.effects) == (5, 3)
    assert figures(site.ledger) == (0, 90, 0, 10)


def test_a_token_stops_working_when_it_expires_or_is_revoked(serve, database, clock):
    site = serve(database)
    admin = site.connect()
    brief, lasting = admin.create_token("alice", expires_in=60), admin.create_token("dana")
    clock.advance(59)
    assert [site.post("whoami", token).json() for token in (brief, lasting)] == ["alice", "dana"]
    clock.advance(1)
    assert site.post("quote", brief, **QUOTE).status_code == 401
    site.ledger.revoke_token(admin.tokens("dana")[0].id)
    with earmark.connect(site.url, token=lasting) as dana, refused("denied", "revoked"):
        dana.inbox()


def test_only_a_tokens_hash_is_stored_and_it_signs_nobody_in(site, tmp_path):
    token = site.connect().create_token("alice", note="CI")
    sha256 = hashlib.sha256(token.encode())
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("earmark.db*"))
    assert sha256.digest() in stored
    assert token.removeprefix("earmark_").encode() not in stored
    [listed] = site.post("tokens", actor="alice").json()["items"]
    assert (listed.pop("task"), listed.pop("labels")) == (None, {})
    assert set(listed) == {"id", "actor", "created_at", "expires_at", "revoked_at", "note"}
    for public in (sha256.hexdigest(), listed["id"]):
        assert site.post("whoami", public).status_code == 401


def test_a_narrow_token_cannot_widen_itself(site):
    with refused("denied", "Only an admin may act as another"):
        site.connect("alice").acting_as("admin").set_budget("task", limits="1000 SYN")
    assert figures(site.ledger) == (0, 0, 0, 100)


@pytest.mark.parametrize(
    "url", ["http://", "http://a:secret@127.0.0.1", "http://127.0.0.1?t=secret"]
)
def test_a_bad_address_is_refused_and_not_repeated(url):
    with refused("invalid_input", "address") as caught:
        earmark.connect(url)
    assert "secret" not in str(caught.value)


def test_no_server_is_unavailable(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0,))
    url = f"http://127.0.0.1:{free_port()}"
    with earmark.connect(url, token="t") as ledger, refused("unavailable", "earmark serve"):
        ledger.budgets()


def test_a_closed_client_says_so(site):
    (ledger := site.connect()).close()
    with refused("unavailable", "closed"):
        ledger.budgets()


def test_the_app_needs_the_database_and_an_admin(site):
    for ledger in (site.connect(), site.ledger.acting_as("alice"), "earmark.db"):
        with refused("invalid_input", "needs the database"):
            create_app(ledger)


def test_the_document_suits_a_code_generator(site):
    answer = site.http.get("/openapi.json")
    schemas = answer.json()["components"]["schemas"]
    assert all(re.fullmatch("[A-Z][A-Za-z]+", name) for name in schemas)
    assert set(re.findall('"#/components/schemas/([^"]+)"', answer.text)) == set(schemas)
    assert "job_id" in schemas["Operation"]["required"]
    assert schemas["Event"]["required"] == ["id", "workflow"]
    assert "None" not in answer.text
