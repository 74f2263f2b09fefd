"""The probe that tells a supervisor whether a worker is working."""

import logging
import re
import subprocess
import sys

import httpx2
import pytest
from support.jobs import running, shop, until
from support.spending import refused

import earmark
from earmark.cli.health import probe


@pytest.mark.backends("sqlite")
def test_the_probe_fails_while_the_ledger_does_not_answer(ledger, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "earmark.worker")
    shop(ledger)
    worker = earmark.Worker(ledger, earmark.handler("restock")(lambda job: None))

    def unreachable():
        raise earmark.Unavailable("The database is down.")

    with probe(worker, "127.0.0.1", 0), httpx2.Client(verify=False, trust_env=False) as http:
        port = int(re.search(r"on port (\d+)", caplog.text)[1])

        def status(path="/healthz"):
            return http.get(f"http://127.0.0.1:{port}{path}").status_code

        assert (status(), status("/")) == (503, 404)
        with running(worker):
            until(lambda: status() == 200)
            with monkeypatch.context() as outage:
                outage.setattr(ledger._session.backend.pool, "take", unreachable)
                outage.setattr("earmark.runtime.worker.SILENCE", 1.5)
                until(lambda: status() == 503)
            until(lambda: status() == 200)
        assert status() == 503
        with refused("unavailable", "--health-port"), probe(worker, "127.0.0.1", port):
            pass


@pytest.mark.backends("sqlite")
def test_the_command_serves_the_probe(ledger, database, tmp_path):
    shop(ledger)
    (tmp_path / "app.py").write_text(
        "import earmark\nwork = earmark.handler('restock')(lambda job: 0)"
    )
    command = [sys.executable, "-m", "earmark.cli", "worker", "app", "--db", database]
    with subprocess.Popen(
        [*command, "--health-port", "0"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as worker:
        try:
            port = re.search(r"on port (\d+)", worker.stderr.readline())[1]
            with httpx2.Client(verify=False, trust_env=False) as http:
                until(lambda: http.get(f"http://127.0.0.1:{port}/healthz").status_code == 200)
        finally:
            worker.terminate()
    assert worker.returncode == 0
