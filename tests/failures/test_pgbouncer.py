"""Through Debian's PgBouncer, where each transaction may get another server connection."""

from contextlib import ExitStack

import psycopg
import pytest
from failures.till import shorten_patience
from failures.wiretap import wiretap
from support.postgres import pgbouncer, schema
from support.races import race
from support.spending import refused

import earmark
from earmark.store.driver import Mode
from earmark.store.tx import root_lock


@pytest.fixture(scope="module")
def bouncer(cluster):
    with pgbouncer(cluster) as url:
        yield url


@pytest.fixture
def database(bouncer):
    with schema(bouncer) as url:
        yield url


def direct(url, cluster):
    return f"{cluster.url}?{url.partition('?')[2]}"


def test_eight_ledgers_on_two_connections_keep_to_the_limit(till, cluster, database):
    def spend():
        with earmark.connect(database, clock=till.clock) as ledger:
            ledger.set_budget("shop", limits=["50 USD"], spenders=["buyer"])
            return race(*(lambda n=n: till.pay(ledger, str(n)) for n in range(12)))

    answers = [answer for answers in race(*[spend] * 8) for answer in answers]
    assert len(till.paid()) == 10
    assert sum(isinstance(answer, earmark.OverBudget) for answer in answers) == 2 * 8
    with earmark.connect(database, clock=till.clock) as ledger:
        till.check(ledger, direct(database, cluster))


def test_ledgers_in_two_schemas_leave_nothing_on_a_shared_connection(till, bouncer, database):
    with schema(bouncer) as elsewhere, till.open(database) as one, till.open(elsewhere) as other:
        other.set_workflow("restock", actor="buyer", budget="shop", sources=["orders"])
        other.deliver("orders", earmark.Event(id="e", workflow="restock"))
        till.pay(one, "a")
        earmark.Worker(other, [earmark.handler("restock")(lambda job: till.buy("b"))]).drain()
        assert [len(ledger.operations()) for ledger in (one, other)] == [1, 1]
        assert [len(ledger.jobs()) for ledger in (one, other)] == [0, 1]
        left = (
            "SELECT name FROM pg_settings WHERE source = 'session' AND setting <> reset_val "
            "AND name NOT IN ('application_name', 'client_encoding') "
            "UNION SELECT name FROM pg_prepared_statements "
            "UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'"
        )
        with ExitStack() as both:
            for _ in range(2):
                assert both.enter_context(psycopg.connect(bouncer)).execute(left).fetchall() == []


@pytest.mark.parametrize("fault", ["request", "reply"])
def test_a_cut_commit_happens_once(till, cluster, bouncer, database, fault):
    port = int(psycopg.conninfo.conninfo_to_dict(bouncer)["port"])
    with wiretap(port) as tap, till.open(tap.through(database)) as ledger:
        tap.faults.append(fault)
        till.meanwhile = lambda: tap.faults.append(fault)
        assert ledger.operation(till.pay(ledger, "a")).state == "succeeded"
        assert (list(tap.faults), ledger.verify().entries) == ([], 3)
        till.check(ledger, direct(database, cluster))


def test_a_held_lock_is_still_given_up_on(till, database, monkeypatch):
    with till.open(database) as holder, holder._session.backend.connection() as connection:
        connection.begin(Mode.WRITE, [root_lock("shop")])
        shorten_patience(monkeypatch, 0.3)
        with earmark.connect(database) as ledger, refused("unavailable", "lock timeout"):
            till.pay(ledger, "a")
    assert till.paid() == []


def test_statement_mode_is_refused(cluster):
    with pgbouncer(cluster, "statement") as url, refused("unavailable", "statement pooling"):
        earmark.connect(url)
