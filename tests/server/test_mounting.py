"""The app inside a user's own, under a prefix, with their function from a request to an actor."""

import threading
from contextlib import ExitStack

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Mount, Route
from support.jobs import until
from support.server import running
from support.spending import figures, refused, reserved, spent

import earmark
from earmark.server import create_app

pytestmark = pytest.mark.backends("sqlite")
SESSIONS = {"s-1": "alice", "s-2": "admin"}


def plain(request):
    given = request.headers.get("authorization", "").removeprefix("Bearer ")
    return SESSIONS.get(request.cookies.get("session", given))


async def awaited(request):
    return plain(request)


@pytest.fixture
def mount(ledger):
    ledger.set_budget("task", limits="100 SYN", spenders="alice")
    with ExitStack() as stack:

        def mount(authenticate):
            inner = create_app(ledger, authenticate=authenticate)
            url = stack.enter_context(running(Starlette(routes=[Mount("/money", inner)])))
            return stack.enter_context(httpx2.Client(base_url=f"{url}/money", verify=False))

        yield mount


@pytest.mark.parametrize("authenticate", [plain, awaited])
def test_the_users_function_decides_the_actor(mount, ledger, receiver, authenticate):
    http = mount(authenticate)
    with earmark.connect(str(http.base_url), token="s-1") as alice:
        assert spent(alice, receiver, "op", "60 SYN").actor == "alice"
        with refused("denied"):
            alice.freeze("task")
    assert figures(ledger) == (0, 60, 0, 40)
    own_token = {"authorization": f"Bearer {ledger.create_token('admin')}"}
    for headers in ({}, own_token):
        assert http.post("/v1/whoami", json={}, headers=headers).status_code == 401
    assert http.get("/openapi.json").json()["servers"] == [{"url": "/money"}]
    assert "task" in http.get("/budgets", headers={"cookie": "session=s-1"}).text


def test_a_cookie_counts_only_with_json_which_no_form_can_send(mount, ledger):
    http = mount(plain)
    for kind, status, frozen in (("text/plain", 415, False), ("application/json", 200, True)):
        headers = {"cookie": "session=s-2", "content-type": kind}
        answer = http.post("/v1/freeze", content=b'{"path": "task"}', headers=headers)
        assert (answer.status_code, ledger.budget("task").frozen is not None) == (status, frozen)


def test_a_function_that_fails_lets_nobody_in_and_tells_nothing(mount):
    def broken(request):
        raise RuntimeError("the password is hunter2")

    answer = mount(broken).post("/v1/whoami", json={})
    assert (answer.status_code, answer.json()["code"]) == (500, "unavailable")
    assert "hunter2" not in answer.text


def test_old_replies_are_swept(mount, clock, monkeypatch):
    monkeypatch.setattr("earmark.server.replies.SWEEP_EVERY", 0.01)
    http, headers = mount(plain), {"cookie": "session=s-2", "idempotency-key": "k"}
    assert http.post("/v1/freeze", json={"path": "task"}, headers=headers).is_success
    clock.advance(601)
    until(lambda: http.post("/v1/unfreeze", json={"path": "task"}, headers=headers).is_success)


def test_notifications_are_sent_though_nobody_visits(mount, ledger, monkeypatch):
    heard = []

    async def hook(request):
        heard.append((await request.json())["type"])
        return HTMLResponse()

    monkeypatch.setenv("HOOK_SECRET", "whsec_c2VjcmV0")
    others = set(threading.enumerate())
    with running(Starlette(routes=[Route("/", hook, methods=["POST"])])) as url:
        ledger.set_notification("ops", url=url, secret_env="HOOK_SECRET")
        mount(plain)
        reserved(ledger.acting_as("alice"), "op", "90 SYN")
        assert until(lambda: heard) == ["earmark.budget"]
    [chores] = [t for t in set(threading.enumerate()) - others if t.name == "earmark-chores"]
    ledger.close()
    until(lambda: not chores.is_alive())


def test_another_service_at_that_address_is_not_taken_for_a_ledger():
    page = Starlette(routes=[Mount("/", HTMLResponse("<h1>Welcome</h1>"))])
    with running(page) as url, earmark.connect(url) as ledger, refused("unavailable", "not as an"):
        ledger.budgets()
