import asyncio
import base64
import json
import logging
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

import earmark
from earmark.server import notifier

SECRET = "whsec_" + base64.b64encode(b"a secret of some length").decode()


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/hangs":
            self.server.done.wait(60)
            return
        self.server.heard.append((dict(self.headers), body))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard, server.status, server.done = [], 204, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def alice(ledger, listener):
    roles = {"spenders": ["alice"], "approvers": ["dana"]}
    ledger.set_budget("team", limits=["100 USD/day"], approve_above="50 USD", **roles)
    ledger.set_notification("ops", url=listener.url, secret_env="HOOK_SECRET")
    return ledger.acting_as("alice")


@pytest.fixture
def news(address, listener):
    """Send what is due, and return what the listener newly heard, with signatures checked."""

    async def send():
        async with await earmark.connect_async(**address) as ledger:
            for notification in await ledger.notifications():
                await notifier.drain(ledger._session, notification)

    def news(signed=True):
        listener.heard.clear()
        asyncio.run(send())
        read = Webhook(SECRET).verify if signed else lambda body, _: json.loads(body)
        return [read(body, headers) for headers, body in listener.heard]

    return news


@earmark.action(cost="{amount} USD", key="{order}", actual=lambda charged: f"{charged} USD")
def pay(order: str, amount: int, charged: int | None = None, lost: bool = False):
    if lost:
        raise TimeoutError
    return charged or amount


def ask(alice, path="team"):
    with alice.task(path), pytest.raises(earmark.ApprovalRequired) as asked:
        pay("private-order", 60)
    return asked.value.quote


def test_a_request_is_announced_once_and_without_its_arguments(alice, news, listener):
    quote = ask(alice)
    ask(alice)
    [heard] = news()
    assert heard["type"] == "earmark.approval"
    assert heard["data"]["id"] == quote.id
    assert heard["data"]["text"] == "alice asks for approval to pay for 60 USD, from team."
    assert b"private-order" not in listener.heard[0][1]
    assert news() == []


def test_a_request_made_step_by_step_is_announced(alice, news):
    small, large = (alice.quote("team", f"{n} USD", action="pay") for n in (50, 51))
    for quote in (small, large):
        alice.approve(quote.id, quote.digest)
    assert [heard["data"]["id"] for heard in news()] == [large.id]


def test_an_operation_is_announced_once_it_has_stayed_unknown(alice, news, clock):
    with alice.task("team"), pytest.raises(earmark.OutcomeUnknown) as lost:
        pay("a", 30, lost=True)
    clock.advance(timedelta(minutes=14))
    assert news() == []
    clock.advance(timedelta(minutes=1))
    [heard] = news()
    assert (heard["type"], heard["data"]["id"]) == ("earmark.unknown", lost.value.operation.id)
    clock.advance(timedelta(hours=1))
    assert news() == []


def test_a_dispute_and_a_contradiction_are_announced(ledger, alice, news, clock):
    with alice.task("team"):
        pay("a", 10, charged=55)
    [heard] = news()
    assert (heard["type"], heard["data"]["amount"]) == ("earmark.dispute", "55 USD")
    clock.advance(timedelta(minutes=3))
    ledger.resolve(heard["data"]["id"], earmark.NoEffect("not on the statement"))
    ledger.resolve(heard["data"]["id"], earmark.Applied())
    assert [heard["type"] for heard in news()] == ["earmark.contradiction"]


def test_a_budget_is_announced_once_a_window(alice, news, clock):
    for day in ("monday", "tuesday"):
        with alice.task(f"team/{day}", limit="90 USD"):
            pay(f"{day}-1", 40), pay(f"{day}-2", 39)
            assert news() == []
            pay(f"{day}-3", 1), pay(f"{day}-4", 10)
        [heard] = news()
        assert heard["data"]["text"] == "team has used 80% of 100 USD/day, and 20 USD is available."
        clock.advance(timedelta(days=1))


