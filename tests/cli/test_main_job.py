"""From `init` to `verify`, with the main commands in processes of their own."""

from functools import partial

import pytest
from support.cli import as_process


@pytest.mark.backends("sqlite", "postgres", "http")
def test_an_event_becomes_one_payment_that_can_be_explained(cli, tmp_path):
    run = partial(as_process, cwd=tmp_path)

    def orders():
        return sorted(file.read_text() for file in (tmp_path / "orders").iterdir())

    assert cli("init").code == 0
    assert run("apply", "earmark.toml").lines[-1] == "Applied earmark.toml: 3 created."
    delivered = run("deliver", "inventory", "events.jsonl", "--json").json
    assert delivered["outcomes"] == {"admitted": 2, "duplicate": 1, "stale": 1}
    assert run("worker", "app", "--drain").code == 0
    assert orders() == ["4 boxes of bolts for 50.00 USD"]

    [request] = cli("inbox", "--as", "dana", "--json").json
    assert request["quote"]["amount"] == "180 USD"
    approved = cli("approve", request["id"], "--as", "dana", "--digest", request["quote"]["digest"])
    assert approved.lines[-1] == "Approved: order for 180 USD may go ahead."
    assert cli("deliver", "inventory", "events.jsonl", "--json").json["outcomes"] == {
        "duplicate": 4
    }
    assert run("worker", "app", "--drain").code == 0
    assert orders() == ["4 boxes of bolts for 50.00 USD", "6 boxes of hinges for 180.00 USD"]

    newest, _ = cli("operations", "--json").json["items"]
    # The job's own limit has no window, so this holds at midnight too.
    assert run("budgets", newest["budget"]).lines[1].endswith(" 300 USD 180 USD 0 USD 120 USD")
    story = "\n".join(run("why", newest["id"]).lines)
    assert all(fact in story for fact in ("low-2", "inventory", "dana", "180 USD", "succeeded"))
    assert run("verify").code == 0
