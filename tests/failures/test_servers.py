"""PostgreSQL itself stops, fills up, turns read-only, or is set up to lose commits."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from failures.till import shorten_patience
from support.jobs import running, until
from support.postgres import schema
from support.programs import program
from support.spending import refused
from support.sql import sql

import earmark


@pytest.fixture
def database(cluster):
    with schema(cluster.url) as url:
        yield url


@contextmanager
def configured(cluster, **settings):
    def apply(statement):
        before = sql(cluster.url, "SELECT pg_conf_load_time()")
        for name, value in settings.items():
            sql(cluster.url, f"ALTER SYSTEM {statement.format(name, value)}")
        sql(cluster.url, "SELECT pg_reload_conf()")
        until(lambda: sql(cluster.url, "SELECT pg_conf_load_time()") != before)

    apply("SET {} = '{}'")
    try:
        yield
    finally:
        apply("RESET {}")


def waiting_for(cluster, event):
    return sql(cluster.url, f"SELECT pid FROM pg_stat_activity WHERE wait_event = '{event}'")


def at_commit(database, action):
    """Have each commit that writes an operation do something, once its COMMIT has begun."""
    sql(
        database,
        f"CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {action}; RETURN NULL; "
        "END $$; CREATE CONSTRAINT TRIGGER act AFTER INSERT OR UPDATE ON operations "
        "INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION act()",
    )


@pytest.mark.parametrize("state", ["unknown", "succeeded"])
@pytest.mark.parametrize("written", [False, True])
def test_a_stop_in_the_middle_of_a_commit(till, cluster, database, monkeypatch, state, written):
    """The commit is held before it reaches the disk, or after, by a standby that is not there."""
    shorten_patience(monkeypatch, 60)
    cluster.stop("fast")
    cluster.start("synchronous_standby_names=absent", "synchronous_commit=local")
    hold = "set_config('synchronous_commit', 'on', true)" if written else "pg_sleep(60)"
    when = f"NEW.state = '{state}' AND current_setting('synchronous_standby_names') <> ''"
    with till.open(database) as ledger, ThreadPoolExecutor(1) as thread:
        try:
            at_commit(database, f"PERFORM {hold} WHERE {when}")
            paying = thread.submit(till.pay, ledger, "a")
            until(lambda: waiting_for(cluster, "SyncRep" if written else "PgSleep"))
            assert till.paid() == ([] if state == "unknown" else ["a"])
        finally:
            cluster.stop()
            cluster.start()
        assert (ledger.operation(paying.result()).state, till.paid()) == ("succeeded", ["a"])
        assert ledger.verify().entries == 3
        till.check(ledger, database)


def test_a_server_that_is_down_is_unavailable_and_a_worker_outlasts_it(
    till, cluster, database, caplog
):
    def lose_the_reply():
        raise ConnectionError

    caplog.set_level("INFO", "earmark")
    handler = earmark.handler("restock")(lambda job: till.buy("job"))
    with till.open(database) as ledger, running(earmark.Worker(ledger, [handler, till.buy])):
        ledger.set_workflow("restock", actor="buyer", budget="shop", sources=["orders"])
        till.meanwhile = cluster.stop
        try:
            id = till.pay(ledger, "a")
            for ask in (lambda: till.pay(ledger, "b"), ledger.budgets, lambda: till.open(database)):
                with refused("unavailable", "cannot be reached"):
                    ask()
            until(lambda: "waits for its ledger" in caplog.text)
        finally:
            cluster.start()
        assert f"{id} is unknown until the ledger can be told" in caplog.text
        until(lambda: f"The outcome of {id} has now been recorded" in caplog.text)
        assert ledger.operation(id).state == "succeeded"
        till.meanwhile = lose_the_reply
        with refused("outcome_unknown") as lost:
            till.pay(ledger, "c")
        till.clock.advance(61)
        job = ledger.deliver("orders", earmark.Event(id="e", workflow="restock")).job_id
        until(lambda: ledger.job(job).state == "succeeded")
        until(lambda: ledger.operation(lost.value.operation.id).state == "succeeded")
        assert till.paid() == ["a", "c", "job"]


def test_a_log_that_cannot_be_written(till, cluster, database, monkeypatch):
    """PostgreSQL panics in the commit, and restarts."""
    shorten_patience(monkeypatch, 60)
    with till.open(database) as ledger:
        till.pay(ledger, "a")
        with ledger._session.backend.connection() as connection:
            [(pid,)] = connection.exchange([("SELECT pg_backend_pid()", ())])
        # The limit is on a place in a file, so the log must first be written past it.
        sql(database, "SELECT pg_switch_wal()")
        sql(database, "SELECT pg_logical_emit_message(true, 'filler', repeat('x', 1 << 20))")
        limit = [program("prlimit", "apt install util-linux"), f"--pid={pid}", f"--fsize={1 << 20}"]
        subprocess.run(limit, user=cluster.user, check=True)
        till.pay(ledger, "b")
        assert "could not write to log file" in (cluster.folder / "log").read_text()
        assert till.paid() == ["a", "b"]
        till.check(ledger, database)


@pytest.mark.parametrize(
    ("error", "code"),
    [("disk_full", "unavailable"), ("io_error", "unavailable"), ("data_corrupted", "corrupt")],
)
def test_a_commit_that_the_server_refuses(till, database, error, code):
    with till.open(database) as ledger:
        at_commit(database, f"RAISE {error}")
        with refused(code, error):
            till.pay(ledger, "a")
        assert (till.paid(), len(ledger.operations())) == ([], 0)
        sql(database, "DROP TRIGGER act ON operations")
        till.pay(ledger, "a")
        till.check(ledger, database)


def test_a_server_that_turns_read_only(till, cluster, database):
    with till.open(database) as ledger:
        till.pay(ledger, "a")
        with configured(cluster, default_transaction_read_only="on"):
            with refused("unavailable", "is read-only"):
                till.pay(ledger, "b")
            assert (ledger.balances("shop")[0].committed.value, till.paid()) == (5, ["a"])
        till.pay_when_back(ledger, "b")
        till.check(ledger, database)


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"fsync": "off"}, "fsync = off: a crash"),
        ({"full_page_writes": "off"}, "full_page_writes = off: a crash"),
        ({"synchronous_commit": "off"}, "synchronous_commit = off: a crash"),
        ({"synchronous_commit": "local", "synchronous_standby_names": "s"}, "local: a failover"),
        ({"synchronous_commit": "local"}, None),
    ],
)
def test_settings_that_can_lose_a_commit_are_warned_of(
    cluster, database, caplog, settings, warning
):
    earmark.connect(database).close()
    assert caplog.messages == []
    with configured(cluster, **settings):
        earmark.connect(database).close()
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)


def test_a_missing_database_or_right_names_its_fix(cluster, database):
    with refused("unavailable", "does not exist.*createdb"):
        earmark.connect(cluster.url.removesuffix("postgres") + "nope")
    sql(cluster.url, "CREATE ROLE guest LOGIN")
    as_guest = database.replace("earmark@", "guest@")
    with refused("unavailable", "needs CREATE on the database"):
        earmark.connect(as_guest)
    earmark.connect(database).close()
    with refused("unavailable", "rights on the ledger's schema"):
        earmark.connect(as_guest)
