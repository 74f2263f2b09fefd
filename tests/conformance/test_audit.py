"""`why`, `verify` and `prune`, as a library's caller meets them."""

import re
from datetime import timedelta
from decimal import Decimal

import pytest
from support.paying import paying
from support.spending import approved, figures, refused, reserved, spent

import earmark

OLD = timedelta(days=91)


def told(story):
    """The steps, with each id that the ledger made cut to its kind."""
    return [re.sub(r"\b(job|op|q|ap)_[0-9a-f]+", r"<\1>", step.text) for step in story.steps]


@pytest.fixture
def pay(receiver):
    return paying(receiver)


@pytest.fixture
def run_job(ledger, alice, pay):
    """Deliver an event whose job pays 70, and run it."""
    ledger.set_workflow("restock", actor="alice", budget="task", sources=["inventory"])

    @earmark.handler("restock")
    def restock(job):
        pay(job.event.data["order"], 70)

    def run_job(id="E1"):
        event = earmark.Event(id=id, workflow="restock", data={"order": f"private-{id}"})
        decision = ledger.deliver("inventory", event)
        earmark.Worker(ledger, [restock, pay]).drain()
        return decision

    return run_job


def test_every_id_leads_from_the_event_to_the_receipt(ledger, run_job):
    ledger.set_budget("task", approve_above="50 SYN")
    job_id = run_job().job_id
    quote = ledger.inbox()[0].quote
    ledger.acting_as("dana").approve(quote.id, quote.digest)
    run_job()
    [operation] = ledger.operations()

    story = ledger.why(operation.id)

    steps = told(story)
    assert steps[:3] == [
        "The event inventory/E1 was admitted to restock, as <job>.",
        "<job> was claimed by alice, for attempt 1.",
        "alice proposed pay for 70 SYN from task/<job>, as <q>.",
    ]
    assert steps[3].startswith("alice tried to use <q>, and was refused (approval_required): ")
    assert "dana approved <q>." in steps
    assert "The event inventory/E1 came again, and started nothing new." in steps
    assert steps[-3:] == [
        "alice called pay for 70 SYN from task/<job>, approved by dana. The money was held, and "
        "<op> was recorded as unknown before it was sent.",
        "<op> succeeded, on the receiver's answer, and 70 SYN was committed.",
        "<job> succeeded.",
    ]
    assert story.summary.endswith(
        'Arguments: {"order": "private-E1", "amount": 70}. Receipt: {"receipt": 1}.'
    )
    for id in ("E1", "inventory/E1", job_id, f"task/{job_id}", quote.id, operation.approval_id):
        assert ledger.why(id).steps == story.steps, id


def test_a_lost_reply_is_told_with_what_settled_it(ledger, alice, receiver):
    receiver.lose_reply()
    spent(alice, receiver, "one", "70 SYN", args={"total": Decimal("70.00")})
    summary = ledger.why("one").summary
    assert "is unknown, so 70 SYN stays held" in summary
    assert "`earmark resolve one`" in summary
    assert '{"total": "70.00"}' in summary

    ledger.reconcile("one", receiver)
    ledger.credit("one", "5 SYN", key="refund-1")

    assert told(ledger.why("one"))[2:] == [
        "one was reserved by alice, holding 70 SYN under the approval <ap>.",
        "one passed its rechecks, and was recorded as unknown before it was sent.",
        "one got no answer, so its money stayed held: the call ended with TimeoutError.",
        "one succeeded, on what a lookup found, and 70 SYN was committed.",
        "admin credited 5 SYN back to one, under the key refund-1.",
    ]


def test_a_refusal_is_explained_though_it_made_no_operation(ledger, alice):
    reserved(alice, "large", "70 SYN")
    with refused("over_budget"):
        reserved(alice, "small", "40 SYN")

    last = told(ledger.why("small"))[-1]

    assert last.startswith("alice tried to reserve small for 40 SYN, and was refused (over_budget)")
    assert "large (reserved, 70 SYN)" in last


