"""What is particular to Shopify, Zendesk, Slack and Svix, on the real server."""

import json

import pytest
from support.senders import OTHER, declare, outcomes, signed

import earmark
from earmark.sources import slack, standard_webhooks

pytestmark = pytest.mark.backends("sqlite")


@pytest.fixture
def send(http):
    def send(kind, payload, more=None, rename=("", ""), **signing):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        headers = signed(kind, body, **signing) | (more or {})
        headers = {name.replace(*rename): value for name, value in headers.items()}
        return http.post("/hooks/shop", content=body, headers=headers)

    return send


def ids(ledger):
    return sorted(job.event.id for job in ledger.jobs())


def test_shopify_is_known_by_its_webhook_id_under_either_name(ledger, send):
    declare(ledger, "shopify", {"on": "refunds/*", "workflow": "w"})

    def refund(id, **more):
        same_action = {"x-shopify-event-id": "e1"}
        return send("shopify", {"id": 7}, same_action, id=id, topic="refunds/create", **more)

    assert outcomes(refund("w1")) + outcomes(refund("w2")) == ["admitted", "admitted"]
    assert outcomes(refund("w1", rename=("x-shopify", "shopify"))) == ["duplicate"]
    assert refund("").status_code == 400
    assert ids(ledger) == ["w1/w", "w2/w"]


def test_an_id_from_shopifys_body_survives_a_change_of_the_unsigned_headers(ledger, send):
    declare(ledger, "shopify", {"workflow": "w", "id": "id"})
    copies = [send("shopify", {"id": 820982911946154508}, id=id) for id in ("w1", "w2")]
    assert [outcomes(one) for one in copies] == [["admitted"], ["duplicate"]]
    assert ids(ledger) == ["820982911946154508/w"]


def test_a_zendesk_event_is_known_by_its_signed_id(ledger, send):
    declare(ledger, "zendesk", {"on": "zen:event-type:ticket.*", "workflow": "w"})
    event = {"id": "cbe4", "type": "zen:event-type:ticket.created", "subject": "zen:ticket:5"}
    copies = [send("zendesk", event, id=id) for id in ("1", "2")]
    assert [outcomes(one) for one in copies] == [["admitted"], ["duplicate"]]
    assert ids(ledger) == ["cbe4/w"]


def test_a_zendesk_trigger_is_known_by_its_invocation_and_not_its_tickets_id(ledger, send):
    declare(ledger, "zendesk", {"workflow": "w"})
    sent = [send("zendesk", {"id": "5", "type": "question"}, id=id) for id in ("1", "2", "1")]
    assert [outcomes(one) for one in sent] == [["admitted"], ["admitted"], ["duplicate"]]
    assert send("zendesk", {"id": "5"}, id="").status_code == 400
    assert ids(ledger) == ["1/w", "2/w"]


def test_no_byte_moves_between_zendesks_time_and_its_body(ledger, http):
    declare(ledger, "zendesk", {"workflow": "w"})
    headers = signed("zendesk", b"0{}")
    headers["x-zendesk-webhook-signature-timestamp"] += "0"
    assert http.post("/hooks/shop", content=b"{}", headers=headers).status_code == 401
    assert len(ledger.events()) == 0


def test_slacks_challenge_is_answered_only_if_it_is_signed(ledger, send):
    declare(ledger, "slack", {"workflow": "w"})
    test = {"type": "url_verification", "challenge": "3eZbrw1a"}
    answer, unsigned = send("slack", test), send("slack", test, secret=OTHER)
    assert (answer.status_code, answer.json()) == (200, {"challenge": "3eZbrw1a"})
    assert unsigned.status_code == 401 and "3eZbrw1a" not in unsigned.text
    assert len(ledger.events()) == 0


