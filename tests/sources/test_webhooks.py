"""POST /hooks/SOURCE, on the real server."""

import json
import subprocess
from datetime import UTC, datetime
from urllib.parse import urlencode

import httpx2
import pytest
import standardwebhooks
import stripe
from cloudevents.core.bindings.http import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent
from hypothesis import given
from hypothesis import strategies as st
from support import awkward, postgres
from support.senders import OTHER, SECRET, SIGNED, UNTIMED, declare, outcomes, signed
from support.server import serve_process, served, token_for
from support.sql import sql

import earmark
from earmark.admission.sources import Source, SourceKind
from earmark.sources import webhooks

# Each kind finds the id d1 and the type order.paid in this, or in the headers that go with it.
BODY = (
    b'{"id": "d1", "type": "order.paid", "action": "paid", "order": "o7", '
    b'"event_id": "d1", "event": {"type": "order.paid", "order": "o7"}}'
)
ROUTE = {"on": "order.paid", "workflow": "w"}
BATCH = {"content-type": "application/cloudevents-batch+json"}
sqlite_only = pytest.mark.backends("sqlite")
each_signed = pytest.mark.parametrize("kind", SIGNED)


def post(http, kind, body=BODY, headers=None, **signing):
    headers = signed(kind, body, **signing) if headers is None else headers
    return http.post("/hooks/shop", content=body, headers=headers)


def stored(database):
    counts = "SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM journal)"
    return sql(database, counts)


@each_signed
def test_a_signed_webhook_is_committed_before_it_is_answered(ledger, http, kind):
    declare(ledger, kind, ROUTE)
    first = post(http, kind)
    [job] = ledger.jobs()
    assert first.json() == {
        "decisions": [{"outcome": "admitted", "job_id": job.id, "original": None, "reason": None}]
    }
    assert (job.source, job.event.id, job.event.data) == ("shop", "d1/w", json.loads(BODY))
    assert outcomes(post(http, kind, age=200)) == ["duplicate"]
    assert outcomes(post(http, kind, BODY.replace(b"o7", b"o8"))) == ["conflict"]
    assert outcomes(post(http, kind, BODY.replace(b"paid", b"lost"), topic="order.lost")) == []
    assert len(ledger.jobs()) == 1


@sqlite_only
@each_signed
def test_a_bad_signature_is_401_and_stores_nothing(ledger, database, http, kind):
    declare(ledger, kind, ROUTE)
    before, good = stored(database), signed(kind, BODY)
    refused = [
        post(http, kind, secret=OTHER),
        post(http, kind, headers={}),
        post(http, kind, BODY + b" ", good),
        post(http, kind, b"{not json", good),
        post(http, kind, headers={name: value[:-1] for name, value in good.items()}),
        post(http, kind, headers={name: value.encode() + b"\xe9" for name, value in good.items()}),
    ]
    if kind not in UNTIMED:
        refused += [post(http, kind, age=400), post(http, kind, age=-400)]
    if kind == "standard-webhooks":
        refused += [post(http, kind, headers=good | {"webhook-id": "d2"})]
    assert {(one.status_code, one.json()["code"]) for one in refused} == {(401, "denied")}
    assert stored(database) == before


@sqlite_only
@each_signed
def test_either_of_two_secrets_signs_and_an_unset_one_does_not(ledger, http, kind, monkeypatch):
    declare(ledger, kind, ROUTE, secret_env=["HOOK_SECRET", "NEXT_SECRET"])
    assert post(http, kind, secret=OTHER).status_code == 401
    monkeypatch.setenv("NEXT_SECRET", OTHER + "\n")
    assert outcomes(post(http, kind, secret=OTHER)) + outcomes(post(http, kind)) == [
        "admitted",
        "duplicate",
    ]
    monkeypatch.delenv("NEXT_SECRET")
    monkeypatch.setenv("HOOK_SECRET", "")
    assert post(http, kind).status_code == 401
    if kind != "standard-webhooks":
        assert post(http, kind, secret="").status_code == 401


@sqlite_only
@pytest.mark.parametrize(
    ("kind", "header", "listed"),
    [
        ("stripe", "stripe-signature", "v1=00,v0=ab,{}"),
        ("standard-webhooks", "webhook-signature", "v1,AAAA v2a,AAAA {}"),
    ],
)
def test_any_of_several_signatures_may_match_in_the_right_scheme(
    ledger, http, kind, header, listed
):
    declare(ledger, kind, ROUTE)
    good = signed(kind, BODY)
    other_scheme = good[header].replace("v1", "v0", 1)
    assert post(http, kind, headers=good | {header: other_scheme}).status_code == 401
    several = good | {header: listed.format(good[header])}
    assert outcomes(post(http, kind, headers=several)) == ["admitted"]