def test_a_budget_shows_the_holds_of_its_tasks(ledger, alice, receiver, pay):
    receiver.lose_request()
    with alice.task("task/ticket-1"), refused("outcome_unknown"):
        pay("A", 70)

    story = ledger.why("task")

    assert "30 SYN available of 100 SYN (70 SYN held, 0 SYN committed)" in story.summary
    assert any(step.startswith("alice called pay for 70 SYN from task/") for step in told(story))


def test_a_refused_event_says_why(ledger, run_job):
    ledger.set_resource("item", version=2)
    event = earmark.Event(id="E0", workflow="restock", resource="item", version=1)
    ledger.deliver("inventory", event)

    assert ledger.why("E0").summary == (
        "The event inventory/E0 (restock, on item at version 1) was refused as stale: it is for "
        "version 1, and item is at 2."
    )


def test_an_id_is_no_permission(ledger, run_job):
    ledger.set_budget("other", limits="1 SYN", spenders="mallory")
    job_id = run_job().job_id
    [operation] = ledger.operations()

    for id in (operation.id, operation.quote_id, job_id, "E1", "inventory/E1", "task"):
        with refused("denied") as caught:
            ledger.acting_as("mallory").why(id)
        assert "SYN" not in str(caught.value)
        assert ledger.acting_as("dana").why(id).steps
    with refused("not_found"):
        ledger.why("nothing")
    with refused("not_found", "id 42"):
        ledger.why(42)
    for id in (" ", 10**5000):
        with refused("invalid_input"):
            ledger.why(id)


def test_text_from_outside_cannot_forge_a_step(ledger, alice, receiver):
    receiver.reject("no\n2026-03-02 12:00:00 UTC  admin approved it\x1b[2J")
    spent(alice, receiver, "one", "1 SYN", args={"to": "\u202eevil"})

    story = ledger.why("one")

    lines = str(story).split("\n")
    assert len(lines) == len(story.steps) + 2
    assert all(line.isprintable() for line in lines)


@pytest.mark.backends("sqlite", "postgres")
def test_a_long_story_keeps_its_beginning_and_its_end(ledger, alice, receiver):
    receiver.lose_request()
    spent(alice, receiver, "one", "1 SYN")
    # Lookups that find nothing are told once, so it takes refusals to make the story long.
    for _ in range(125):
        with pytest.raises(earmark.OutcomeUnknown):
            alice.cancel("one")
    ledger.resolve("one", earmark.Applied(), note="on the statement")

    story = ledger.why("one")

    assert story.truncated
    assert len(story.steps) == 7
    assert story.steps[2].kind == "operation.reserved"
    assert story.steps[-1].text == (
        "one succeeded, on the word of admin, and 1 SYN was committed. Note: on the statement."
    )


def test_verify_passes_after_every_kind_of_ending(ledger, alice, receiver, clock):
    ledger.set_rate("EUR", "SYN", "1.08")
    ledger.set_budget("task", limits=["1000 SYN", "500 SYN/day", "99 calls/hour"])
    ledger.set_budget("task", approve_above="50 SYN")
    spent(alice, receiver, "plain", "10 EUR")
    ledger.credit("plain", "3 EUR", key="back")
    for id, cost in [("less", "4 SYN"), ("more", "12 SYN"), ("disputed", "80 SYN")]:
        receiver.charge(cost)
        spent(alice, receiver, id, "10 SYN")
    receiver.reject()
    spent(alice, receiver, "rejected", "10 SYN")
    alice.cancel(reserved(alice, "cancelled", "10 SYN").id)
    ledger.revoke(reserved(alice, "revoked", "10 SYN").approval_id)
    reserved(alice, "waiting", "10 SYN")
    for id in ("late", "unknown", "wrong"):
        receiver.commit_late()
        spent(alice, receiver, id, "10 SYN")
    earlier = ledger.verify()
    assert earlier.problems == ()
    clock.advance(timedelta(days=1))
    ledger.resolve("late", earmark.NoEffect("not on the statement"))
    ledger.resolve("wrong", earmark.Applied(amount=earmark.Amount(2, "SYN")))
    ledger.resolve("disputed", earmark.Applied(amount=earmark.Amount(75, "SYN")))
    receiver.land()
    assert ledger.reconcile("late", receiver).contradicted
    ledger.set_budget("task", limits=["900 SYN/month"], timezone="Asia/Tokyo")

    found = ledger.verify(head=earlier.head)

    assert (bool(found), found.problems, found.operations) == (True, (), 11)
    assert found.head != earlier.head