def test_only_the_chosen_occasions_and_budget_are_heard(ledger, alice, news):
    ledger.set_budget("team/a")
    ledger.set_budget("team/ab")
    ledger.set_notification("ops", on="Approval", budget="team/a")
    ask(alice, "team/ab")
    quote = ask(alice, "team/a")
    with alice.task("team/a"):
        pay("a", 10, charged=95)
    assert [heard["data"]["id"] for heard in news()] == [quote.id]


def test_a_failed_send_is_repeated_under_its_id_for_three_days(alice, news, listener, clock):
    listener.status = 500
    ask(alice)
    ids = []
    for _ in range(3):
        assert len(news()) == 1
        ids.append(listener.heard[0][0]["webhook-id"])
        assert news() == []
        clock.advance(timedelta(days=1))
    assert len(set(ids)) == 1
    assert news() == []


def test_slack_gets_a_link_and_no_markup(ledger, alice, news, listener, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("SLACK_URL", listener.url + "/services/hidden")
    settings = {"url": None, "url_env": "SLACK_URL", "console_url": "https://earmark.example/"}
    ledger.set_notification("ops", kind="slack", **settings)
    quote = ask(alice, "team/<!channel>")
    text = (
        "alice asks for approval to pay for 60 USD, from team/&lt;!channel&gt;. "
        f"<https://earmark.example/find?id={quote.id}|Open in Earmark>"
    )
    assert news(signed=False) == [{"text": text}]
    assert "hidden" not in caplog.text


def test_nothing_is_sent_unsigned(alice, news, monkeypatch, caplog, clock):
    monkeypatch.delenv("HOOK_SECRET")
    ask(alice)
    assert news() == []
    assert "HOOK_SECRET is not set" in caplog.text
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    clock.advance(timedelta(minutes=1))
    assert len(news()) == 1


def test_a_receiver_that_hangs_delays_no_other(ledger, alice, listener, address, monkeypatch):
    monkeypatch.setattr(notifier, "TIMEOUT", 600)
    monkeypatch.setattr(notifier, "INTERVAL", 0.02)
    ledger.set_notification("dead", url=listener.url + "/hangs", secret_env="HOOK_SECRET")

    async def two_servers():
        async with await earmark.connect_async(**address) as served, asyncio.timeout(50):
            running = [asyncio.create_task(notifier.run(served._session.backend)) for _ in "ab"]
            for count in (1, 2, 3):
                await asyncio.to_thread(ask, alice, f"team/{count}")
                while len(listener.heard) < count:
                    await asyncio.sleep(0.01)
            for task in running:
                task.cancel()
            await asyncio.wait(running)

    asyncio.run(two_servers())
    assert len({headers["webhook-id"] for headers, _ in listener.heard}) == len(listener.heard) == 3


@pytest.mark.backends("sqlite")
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "https://example.com"}, "needs secret_env"),
        ({"url": "example.com", "secret_env": "S"}, "whole URL"),
        ({"url": "https://example.com", "secret_env": "whsec_abc"}, "name of an environment"),
        ({"kind": "slack", "url": "https://example.com/T0"}, "its URL is a secret"),
        ({"on": ["aproval"]}, "'approval'"),
    ],
)
def test_bad_settings_name_their_cause(ledger, settings, cause):
    with pytest.raises(earmark.InvalidInput, match=cause):
        ledger.set_notification("ops", **settings)
    assert ledger.notifications() == []


@pytest.mark.backends("sqlite")
def test_certificates_that_cannot_be_loaded_are_logged_and_tried_again(
    alice, news, clock, monkeypatch, tmp_path, caplog
):
    quote = ask(alice)
    with monkeypatch.context() as broken:
        broken.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        assert news() == []
    assert "FileNotFoundError" in caplog.text
    clock.advance(timedelta(hours=1))
    assert [heard["data"]["id"] for heard in news()] == [quote.id]
