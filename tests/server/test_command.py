"""`earmark serve` and `earmark token`, and several servers on one PostgreSQL."""

import json
import re
import signal
import subprocess
from contextlib import ExitStack
from functools import partial

import httpx2
import pytest
from support import postgres
from support.jobs import until
from support.races import race
from support.server import serve_process
from support.spending import figures, refused

import earmark
from earmark.cli import main
from earmark.testing import SimulatedReceiver


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EARMARK_DB", raising=False)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        out, err = capsys.readouterr()
        assert exit.value.code == status, err
        return err if status else out

    return run


def test_a_token_is_printed_once_then_listed_and_revoked(run):
    printed = run("token", "create", "alice", "--expires-in", "30d", "--note", "\x1b[31mCI")
    assert re.fullmatch(r"earmark_[0-9a-f]{64}\n", printed)
    listing = run("token", "list")
    assert "alice" in listing
    assert printed.strip() not in listing and "\x1b" not in listing
    with earmark.connect() as ledger:
        [token] = ledger.tokens()
    assert (token.expires_at - token.created_at).days == 30
    assert token.id in run("token", "revoke", printed.strip())
    assert json.loads(run("token", "list", "--json"))[0]["revoked_at"]
    assert "No token has that id" in run("token", "revoke", "tok_0", status=1)
    assert "not a duration" in run("token", "create", "bob", "--expires-in", "soon", status=2)
    assert "Only an admin" in run("token", "create", "bob", "--as", "bob", status=1)


def test_serve_needs_no_set_up_and_stops_cleanly(run, monkeypatch):
    with serve_process("earmark.db", stderr=subprocess.PIPE) as (url, process):
        assert url.startswith("http://127.0.0.1:")
        assert httpx2.get(f"{url}/healthz").json() == {"status": "ok"}
        monkeypatch.setenv("EARMARK_TOKEN", run("token", "create", "admin"))
        monkeypatch.setenv("EARMARK_TOKEN", run("token", "create", "alice", "--db", url))
        assert "this is alice" in run("token", "list", "--db", url, status=1)
        assert "another --port" in run("serve", "--port", url.rpartition(":")[2], status=1)
        assert "needs the database" in run("serve", "--db", url, status=2)
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (0, "")


@pytest.mark.backends("postgres")
def test_several_copies_keep_one_limit_and_one_set_of_tokens(database, tmp_path):
    receiver = SimulatedReceiver(tmp_path / "receiver.db", deduplicates=False)

    @earmark.action(cost="10 SYN", key="{order}")
    def buy(order: int):
        receiver.apply(earmark.current_call())

    def order(alice, number):
        with alice.task("task"):
            buy(number)

    with ExitStack() as stack:
        ledger = stack.enter_context(earmark.connect(database))
        ledger.set_budget("task", limits="100 SYN", spenders="alice")
        token = ledger.create_token("alice")
        copies = [stack.enter_context(serve_process(database)) for _ in range(2)]
        clients = [stack.enter_context(earmark.connect(url, token=token)) for url, _ in copies]
        race(*(partial(order, alice, number) for number in range(15) for alice in clients))
        assert (receiver.calls, figures(ledger)) == (10, (0, 100, 0, 0))

        quote = partial(
            stack.enter_context(httpx2.Client(timeout=60)).post,
            json={"budget": "task", "amount": "1 SYN", "action": "buy"},
            headers={"authorization": f"Bearer {token}", "idempotency-key": "once"},
        )
        answers = race(*(partial(quote, f"{url}/v1/quote") for url, _ in copies * 4))
        assert len({answer.raise_for_status().json()["id"] for answer in answers}) == 1

        copies[0][1].kill()
        assert figures(clients[1]) == (0, 100, 0, 0)
        ledger.revoke_token(ledger.tokens()[0].id)
        with refused("denied", "revoked"):
            clients[1].budgets()
        assert ledger.verify().ok


def test_health_follows_the_database(serve):
    with postgres.own_cluster() as cluster:
        site = serve(cluster.url)
        assert site.http.get("/healthz").status_code == 200
        cluster.stop()
        for answer in (site.http.get("/healthz"), site.post("budgets")):
            assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
            assert str(cluster.port) not in answer.text
        cluster.start()
        until(lambda: site.http.get("/healthz").is_success)
        assert site.post("budgets").status_code == 200
