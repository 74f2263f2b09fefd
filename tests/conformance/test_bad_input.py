"""Bad input gets the same answer from SQLite, from PostgreSQL and over HTTP, and harms nothing."""

import inspect
import random
from datetime import datetime
from decimal import Decimal

import httpx2
import pytest
from support import awkward
from support.spending import approved, figures, refused, reserved, spent

import earmark
from earmark import Applied, Event, NoEffect

TOKEN = "a-token-of-the-callers"


def nested(levels):
    value = []
    for _ in range(levels - 1):
        value = [value]
    return value


AWKWARD = {
    "NUL": "a\0b",
    "a lone surrogate": "a\ud800",
    "SQL": "'; --%_\\$1?",
    "long text": "é" * 20_000,
    "no text": "",
    "2^63": 2**63,
    "a huge integer": 10**5000,
    "a negative": -1,
    "NaN": float("nan"),
    "nesting": nested(2000),
    "NUL inside": {"a\0": ["b\0"]},
    "NUL in a list": ["a\0b"],
    "a time with no zone": datetime.fromisoformat("2030-01-01T00:00"),
}


def calls(ledger, receiver):
    """A good call of each method that takes arguments, in a ledger with work in progress."""
    ledger.set_budget("task", limits="1000 SYN", spenders="alice", approvers="dana")
    ledger.set_budget("cold")
    ledger.set_workflow("w", actor="alice", budget="task", sources="s")
    ledger.set_schedule("tick", cron="0 0 * * *", workflow="w")
    ledger.set_notification("n", on="unknown", url_env="UNSET_URL", secret_env="UNSET_SECRET")
    alice = ledger.acting_as("alice")
    quote, approval = approved(alice, "1 SYN")
    spent(alice, receiver, "done", "1 SYN")
    reserved(alice, "sent", "1 SYN")
    alice.claim_dispatch("sent", TOKEN)
    reserved(alice, "held", "1 SYN")
    event = Event(id="e", workflow="w")
    job = ledger.deliver("s", event).job_id
    run = {"id": job, "lease": alice.claim_job(job).lease}
    yield from [
        (alice.quote, {"budget": "task", "amount": "1 SYN", "action": "buy"}),
        (alice.approve, {"quote_id": quote.id, "digest": quote.digest}),
        (alice.reserve, {"id": "new", "quote_id": quote.id, "approval_id": approval.id}),
        (alice.claim_dispatch, {"id": "held", "token": TOKEN}),
        (alice.settle, {"id": "sent", "token": TOKEN, "evidence": None}),
        (ledger.resolve, {"id": "done", "evidence": Applied()}),
        (ledger.credit, {"id": "done", "amount": "0.01 SYN", "key": "k"}),
        (ledger.revoke, {"approval_id": approval.id}),
        (ledger.reject, {"quote_id": quote.id}),
        (ledger.deliver, {"source": "s", "event": event, "position": 1}),
        (ledger.deliver_many, {"source": "s", "events": [event]}),
        (ledger.readmit, {"source": "s", "event_id": "e"}),
        (ledger.due_jobs, {"handlers": {"w": [1]}}),
        (ledger.set_rate, {"unit": "EUR", "to": "SYN", "rate": 2}),
        (ledger.set_budget, {"path": "cold"}),
        (ledger.set_resource, {"id": "r"}),
        (ledger.set_source, {"name": "other"}),
        (ledger.set_schedule, {"name": "tick"}),
        (ledger.set_notification, {"name": "n"}),
        (ledger.create_token, {"actor": "bob"}),
        (ledger.freeze, {"path": "cold"}),
        (alice.renew_job, run),
        (alice.finish_job, run),
        (ledger.cancel_job, {"id": job}),
        (ledger.set_workflow, {"name": "w"}),
    ]
    lookups = "balances budget budgets cancel claim_job events inbox job jobs operation operations"
    lookups += " position resource retry_job review revoke_token tokens unfreeze verify why"
    for name in lookups.split():
        yield getattr(ledger, name), {"source": "s"} if name == "position" else {}


def answers(ledger, receiver):
    """What each method says when each of its arguments in turn is each awkward value."""
    said = {}
    for method, good in calls(ledger, receiver):
        for name in inspect.signature(method).parameters:
            for kind, value in AWKWARD.items():
                try:
                    answer = type(method(**{**good, name: value})).__name__
                except earmark.EarmarkError as error:
                    answer = f"{error.code}: {error}"
                except Exception as error:
                    answer = f"crash: {error!r}"
                said[method.__name__, name, kind] = answer
    return said


@pytest.mark.backends("postgres", "http")
def test_every_argument_answers_as_on_sqlite(ledger, receiver, clock, tmp_path):
    with earmark.connect(tmp_path / "other.db", clock=clock) as sqlite:
        expected = answers(sqlite, receiver)
        assert not sqlite.verify().problems
    found = answers(ledger, receiver)
    codes = {k: (v.split(":")[0], expected[k].split(":")[0]) for k, v in found.items()}
    assert {k: pair for k, pair in codes.items() if pair[0] != pair[1]} == {}
    broken = ("crash", "corrupt", "unavailable")
    assert {k: v for k, v in found.items() if v.startswith(broken) or len(v) > 1000} == {}
    assert all(answer.isprintable() for answer in found.values())
    assert not ledger.verify().problems


