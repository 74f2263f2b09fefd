"""The request, and then the reply, of each call is lost in turn. Nothing is held or paid twice."""

from contextlib import suppress

import pytest
from support.jobs import until
from support.lossy import lossy
from support.spending import approved, figures

import earmark
from earmark.ledger import client
from earmark.testing import SimulatedReceiver


def step_by_step(ledger, name, receiver):
    alice = ledger.acting_as("alice")
    quote = alice.quote(name, "10 SYN", action="buy", id=name)
    alice.reserve(name, quote.id, alice.approve(quote.id, quote.digest).id)
    alice.dispatch(name, receiver)


def paying(receiver, **identity):
    @earmark.action(cost="10 SYN", **identity)
    def pay(order: str):
        return receiver.apply(earmark.current_call()).result

    return pay


def in_a_task(**identity):
    def program(ledger, name, receiver):
        with ledger.acting_as("alice").task(f"{name}/task", limit="50 SYN"):
            assert paying(receiver, **identity)(name) == {"receipt": 1}

    return program


def in_a_job(ledger, name, receiver):
    job_id = ledger.deliver("shop", earmark.Event(id=name, workflow=name)).job_id
    if (claim := ledger.claim_job(job_id)).outcome == "claimed":
        with ledger.acting_as("alice").task(claim.job.task, lease=claim.lease):
            paying(receiver, key="{order}")(name)
        ledger.finish_job(job_id, claim.lease)


def after_a_timeout(ledger, name, receiver):
    if not receiver.calls:
        receiver.lose_reply()
    step_by_step(ledger, name, receiver)
    ledger.reconcile(name, receiver)


PROGRAMS = {
    "steps": (step_by_step, 5),
    "keyed": (in_a_task(key="{order}"), 3),
    "keyless": (in_a_task(), 3),
    "repeatable": (in_a_task(repeatable=True), 3),
    "job": (in_a_job, 6),
    "reconciled": (after_a_timeout, 7),
}


@pytest.fixture
def each_loss(serve, database, tmp_path):
    """For each call of a program in turn: a ledger that will lose it, and a budget and a receiver."""
    site = serve(database)

    def each_loss(what, calls):
        with lossy(site.url) as proxy, earmark.connect(proxy.url, token=site.token) as ledger:
            for number in range(calls):
                name = f"{what}-{number}"
                site.ledger.set_budget(name, limits="100 SYN", spenders="alice")
                site.ledger.set_workflow(name, actor="alice", budget=name, sources="shop")
                proxy.lose(what, number)
                yield ledger, name, SimulatedReceiver(tmp_path / name, deduplicates=False), proxy
        assert site.ledger.verify().ok

    return each_loss


@pytest.mark.parametrize("kind", PROGRAMS)
def test_the_client_asks_again_and_the_program_never_knows(each_loss, kind):
    program, calls = PROGRAMS[kind]
    for what in ("request", "reply"):
        for ledger, name, receiver, proxy in each_loss(what, calls):
            program(ledger, name, receiver)
            # No call was left untried, and the lost one was sent once more.
            assert len(proxy.seen) == calls + 1, proxy.seen
            # A request that seemed lost may yet arrive, after all the others.
            proxy.forward(*proxy.lost)
            assert (receiver.calls, receiver.effects) == (1, 1), name
            assert figures(ledger, name) == (0, 10, 0, 90), name
            assert len(ledger.operations(name)) == 1
            jobs = [(job.state, job.attempts) for job in ledger.jobs(name)]
            assert jobs == ([("succeeded", 1)] if kind == "job" else [])


@pytest.mark.backends("sqlite")
@pytest.mark.parametrize("kind", [kind for kind in PROGRAMS if kind != "repeatable"])
def test_a_program_that_gave_up_can_be_run_again(each_loss, kind, monkeypatch, clock):
    monkeypatch.setattr(client, "PAUSES", ())
    program, calls = PROGRAMS[kind]
    for what in ("request", "reply"):
        for ledger, name, receiver, proxy in each_loss(what, calls):
            with suppress(earmark.Unavailable):
                program(ledger, name, receiver)
            assert proxy.lost
            clock.advance(61)
            with suppress(earmark.OutcomeUnknown):
                program(ledger, name, receiver)
            proxy.forward(*proxy.lost)
            held, committed, released, _ = figures(ledger, name)
            assert (held + committed, released) == (10, 0), name
            assert committed / 10 <= receiver.effects == receiver.calls <= 1, name


def test_a_repeated_key_gets_the_first_answer_and_changes_nothing(site):
    key = {"idempotency-key": "k1"}
    first = site.post("set_budget", None, key, path="task", limits="5 SYN")
    site.ledger.set_budget("task", limits="7 SYN")
    again = site.post("set_budget", None, key, path="task", limits="5 SYN")
    assert (again.status_code, again.content) == (200, first.content)
    other = site.post("set_budget", None, key, path="task", limits="6 SYN")
    assert (other.status_code, other.json()["code"]) == (409, "conflict")
    assert figures(site.ledger) == (0, 0, 0, 7)


def test_a_repeated_reservation_is_answered_as_it_stands_now(site):
    quote, approval = approved(site.ledger.acting_as("alice"), "10 SYN")
    ids = {"id": "op", "quote_id": quote.id, "approval_id": approval.id}
    asking = ("reserve", site.ledger.create_token("alice"), {"idempotency-key": "k1"})
    assert site.post(*asking, **ids).json()["state"] == "reserved"
    site.ledger.cancel("op")
    assert site.post(*asking, **ids).json()["state"] == "released"
    assert figures(site.ledger) == (0, 0, 10, 100)


def test_a_key_is_its_actors_own(site):
    site.ledger.set_budget("task", spenders=["alice", "bob"])
    quote = {"budget": "task", "amount": "1 SYN", "action": "buy"}
    for actor in ("alice", "bob"):
        token = site.ledger.create_token(actor)
        answer = site.post("quote", token, {"idempotency-key": "k1"}, **quote)
        assert answer.json()["proposer"] == actor


def test_stored_replies_are_removed_after_ten_minutes(serve, clock, monkeypatch):
    monkeypatch.setattr("earmark.server.replies.SWEEP_EVERY", 0.01)
    site = serve()

    def ask(key, limit):
        return site.post("set_budget", None, {"idempotency-key": key}, path="task", limits=limit)

    ask("old", "1 SYN")
    clock.advance(360)
    ask("new", "2 SYN")
    clock.advance(360)
    until(lambda: ask("old", "3 SYN").is_success)
    assert ask("new", "4 SYN").status_code == 409
