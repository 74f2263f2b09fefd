"""SQLite's file fills up, turns read-only, is damaged, or is taken away."""

import os
import pwd
import random
import re
import resource
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from failures.payee import audit
from failures.till import FORKS, Till, in_a_process
from support.jobs import until
from support.spending import refused

import earmark
from earmark.spending.budgets import set_budget
from earmark.store import schema
from earmark.store.command import command

pytestmark = FORKS
PAGE = 4096


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "earmark.db")


@contextmanager
def room_for(size):
    """No file of this process can be written past that size."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_disk_that_fills_at_any_point_of_a_call(till, path):
    def fill():
        outcomes = []
        with till.open(path) as ledger:
            # The room grows until the claim fits, and then until the settling does too.
            for room in range(0, 60 * PAGE, PAGE + 700):
                order = f"room-{room}"
                with room_for(os.path.getsize(f"{path}-wal") + room):
                    try:
                        outcome = till.pay(ledger, order)
                    except earmark.Unavailable as error:
                        assert "free space" in str(error)
                        outcome = None
                    # Read while the disk is full: once there is room, the settling is sent again.
                    outcomes.append(outcome and audit(path, till.payee)[outcome])
                assert (order in till.paid()) == (outcome is not None)
                until(lambda: "unknown" not in audit(path, till.payee).values())
                till.pay(ledger, f"after-{room}")
                if outcomes[-1] == "succeeded":
                    break
            till.check(ledger, path)
        return outcomes

    assert list(dict.fromkeys(in_a_process(fill))) == [None, "unknown", "succeeded"]


def test_a_file_that_cannot_grow(till, path):
    with till.open(path) as ledger:
        with refused("unavailable", "full.*free space"):
            for order in range(200):
                # The cap goes with its connection, which a settle that meets it first breaks.
                with ledger._session.backend.connection() as connection:
                    connection.exchange([("PRAGMA max_page_count = 1", ())])
                till.pay(ledger, f"{order}")
        till.pay(ledger, "later")
        till.check(ledger, path)


def test_a_command_that_swallows_a_full_disk_commits_nothing(path):
    @command()
    def careless(tx) -> None:
        set_budget(tx, "before")
        with suppress(earmark.Unavailable):
            tx.execute("UPDATE earmark SET id = hex(zeroblob(100000))")
        set_budget(tx, "after")

    with earmark.connect(path) as ledger:
        session = ledger._session
        with session.backend.connection() as connection:
            connection.exchange([("PRAGMA max_page_count = 1", ())])
        with refused("unavailable"):
            session.backend.run(session.request(careless))
        assert (ledger.budgets(), ledger.verify().entries) == ([], 0)


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_read_only_ledger_dispatches_nothing(till, path, clock, locked):
    with till.open(path) as ledger:
        till.pay(ledger, "imports all that a call needs")
        till.check(ledger, path)

    def as_a_plain_user():
        # Permissions do not bind root, and another user may be unable to read the package.
        steps = {step.name: step.read_bytes() for step in schema.MIGRATIONS.glob("*.sql")}
        if os.geteuid() == 0:
            os.setuid(pwd.getpwnam("nobody").pw_uid)
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            schema.MIGRATIONS = Path(folder)
            for name, step in steps.items():
                Path(folder, name).write_bytes(step)
            till, path = Till(folder, clock), f"{folder}/earmark.db"
            till.open(path).close()
            os.chmod(*{"file": (path, 0o400), "folder": (folder, 0o500)}[locked])
            with refused("unavailable", "permissions"), earmark.connect(path) as ledger:
                till.pay(ledger, "a")
            assert till.paid() == []
            os.chmod(folder, 0o700)
            os.chmod(path, 0o600)
            with earmark.connect(path, clock=clock) as ledger:
                till.pay(ledger, "a")
                till.check(ledger, path)
            return till.paid()

    assert in_a_process(as_a_plain_user) == ["a"]


@pytest.mark.parametrize("ending", ["", "-wal"])
def test_a_file_that_is_taken_away_is_not_written_to(till, path, ending):
    with till.open(path) as ledger:
        till.pay(ledger, "a")
        os.rename(path + ending, f"{path}.away")
        with refused("unavailable", "moved, removed or replaced"):
            till.pay(ledger, "b")
        assert till.paid() == ["a"]
        if not ending:
            with refused("unavailable"):
                till.pay(ledger, "b")
            assert not os.path.exists(path)
            os.rename(f"{path}.away", path)
        till.pay(ledger, "b")
        till.check(ledger, path)


def damages(whole):
    """Each page lost in turn, the file cut short, and bytes changed in its header and its schema."""
    dice = random.Random(8)
    for start in range(0, len(whole), PAGE):
        filler = dice.choice([bytes(PAGE), dice.randbytes(PAGE)])
        yield whole[:start] + filler + whole[start + PAGE :]
    for size in (50, PAGE, len(whole) // 2, len(whole) - PAGE):
        yield whole[:size]
    words = rb"TABLE heads|idempotency_key|retired|deadline"
    names = [found.end() - 2 for found in re.finditer(words, whole)]
    for place in [16, 18, 19, 20, 21, 28, 47, 59, 100, 103, *names]:
        yield whole[:place] + bytes([whole[place] ^ 0x15]) + whole[place + 1 :]


def test_a_damaged_file_is_refused_or_does_no_harm(till, path, tmp_path, clock):
    with till.open(path) as ledger:
        till.pay(ledger, "a")
    codes = []
    for damaged in damages(Path(path).read_bytes()):
        (folder := tmp_path / "copy").mkdir()
        (copy := folder / "earmark.db").write_bytes(damaged)
        till, receipts = Till(folder, clock), []
        try:
            with earmark.connect(copy, clock=clock) as ledger:
                till.pay(ledger, "a")
                receipts.append(till.pay(ledger, "b"))
                assert ledger.operation(receipts[0]).state in ("succeeded", "unknown")
                codes.append("ok" if ledger.verify() else "differs")
        except (earmark.Corrupt, earmark.Unavailable) as error:
            codes.append(error.code)
        assert till.paid() == ["b"] * len(receipts)
        shutil.rmtree(folder)
    assert codes.count("corrupt") > 20, codes
