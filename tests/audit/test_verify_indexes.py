"""`verify` notices changed labels, and any damage to what search and reports read."""

import pytest
from support.refunds import Shop
from support.sql import sql

OTHER = """'{"customer":"c2","order":"A-1"}'"""
INDEX = "The index that `find` reads does not match the {}."


@pytest.fixture
def shop(ledger, clock):
    shop = Shop(ledger)
    shop.paid, shop.credited = shop.refund("c1", "A-1"), shop.refund("c1", "A-2")
    shop.asked = shop.ask("c1", "A-3")
    shop.refuse("c1", "A-4")
    shop.deliver("t1", "c1")
    clock.advance(5)
    ledger.credit(shop.credited.id, "4 USD", key="back")
    assert ledger.verify().problems == ()
    return shop


def test_changed_labels_are_named(ledger, shop, database):
    moved = f"The operation {shop.paid.id} has other labels than the journal says."
    sql(database, f"UPDATE quotes SET labels = {OTHER} WHERE id = '{shop.paid.quote_id}'")
    assert ledger.verify().problems == (moved,)
    sql(database, f"UPDATE operations SET labels = {OTHER} WHERE id = '{shop.paid.id}'")
    sql(database, f"UPDATE quotes SET labels = 'junk' WHERE id = '{shop.asked.id}'")
    assert set(ledger.verify().problems) >= {
        moved,
        f"The quote {shop.asked.id} has other labels than the journal says.",
        INDEX.format("operations"),
    }


def test_a_row_that_the_index_has_lost_or_gained_is_noticed(ledger, shop, database):
    expected = set()
    for kind in ("event", "job", "operation", "quote", "refusal"):
        sql(database, f"UPDATE terms SET at = at + 1 WHERE kind = '{kind}' AND name = 'customer'")
        expected.add(INDEX.format(f"{kind}s"))
        assert set(ledger.verify().problems) == expected


def test_a_changed_booking_is_named(ledger, shop, database):
    wrong = "The operation {} is reported with other amounts or dates than it has."
    for column, seq in ("change", 0), ("change", 1), ("at", 0), ("at", 1):
        change = f"UPDATE bookings SET {column} = {column} {{}} 1 WHERE seq = {seq}"
        sql(database, change.format("+"))
        assert ledger.verify().problems == (wrong.format(shop.credited.id),)
        sql(database, change.format("-"))
    sql(database, "DELETE FROM bookings")
    sql(database, "UPDATE operations SET settled_at = settled_at - 1")
    assert set(ledger.verify().problems) == {wrong.format(o.id) for o in (shop.paid, shop.credited)}
