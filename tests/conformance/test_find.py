"""Finding records by what people know of them, and listing operations by label and period."""

from datetime import timedelta

import pytest
from support.refunds import Shop
from support.spending import refused

from earmark import Found


@pytest.fixture
def shop(ledger):
    return Shop(ledger)


def ids(page):
    return [item.id for item in page]


def test_a_payment_is_found_by_each_thing_that_is_known_of_it(ledger, shop):
    paid = shop.refund("Zoë 7", "A-1", line=31)
    shop.refund("c2", "A-10", line=3)
    key = paid.idempotency_key
    for text in (paid.id, key, key.upper(), "re_1", "A-1", " A-1\n", 31, "31", "Zoë 7"):
        assert list(ledger.find(text)) == [Found("operation", paid.id)], text
    for text in ("A-", "a-1", "A-1:31", "A-%", "Zoë", "0" * 32, "customer", "' OR 1=1 --"):
        assert list(ledger.find(text)) == [], text
    for text in (paid.quote_id, paid.approval_id):
        assert list(ledger.find(text)) == [Found("quote", paid.quote_id)]
    for text in ("", " ", "a\0b", "x" * 1001, None):
        with refused("invalid_input"):
            ledger.find(text)


def test_every_kind_of_record_is_found_newest_first_and_paged(ledger, shop, clock):
    paid = shop.refund("c1", "A-1")
    clock.advance(1)
    asked = shop.ask("c1", "A-2")
    clock.advance(1)
    shop.refuse("c1", "A-3")
    clock.advance(1)
    job_id = shop.deliver("t/1", "c1").job_id
    clock.advance(1)
    shop.refuse("c1", "A-3")
    [refusal] = ledger.find("A-3")
    expected = [
        Found("event", "desk/t/1"),
        Found("job", job_id),
        Found("refusal", refusal.id),
        Found("quote", asked.id),
        Found("operation", paid.id),
    ]
    assert list(ledger.find("c1")) == expected
    for size in (1, 2, 5):
        seen, page = [], ledger.find("c1", limit=size)
        while page.next:
            seen += page
            page = ledger.find("c1", limit=size, after=page.next)
        assert [*seen, *page] == expected
    for found in expected:
        assert list(ledger.find(found.id)) == [found]
    assert list(ledger.find("t/1")) == expected[:1]
    with refused("invalid_input", "not a cursor"):
        ledger.find("c1", after="nonsense")


def test_one_text_in_several_places_of_a_record_lists_it_once(ledger, shop):
    paid = [shop.refund("7", "7", line=line) for line in (7, 8, 9)]
    first = ledger.find("7", limit=2)
    assert sorted([*ids(first), *ids(ledger.find("7", after=first.next))]) == sorted(ids(paid))


def test_nobody_finds_what_they_may_not_read(ledger, shop):
    ours, theirs = shop.refund("c1", "A-1"), shop.refund("c1", "A-1", path="acme-eu/t")
    shop.deliver("t1", "c1", workflow="unknown")
    other = ledger.acting_as("other")
    assert ids(ledger.acting_as("dana").find("c1")) == [ours.id]
    assert ids(other.find("c1")) == [theirs.id]
    assert ids(other.operations(labels={"customer": "c1"})) == [theirs.id]
    for text in (ours.id, ours.idempotency_key, ours.reference, ours.approval_id, "desk/t1"):
        assert ids(other.find(text)) == []
    assert ids(ledger.acting_as("stranger").find("c1")) == []
    assert len(ledger.find("c1")) == 3


def test_a_job_that_takes_a_later_event_is_found_by_that_events_labels(ledger, shop):
    ledger.set_workflow("support", actor="agent", budget="acme", sources="desk", overlap="coalesce")
    ledger.set_resource("ticket", version=1)
    job_id = shop.deliver("t1", "c1", resource="ticket", version=1).job_id
    assert shop.deliver("t2", "c2", resource="ticket", version=1).job_id == job_id
    assert ids(ledger.find("c1")) == ["desk/t1"]
    assert sorted(ids(ledger.find("c2"))) == ["desk/t2", job_id]


def test_operations_are_chosen_by_label_and_period(ledger, shop, clock):
    start, made = clock.now(), []
    for customer, order in ("c1", "A"), ("c2", "c1"), ("c1", "B"), ("c1", "C"), (None, "D"):
        made.append(shop.refund(customer, order).id)
        clock.advance(timedelta(days=1))
    a, other, b, c, d = made
    one, three = start + timedelta(days=1), start + timedelta(days=3)
    c1 = {"customer": "c1"}
    assert ids(ledger.operations(labels=c1)) == [c, b, a]
    assert ids(ledger.operations("acme", labels=c1 | {"order": "B"})) == [b]
    assert ids(ledger.operations(labels={"customer": "c2", "order": "B"})) == []
    assert ids(ledger.operations("acme-eu", labels=c1)) == []
    assert ids(ledger.operations(since=one, until=three)) == [b, other]
    assert ids(ledger.operations("acme", since=three)) == [d, c]
    assert ids(ledger.operations(labels=c1, since=one, until=three)) == [b]
    assert ids(ledger.operations(labels=c1, state="succeeded", action="refund")) == [c, b, a]
    for state in ("released", "unknown"):
        assert ids(ledger.operations(labels=c1, state=state)) == []
    first = ledger.operations(labels=c1, limit=2)
    rest = ledger.operations(labels=c1, limit=2, after=first.next)
    assert (ids(first), ids(rest), rest.next) == ([c, b], [a], None)


def test_a_small_tenants_share_of_a_common_label_is_listed(ledger, shop, clock):
    mine = shop.refund("c1", "A", path="acme-eu/t")
    for order in range(9):
        clock.advance(1)
        shop.refund("c1", str(order))
    assert ids(ledger.operations("acme-eu", labels={"customer": "c1"}, limit=1)) == [mine.id]
