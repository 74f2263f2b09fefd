"""Routes, and the checks on a source's settings."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import awkward
from support.sql import sql

import earmark
from earmark import Route
from earmark.admission.routes import Message, route
from earmark.admission.sources import Source, set_source
from earmark.sources.broker import Record, events_in


def one_route(payload, **fields):
    [routed] = route([Route("w", **fields)], Message("d", "t", payload))
    return routed


def test_each_matching_route_makes_its_own_event():
    routes = [
        Route("triage", on=("issues.*",)),
        Route("triage", on=("push", "issues.opened"), name="again", workflow_version=2),
        Route("people", when="sender != 'bot'"),
        Route("zero", when="count"),
        Route("empty", when="labels"),
        Route("case", on=("Issues.*",)),
    ]
    payload = {"sender": "bot", "count": 0, "labels": []}
    made = [one.event for one in route(routes, Message("d1", "issues.opened", payload))]
    assert [(one.id, one.workflow, one.workflow_version) for one in made] == [
        ("d1/triage", "triage", 1),
        ("d1/again", "triage", 2),
        ("d1/zero", "zero", 1),
    ]
    assert made[0].data == payload


@pytest.mark.parametrize(
    ("found", "version"),
    [
        (7, 7),
        (7.0, 7),
        ("9223372036854775807", 2**63 - 1),
        ("9223372036854775808", "9223372036854775808"),
        ("1970-01-02T00:00:00Z", 86_400_000_000),
        ("1970-01-02t01:00:00.5+01:00", 86_400_500_000),
        ("6113728f27ae", "6113728f27ae"),
    ],
)
def test_a_version_is_ordered_where_it_can_be(found, version):
    assert one_route({"r": 1, "v": found}, resource="r", version="v").event.version == version


# 2027-01-31T09:01:00Z is 20,849 days and 32,460 seconds after 1970 began.
@pytest.mark.parametrize(
    ("found", "micros"),
    [
        ("2027-01-31T09:01:00Z", 0),
        ("2027-01-31t04:01:00.25-05:00", 250_000),
        ("2027-01-31T09:01:00.000200999Z", 200),
        ("20270131T090100Z", 0),
        (" 2027-01-31 09:01:00 UTC ", 0),
        ("2027-01-31 10:01:00 +0100", 0),
        ("2027-01-31 10:01:00.5 +0100 CET", 500_000),
        ("2027/01/31 01:01:00 -0800", 0),
        ("Sun, 31 Jan 2027 09:01:00 GMT", 0),
        ("31 Jan 2027 09:01:00 -0000", 0),
        ("Sun Jan 31 10:01:00 +0100 2027", 0),
        (1801386060, 0),
        ("1801386060", 0),
        (1801386060.0002, 200),
        ("1801386060.000200", 200),
        (Decimal("1801386060.999999999"), 999_999),
        (1801386060_007, 7000),
        ("1801386060007.5", 7500),
        (1801386060_000_007, 7),
        (1801386060_000_007_999, 7),
    ],
)
def test_every_usual_spelling_of_a_time_is_one_version(found, micros):
    routed = one_route({"v": found}, resource="'r'", version="v", version_is_time=True)
    assert routed.event.version == 1801386060_000_000 + micros


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (None, "finds nothing"),
        (True, "finds a bool"),
        ("private", "not a time"),
        (-5, "not a time"),
        (20270131090100, "not a time"),
        ("01/02/2027 09:00 UTC", "not a time"),
        ("2027-01-31 09:01:00", "no time zone"),
        ("Sun, 31 Jan 2027 09:01:00 IST", "no time zone"),
    ],
)
def test_a_time_is_never_guessed(found, cause):
    routed = one_route({"v": found}, resource="'r'", version="v", version_is_time=True)
    assert cause in routed.problem and "private" not in routed.problem


@pytest.mark.parametrize("found", [86_400, "1970-01-02T00:00:00Z"])
def test_an_id_and_an_expiry_can_come_from_the_payload(found):
    event = one_route({"n": 5, "at": found}, id="n", expires_at="at").event
    assert (event.id, event.expires_at) == ("5/w", datetime(1970, 1, 2, tzinfo=UTC))


@pytest.mark.parametrize(
    ("fields", "found", "cause"),
    [
        ({"resource": "x"}, None, "finds nothing"),
        ({"resource": "x"}, ["private"], "finds a list"),
        ({"resource": "x"}, True, "finds a bool"),
        ({"resource": "x"}, "private\0", "unprintable"),
        ({"expires_at": "x"}, "private", "not a time"),
        ({"resource": "'r'", "version": "x"}, 2**63, "64-bit"),
        ({"resource": "'r'", "version": "x"}, "2026-01-01T00:00:00", "no time zone"),
        ({"expires_at": "x"}, 1_800_000_000_000, "seconds since 1970"),
        ({"resource": "'r'", "version": "x"}, 1801386060.5, "version_is_time"),
        ({"labels": {"customer": "x"}}, None, "labels.customer = 'x': it finds nothing"),
        ({"labels": {"customer": "x"}}, ["private"], "cannot be a list"),
        ({"labels": {"customer": "x"}}, "private\n1", "unprintable"),
        ({"spend_from": "x"}, None, "spend_from = 'x': it finds nothing"),
        ({"spend_from": "x"}, "private/../support", "not a budget's path"),
        ({"when": "abs(x)"}, "private", "does not fit"),
    ],
)
def test_a_payload_that_a_route_cannot_read_is_kept_with_the_cause(fields, found, cause):
    routed = one_route({"x": found}, **fields)
    assert cause in routed.problem and "private" not in routed.problem
    assert (routed.event.id, routed.event.data) == ("d/w", {"x": found})


def test_deliveries_that_no_id_could_hold_stay_apart():
    deliveries = ["x" * 300, "x" * 301, "a\0", "\ud800", " a"]
    ids = {route([Route("w")], Message(one, "t", {}))[0].event.id for one in deliveries}
    assert len(ids) == 5


NATS = {"kind": "nats", "servers": "127.0.0.1", "stream": "S"}
KAFKA = {"kind": "kafka", "servers": "127.0.0.1", "topics": "t"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"routes": {"workflow": "w", "when": "a ==="}}, "when: 'a ===' is not JMESPath"),
        ({"routes": {"workflow": "w", "when": "(" * 999}}, "not JMESPath"),
        ({"routes": {"workflow": "w", "when": "lenght(a)"}}, "no function 'lenght'"),
        ({"routes": {"workflow": "w", "when": "a[?length(b, c)]"}}, "takes 1 argument"),
        ({"routes": {"workflow": "w", "resorce": "a"}}, "Did you mean 'resource'"),
        ({"routes": {"workflow": "w", "version": "a"}}, "Add `resource`"),
        ({"routes": [{"workflow": "w", "on": "a.*"}, Route("w", on=("a.b",))]}, "own `name`"),
        ({"routes": [{"workflow": f"w{n}"} for n in range(101)]}, "at most 100"),
        ({"routes": {"workflow": "w", "version_is_time": True}}, "Add `version`"),
        (KAFKA | {"options": {"auto": {"offset": {"reset": "latest"}}}}, "loses the events"),
        (KAFKA | {"options": {"topic.auto.offset.reset": "END"}}, "loses the events"),
        (KAFKA | {"credentials_env": {"auto.offset.reset": "RESET"}}, "loses the events"),
        ({"routes": {"workflow": "w", "labels": {"order": "a ="}}}, "labels.order: 'a =' is not"),
        ({"routes": {"workflow": "w", "labels": {"day": "a"}}}, "reserved"),
        ({"routes": {"workflow": "w", "spend_from": "acme/support"}}, "spend_from: 'acme/support'"),
        ({"kind": "slack"}, "needs secret_env"),
        ({"kind": "github"}, "needs secret_env"),
        ({"kind": "github", "secret_env": ["A", "B", "C"]}, "at most 2"),
        ({"kind": "stripe", "secret_env": "whsec_hunter2"}, "never stored"),
        ({"kind": "cloudevents", "topics": "t"}, "no use for topics"),
        (NATS | {"servers": "nats://me:hunter2@127.0.0.1"}, "credentials_env"),
        (NATS | {"options": {"ackwait": 1}}, "Did you mean 'ack_wait'"),
        (KAFKA | {"options": {"sasl": {"password": "hunter2"}}}, "sasl.password is a secret"),
        (KAFKA | {"options": {"enable.auto.commit": True}}, "Earmark sets enable.auto.commit"),
    ],
)
@pytest.mark.backends("sqlite")
def test_a_bad_source_is_refused_with_its_cause(ledger, settings, cause):
    with pytest.raises(earmark.InvalidInput) as refused:
        ledger.set_source("s", **settings)
    assert cause in str(refused.value) and "hunter2" not in str(refused.value)
    assert ledger.sources() == []


@pytest.mark.backends("sqlite", "postgres", "http")
def test_a_source_keeps_what_is_omitted_and_is_seen_only_by_its_publishers(ledger):
    routes = [{"workflow": "w", "on": "a"}, Route("w", on=["b"], resource="id")]
    ledger.set_source("s", **KAFKA, routes=routes, options={"fetch": {"min.bytes": 5}})
    ledger.set_source("s", publishers="feed")
    [source] = ledger.acting_as("feed").sources()
    assert source.routes == (
        Route("w", ("a",), name="w"),
        Route("w", ("b",), name="w", resource="id"),
    )
    assert (source.kind, source.options) == ("kafka", {"fetch.min.bytes": 5})
    assert ledger.acting_as("dana").sources() == []
    assert ledger.set_source("s", routes=None).routes == ()
    with pytest.raises(earmark.Denied):
        ledger.acting_as("feed").set_source("s", authoritative=True)


def test_a_route_with_no_newer_field_is_stored_as_format_1_stored_it(ledger, database):
    ledger.set_source("s", routes={"workflow": "w", "resource": "id"})
    unset = dict.fromkeys(["when", "id", "version", "expires_at"])
    old = unset | {"workflow": "w", "on": ["*"], "name": "w", "workflow_version": 1}
    [(row,)] = sql(database, "SELECT routes FROM sources")
    [(entry,)] = sql(database, "SELECT facts FROM journal WHERE kind = 'source.set'")
    assert json.loads(row) == json.loads(entry)["routes"] == [old | {"resource": "id"}]


@pytest.mark.backends("sqlite", "postgres", "http")
def test_a_routes_newer_fields_are_kept(ledger):
    newer = {"version_is_time": True, "labels": {"order": "id"}, "spend_from": "shop"}
    given = Route("w", name="w", resource="id", version="at", **newer)
    ledger.set_source("s", routes=given)
    assert set(ledger.sources()[0].routes) == {given}


PIECES = [*"ab.[]*?@&|!(){}:,`'\"<=1- \0\ud800", "length(", "sum(", "to_number(", "[::0]"]
expressions = st.sampled_from(["a", "a.b", "a[0]", "a > b", "sum(a)", "to_string(a)", "[a, b]"])


@pytest.mark.filterwarnings("ignore:deprecated string literal")
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), awkward.any_json)
def test_any_expression_is_refused_or_can_be_run(expression, found):
    try:
        routes = set_source.bind("s", routes={"workflow": "w", "resource": expression})["routes"]
    except earmark.InvalidInput as refusal:
        assert "resource" in str(refusal)
        return
    record = Record("d", "t", {}, json.dumps({"a": found}).encode())
    [routed] = events_in(Source("s", routes=routes), record)
    assert (routed.problem is None) == (routed.event.resource is not None)


keys = st.sampled_from(["a", "b", "specversion", "id", "source", "type", "expirytime", "data"])
ENVELOPE = {"specversion": "1.0", "id": "1", "source": "s", "type": "t"}
payloads = st.builds(
    lambda base, more: json.dumps(base | more).encode(),
    st.sampled_from([{}, ENVELOPE]),
    st.dictionaries(keys, awkward.any_json, max_size=3),
)
headers = st.sampled_from([{}, {f"ce-{key}": value for key, value in ENVELOPE.items()}]).flatmap(
    lambda base: st.dictionaries(
        st.sampled_from(["ce-id", "ce_source", "ce-expirytime", "content-type"]), awkward.any_text
    ).map(base.__or__)
)


@given(
    st.dictionaries(st.sampled_from(["id", "version", "expires_at"]), expressions),
    st.builds(Record, awkward.any_text, awkward.any_text, headers, payloads | st.binary()),
)
def test_whatever_a_broker_brings_becomes_one_record_that_can_be_stored(fields, record):
    [routed] = events_in(Source("s", routes=(Route("w", resource="'r'", **fields),)), record)
    assert earmark.Event(**vars(routed.event)) == routed.event
    assert (routed.problem or "").isprintable()