@sqlite_only
def test_githubs_published_signature_passes_and_its_body_is_not_json(ledger, http, monkeypatch):
    declare(ledger, "github", ROUTE)
    monkeypatch.setenv("HOOK_SECRET", "It's a Secret to Everybody")
    published = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = signed("github", b"") | {"x-hub-signature-256": published}
    assert outcomes(post(http, "github", b"Hello, World!", headers)) == ["unreadable"]


@sqlite_only
def test_githubs_form_is_the_same_event_as_its_json(ledger, http):
    declare(ledger, "github", ROUTE)
    body = BODY.replace(b"o7", "a+b & c%\xe9".encode())
    assert outcomes(post(http, "github", urlencode({"payload": body}).encode())) == ["admitted"]
    assert outcomes(post(http, "github", body)) == ["duplicate"]
    assert post(http, "github", id="").status_code == 400


@sqlite_only
def test_stripes_count_of_pending_webhooks_is_not_content(ledger, http):
    declare(ledger, "stripe", ROUTE)
    copies = [BODY[:-1] + b', "pending_webhooks": %d}' % count for count in (2, 1)]
    assert [outcomes(post(http, "stripe", one)) for one in copies] == [["admitted"], ["duplicate"]]


@sqlite_only
@each_signed
def test_half_an_emoji_does_not_stop_an_event(ledger, http, kind):
    declare(ledger, kind, ROUTE)
    body = BODY.replace(b"o7", rb"\ud83d\ude00 \\ud83d \uDE00 \ud83d\ud83d\ude00 \\\ud83d")
    assert [outcomes(post(http, kind, body)) for _ in "12"] == [["admitted"], ["duplicate"]]
    [job] = ledger.jobs()
    assert job.event.data["order"] == "\U0001f600 \\ud83d \ufffd \ufffd\U0001f600 \\\ufffd"


@sqlite_only
@each_signed
def test_every_sender_is_told_200_for_a_signed_body_that_is_not_json(ledger, http, kind, caplog):
    declare(ledger, kind, ROUTE)
    assert [outcomes(post(http, kind, b"<order/>")) for _ in "12"] == [["unreadable"]] * 2
    [kept] = ledger.events()
    assert kept.data == "<order/>" and "Not valid JSON" in kept.reason
    assert len(ledger.jobs()) == 0 and "shop could not be read" in caplog.text


def test_a_signed_body_that_cannot_be_read_is_recorded_with_its_cause(ledger, http):
    declare(ledger, "github", ROUTE)
    causes = {b"": "Not valid JSON", b"[]": "a JSON object"} | {
        b'{"action": "paid", "x": %s}' % text: cause
        for text, cause in awkward.REFUSED.values()
        if cause != "lone surrogate"
    }
    for body, cause in causes.items():
        response = post(http, "github", body)
        assert outcomes(response) == ["unreadable"]
        assert cause in response.json()["decisions"][0]["reason"]
    assert (len(ledger.events()), len(ledger.jobs())) == (len(causes), 0)
    assert ledger.verify().ok
    kept = b'{"action": "paid", "x": %s}' % awkward.KEPT
    assert outcomes(post(http, "github", kept)) == ["admitted"]


def test_what_a_route_cannot_read_is_recorded_and_gets_in_once_it_is_mended(ledger, http):
    declare(ledger, "github", ROUTE | {"resource": "ordr"})
    ledger.set_resource("o7")
    assert outcomes(post(http, "github")) + outcomes(post(http, "github")) == ["unreadable"] * 2
    [kept] = ledger.events()
    assert "resource = 'ordr'" in kept.reason and kept.data == json.loads(BODY)
    ledger.set_source("shop", routes=ROUTE | {"resource": "order"})
    assert outcomes(post(http, "github")) == ["admitted"]
    ledger.set_source("shop", routes=ROUTE | {"resource": "type"})
    assert outcomes(post(http, "github")) == ["duplicate"]
    assert ledger.verify().ok


