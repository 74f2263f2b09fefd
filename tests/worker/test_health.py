"""The probe that tells a supervisor whether a worker is working."""

import logging
import re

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