def test_slacks_retry_is_a_duplicate_and_its_times_are_ordered(ledger, send):
    route = {"on": "app_mention", "workflow": "w", "resource": "event.channel"}
    route |= {"version": "event.ts", "version_is_time": True}
    declare(ledger, "slack", route, authoritative=True)

    def mention(id, ts, **more):
        event = {"type": "app_mention", "channel": "C1", "ts": ts}
        payload = {"type": "event_callback", "team_id": "T1", "event_id": id, "event": event}
        return outcomes(send("slack", payload | more))

    assert mention("Ev1", "1801386060.000200") == ["admitted"]
    assert mention("Ev1", "1801386060.000200", authorizations=[]) == ["duplicate"]
    assert mention("Ev2", "1801386060.000100") == ["stale"]
    assert mention("Ev3", "1801386060.000300") == ["admitted"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"command=%2Frefund&text=7", "Only the Events API"),
        (b'{"type": "app_rate_limited"}', "dropping events"),
        (b'{"type": "event_callback"}', "event_id"),
    ],
)
def test_what_else_slack_sends_is_recorded_and_explained(ledger, send, body, cause):
    declare(ledger, "slack", {"workflow": "w"})
    assert outcomes(send("slack", body)) == ["unreadable"]
    assert cause in ledger.events()[0].reason


def test_svixs_names_are_the_same_webhook(ledger, send):
    declare(ledger, "standard-webhooks", {"on": "user.created", "workflow": "w"})
    event, svix = {"type": "user.created"}, ("webhook-", "svix-")
    assert outcomes(send("standard-webhooks", event, rename=svix)) == ["admitted"]
    assert outcomes(send("standard-webhooks", event)) == ["duplicate"]
    assert send("standard-webhooks", event, rename=svix, secret=OTHER).status_code == 401
    assert ids(ledger) == ["d1/w"]


def test_an_unsigned_id_beside_svixs_is_not_used(ledger, http):
    declare(ledger, "standard-webhooks", {"workflow": "w"})
    good = signed("standard-webhooks", b"{}")
    headers = {name.replace("webhook", "svix"): value for name, value in good.items()}
    http.post("/hooks/shop", content=b"{}", headers=headers | {"webhook-id": "d2"})
    assert ids(ledger) == ["d1/w"]


def test_a_source_of_the_wrong_kind_is_told_the_header_and_not_to_doubt_its_secret(ledger, send):
    declare(ledger, "shopify", {"workflow": "w"})
    refused = send("github", {})
    assert refused.status_code == 401
    assert "no x-shopify-hmac-sha256 header" in refused.text and "secret" not in refused.text


def test_a_time_in_two_spellings_is_ordered(ledger, send):
    route = {"workflow": "w", "resource": "'repo'", "version": "pushed_at", "version_is_time": True}
    declare(ledger, "github", route, authoritative=True)
    times = ["2027-01-31T09:01:00Z", 1801386120, "2027-01-31T09:01:30Z"]
    sent = [send("github", {"pushed_at": at}, id=str(at)) for at in times]
    assert [outcomes(one) for one in sent] == [["admitted"], ["admitted"], ["stale"]]


SLACKS_EXAMPLE = (
    b"token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V"
    b"&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text="
    b"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F"
    b"96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
)
SLACKS_SIGNATURE = "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"


@pytest.mark.parametrize(
    ("sender", "key", "at", "headers", "body"),
    [
        (
            slack,
            b"8f742231b10e8888abcd99yyyzzz85a5",
            1531420618,
            {"x-slack-request-timestamp": "1531420618", "x-slack-signature": SLACKS_SIGNATURE},
            SLACKS_EXAMPLE,
        ),
        (
            standard_webhooks,
            standard_webhooks.key_of("plJ3nmyCDGBKInavdOK15jsl"),
            1731705121,
            {
                "svix-id": "msg_loFOjxBNrRLzqYUf",
                "svix-timestamp": "1731705121",
                "svix-signature": "v1,rAvfW3dJ/X/qxhsaXPOyyCGmRKsaKWcsNccKXlIktD0=",
            },
            b'{"event_type":"ping","data":{"success":true}}',
        ),
    ],
    ids=["slack", "svix"],
)
def test_a_senders_published_signature_passes(sender, key, at, headers, body):
    seal = sender.seal(headers, [key], at)
    seal.update(body)
    seal.check()
    seal.update(b" ")
    with pytest.raises(earmark.Denied, match="does not match"):
        seal.check()
