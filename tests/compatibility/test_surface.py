"""A program written against a release keeps working."""

import pytest
from compatibility.surface import recorded, surface

import earmark


def test_nothing_public_is_removed_changed_or_added_unawares(earmark_ledger):
    now = surface(earmark_ledger)
    assert sorted(recorded() - now) == [], "These were released, and must stay as they are."
    assert sorted(now - recorded()) == [], "Make these private, or record them with scripts/renew."


@pytest.mark.parametrize(
    ("name", "changed", "lost"),
    [
        ("cancel", lambda self, operation: None, "earmark.Ledger.cancel takes id at 0"),
        ("cancel", lambda self, id, why: None, "earmark.Ledger.cancel call requires (id)"),
        ("inbox", lambda self, *, limit=5: None, "earmark.Ledger.inbox takes limit=100 by name"),
        ("freeze", None, "earmark.Ledger.freeze takes path at 0"),
    ],
)
def test_a_break_is_noticed(earmark_ledger, monkeypatch, name, changed, lost):
    monkeypatch.setattr(earmark.Ledger, name, changed)
    assert lost in recorded() - surface(earmark_ledger)
