import asyncio
import base64
import json
import logging
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook
from support.cli import in_process
from support.effort import total_effort
from support.spending import approved, refused

import earmark
from earmark.admission.policy import apply_policy
from earmark.server import notifier

SECRET = "whsec_" + base64.b64encode(b"a secret of some length").decode()
SLACK = {"kind": "slack", "url_env": "SLACK_URL", "console_url": "https://earmark.example"}
ASKS = "alice asks for approval to pay for 60 USD, from team."
WHY = "Why: team needs approval above 50 USD. Asked: dana."


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/hangs":
            self.server.done.wait(60)
            return
        self.server.heard.append((dict(self.headers), body))
        self.send_response(self.server.status)
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        server.heard, server.status, server.done = [], 204, threading.Event()
        server.retry_after = None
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
        ledger = await earmark.connect_async(**address)
        async with ledger, notifier.sending(ledger._session) as sender:
            await sender.start_due()

    def news(signed=True):
        listener.heard.clear()
        asyncio.run(send())
        read = Webhook(SECRET).verify if signed else lambda body, _: json.loads(body)
        return [read(body, headers) for headers, body in listener.heard]

    return news


@pytest.fixture
def slack(ledger, alice, news, listener, monkeypatch):
    """Make ops a Slack channel, and return a function that sends what is due and gives its texts."""
    monkeypatch.setenv("SLACK_URL", listener.url)
    ledger.set_notification("ops", url=None, **SLACK)
    return lambda: [message["text"] for message in news(signed=False)]


@earmark.action(cost="{amount} USD", key="{order}", actual=lambda charged: f"{charged} USD")
def pay(order: str, amount: int, charged: int | None = None, lost: bool = False):
    if lost:
        raise TimeoutError
    return charged or amount


def ask(alice, path="team", amount=60):
    with alice.task(path), pytest.raises(earmark.ApprovalRequired) as asked:
        pay("private-order", amount)
    return asked.value.quote


def test_a_request_is_announced_once_and_without_its_arguments(alice, news, listener):
    quote = ask(alice)
    ask(alice)
    [heard] = news()
    assert heard["type"] == "earmark.approval"
    assert heard["data"]["id"] == quote.id
    assert heard["data"]["text"] == f"{ASKS} {WHY}"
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
    paid = SimpleNamespace(lookup=lambda call: earmark.Applied())
    ledger.reconcile(heard["data"]["id"], paid)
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
    approved(alice, "60 USD", "team", expires_at=clock.now() + timedelta(days=7))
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
        f"{WHY} <https://earmark.example/find?id={quote.id}|Open in Earmark>"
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


def lose(alice, order, path="team"):
    with alice.task(path), pytest.raises(earmark.OutcomeUnknown) as lost:
        pay(order, 1, lost=True)
    return lost.value.operation.id


def ids(heard):
    return [one["data"]["id"] for one in heard]


def test_only_the_live_wording_of_a_request_is_sent(alice, slack, clock):
    for amount in range(51, 81):
        quote = ask(alice, amount=amount)
    [text] = slack()
    assert text.startswith("alice asks for approval to pay for 80 USD") and quote.id in text
    clock.advance(3600)
    assert slack() == []


def test_news_that_is_no_longer_true_is_not_sent(ledger, alice, news, listener, clock):
    listener.status = 500
    answered, _ = approved(alice, "60 USD", "team")
    approved(alice, "60 USD", "team", expires_at=clock.now() + timedelta(minutes=20))
    settled, live = lose(alice, "a"), lose(alice, "b")
    quote, approval = approved(alice, "50 USD", "team")
    alice.reserve("held", quote.id, approval.id)
    ledger.set_notification("ops", percent=60)
    with alice.task("team"):
        pay("c", 10)
    clock.advance(900)
    tried = [heard["type"] for _ in range(6) for heard in news()]
    assert sorted(tried) == [
        f"earmark.{o}" for o in ("approval",) * 2 + ("budget", *["unknown"] * 2)
    ]
    ledger.reject(answered.id)
    ledger.resolve(settled, earmark.Applied())
    alice.cancel("held")
    listener.status = 204
    clock.advance(900)
    assert ids(news()) == [live]
    with alice.task("team"):
        pay("d", 50)
    assert [heard["data"]["percent"] for heard in news()] == ["62"]


