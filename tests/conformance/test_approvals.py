import pytest
from support.races import race
from support.spending import approved, figures, refused, reserved, spent

import earmark


@pytest.fixture
def dana(ledger, alice):
    ledger.set_budget("task", approve_above="50 SYN")
    return ledger.acting_as("dana")


def test_the_proposer_is_enough_up_to_the_threshold(alice, dana):
    assert approved(alice, "50 SYN")[1].state == "granted"
    quote, approval = approved(alice, "50.000001 SYN")
    assert approval.state == "pending"
    with refused("approval_required") as caught:
        alice.reserve("one", quote.id, approval.id)
    assert caught.value.quote == quote
    assert dana.approve(quote.id, quote.digest).id == approval.id
    assert alice.reserve("one", quote.id, approval.id).state == "reserved"


def test_a_quorum_is_of_distinct_people_and_never_the_proposer(ledger, alice, dana):
    ledger.set_budget("task", quorum=2, approvers=["dana", "alice"])
    quote, _ = approved(alice, "60 SYN")
    for voter in (dana, dana, alice):
        assert voter.approve(quote.id, quote.digest).state == "pending"
    assert (dana.inbox(), alice.inbox(), ledger.inbox()[0].votes_missing) == ([], [], 1)
    assert ledger.approve(quote.id, quote.digest).state == "granted"


def test_each_exceeded_threshold_needs_its_own_approvers(ledger, alice, dana):
    ledger.set_budget("task/team", approve_above="10 SYN", approvers=["tom"])
    tom = ledger.acting_as("tom")
    small, _ = approved(alice, "20 SYN", "task/team")
    large, _ = approved(alice, "60 SYN", "task/team")
    assert {item.id for item in tom.inbox()} == {small.id, large.id}
    assert tom.approve(small.id, small.digest).state == "granted"
    assert tom.approve(large.id, large.digest).state == "pending"
    assert dana.approve(large.id, large.digest).state == "granted"


def test_what_cannot_be_compared_needs_people(ledger, alice, dana):
    ledger.set_budget("task", limits=["100 SYN", "100 USD"])
    assert approved(alice, "1 USD")[1].state == "pending"
    ledger.set_rate("USD", "SYN", "10")
    assert [approved(alice, cost)[1].state for cost in ("5 USD", "6 USD")] == ["granted", "pending"]


def test_a_vote_goes_with_its_role(ledger, alice, dana):
    quote, approval = approved(alice, "60 SYN")
    dana.approve(quote.id, quote.digest)
    ledger.set_budget("task", approvers=["erin"])
    with refused("approval_required"):
        alice.reserve("one", quote.id, approval.id)
    assert [item.id for item in ledger.acting_as("erin").inbox()] == [quote.id]


def test_a_double_click_pays_once_and_a_new_id_starts_afresh(ledger, alice, dana):
    ledger.set_budget("task", limits=["200 SYN"])
    quote, approval = approved(alice, "60 SYN")
    dana.approve(quote.id, quote.digest)
    alice.reserve("one", quote.id, approval.id)
    again = dana.approve(quote.id, quote.digest)
    assert (again.id, again.state) == (approval.id, "used")
    second = alice.approve(quote.id, quote.digest, id="second")
    assert (second.state, second.votes) == ("pending", ("alice",))
    assert dana.approve(quote.id, quote.digest).id == "second"
    assert alice.reserve("two", quote.id, "second").state == "reserved"


def test_rejection_is_final(ledger, alice, dana):
    quote, approval = approved(alice, "60 SYN")
    with refused("denied"):
        alice.reject(quote.id, reason="mine")
    dana.reject(quote.id, reason="too dear")
    for attempt in (
        lambda: ledger.approve(quote.id, quote.digest),
        lambda: alice.approve(quote.id, quote.digest, id="another"),
        lambda: alice.reserve("one", quote.id, approval.id),
    ):
        with refused("approval_rejected", "too dear"):
            attempt()
    assert dana.inbox() == []


def test_revocation_works_until_dispatch(ledger, alice, dana, receiver):
    quote, approval = approved(alice, "10 SYN")
    assert dana.revoke(approval.id).state == "revoked"
    with refused("approval_rejected"):
        alice.reserve("one", quote.id, approval.id)
    dana.revoke(reserved(alice, "two", "10 SYN").approval_id)
    assert (alice.dispatch("two", receiver).state, receiver.calls) == ("released", 0)
    with refused("approval_used"):
        dana.revoke(spent(alice, receiver, "three", "10 SYN").approval_id)
    assert figures(ledger) == (0, 10, 10, 90)


def test_an_approval_that_races_a_rejection_has_one_answer(alice, dana, reopen):
    erin = reopen().acting_as("erin")
    for _ in range(15):
        quote, _ = approved(alice, "60 SYN")
        yes, no = race(
            lambda q=quote: dana.approve(q.id, q.digest), lambda q=quote: erin.reject(q.id)
        )
        if alice.review(quote.id).approval.state == "granted":
            assert (yes.state, no.code) == ("granted", "conflict")
        else:
            assert (yes.code, no.state) == ("approval_rejected", "rejected")


def test_two_votes_at_once_both_count(ledger, alice, dana, reopen):
    ledger.set_budget("task", quorum=2)
    voters = dana, reopen().acting_as("erin")
    for _ in range(10):
        quote, _ = approved(alice, "60 SYN")
        answers = race(*(lambda v=v, q=quote: v.approve(q.id, q.digest) for v in voters))
        assert sorted(answer.state for answer in answers) == ["granted", "pending"]


def test_the_inbox_says_what_would_be_left(ledger, alice, dana, clock):
    reserved(alice, "one", "45 SYN")
    quote, _ = approved(alice, "60 SYN")
    [item] = dana.inbox()
    assert (item.kind, item.quote.args) == ("approval", {"sku": 7})
    assert [str(left) for left in item.left] == ["-5 SYN"]
    assert ledger.acting_as("stranger").inbox() == []
    clock.set(quote.expires_at)
    assert dana.inbox() == []
    with pytest.raises(earmark.Expired):
        dana.approve(quote.id, quote.digest)