def test_a_route_labels_the_job_and_picks_its_tenant_from_the_signed_body(ledger, http):
    route = {"workflow": "w", "labels": {"customer": "customer.id"}, "resource": "order"}
    route |= {"spend_from": "join('/', [shop, 'support'])"}
    declare(ledger, "shopify", route, authoritative=True)
    for path in ("acme", "acme/support", "bolt", "bolt/support"):
        ledger.set_budget(path, limits="10 USD", spenders="agent")
    ledger.set_workflow("w", budgets=["*/support"])
    ledger.set_resource("acme/o7")

    def order(id, **fields):
        body = json.dumps({"customer": {"id": 77}, "order": "acme/o7"} | fields).encode()
        unsigned = {"x-shopify-shop-domain": "bolt"}
        return outcomes(post(http, "shopify", body, signed("shopify", body, id=id) | unsigned))

    assert order("1", shop="acme") == ["admitted"]
    assert order("2", shop="nobody") + order("3", shop="bolt") == ["denied", "denied"]
    assert order("4") + order("5", shop="acme", order=None) == ["unreadable", "unreadable"]
    [job] = ledger.jobs()
    assert (job.budget, job.labels) == ("acme/support", {"customer": "77"})
    [kept] = ledger.events(id="5/w")
    assert (kept.budget, kept.labels) == ("acme/support", {"customer": "77"})
    assert ledger.verify().ok


@sqlite_only
def test_a_body_past_the_limit_is_413_and_one_under_it_is_taken(ledger, http):
    declare(ledger, "github", ROUTE)
    large = BODY.replace(b"o7", b"x" * (25 * 2**20), 1)
    headers = signed("github", large)
    assert post(http, "github", large, headers).status_code == 413
    assert post(http, "github", iter([large[:9], large[9:]]), headers).status_code == 413
    assert outcomes(post(http, "github", BODY.replace(b"o7", b"x" * 25_000_000, 1))) == ["admitted"]


@sqlite_only
def test_only_a_webhook_source_has_a_hook(ledger, http):
    ledger.set_source("plain", routes=ROUTE)
    for name in ("plain", "nobody", "no%00body"):
        assert http.post(f"/hooks/{name}", content=BODY).status_code == 404
    assert http.get("/hooks/plain").status_code == 405


