"""Sizes, rates and overload."""

import asyncio
import json
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import httpx2
import pytest
from support.console import Person
from support.jobs import until
from support.server import running
from support.spending import refused

import earmark
from earmark.server import create_app, limits

MIB = 2**20


def begun(site, length, sent=b"", command="whoami"):
    """A request whose body has not all arrived."""
    connection = HTTPConnection(site.url.removeprefix("http://"), timeout=60)
    headers = {"authorization": f"Bearer {site.token}", "content-length": length}
    connection.request("POST", f"/v1/{command}", headers=headers)
    connection.send(sent)
    return closing(connection)


def test_a_body_declared_too_large_is_refused_unread(site):
    with begun(site, 32 * MIB + 1) as connection:
        answer = connection.getresponse()
        assert (answer.status, json.load(answer)["code"]) == (413, "invalid_input")


def test_a_body_of_no_declared_size_is_cut_off_at_the_limit(site):
    headers = {"authorization": f"Bearer {site.token}"}
    for megabytes, status in ((32, 200), (33, 413)):
        chunks = (b" " * MIB for _ in range(megabytes))
        assert site.http.post("/v1/whoami", content=chunks, headers=headers).status_code == status


def test_headers_that_never_end_are_cut_off(site):
    with closing(HTTPConnection(site.url.removeprefix("http://"), timeout=60)) as connection:
        connection.send(b"POST /v1/whoami HTTP/1.1\r\nhost: earmark\r\nx-padding: ")
        with pytest.raises(ConnectionError):
            for _ in range(64):
                connection.send(b"x" * MIB)
    assert site.post("whoami").status_code == 200


def test_a_client_that_offers_http_2_is_answered_in_http_1(site):
    # Java's own client sends these with every request to an http:// address.
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    headers = offer | {"authorization": f"Bearer {site.token}"}
    answer = site.http.post("/v1/set_budget", json={"path": "offered"}, headers=headers)
    assert (answer.status_code, site.ledger.budget("offered").path) == (200, "offered")


def test_the_client_sends_no_body_past_the_limit(site):
    events = [earmark.Event(id=str(n), workflow="w", data="x" * 17 * MIB) for n in range(2)]
    with refused("invalid_input", "32 MiB"):
        site.connect().deliver_many("shop", events)
    assert not site.ledger.events()


def test_a_batch_past_its_limit_is_refused_whole(site):
    events = [{"id": str(number), "workflow": "w"} for number in range(251)]
    answer = site.post("deliver_many", source="shop", events=events)
    assert (answer.status_code, "250" in answer.json()["detail"]) == (400, True)
    assert not site.ledger.events()


def test_a_body_that_stalls_is_dropped(site, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    with begun(site, 2, b"{") as connection:
        assert connection.getresponse().status == 408


def test_one_tokens_rate_holds_up_no_other_and_the_client_waits(serve):
    site = serve(rate=1)
    answer = until(lambda: (a := site.post("whoami")).is_error and a)
    assert (answer.status_code, answer.headers["retry-after"]) == (429, "1")
    assert site.post("whoami", site.ledger.create_token("alice")).status_code == 200
    with earmark.connect(site.url, token=site.token) as admin:
        assert [budget.path for budget in admin.budgets()] == ["task"]


def test_overload_is_a_503_that_did_nothing_and_then_passes(serve):
    site = serve(max_requests=2)
    with begun(site, 2), begun(site, 2):
        until(lambda: site.post("whoami").status_code == 503)
        answer = site.post("freeze", path="task")
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
        assert answer.json()["code"] == "unavailable"
        assert site.ledger.budget("task").frozen is None
    until(lambda: site.post("freeze", path="task").is_success)


@pytest.mark.backends("sqlite")
def test_large_bodies_share_64_mib_and_leave_room_for_small_ones(ledger):
    """Twelve senders of 20 MiB each stall before their last byte."""
    headers = {"authorization": f"Bearer {ledger.create_token('admin')}"}
    transport = httpx2.ASGITransport(create_app(ledger))

    async def main():
        go, stalled = asyncio.Event(), asyncio.Queue()

        async def body():
            for _ in range(20):
                yield b" " * MIB
            stalled.put_nowait(True)
            await go.wait()

        async with httpx2.AsyncClient(transport=transport, headers=headers) as http:
            url, sending = "http://127.0.0.1/v1/whoami", []
            for _ in range(12):
                sending.append(asyncio.create_task(http.post(url, content=body())))
                sending[-1].add_done_callback(stalled.put_nowait)
                await stalled.get()
            small = await http.post(url, json={})
            go.set()
            large = await asyncio.gather(*sending)
            return [a.status_code for a in (small, *large, await http.post(url, content=body()))]

    assert asyncio.run(main()) == [200] + [200] * 3 + [503] * 9 + [200]


def test_the_consoles_pages_count_against_their_tokens_rate(earmark_ledger, monkeypatch):
    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=lambda: 0))
    with running(create_app(earmark_ledger, rate=4)) as url:
        person = Person(url)
        with closing(person.http):
            person.sign_in(earmark_ledger.create_token("admin"))
            statuses = [person.http.get(f"{url}/budgets").status_code for _ in range(4)]
    assert (statuses[0], statuses[-1]) == (200, 429)


@pytest.mark.parametrize("path", ["/sign-in", "/v1/whoami"])
def test_a_caller_that_leaves_in_mid_body_is_no_fault_of_the_server(site, path):
    headers = [(b"authorization", f"Bearer {site.token}".encode())]
    scope = {
        "type": "http",
        "method": "POST",
        "path": path,
        "headers": headers,
        "query_string": b"",
    }
    statuses = []

    async def receive():
        return {"type": "http.disconnect"}

    async def send(message):
        statuses.append(message.get("status"))

    asyncio.run(create_app(site.ledger)(scope, receive, send))
    assert 500 not in statuses