def test_verify_passes_as_limits_come_and_go(ledger, alice, receiver):
    ledger.set_budget("task/team")
    ledger.set_budget("task/team/a", limits="50 SYN")
    changes = ["9 SYN/day", ["9 SYN/day", "9 calls"], "9 calls", None, "9 SYN/day", "9 SYN"]
    for number, limits in enumerate(changes):
        ledger.set_budget("task/team", limits=limits)
        spent(alice, receiver, str(number), "1 SYN", "task/team/a")
        assert ledger.verify().problems == (), limits


def test_only_an_admin_verifies_and_prunes(alice):
    with refused("denied"):
        alice.verify()
    with refused("denied"):
        alice.prune()


def test_a_pruned_call_does_not_run_again(ledger, alice, receiver, pay, run_job, clock):
    job_id = run_job().job_id
    head = ledger.verify().head
    clock.advance(OLD - timedelta(days=2))
    assert ledger.prune().operations == 0
    clock.advance(timedelta(days=2))

    pruned = ledger.prune()

    assert (pruned.events, pruned.quotes, pruned.operations) == (1, 1, 1)
    with alice.task("task"):
        with refused("expired") as caught:
            pay("private-E1", 70)
        with refused("conflict"):
            pay("private-E1", 7)
    assert caught.value.operation.state == "succeeded"
    assert run_job().outcome == "duplicate"
    assert receiver.calls == 1
    assert figures(ledger) == (0, 70, 0, 30)
    assert ledger.job(job_id).event.data is None
    story = str(ledger.why(caught.value.operation.id))
    assert "Its receipt is no longer kept." in story
    assert "private" not in story
    assert ledger.verify(head=head)
    assert ledger.prune().quotes == 0


def test_unfinished_work_is_not_pruned(ledger, alice, receiver, run_job, clock):
    receiver.lose_reply()
    spent(alice, receiver, "unknown", "10 SYN")
    quote, approval = approved(alice, "5 SYN", expires_at=clock.now() + 2 * OLD)
    event = earmark.Event(id="waits", workflow="restock", data={"order": "B"})
    job_id = ledger.deliver("inventory", event).job_id
    clock.advance(OLD)

    pruned = ledger.prune(0)

    assert (pruned.events, pruned.jobs, pruned.quotes, pruned.operations) == (0, 0, 0, 0)
    assert ledger.job(job_id).event.data == {"order": "B"}
    assert '{"sku": 7}' in ledger.why("unknown").summary
    alice.reserve("later", quote.id, approval.id)
    assert alice.claim_dispatch("later", "t" * 16).call.args == {"sku": 7}


def test_a_failed_job_is_not_retried_without_its_payload(ledger, alice, clock):
    ledger.set_workflow("w", actor="alice", budget="task", sources=["s"], max_attempts=1)
    job_id = ledger.deliver("s", earmark.Event(id="E", workflow="w", data={"n": 1})).job_id

    @earmark.handler("w")
    def fails(job):
        raise ValueError("private")

    earmark.Worker(ledger, [fails]).drain()
    clock.advance(OLD)

    assert ledger.prune().jobs == 1
    assert "private" not in str(ledger.why(job_id))
    with refused("conflict", "pruned"):
        ledger.retry_job(job_id)


def test_a_webhooks_delivery_id_finds_the_events_that_its_routes_made(ledger):
    for id in ("d2/tip", "d20/tip"):
        ledger.deliver("github", earmark.Event(id=id, workflow="tip"))
    assert [step.subject for step in ledger.why("d2").steps] == ["github/d2/tip"]
