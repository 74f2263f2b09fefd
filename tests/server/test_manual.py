"""The programs in docs/server.md, against a payment service that keeps its own records."""

import os
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from support.programs import ROOT, program
from support.server import running
from support.spending import figures
from test_docs import BLOCK

PAGE = (ROOT / "docs" / "server.md").read_text(encoding="utf-8")
PROGRAMS = {
    language: text
    for _, name, language, text in BLOCK.findall(PAGE)
    if name == "tests/server/test_manual.py"
}
each_language = pytest.mark.parametrize("language", ["bash", "js"])


class Payments:
    """It pays each time that it is asked, whatever the key."""

    def __init__(self):
        self.paid, self.status = [], 200

    async def pay(self, request):
        self.paid.append((request.headers["idempotency-key"], await request.json()))
        return JSONResponse({"receipt": len(self.paid)}, self.status)


@pytest.fixture
def payments():
    return Payments()


@pytest.fixture
def run(site, payments):
    site.ledger.set_budget("support", limits="100 USD", spenders="refund-agent")

    def run(language):
        if language == "bash":
            program("curl", "apt install curl"), program("jq", "apt install jq")
            command = ["bash", "-c"]
        elif language == "js":
            command = [program("node", "apt install nodejs"), "--input-type=module", "-e"]
        else:
            command = [sys.executable, "-c"]
        token = site.ledger.create_token("refund-agent")
        settings = {"EARMARK_DB": site.url, "EARMARK_TOKEN": token, "PAYMENTS": url}
        return subprocess.run(
            [*command, PROGRAMS[language]],
            env=os.environ | settings | {"no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
        )

    with running(Starlette(routes=[Route("/", payments.pay, methods=["POST"])])) as url:
        yield run


def test_python_reads_a_balance(run):
    assert run("python").stdout == "100 USD\n"


@each_language
def test_a_payment_run_twice_pays_once(site, run, payments, clock, language):
    for _ in range(2):
        assert (done := run(language)).returncode == 0, done.stderr
        clock.advance(5)
    operation = site.ledger.operation("refund-1001")
    assert payments.paid == [(operation.idempotency_key, {"order": "1001", "amount": "30 USD"})]
    assert (operation.result, figures(site.ledger, "support")) == ({"receipt": 1}, (0, 30, 0, 70))


@each_language
def test_a_payment_in_doubt_stays_held_and_is_not_sent_again(site, run, payments, language):
    payments.status = 502
    assert run(language).returncode != 0
    payments.status = 200
    run(language)
    assert (len(payments.paid), figures(site.ledger, "support")) == (1, (30, 0, 0, 70))


@each_language
def test_a_refused_payment_is_not_sent(site, run, payments, language):
    site.ledger.set_budget("support", limits="29 USD")
    done = run(language)
    assert (done.returncode != 0, payments.paid) == (True, [])
    assert "over_budget" in done.stdout + done.stderr
