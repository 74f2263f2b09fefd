"""`reverse`, `record` and `resolve --amend`, and the manual's steps after a restore."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.cli import in_process
from support.programs import ROOT
from support.spending import figures, refused

import earmark


def shop(ledger):
    """An action whose provider forgets keys, so every call that reaches it pays."""
    ledger.set_budget("purchasing", limits="100 USD", spenders="agent", approvers="dana")
    paid = []

    @earmark.action(cost="{amount} USD", key="{order}")
    def refund(order: str, amount: int):
        paid.append(amount)
        return earmark.Applied(reference=f"re_{len(paid)}")

    return refund, paid


@pytest.mark.backends("sqlite")
def test_the_manuals_steps_after_a_restore(ledger, database, tmp_path):
    refund, paid = shop(ledger)
    restored = str(tmp_path / "backup.db")
    with ledger.acting_as("agent").task("purchasing"):
        refund("A-1", 10)
        assert in_process("backup", restored, "--db", database).code == 0
        refund("A-2", 40)
    rows = [f"2026-03-02 12:00:00,usd,-{n},refund,re_{i}" for i, n in enumerate([*paid, 5], 1)]
    header = "created_utc,currency,gross,reporting_category,source_id"
    (tmp_path / "statement.csv").write_text("\n".join([header, *rows]))
    manual = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
    steps = re.search(r"steps_after_a_restore -->\s*```bash\n(.*?)```", manual, re.S)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euc", f"earmark freeze purchasing\n{steps}"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "EARMARK_DB": restored},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Only in the statement (2)" in done.stdout
    with earmark.connect(restored) as again, again.acting_as("agent").task("purchasing"):
        refund("A-1", 10)
        with refused("conflict", "already paid"):
            refund("A-2", 40)
        assert (paid, figures(again, "purchasing")) == ([10, 40], (0, 55, 0, 45))
        assert not again.verify().problems


def test_a_typed_key_stops_a_call_whose_key_has_a_number(ledger, database):
    ledger.set_budget("shop", spenders="agent", timezone="Asia/Tokyo")
    record = "record", "shop", "5 USD", "--action", "refund", "--reference", "r", "--db", database
    booked = in_process(*record, "--key", "A", "--key", "1", "--at", "1 March 2026", "--json").json
    assert booked["settled_at"].startswith("2026-02-28T15:00")

    @earmark.action(cost="5 USD", key="{order}:{line}")
    def refund(order: str, line: int):
        raise AssertionError("it was paid again")

    with ledger.acting_as("agent").task("shop"), refused("conflict", "already paid"):
        refund("A", 1)
    assert "Nothing was booked or changed" in in_process(*record, "--key", "B").err
    ran = in_process("reverse", booked["id"], "--reason", "it bounced", "--db", database)
    assert ran.lines == [f"{booked['id']} is reversed, and no longer counts as paid: it bounced"]


def test_a_key_with_too_few_fields_books_nothing(ledger, database):
    ledger.set_budget("shop", spenders="agent")
    paid = []

    @earmark.action(cost="5 USD", key="{order}:{line}")
    def refund(order: str, line: int):
        paid.append(order)

    record = "record", "shop", "5 USD", "--action", "refund", "--reference", "r", "--db", database
    with ledger.acting_as("agent").task("shop"):
        refund("A", 1)
    ran = in_process(*record, "--key", "B:1")
    assert (ran.code, len(ledger.operations())) == (2, 1)
    assert "Give --key once for each field" in ran.err
    assert in_process(*record, "--key", "B", "--key", "1").code == 0
    with ledger.acting_as("agent").task("shop"), refused("conflict", "already paid"):
        refund("B", 1)
    assert paid == ["A"]
    assert "`earmark find`" in in_process("reverse", "r", "--reason", "x", "--db", database).err


def test_a_slip_is_amended(ledger, database):
    ledger.set_budget("shop", spenders="agent")

    @earmark.action(cost="40 USD", key="{order}")
    def refund(order: str):
        raise TimeoutError

    with ledger.acting_as("agent").task("shop"), refused("outcome_unknown") as lost:
        refund("A")
    resolve = "resolve", lost.value.operation.id, "--applied", "--db", database, "--json"
    assert in_process(*resolve, "--amount", "4000 USD").json["committed"] == "4000 USD"
    assert in_process(*resolve, "--amount", "40 USD").code == 1
    amended = in_process(*resolve, "--amend", "--reference", "re_1").json
    assert (amended["committed"], amended["reference"]) == ("40 USD", "re_1")