def test_data_that_cannot_be_kept_is_refused_and_leaves_nothing(ledger, alice):
    circle = []
    circle.append(circle)
    head = ledger.verify().head
    for value, cause in [
        ("\ud800", "lone surrogate"),
        ({"\udc00": 1}, "lone surrogate"),
        (10**400, "400 digits"),
        (Decimal("1e999999999"), "400 digits"),
        (float("inf"), "finite"),
        ({1: 1, "1": 2}, "two keys"),
        (nested(64), "64 levels"),
        (circle, "64 levels"),
        (object(), "not data"),
    ]:
        with refused("invalid_input", cause):
            alice.quote("task", "1 SYN", action="buy", args={"x": value})
        with refused("invalid_input", cause):
            ledger.deliver("s", {"id": "e", "workflow": "w", "data": {"x": value}})
    assert ledger.verify().head == head


def test_awkward_data_reaches_the_receiver_and_the_job_unchanged(ledger, alice):
    data = {
        "\0": "a\0b\u2028\ufeff\uffff😀",
        "numbers": [2**63, 2**63 + 1, 10**400 - 1, Decimal("0.10000000000000000001"), 1e-300],
        "deep": nested(63),
    }

    class Echo:
        def apply(self, call):
            return Applied(call.args)

    spent(alice, Echo(), "op", "1 SYN", args=data)
    ledger.set_workflow("w", actor="alice", budget="task", sources="s")
    job_id = ledger.deliver("s", Event(id="e", workflow="w", data=data)).job_id
    assert repr(ledger.operation("op").result) == repr(ledger.job(job_id).event.data) == repr(data)


def test_arguments_fit_to_the_byte(alice):
    text = "é" * 499_996  # With {"x":""} around it, 1,000,000 bytes.
    assert alice.quote("task", "1 SYN", action="buy", args={"x": text}).args == {"x": text}
    with refused("invalid_input", "1,000,000 bytes"):
        alice.quote("task", "1 SYN", action="buy", args={"x": text + "a"})


def test_evidence_is_never_refused_for_its_wording(ledger, alice):
    for id, evidence in {
        "reason": NoEffect("a\0\ud800" * 5000),
        "result": Applied("\ud800"),
        "digest": Applied(digest="a\0\ud800"),
    }.items():
        reserved(alice, id, "10 SYN")
        alice.claim_dispatch(id, TOKEN)
        alice.settle(id, TOKEN, evidence)
    assert ledger.operation("reason").reason.startswith(r"a\x00\ud800a")
    assert ledger.operation("result").result_gone
    assert ledger.operation("digest").disputed
    assert figures(ledger) == (10, 10, 10, 80)


def test_the_longest_names_fit_every_index(ledger, receiver):
    """PostgreSQL refuses an index entry of over 2,704 bytes, and these do not compress."""
    chance = random.Random(1)

    def name(length=200):
        return "".join(chr(chance.randrange(0x20000, 0x2A6D0)) for _ in range(length))

    actor, workflow, resource, old, new, source = *(name() for _ in range(5)), "s" * 100
    path = name(118)  # A job's task adds 28 bytes.
    ledger.set_budget(path, limits="9 SYN", spenders=actor)
    ledger.set_workflow(workflow, actor=actor, budget=path, sources=source, overlap="once")
    ledger.set_resource(resource, version=old)
    ledger.set_resource(resource, version=new)
    fields = {"id": name(), "workflow": workflow, "resource": resource, "version": new}
    first = ledger.deliver(source, Event(**fields), position=name(), partition=name())
    assert ledger.deliver(source, Event(**fields, data=1)).outcome == "conflict"
    assert ledger.claim_job(first.job_id).outcome == "claimed"
    quote = {"action": name(), "resource": resource}
    paid = spent(ledger.acting_as(actor), receiver, name(), "1 SYN", path, **quote)
    assert ledger.credit(paid.id, "1 SYN", key=name()).credited == paid.amount
    assert not ledger.verify().problems


@pytest.mark.backends("http")
def test_the_server_checks_what_no_client_has(address, ledger, alice):
    headers = {"authorization": f"Bearer {address['token']}", "earmark-actor": "alice"}
    quote = b'{"budget": "task", "amount": "1 SYN", "action": "buy", "args": {"x": %s}}'
    event = b'{"source": "s", "event": {"id": "e", "workflow": "w", "data": %s}}'
    bodies = [
        (route, form % text, cause)
        for text, cause in awkward.REFUSED.values()
        for route, form in (("quote", quote), ("deliver", event))
    ]
    bodies += [
        ("operations", b'{"limit": 1e999999999}', "400 digits"),
        ("operation", b'{"id": %s}' % (b"[" * 500 + b"]" * 500), "not an id"),
        ("set_rate", b'{"unit": "A", "to": "B", "rate": "1.%s"}' % (b"0" * 10**5), "too long"),
    ]
    head = ledger.verify().head
    with httpx2.Client(base_url=address["url"], headers=headers, timeout=60) as http:
        for route, body, cause in bodies:
            answer = http.post(f"/v1/{route}", content=body)
            assert (answer.status_code, answer.json()["code"]) == (400, "invalid_input")
            assert cause in answer.json()["detail"]
        assert ledger.verify().head == head
        kept = http.post("/v1/quote", content=quote % awkward.KEPT).json()
    exact = Decimal("0.1000000000000000001")
    args = {"x": {"nul": "a\0b", "big": 123456789012345678901234567890, "exact": exact}}
    assert kept["args_digest"] == alice.quote("task", "1 SYN", action="buy", args=args).args_digest
