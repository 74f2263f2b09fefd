"""`verify` on a ledger whose database was changed from outside."""

import apsw
import psycopg
import pytest
from support.spending import refused, reserved, spent
from support.sql import sql

import earmark
from earmark.store.journal import JOURNAL, Head, link

GUARDS = {
    "journal": ["journal_is_fixed", "journal_is_kept"],
    "quotes": ["quotes_are_fixed", "arguments_are_fixed"],
    "operations": ["operations_are_kept"],
}


@pytest.fixture
def history(ledger, alice, receiver):
    """In the chain `task`: two settings, 5 entries for paid, 4 for cancelled and 3 for held."""
    ledger.set_budget("task", limits=["100 SYN", "90 SYN/day"])
    spent(alice, receiver, "paid", "30 SYN")
    alice.cancel(reserved(alice, "cancelled", "20 SYN").id)
    reserved(alice, "held", "10 SYN")
    found = ledger.verify()
    assert (found.problems, found.entries) == ((), 14)
    return found


@pytest.fixture
def tamper(history, database, backend, ledger):
    """Change the database with its triggers out of the way, and say what `verify` then finds."""
    for table, triggers in GUARDS.items():
        for name in triggers:
            sql(database, f"DROP TRIGGER IF EXISTS {name}" + f" ON {table}" * (backend != "sqlite"))

    def tamper(*statements):
        for statement in statements:
            sql(database, statement)
        return list(ledger.verify().problems)

    return tamper


def test_the_database_refuses_to_change_the_journal(history, ledger, database, backend):
    statements = ["UPDATE journal SET actor = 'x'", "DELETE FROM journal WHERE seq = 14"]
    if backend == "postgres":
        statements.append("TRUNCATE journal")
    for statement in statements:
        with pytest.raises((apsw.Error, psycopg.Error), match="append-only"):
            sql(database, statement)
    assert ledger.verify() == history


def test_each_edited_counter_is_named(tamper):
    day = " for the day that ends at 2024-03-03 00:00:00 UTC"
    for span, window, figures in [("lifetime", "", (10, 30, 20)), ("day", day, (0, 30, 20))]:
        for name, value in zip(("held", "committed", "released"), figures, strict=True):
            change = f"UPDATE counters SET {name} = {name} {{}} 1 WHERE span = '{span}'"
            assert tamper(change.format("+")) == [
                f"The counter of task{window} has {value}.000001 SYN {name}, but its operations "
                f"add up to {value} SYN."
            ]
            assert tamper(change.format("-")) == []
    assert len(tamper("DELETE FROM counters")) == 5


def test_an_edit_to_any_field_of_an_entry_is_named(tamper, database, backend):
    for column in ("at", "command", "actor", "kind", "subject", "facts", "hash"):
        sql(database, f"CREATE TABLE kept AS SELECT {column} AS was FROM journal WHERE seq = 4")
        change = f"UPDATE journal SET {column} = ({{}}) WHERE seq = 4"
        other = {"at": "1", "actor": "'dana'"}.get(column)
        [problem] = tamper(change.format(other or f"SELECT {column} FROM journal WHERE seq = 1"))
        assert problem.startswith("Journal entry 4 of the chain task ("), column
        assert "edited or reordered" in problem
        assert tamper(change.format("SELECT was FROM kept"), "DROP TABLE kept") == []


def test_removed_entries_are_named(tamper):
    assert tamper("DELETE FROM journal WHERE seq IN (1, 3, 4)") == [
        "Journal entry 1 of the chain task: removed.",
        "Journal entries 3 to 4 of the chain task: removed.",
    ]
    problems = tamper("DELETE FROM journal WHERE seq = 14")
    assert "Journal entry 14 of the chain task: removed from its end." in problems


def test_reordered_entries_are_named(tamper):
    move = "UPDATE journal SET seq = {1} WHERE seq = {0}"

    problems = tamper(move.format(3, 99), move.format(4, 3), move.format(99, 4))

    assert problems[0].startswith("Journal entry 3 of the chain task (quote.approved ")
    assert problems[1].startswith("Journal entry 4 of the chain task (quote.made ")


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (
            [
                "UPDATE operations SET committed = 1000000 WHERE id = 'paid'",
                "UPDATE counters SET committed = 1000000",
            ],
            "The operation paid has 1 SYN committed, but the journal says 30 SYN.",
        ),
        (
            ["DELETE FROM operations WHERE id = 'cancelled'", "UPDATE counters SET released = 0"],
            "The operation cancelled is in the journal, but was removed.",
        ),
        (["""UPDATE quotes SET args = '{"sku":8}'"""], "does not match its digest."),
        (
            ["UPDATE approvals SET state = 'granted' WHERE operation_id = 'paid'"],
            "The operation paid is not the one use of its approval",
        ),
        (["UPDATE operations SET rates = 'x' WHERE id = 'held'"], "held cannot be read."),
    ],
    ids=["amount", "removed", "arguments", "approval", "unreadable"],
)
def test_an_edited_record_is_found_though_the_counters_were_made_to_agree(
    tamper, statements, problem
):
    assert problem in tamper(*statements)[0]


def test_only_a_kept_head_finds_a_tail_that_was_cut_off_neatly(tamper, ledger, cli, tmp_path):
    ledger.freeze("task", reason="fraud")
    (tmp_path / "head.txt").write_text(cli("verify").out)
    (tmp_path / "head.json").write_text(cli("verify", "--json").out)
    head = ledger.verify().head
    (tmp_path / "wrapped.txt").write_text(f"{head[:40]}\r\n{head[40:]}\r\n", encoding="utf-8-sig")
    assert cli("verify", "--head", "head.txt").code == 0

    assert not tamper(
        "DELETE FROM journal WHERE seq = 15",
        "UPDATE heads SET seq = 14, hash = (SELECT hash FROM journal WHERE seq = 14)",
    )

    for kept in (head, "head.txt", "head.json", "wrapped.txt"):
        ran = cli("verify", "--head", kept)
        assert ran.code == 1, ran.err
        assert ran.out.splitlines() == [
            "The head shows that the chain task has lost entry 15.",
            "Found 1 difference in 3 operations and 14 journal entries.",
        ]


def test_a_kept_head_finds_a_chain_that_was_hashed_anew(tamper, history, ledger, database, backend):
    head, statements = Head("task"), ["UPDATE journal SET actor = 'dana' WHERE seq = 1"]
    tamper(*statements)
    for e in map(JOURNAL.decode, sql(database, f"{JOURNAL.select} ORDER BY seq")):
        entry = link(head, e.at, e.command, e.actor, e.kind, e.subject, e.facts)
        head = Head("task", entry.seq, entry.hash)
        blob = f"x'{head.hash}'" if backend == "sqlite" else f"'\\x{head.hash}'"
        statements.append(f"UPDATE journal SET hash = {blob} WHERE seq = {e.seq}")

    assert tamper(";".join([*statements, f"UPDATE heads SET hash = {blob}"])) == []

    [problem] = ledger.verify(head=history.head).problems
    assert "rewritten" in problem


def test_a_head_must_be_whole_and_this_ledgers(history, ledger, cli):
    with earmark.connect("other.db") as other:
        other.set_budget("task", limits="1 SYN")
        assert not ledger.verify(head=other.verify().head)
    assert not ledger.verify(head=history.head[:64])
    with refused("invalid_input", "not a head"):
        ledger.verify(head=history.head[:40])
    missing = cli("verify", "--head", "head.txt")
    assert (missing.code, "no file" in missing.err) == (2, True)
