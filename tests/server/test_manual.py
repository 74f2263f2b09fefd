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

import earmark
from earmark.ledger import wire
from earmark.server.openapi import document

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
    (operation,) = site.ledger.operations()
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
@pytest.mark.parametrize("order", ["1001", 1001])
def test_a_python_action_replays_the_payment(site, run, payments, language, order):
    assert (done := run(language)).stdout == "succeeded\n", done.stderr

    @earmark.action(cost="{amount} USD", key="{order}")
    def refund(order, amount, note=None):
        payments.paid.append(order)

    with site.ledger.acting_as("refund-agent").task("support/ticket-7"):
        assert refund(order, 30) == {"receipt": 1}
    assert len(payments.paid) == 1


@each_language
def test_a_decline_is_tried_again_under_a_new_key(site, run, payments, language):
    payments.status = 402
    assert run(language).stdout == "released\n"
    payments.status = 200
    assert run(language).stdout == "succeeded\n"
    assert len({key for key, _ in payments.paid}) == 2
    assert figures(site.ledger, "support") == (0, 30, 30, 70)


@each_language
def test_a_lost_answer_is_asked_for_again(site, run, payments, language, monkeypatch):
    write, lost = wire.write_answer, []

    def losing(command, answer):
        if command.name in ("begin_call", "end_call") and command.name not in lost:
            lost.append(command.name)
            raise earmark.Unavailable("The answer was lost.")
        return write(command, answer)

    monkeypatch.setattr(wire, "write_answer", losing)
    assert (done := run(language)).stdout == "succeeded\n", done.stderr
    assert (len(lost), len(payments.paid)) == (2, 1)
    assert figures(site.ledger, "support") == (0, 30, 0, 70)


def test_openapi_has_the_recipes_commands_without_the_python_clients_arguments():
    def takes(name):
        post = document()["paths"][f"/v1/{name}"]["post"]
        assert "ask_only" not in post["description"]
        return set(post["requestBody"]["content"]["application/json"]["schema"]["properties"])

    assert takes("open_task") == {"path", "limit"}
    assert takes("end_call") == {"task", "id", "token", "evidence", "error"}
    assert {"key_fields", "labels"} < takes("begin_call")
    assert not {"key", "ask_only", "origin"} & takes("begin_call")


@each_language
def test_a_refused_payment_is_not_sent(site, run, payments, language):
    site.ledger.set_budget("support", limits="29 USD")
    done = run(language)
    assert (done.returncode != 0, payments.paid) == (True, [])
    assert "over_budget" in done.stdout + done.stderr