def test_a_ledger_that_is_down_is_503_and_the_retry_gets_in(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with (
        postgres.own_cluster() as cluster,
        served(cluster.url) as (url, token),
        httpx2.Client(base_url=url, timeout=90) as http,
    ):
        with earmark.connect(url, token=token) as ledger:
            declare(ledger, "stripe", ROUTE)
        cluster.stop()
        down = post(http, "stripe")
        assert (down.status_code, down.headers["retry-after"]) == (503, "1")
        assert str(cluster.port) not in down.text
        cluster.start()
        assert outcomes(post(http, "stripe")) == ["admitted"]


@sqlite_only
def test_serve_says_which_sources_lack_their_secret(ledger, database):
    declare(ledger, "github", ROUTE, secret_env="UNSET_SECRET")
    ledger.set_source("garbled", kind="standard-webhooks", secret_env="GARBLED", routes=ROUTE)
    ledger.set_source("ready", kind="stripe", secret_env="GARBLED", routes=ROUTE)
    ledger.set_source("idle", kind="cloudevents")
    with serve_process(database, env={"GARBLED": "a!b"}, stderr=subprocess.PIPE) as (url, process):
        refused = httpx2.post(f"{url}/hooks/shop", content=BODY, headers=signed("github", BODY))
        process.terminate()
        said = process.stderr.read()
    assert refused.status_code == 401
    assert "shop has no secret" in said and "Set UNSET_SECRET" in said
    assert "Set GARBLED as whsec_" in said and "idle has no routes" in said
    assert "source ready" not in said


@pytest.fixture
def publish(ledger, http):
    declare(ledger, "cloudevents", ROUTE, publishers="feed")
    token = {"authorization": f"Bearer {token_for(ledger, 'feed')}"}
    return lambda body, headers: http.post("/hooks/shop", content=body, headers=headers | token)


def envelope(id="1", **more):
    return {"specversion": "1.0", "type": "order.paid", "source": "/shop", "id": id, **more}


def test_a_cloudevent_is_the_same_in_every_mode(ledger, publish):
    def copy(hour):
        at = datetime(2026, 3, 2, hour, tzinfo=UTC)
        more = {"subject": 'caf\xe9 "7" 100%', "seq": 5, "datacontenttype": "application/json"}
        return CloudEvent(envelope(time=at, **more), {"order": "o7"})

    binary, structured = to_binary_event(copy(1)), to_structured_event(copy(2))
    assert outcomes(publish(binary.body, binary.headers)) == ["admitted"]
    assert outcomes(publish(structured.body, structured.headers)) == ["duplicate"]
    quoted = binary.headers | {"ce-subject": r'"caf%C3%A9 \"7\" 100%25"'}
    assert outcomes(publish(binary.body, quoted)) == ["duplicate"]
    same = json.loads(structured.body)
    batch = [same | {"unset": None}, same | {"source": "/other"}, same | {"data": 1}]
    assert outcomes(publish(json.dumps(batch), BATCH)) == ["duplicate", "admitted", "conflict"]
    first = ledger.events(id="/shop#1/w", outcome="admitted")[0].data
    assert (first["subject"], first["data"]) == ('caf\xe9 "7" 100%', {"order": "o7"})


@sqlite_only
def test_half_an_emoji_does_not_stop_a_batch(ledger, publish):
    assert outcomes(publish(json.dumps([envelope(data="cut \ud83d")]), BATCH)) == ["admitted"]
    assert ledger.events()[0].data["data"] == "cut \ufffd"


@sqlite_only
def test_a_cloudevents_first_expiry_stands(publish):
    copies = [envelope(expirytime=f"{year}-01-01T00:00:00Z") for year in (2020, 2030)]
    assert outcomes(publish(json.dumps(copies), BATCH)) == ["expired", "duplicate"]


@sqlite_only
def test_a_batch_is_checked_whole_and_has_a_limit(ledger, publish):
    bad = publish(json.dumps([envelope(), envelope(id=None)]), BATCH)
    assert (bad.status_code, bad.json()["detail"]) == (400, "CloudEvent 2: 'id' is required.")
    many = [envelope(str(n)) for n in range(1001)]
    assert publish(json.dumps(many), BATCH).status_code == 413
    assert publish(json.dumps(envelope()), {"content-type": "application/json"}).status_code == 400
    assert len(ledger.events()) == 0
    assert outcomes(publish("[]", BATCH)) == []
    assert outcomes(publish(json.dumps(many[:1000]), BATCH)) == ["admitted"] * 1000


@sqlite_only
def test_cloudevents_need_a_publishers_token(ledger, http, publish):
    body = json.dumps([envelope()])
    for token, status in [("", 401), ("wrong", 401), (token_for(ledger, "agent"), 403)]:
        headers = BATCH | ({"authorization": f"Bearer {token}"} if token else {})
        assert http.post("/hooks/shop", content=body, headers=headers).status_code == status
    assert len(ledger.events()) == 0


def verifies(kind, headers, *chunks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOOK_SECRET", SECRET)
        try:
            seal = webhooks.seal_of(
                Source("shop", kind=SourceKind(kind), secret_env=("HOOK_SECRET",)), headers
            )
            for chunk in chunks:
                seal.update(chunk)
            seal.check()
        except earmark.Denied:
            return False
    return True


@given(st.sampled_from(SIGNED), st.text(min_size=1).map(str.encode), st.data())
def test_a_signature_covers_every_bit_however_the_body_arrives(kind, body, data):
    at, bit = data.draw(st.integers(0, len(body) - 1)), data.draw(st.integers(0, 7))
    headers = signed(kind, body)
    assert verifies(kind, headers, body[:at], body[at:])
    assert not verifies(kind, headers, body[:at], bytes([body[at] ^ 1 << bit]), body[at + 1 :])


@given(st.sampled_from(SIGNED), st.data())
def test_no_edit_of_the_headers_makes_another_secrets_signature_pass(kind, data):
    headers = signed(kind, BODY, OTHER)
    name = data.draw(st.sampled_from(sorted(headers)))
    at = data.draw(st.integers(0, len(headers[name])))
    noise = st.binary().map(lambda raw: raw.decode("latin-1")) | st.text(",= v1t.9\xb2")
    headers[name] = headers[name][:at] + data.draw(noise)
    assert not verifies(kind, headers, BODY)


@given(st.sampled_from(["stripe", "standard-webhooks"]), st.data())
def test_a_list_of_signatures_is_judged_as_its_senders_library_judges_it(kind, data):
    name, comma = ("stripe-signature", ",") if kind == "stripe" else ("webhook-signature", " ")
    headers, entries = signed(kind, BODY), []
    for signing in (headers, signed(kind, BODY, OTHER), signed(kind, BODY, age=1000)):
        for entry in signing[name].split(comma):
            entries += [entry, entry.replace("v1", "v0", 1), entry[:-2], entry + "0", entry.upper()]
    chosen = data.draw(st.lists(st.integers(0, len(entries) - 1), max_size=8))
    own = headers[name].split(comma) if data.draw(st.booleans()) else []
    at = data.draw(st.integers(0, len(chosen)))
    listed = [entries[number] for number in chosen]
    headers[name] = comma.join([*listed[:at], *own, *listed[at:]])
    try:
        if kind == "stripe":
            stripe.WebhookSignature.verify_header(BODY, headers[name], SECRET, tolerance=300)
        else:
            standardwebhooks.Webhook(SECRET).verify(BODY, headers)
    except (stripe.SignatureVerificationError, standardwebhooks.WebhookVerificationError):
        assert not verifies(kind, headers, BODY)
    else:
        assert verifies(kind, headers, BODY)
