"""Who may make and revoke a run token, and that only the gateways take one."""

import httpx2
import pytest
from support.console import Person
from support.server import served

import earmark
from earmark.console.routes import PAGES
from earmark.server import commands

everywhere = pytest.mark.backends("sqlite", "postgres", "http")


@pytest.fixture
def bot(ledger):
    ledger.set_budget("eng", limits="100 USD", spenders=["bot", "other"], approvers="dana")
    ledger.set_budget("sales", limits="100 USD", spenders="seller")
    for actor in ("bot", "other"):
        with ledger.acting_as(actor).task(f"eng/{actor}", "1 USD"):
            pass
    return ledger.acting_as("bot")


@everywhere
def test_a_spender_makes_and_revokes_run_tokens_for_its_own_tasks(ledger, bot, clock):
    token = bot.create_token("bot", task="eng/bot", labels={"ticket": 7}, expires_in=60)
    [made] = ledger.tokens("bot")
    assert (made.task, made.labels, made.revoked_at) == ("eng/bot", {"ticket": "7"}, None)
    with pytest.raises(earmark.Denied):
        ledger.acting_as("other").revoke_token(token)
    assert bot.revoke_token(token).revoked_at == clock.now()
    assert ledger.verify().ok


@everywhere
def test_a_spender_makes_and_revokes_no_other_token(ledger, bot):
    for actor, task in [
        ("bot", None),
        ("bot", "eng/other"),
        ("bot", "sales"),
        ("other", "eng/other"),
        ("admin", "eng/bot"),
    ]:
        with pytest.raises(earmark.Denied):
            bot.create_token(actor, task=task)
    assert not ledger.tokens("bot") and not ledger.tokens("other")
    for id in (ledger.create_token("bot"), "tok_unknown"):
        with pytest.raises(earmark.Denied):
            bot.revoke_token(id)
    assert ledger.tokens("bot")[0].revoked_at is None


@everywhere
def test_a_run_token_needs_a_task_in_which_its_actor_may_spend(ledger, bot):
    with pytest.raises(earmark.NotFound, match="eng/typo"):
        ledger.create_token("bot", task="eng/typo")
    with pytest.raises(earmark.Denied, match="dana may not spend"):
        ledger.create_token("dana", task="eng")
    with pytest.raises(earmark.InvalidInput, match="Give it a task"):
        ledger.create_token("bot", labels={"ticket": 7})
    with pytest.raises(earmark.InvalidInput, match="reserved"):
        ledger.create_token("bot", task="eng", labels={"day": 7})
    assert not ledger.tokens("bot")


def test_a_token_made_inside_a_task_keeps_that_tasks_labels(ledger, bot):
    with bot.task("eng/bot", labels={"customer": "c1"}):
        bot.create_token("bot", task="eng/bot", labels={"ticket": 7})
        with pytest.raises(earmark.Denied, match="another customer"):
            bot.create_token("bot", task="eng/bot", labels={"customer": "c2"})
    assert [token.labels for token in ledger.tokens()] == [{"customer": "c1", "ticket": "7"}]


def test_every_command_and_page_refuses_a_run_token(ledger, bot, database, clock):
    token, ordinary = bot.create_token("bot", task="eng/bot"), ledger.create_token("bot")
    with (
        served(database, clock) as (url, _),
        httpx2.Client(base_url=url, headers={"authorization": f"Bearer {token}"}) as http,
    ):
        assert {http.post(f"/v1/{name}", json={}).status_code for name in commands.COMMANDS} == {
            401
        }
        assert http.get("/metrics").status_code == 401
        assert "only at the gateways" in http.post("/v1/whoami").text
        assert Person(url).sign_in(token).status == 401
        for cookie, status in [(token, 303), (ordinary, 200)]:
            signed_in = {"cookie": f"earmark_token={cookie}"}
            assert http.get("/budgets", headers=signed_in).status_code == status
        http.headers["cookie"] = f"earmark_token={token}"
        for page in PAGES.keys() - {"inbox"} | {""}:
            assert "sign-in" in http.get(f"/{page}").headers["location"]
