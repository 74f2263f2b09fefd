"""Release 1's client with this server, and this client with release 1's server."""

import json
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from support.server import served
from support.spending import figures, refused, spent

import earmark
from earmark.server import release_1

pytestmark = pytest.mark.backends("sqlite")

LIMITS = ["150 USD/30 days", "200 USD/day", "100 USD/call"]
PAY = """
ran = []

@earmark.action(cost="{amount} USD", key="{order}")
def pay(order, amount):
    ran.append(order)
    return "paid"

def call(*arguments):
    with alice.task("task"):
        return pay(*arguments)
"""


@pytest.fixture
def server(database, clock, released):
    """This release's server, with release 1's client connected to it as `ledger` and `alice`."""
    with served(database, clock) as (url, token):
        connect = "ledger = opened.enter_context(earmark.connect(url, token=token))"
        released(f"{connect}\nalice = ledger.acting_as('alice'){PAY}", url=url, token=token)
        yield url, token


@pytest.fixture
def new(server):
    with earmark.connect(server[0], token=server[1]) as ledger:
        roles = {"spenders": "alice", "approvers": "dana", "approve_above": "90 USD"}
        ledger.set_budget("task", limits=LIMITS, **roles)
        yield ledger


def test_the_schema_of_its_answers_is_what_its_own_types_say(backend, released):
    script = str(Path(__file__).with_name("answers.py"))
    described = released("import runpy; runpy.run_path(script)['described']()", script=script)
    assert json.loads(Path(release_1.__file__).with_suffix(".json").read_bytes()) == described


def test_its_client_makes_and_reads_work_in_every_state(server, released, tmp_path):
    released(
        """
from compatibility import stored

stored.policy(ledger)
stored.spent(alice, stored.SimulatedReceiver(file), "paid", "4 EUR")
stored.reserved(alice, "held", "8 USD")
stored.approved(alice, "70 USD")
ledger.credit("paid", "2 EUR", key="back")
ledger.deliver("feed", earmark.Event(id="E1", workflow="work"))

@earmark.handler("work")
def work(job):
    pay("A-1", 16)

earmark.Worker(ledger, [work, pay]).drain()
""",
        file=str(tmp_path / "receiver.db"),
    )
    assert released("ran, [job.state.value for job in ledger.jobs()]") == (["A-1"], ["succeeded"])
    lists = "operations inbox events sources schedules workflows notifications tokens"
    counts = released("[len(getattr(ledger, name)()) for name in lists]", lists=lists.split())
    assert counts == [3, 1, 1, 1, 1, 1, 1, 1]
    assert released("str(ledger.balances('task')[0].available)") == "973 USD"  # 8, 3 and 16 less.
    assert released("ledger.verify().ok, bool(ledger.why('paid').steps)") == (True, True)


def test_limits_that_it_cannot_read_are_left_out_and_still_apply(new, released):
    assert released("call('A-1', 80), call('A-1', 80)") == ("paid", "paid")
    with refused("over_budget"):
        released("call('A-2', 80)")
    assert released("error.budget, error.balance, ran") == ("task", None, ["A-1"])
    assert released("[str(one) for one in ledger.budget('task').limits]") == ["200 USD/day"]
    assert released("[str(one.available) for one in ledger.balances('task')]") == ["120 USD"]
    assert [str(one.limit) for one in new.balances("task")] == LIMITS
    new.set_workflow("work", actor="alice", budget="task", limit="5 USD/call")
    assert released("[(one.name, one.limit) for one in ledger.workflows()]") == [("work", None)]


def test_what_an_approval_would_leave_stays_beside_its_balance(new, released):
    with refused("approval_required"):
        released("call('A-1', 95)")
    pairs = "[(str(b.limit), str(left)) for b, left in zip(item.balances, item.left, strict=True)]"
    assert released(f"[item] = ledger.inbox()\n{pairs}") == [("200 USD/day", "105 USD")]


def test_its_worker_runs_an_event_that_has_new_fields(new, released):
    new.set_source("feed")
    new.set_workflow("work", actor="alice", budgets=["task"], sources="feed")
    fields = {"labels": {"customer": "c1"}, "spend_from": "task"}
    new.deliver("feed", earmark.Event(id="E1", workflow="work", **fields))
    assert released("ledger.workflows()") == []
    released("earmark.Worker(ledger, [earmark.handler('work')(lambda job: pay('A', 1))]).drain()")
    assert (released("ran"), new.jobs()[0].state) == (["A"], "succeeded")