def test_a_request_names_those_who_have_yet_to_answer(ledger, alice, news):
    ledger.set_budget("team", approvers=["dana", "eli", "flo", "alice"], quorum=2)
    ledger.set_resource("order-7", version=1)
    quote, _ = approved(alice, "60 USD", "team", action="pay", resource="order-7")
    ledger.acting_as("eli").approve(quote.id, quote.digest)
    [heard] = news()
    why = "team needs approval above 50 USD"
    assert (
        heard["data"]["text"] == f"{ASKS} For: resource order-7. Why: {why}. Asked: 1 of dana, flo."
    )
    assert heard["data"]["reasons"] == [{"text": why, "people": ["dana", "flo"], "missing": 1}]


def test_a_burst_is_one_slack_message_though_two_notifications_share_it(ledger, alice, slack):
    ledger.set_notification("twin", **SLACK)
    for _ in range(25):
        approved(alice, "60 USD", "team", action="pay")
    [text] = slack()
    first, *middle, last = text.split("\n• ")
    assert first == "25 notifications (25 approval):"
    assert [line.partition(" <")[0] for line in middle] == [f"{ASKS} {WHY}"] * 10
    assert last == "And 15 more. <https://earmark.example/|Open the inbox>"


@pytest.mark.backends("sqlite")
def test_slack_gets_one_message_a_second_and_fewer_in_a_long_burst(alice, slack, clock):
    sent_at = []
    for half_second in range(42):
        approved(alice, "60 USD", "team")
        sent_at += [half_second / 2] * len(slack())
        clock.advance(0.5)
    assert sent_at == [0, 1, 2, 3, 4, 10, 20]


@pytest.mark.parametrize(("header", "wait"), [("45", 45), (None, 30), ("soon", 30), ("date", 600)])
def test_nothing_is_sent_until_retry_after_has_passed(alice, news, listener, clock, header, wait):
    if header == "date":
        header = format_datetime(datetime.now(UTC) + timedelta(seconds=wait), usegmt=True)
    listener.status, listener.retry_after = 429, header
    asked = [approved(alice, "60 USD", "team")[0].id for _ in range(5)]
    assert len(news()) == 1
    listener.status = 204
    asked.append(approved(alice, "60 USD", "team")[0].id)
    clock.advance(wait * 0.9)
    assert news() == []
    clock.advance(wait * 0.1)
    assert sorted(ids(news())) == sorted(asked)


def test_a_message_that_is_refused_holds_up_no_other(alice, news, listener):
    listener.status = 400
    ask(alice)
    news()
    listener.status = 204
    quote, _ = approved(alice, "60 USD", "team")
    assert ids(news()) == [quote.id]


def test_an_unanswered_request_is_escalated_once(ledger, alice, news, listener, clock):
    earlier = ask(alice)
    clock.advance(300)
    settings = {"url": f"{listener.url}/boss", "secret_env": "HOOK_SECRET"}
    ledger.set_notification("boss", on="overdue", overdue_after=600, **settings)
    later, answered = (approved(alice, "60 USD", "team")[0] for _ in "ab")
    assert {heard["type"] for heard in news()} == {"earmark.approval"}
    ledger.approve(answered.id, answered.digest)
    clock.advance(299)
    assert news() == []
    clock.advance(1)
    [heard] = news()
    assert (heard["type"], heard["data"]["id"]) == ("earmark.overdue", earlier.id)
    assert heard["data"]["text"] == f"Still unanswered after 10 minutes: {ASKS} {WHY}"
    ledger.set_notification("boss", overdue_after=400)
    clock.advance(100)
    assert ids(news()) == [later.id]
    # ops does not name the occasion, so its own hour passes in silence.
    clock.advance(7200)
    assert news() == []


