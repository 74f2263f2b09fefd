"""A payment after its call: pending, reversed, recorded from outside, and amended."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from support import postgres
from support.cli import in_process
from support.spending import figures, refused, reserved
from support.sql import sql

import earmark
from earmark import Applied, NoEffect, Pending

DAY = timedelta(days=1)


class Bank:
    """It keeps each key that it is sent, and gives the next of its `answers`."""

    def __init__(self):
        self.keys, self.cancels, self.answers, self.found = [], 0, [], None

        @earmark.action(cost="{amount} SYN", key="{order}", enforces_deadline=True)
        def refund(order: str, amount: int):
            self.keys.append(earmark.current_call().idempotency_key)
            return self.say(self.answers.pop(0) if self.answers else "paid")

        refund.lookup(lambda call: self.say(self.found))
        self.refund = refund

    def say(self, answer):
        if isinstance(answer, Exception):
            raise answer
        return answer() if callable(answer) else answer

    def cancel(self, call):
        self.cancels += 1
        return NoEffect("cancelled")


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture(autouse=True)
def the_books_agree(ledger):
    yield
    assert not ledger.verify().problems


@pytest.fixture
def ask(alice, bank):
    """Ask for a refund, which ends with `answer`, and return its operation."""

    def ask(answer="paid", order="A", amount=40):
        bank.answers.append(answer)
        with alice.task("task"):
            try:
                bank.refund(order, amount)
            except earmark.OutcomeUnknown as unknown:
                return unknown.operation
        return next(o for o in alice.operations() if o.idempotency_key == bank.keys[-1])

    return ask


@pytest.fixture
def dana(ledger):
    return ledger.acting_as("dana")


@pytest.fixture
def rae(ledger):
    return ledger.acting_as("rae")


def test_a_pending_call_is_held_and_troubles_nobody(ledger, alice, dana, bank, clock):
    bank.answers = [Pending("re_1")]
    bank.refund.cancel(bank.cancel)
    for _ in range(2):
        with alice.task("task"), refused("outcome_unknown", "is pending") as caught:
            bank.refund("A", 40)
    operation = caught.value.operation
    assert (operation.state, operation.pending, operation.reference) == ("unknown", True, "re_1")
    for bank.found in (None, Pending("re_1"), None):
        assert dana.inbox() == []
        clock.advance(timedelta(hours=7))  # The receiver enforces deadlines, and still remembers.
        assert alice.reconcile(operation.id, bank.refund).pending
    assert (figures(ledger), bank.cancels, len(bank.keys)) == ((40, 0, 0, 60), 0, 1)
    bank.found = Applied("done")
    operation = alice.reconcile(operation.id, bank.refund)
    assert (operation.state, operation.pending, operation.reference) == ("succeeded", False, "re_1")
    assert "was pending, on the receiver's answer" in str(ledger.why(operation.id))


@pytest.mark.parametrize("found", [None, Pending(within=30 * DAY)])
def test_it_is_overdue_from_the_first_pending(ask, alice, dana, bank, clock, found):
    id, bank.found = ask(Pending(within=2 * DAY)).id, found
    bank.refund.cancel(bank.cancel)
    clock.advance(2 * DAY - timedelta(seconds=1))
    alice.reconcile(id, bank.refund)
    assert (dana.inbox(), bank.cancels) == ([], 0)
    clock.advance(1)
    assert [item.id for item in dana.inbox()] == [id]
    assert (alice.reconcile(id, bank.refund).state, bank.cancels) == ("released", 1)


def test_a_lookup_can_be_the_first_to_say_pending(ask, alice, dana, bank):
    id, bank.found = ask(TimeoutError()).id, Pending("re_1")
    bank.refund.cancel(bank.cancel)
    operation = alice.reconcile(id, bank.refund)
    assert (operation.pending, operation.reference, operation.lookups) == (True, "re_1", 1)
    assert (dana.inbox(), bank.cancels) == ([], 0)


def test_a_pending_that_is_returned_is_no_success(ask):
    assert ask(lambda: Pending()).pending


def test_the_stepwise_way_to_say_pending(alice):
    reserved(alice, "op", "10 SYN")
    alice.claim_dispatch("op", "t" * 16)
    assert alice.settle("op", "t" * 16, Pending("re_1", within=60)).pending
    assert alice.settle("op", "t" * 16, Applied()).state == "succeeded"
    assert not alice.settle("op", "t" * 16, Pending()).pending


def test_pending_after_a_persons_release_is_put_to_them_once(ask, alice, dana, bank, clock):
    id, bank.found = ask(TimeoutError()).id, Pending()
    clock.advance(300)
    dana.resolve(id, NoEffect("not on the statement"))
    assert alice.reconcile(id, bank.refund).state == "released"
    assert [item.kind for item in dana.inbox()] == ["contradiction"]
    dana.resolve(id, NoEffect("I have cancelled it"))
    alice.reconcile(id, bank.refund)
    assert dana.inbox() == []


def test_a_reversed_payment_is_asked_for_afresh(ledger, alice, dana, rae, bank):
    ledger.set_budget("task", limits=["100 SYN", "1 calls"], approve_above="10 SYN")
    quotes = []
    for _ in range(2):
        with alice.task("task"):
            with refused("approval_required") as caught:
                bank.refund("A", 40)
            quotes.append(quote := caught.value.quote)
            dana.approve(quote.id, quote.digest)
            bank.refund("A", 40)
        if len(quotes) == 1:
            [paid] = alice.operations()
            operation = rae.reverse(paid.id, reason="the card was closed")
            assert (operation.state, operation.reversed) == ("released", True)
    assert len(set(bank.keys)) == len({quote.id for quote in quotes}) == 2
    assert (figures(ledger), figures(ledger, limit=1)) == ((0, 40, 40, 60), (0, 1, 1, 0))
    assert "rae reversed" in str(ledger.why(paid.id))


def test_a_reversal_returns_the_rest_to_its_own_window(ledger, ask, dana, rae, clock):
    ledger.set_budget("task", limits=["100 SYN", "50 SYN/day"])
    id = ask().id
    rae.credit(id, "15 SYN", key="note")
    clock.advance(DAY)
    ask(order="B", amount=30)
    rae.reverse(id, reason="returned")
    assert (figures(ledger)[1], figures(ledger, limit=1)[1]) == (30, 30)
    assert not ledger.verify().problems
    undone = dana.resolve(id, Applied())
    assert (str(undone.committed), str(undone.credited)) == ("40 SYN", "15 SYN")
    assert (undone.reversed, undone.result, dana.inbox()) == (False, "paid", [])
    assert (figures(ledger)[1], figures(ledger, limit=1)[1]) == (55, 30)


def test_only_a_person_undoes_a_reversal(ledger, alice, rae, clock):
    reserved(alice, "op", "10 SYN")
    alice.claim_dispatch("op", "t" * 16)
    alice.settle("op", "t" * 16, Applied())
    first = rae.reverse("op", reason="returned")
    clock.advance(60)

    class Stale:
        def lookup(self, call):
            return Applied()

    assert rae.reverse("op", reason="again") == first
    assert alice.settle("op", "t" * 16, Applied()) == first
    assert alice.reconcile("op", Stale()) == first
    assert figures(ledger) == (0, 0, 10, 100)


def test_what_cannot_be_reversed(ledger, ask, alice, dana, rae):
    paid, unknown = ask(), ask(TimeoutError(), order="B")
    ledger.set_budget("task", reconcilers=["rae", "alice"])
    for actor in (alice, dana):
        with refused("denied"):
            actor.reverse(paid.id, reason="mine")
    with refused("conflict", "is unknown"):
        rae.reverse(unknown.id, reason="early")
    assert figures(ledger) == (40, 40, 0, 20)


def test_outside_spend_counts_when_it_was_paid(ledger, alice, rae, clock):
    ledger.set_budget("task", limits=["100 SYN", "50 SYN/month", "50 SYN/30 days"])
    ledger.freeze("task")
    february = datetime(2026, 2, 20, tzinfo=UTC)
    payment = {"action": "refund", "reference": "re_9", "labels": {"customer": "c1"}}
    first = rae.record("task", "300 SYN", at=february, **payment)
    assert (first.state, first.outside, first.settled_at) == ("succeeded", True, february)
    assert first.labels == {"customer": "c1"}
    assert rae.record("task", "7 SYN", **payment) == first
    assert [figures(ledger, limit=i)[1] for i in range(3)] == [300, 0, 300]
    assert "paid outside the gate at 2026-02-20" in str(ledger.why(first.id))
    assert rae.reverse(first.id, reason="it bounced").reversed
    assert rae.record("task", "300 SYN", **payment).reversed
    assert [figures(ledger, limit=i)[1] for i in range(3)] == [0, 0, 0]


def test_a_reference_that_the_gate_has_is_not_booked_again(ledger, ask, rae):
    paid = ask(Applied(reference="re_1"))
    ledger.set_budget("task/other", reconcilers=["ron"])
    assert rae.record("task/other", "40 SYN", action="x", reference=" re_1 ") == paid
    with refused("conflict", "under another budget"):
        ledger.acting_as("ron").record("task/other", "40 SYN", action="x", reference="re_1")
    assert figures(ledger)[1] == 40


def test_a_recorded_key_is_not_paid_again_until_it_is_reversed(alice, ask, rae, bank):
    ask(NoEffect("declined"), order="B")
    for order in "AB":
        id = rae.record("task", "5 SYN", action="refund", reference=order, key=order).id
        with alice.task("task"), refused("conflict", "outside") as caught:
            bank.refund(order, 5)
        assert (caught.value.operation.id, caught.value.operation.key) == (id, (order,))
    assert len(bank.keys) == 1
    rae.reverse(id, reason="it bounced")
    assert (ask(order="B").state, len(set(bank.keys))) == ("succeeded", 2)


def test_recording_a_key_withdraws_its_request(ledger, alice, dana, rae, bank):
    ledger.set_budget("task", approve_above="10 SYN")
    with alice.task("task"), refused("approval_required"):
        bank.refund("A", 40)
    rae.record("task", "40 SYN", action="refund", reference="re_1", key=("A",))
    assert dana.inbox() == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"reference": " "},
        {"key": ()},
        {"amount": "1 calls"},
        {"at": datetime(2027, 1, 1, tzinfo=UTC)},
    ],
)
def test_what_cannot_be_recorded(ledger, alice, rae, wrong):
    with refused("invalid_input"):
        rae.record("task", **{"amount": "1 SYN", "action": "x", "reference": "r", **wrong})
    assert list(ledger.operations()) == []


def test_a_persons_slip_is_amended(ledger, ask, alice, dana, bank, clock):
    id = ask(TimeoutError()).id
    dana.resolve(id, Applied(amount="4000 SYN"))
    assert str(dana.resolve(id, Applied(amount="4 SYN"), amend=True).committed) == "4 SYN"
    assert not ledger.verify().problems
    with refused("outcome_unknown", "may still arrive"):
        dana.resolve(id, NoEffect("wrong row"), amend=True)
    clock.advance(300)
    operation = dana.resolve(id, NoEffect("wrong row"), amend=True)
    assert (operation.state, operation.reversed) == ("released", False)
    assert figures(ledger) == (0, 0, 40, 100)
    clock.advance(300)
    bank.found = Applied()
    earmark.Worker(alice, [bank.refund]).drain()
    assert figures(ledger) == (0, 40, 0, 60)
    with refused("conflict", "not settled on a person's word alone"):
        dana.resolve(id, Applied(amount="1 SYN"), amend=True)


def test_an_amendment_keeps_clear_of_credits_and_receipts(ask, dana, rae):
    paid, id = ask(), ask(TimeoutError(), order="B").id
    with refused("conflict", "not settled on a person's word alone"):
        dana.resolve(paid.id, Applied(amount="1 SYN"), amend=True)
    dana.resolve(id, Applied())
    rae.credit(id, "15 SYN", key="note")
    with refused("conflict", "has had 15 SYN credited"):
        dana.resolve(id, Applied(amount="14 SYN"), amend=True)


@pytest.mark.parametrize(
    ("said", "committed", "flagged"), [(10, 30, True), (30, 30, False), (90, 90, True)]
)
def test_a_call_that_returns_after_it_was_resolved(ask, dana, said, committed, flagged):
    def resolved_meanwhile():
        dana.resolve(earmark.current_call().operation_id, Applied(amount=f"{said} SYN"))

    operation = ask(resolved_meanwhile, amount=30)
    assert (operation.committed.value, operation.contradicted) == (committed, flagged)
    if said == 90:
        assert dana.resolve(operation.id, Applied(), amend=True).committed.value == 30
        assert dana.inbox() == []


def test_it_happened_after_all_takes_one_answer(ledger, ask, dana, clock):
    id = ask(TimeoutError()).id
    clock.advance(300)
    dana.resolve(id, NoEffect("not on the statement"))
    dana.resolve(id, Applied())
    assert (dana.inbox(), figures(ledger)) == ([], (0, 40, 0, 60))


def test_all_of_it_can_be_awaited(address, alice):
    @earmark.action(cost="5 SYN", key="{order}")
    async def refund(order: str):
        raise Pending("re_1")

    async def main():
        async with await earmark.connect_async(**address) as ledger:
            async with ledger.acting_as("alice").task("task"):
                with refused("outcome_unknown", "is pending") as caught:
                    await refund("A")
            id = caught.value.operation.id
            assert (await ledger.record("task", "5 SYN", action="x", reference="re_1")).id == id
            await ledger.resolve(id, Applied())
            assert (await ledger.reverse(id, reason="returned")).reversed

    asyncio.run(main())


def test_outside_spend_counts_for_its_customer_past_every_rule(ledger, alice, rae, bank):
    ledger.set_rule("task", "cap", limit="50 SYN/30 days", per="customer")
    ledger.set_rule("task", "new", first=True, per="customer", ask=True)
    payment = {"action": "refund", "at": datetime(2026, 2, 20, tzinfo=UTC)}
    for reference, amount in (("re_1", 60), ("re_1", 60), ("re_2", 5)):
        labels = {"customer": reference}
        id = rae.record("task", f"{amount} SYN", reference=reference, labels=labels, **payment).id
    rae.record("task", "1 SYN", reference="re_3", **payment)
    [balance] = ledger.balances("task", rule="cap", labels={"customer": "re_1"})
    assert str(balance.committed) == "60 SYN"
    with alice.task("task", labels={"customer": "re_1"}), refused("over_budget"):
        bank.refund("A", 1)
    rae.reverse(id, reason="it bounced")
    with alice.task("task", labels={"customer": "re_2"}), refused("approval_required"):
        bank.refund("B", 1)
    assert bank.keys == []


def test_many_at_once_record_and_reverse_it_once(ledger, alice, reopen):
    def record(one):
        return one.record("task", "30 SYN", action="refund", reference="re_1").id

    ledger.record("task", "5 SYN", action="refund", reference="re_0")
    ledgers = [reopen() for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        [id] = set(threads.map(record, ledgers))
        assert figures(ledger)[1] == 35
        list(threads.map(lambda one: one.reverse(id, reason="returned"), ledgers))
    assert figures(ledger)[1] == 5


def test_reports_date_each_change_when_it_is_booked(ledger, ask, dana, rae, clock):
    def net(month):
        since, until = (datetime(2026, m, 1, tzinfo=UTC) for m in (month, month + 1))
        return sum(row.net.value for row in ledger.report("task", since=since, until=until))

    paid, slip = ask().id, ask(TimeoutError(), order="B").id
    dana.resolve(slip, Applied(amount="50 SYN"))
    rae.credit(paid, "15 SYN", key="note")
    clock.advance(30 * DAY)
    rae.reverse(paid, reason="returned")
    dana.resolve(slip, Applied(amount="5 SYN"), amend=True)
    rae.record("task", "7 SYN", action="x", reference="r", at=datetime(2026, 2, 9, tzinfo=UTC))
    clock.advance(31 * DAY)
    dana.resolve(paid, Applied())
    assert [net(month) for month in (2, 3, 4, 5)] == [7, 75, -70, 25]


@pytest.mark.backends("sqlite")
@pytest.mark.parametrize("flag", ["reversed", "outside"])
def test_verify_holds_the_flags_to_the_journal(ledger, database, alice, rae, flag):
    rae.reverse(rae.record("task", "5 SYN", action="x", reference="r").id, reason="returned")
    sql(database, f"UPDATE operations SET {flag} = 0")
    assert "disagrees with the journal on whether" in " ".join(ledger.verify().problems)
    sql(database, f"UPDATE operations SET {flag} = 1")


@pytest.mark.backends("sqlite")
def test_a_copy_keeps_all_of_it(postgres_server, tmp_path, clock, bank):
    told, original = [], str(tmp_path / "original.db")
    bank.refund.settled(lambda operation, call: told.append(operation.reversed))
    with earmark.connect(original, clock=clock) as ledger:
        ledger.set_budget("task", limits="100 SYN", spenders="alice")
        bank.answers = ["paid", Pending("re_2")]
        with ledger.acting_as("alice").task("task"), refused("outcome_unknown"):
            bank.refund("A", 40), bank.refund("B", 10)
        [paid] = ledger.operations(state="succeeded")
        ledger.credit(paid.id, "15 SYN", key="note")
        ledger.reverse(paid.id, reason="returned")
        ledger.record("task", "3 SYN", action="refund", reference="re_3", key="C")
        before = list(ledger.operations())
    with postgres.schema(postgres_server) as url:
        assert in_process("copy", url, "--db", original).code == 0
        with earmark.connect(url, clock=clock) as copied:
            assert (list(copied.operations()), copied.inbox()) == (before, [])
            earmark.Worker(copied, [bank.refund]).drain()
            assert str(copied.resolve(paid.id, Applied()).credited) == "15 SYN"
            assert (told, figures(copied)[:2]) == ([False, True], (10, 28))