def test_its_consumer_is_not_given_part_of_a_route(new, released):
    source = "earmark.admission.sources.source"
    read = f"earmark.ledger.session.complete(ledger._session.run({source}, 'feed')).name"
    new.set_workflow("work", actor="alice", budget="task")
    new.set_source("feed", routes=[{"workflow": "work"}])
    assert released(read) == "feed"
    new.set_source("feed", routes=[{"workflow": "work", "labels": {"customer": "customer"}}])
    with refused("invalid_input", "has labels.*Upgrade"):
        released(read)


def test_kinds_states_and_occasions_that_it_cannot_read(backend):
    def read(command, answer):
        return json.loads(release_1.answer(command, json.dumps(answer).encode()))

    assert read("sources", [{"name": "a", "kind": "new"}]) == [{"name": "a", "kind": None}]
    notifications = [{"kind": "slack", "on": ["new", "budget"]}, {"kind": "new", "on": ["budget"]}]
    assert read("notifications", notifications) == [{"kind": "slack", "on": ["budget"]}]
    job = {"state": "failed", "saved": {"state": "new", "labels": [None]}}
    page = {"items": [{"state": "new"}, job | {"labels": {}}], "next": "ab"}
    assert read("jobs", page) == {"items": [job], "next": "ab"}
    with refused("invalid_input", "was carried out.*Upgrade"):
        read("cancel_job", {"state": "new"})


@pytest.mark.parametrize(
    ("headers", "limits"),
    [
        ({}, LIMITS),
        ({"idempotency-key": "order-1001"}, LIMITS),
        ({"idempotency-key": "0123456789abcdef", "user-agent": "node"}, LIMITS),
        ({"idempotency-key": "0123456789abcdef", "earmark-version": "2"}, LIMITS),
        ({"idempotency-key": "0123456789abcdef"}, ["200 USD/day"]),
        ({"earmark-version": "1"}, ["200 USD/day"]),
    ],
)
def test_other_callers_get_whole_answers(new, server, headers, limits):
    url, token = server
    headers = headers | {"authorization": f"Bearer {token}"}
    for _ in ("the answer", "the stored reply"):
        answer = httpx2.post(
            f"{url}/v1/freeze", headers=headers, json={"path": "task", "reason": "x"}
        )
        assert answer.json()["limits"] == limits


def test_its_export_has_only_its_own_columns(new, released, receiver, tmp_path):
    spent(new.acting_as("alice"), receiver, "a", "5 USD", labels={"c": "1"})
    file = tmp_path / "operations.jsonl"
    released(
        """
import os
from earmark.cli.export import export
from pathlib import Path

os.environ["EARMARK_TOKEN"] = token
export(output=Path(file), db=url)
""",
        file=str(file),
    )
    row = json.loads(file.read_text())
    assert (len(row), row["id"], list(row)[-1]) == (24, "a", "reason")


def test_this_client_works_with_its_server(database, released, receiver):
    url, token = released(
        "from support.server import served; opened.enter_context(served(database))",
        database=database,
    )
    with earmark.connect(url, token=token) as ledger:
        ledger.set_budget("task", limits="100 USD", spenders="alice")
        alice = ledger.acting_as("alice")
        assert spent(alice, receiver, "paid", "30 USD").state == "succeeded"
        declining = SimpleNamespace(apply=lambda call: earmark.NoEffect("declined"))
        assert spent(alice, declining, "declined", "20 USD").state == "released"
        ledger.set_source("feed")
        ledger.set_workflow("work", actor="alice", budget="task", sources="feed")
        ledger.set_source("feed", routes=[earmark.Route("work")])
        ledger.deliver("feed", earmark.Event(id="E1", workflow="work", data={}))
        assert [job.event.data for job in ledger.jobs()] == [{}]
        assert (figures(ledger), len(ledger.operations())) == ((0, 30, 20, 70), 2)
        assert ledger.create_token("dana") and ledger.verify().ok
        with refused("invalid_input", "labels.*older Earmark"):
            ledger.deliver("feed", earmark.Event(id="E2", workflow="work", labels={"a": "b"}))