def test_a_reversal_is_sent_only_where_it_is_named(ledger, alice, news, listener, clock):
    settings = {"url": f"{listener.url}/books", "secret_env": "HOOK_SECRET"}
    ledger.set_notification("books", on="reversal", **settings)
    id = lose(alice, "a")
    ledger.resolve(id, earmark.Applied())
    ledger.reverse(id, reason="the card was closed")
    [heard] = news()
    assert heard["type"] == "earmark.reversal"
    text = "pay for 1 USD in team failed after it had succeeded: the card was closed."
    assert heard["data"]["text"] == text


def test_a_pending_payment_is_news_only_once_it_is_overdue(alice, news, clock):
    @earmark.action(cost="1 USD", key="{order}")
    def refund(order: str):
        raise earmark.Pending(within=timedelta(days=3))

    with alice.task("team"), pytest.raises(earmark.OutcomeUnknown):
        refund("a")
    clock.advance(timedelta(days=3, seconds=-1))
    assert news() == []
    clock.advance(1)
    assert [heard["type"] for heard in news()] == ["earmark.unknown"]


def test_each_notification_hears_of_an_unknown_at_its_own_time(
    ledger, alice, news, listener, clock
):
    settings = {"url": listener.url, "secret_env": "HOOK_SECRET", "on": "unknown"}
    ledger.set_notification("quick", unknown_after=5, **settings)
    id, heard = lose(alice, "a"), []
    for seconds in (4, 1, 894, 1):
        clock.advance(seconds)
        heard.append(ids(news()))
    assert heard == [[], [id], [], [id]]
    clock.advance(timedelta(days=30))
    ledger.set_notification("new", budget="team", **settings)
    assert (ids(news()), news()) == ([id], [])


def test_an_unknown_is_announced_after_the_clock_has_gone_back(alice, news, clock):
    start = clock.now()
    clock.advance(timedelta(days=1))
    for order in "ab":
        id = lose(alice, order)
        assert news() == []
        clock.advance(900)
        assert ids(news()) == [id]
        clock.set(start)


def test_a_mended_url_gets_what_the_broken_one_put_off(ledger, alice, news, listener):
    listener.status, listener.retry_after = 429, "3600"
    quote = ask(alice)
    news()
    listener.status = 204
    ledger.set_notification("ops", url=f"{listener.url}/mended")
    assert ids(news()) == [quote.id]


def test_a_removed_notification_sends_nothing_more(ledger, alice, news, listener, clock, address):
    listener.status = 500
    ask(alice)
    news()
    assert in_process("notification", "list", "--db", address["url"]).lines[1].startswith("ops web")
    assert in_process("notification", "remove", "ops", "--db", address["url"]).code == 0
    assert ledger.notifications() == []
    with refused("not_found"):
        ledger.remove_notification("ops")
    ledger.set_notification("ops", url=listener.url, secret_env="HOOK_SECRET")
    clock.advance(3600)
    assert news() == []
    assert ledger.verify().ok


def test_the_cost_follows_what_is_due(ledger, alice, news, listener, clock, backend):
    """Many tenants, a backlog behind a 429, and unknowns that were announced all cost nothing."""
    ledger.set_budget("down", spenders="alice", approve_above="0 USD")
    ledger.set_budget("lost", spenders="alice")
    secret = {"secret_env": "HOOK_SECRET"}
    ledger.set_notification("ops", budget="team")
    ledger.set_notification("down", url=f"{listener.url}/down", budget="down", **secret)
    listener.status, listener.retry_after = 429, "86400"
    costs = []
    for tenants in (range(3), range(3, 120)):
        names = [f"tenant-{n}" for n in tenants]
        hooks = {n: {"url": f"{listener.url}/{n}", "budget": n, **secret} for n in names}
        policy = {"budgets": {n: {} for n in names}, "notifications": hooks}
        asyncio.run(ledger._session.run(apply_policy, policy))
        for name in names[:40]:
            approved(alice, "1 USD", "down")
            lose(alice, name, "lost")
        clock.advance(900)
        news()
        listener.status = 204

        def work():
            quote, _ = approved(alice, "60 USD", "team")
            assert ids(news()) == [quote.id]

        work()
        costs.append(total_effort(backend, work))
    assert costs[1] <= costs[0] + 10, costs
