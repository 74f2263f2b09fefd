import asyncio
import threading

import pytest
from support.sql import sql

import earmark
from earmark.spending.budgets import set_budget
from earmark.store.command import command
from earmark.store.tx import Plan, root_lock


@command(plan=lambda *_: Plan([root_lock("root")]))
def add(tx, name: str, fault: str = "") -> str:
    set_budget(tx, f"root/{name}")
    if fault == "bug":
        raise ZeroDivisionError
    if fault == "refusal":
        raise earmark.InvalidInput("No.")
    if fault == "constraint":
        tx.execute("UPDATE budgets SET quorum = 0")
    return name


class Gate:
    """Holds each commit back until it is let through."""

    def __init__(self, ledger, monkeypatch):
        self.reached, self.open, self.commits = threading.Semaphore(0), threading.Semaphore(0), 0
        with ledger._session.backend.connection() as connection:
            kind = type(connection)
        commit = kind.commit

        def held(*arguments):
            self.reached.release()
            assert self.open.acquire(timeout=60)
            commit(*arguments)
            self.commits += 1

        monkeypatch.setattr(kind, "commit", held)

    async def arrival(self):
        assert await asyncio.to_thread(self.reached.acquire, timeout=60)


@pytest.fixture
def batch(ledger, monkeypatch):
    """Queue some commands behind a first commit, and run `then` on their tasks."""
    ledger.set_budget("root")
    gate = Gate(ledger, monkeypatch)
    session = earmark.AsyncLedger(ledger._session.backend)._session

    def run(faults, then):
        async def main():
            first = asyncio.create_task(session.run(add, "first"))
            await gate.arrival()
            tasks = [
                asyncio.create_task(session.run(add, f"n{n}", f)) for n, f in enumerate(faults)
            ]
            await asyncio.sleep(0)
            gate.open.release()
            await first
            await then(gate, tasks)
            gate.open.release(1000)
            return await asyncio.gather(*tasks, return_exceptions=True)

        return asyncio.run(main()), gate

    return run


def stored(database):
    return sorted(
        path[5:] for (path,) in sql(database, "SELECT path FROM budgets WHERE path > 'root/n'")
    )


def test_callers_share_a_commit_and_none_is_answered_before_it(batch, database):
    async def look(gate, tasks):
        await gate.arrival()
        await asyncio.sleep(0.05)
        assert (stored(database), [task for task in tasks if task.done()]) == ([], [])

    answers, gate = batch([""] * 50, look)
    assert (sorted(answers), gate.commits) == (stored(database), 2)
    assert len(answers) == 50


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("bug", ZeroDivisionError),
        ("refusal", earmark.InvalidInput),
        ("constraint", earmark.Corrupt),
    ],
)
def test_one_bad_command_fails_alone_and_leaves_nothing(batch, database, fault, error):
    (before, bad, after), _ = batch(["", fault, ""], lambda *_: asyncio.sleep(0))
    assert (before, type(bad), after) == ("n0", error, "n2")
    assert stored(database) == ["n0", "n2"]


@pytest.mark.parametrize(("root", "chain"), [("root", "root"), ("new", "")])
def test_a_refusal_after_a_write_is_journalled_without_it(ledger, database, root, chain):
    @command()
    def halfway(tx) -> None:
        set_budget(tx, root)
        set_budget(tx, f"{root}/child")
        tx.about(root, "budget", "child")
        raise earmark.InvalidInput("No.")

    ledger.set_budget("root")
    with pytest.raises(earmark.InvalidInput, match="No"):
        ledger._session.backend.run(ledger._session.request(halfway))
    refusals = "SELECT chain, subject, facts FROM journal WHERE kind = 'budget.refused'"
    facts = '{"command":"halfway","code":"invalid_input","reason":"No."}'
    assert sql(database, refusals) == [(chain, "child", facts)]
    assert [budget.path for budget in ledger.budgets()] == ["root"]
    assert ledger.verify().entries == 2


def test_a_cancelled_caller_harms_no_other(batch, database):
    async def cancel(gate, tasks):
        await gate.arrival()
        tasks[1].cancel()

    (before, cancelled, after), _ = batch([""] * 3, cancel)
    assert (before, type(cancelled), after) == ("n0", asyncio.CancelledError, "n2")
    assert stored(database) == ["n0", "n1", "n2"]


@pytest.mark.backends("postgres")
def test_one_root_does_not_wait_for_another(ledger, monkeypatch):
    for root in ("slow", "quick"):
        ledger.set_budget(root)
    inside, finish = threading.Event(), threading.Event()

    @command()
    def linger(tx) -> None:
        set_budget(tx, "slow/child")
        inside.set()
        finish.wait(60)

    session = ledger._session
    thread = threading.Thread(target=session.backend.run, args=(session.request(linger),))
    thread.start()
    try:
        assert inside.wait(60)
        assert ledger.set_budget("quick/child").path == "quick/child"
        assert thread.is_alive()
    finally:
        finish.set()
        thread.join()
