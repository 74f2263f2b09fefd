"""`apply` and `budgets` point out a limit that limits nothing."""

import pytest
from support.cli import in_process
from support.spending import spent

pytestmark = pytest.mark.backends("sqlite")

POLICY = """
[budgets.acme]
limits = ["500 USD/month", "1 call/hour", "5 USD/call"]
approve_above = "1.000 USD"
spenders = ["*", "agent"]
"""


def test_a_slip_is_marked_and_then_shown_as_never_counted(ledger, database, receiver, tmp_path):
    (file := tmp_path / "earmark.toml").write_text(POLICY)
    marked = [x for x in in_process("apply", file, "--db", database).lines if x.startswith("!")]
    assert [line.split("'")[1] for line in marked] == ["1 call/hour", "1.000 USD", "*"]
    spent(ledger.acting_as("agent"), receiver, "one", "1 USD", "acme")
    (acme,) = in_process("budgets", "--db", database, "--json").json
    assert [balance["never_counted"] for balance in acme["balances"]] == [False, True, False]
    assert "! 1 CALL/hour of acme has never counted" in in_process("budgets", "--db", database).out
