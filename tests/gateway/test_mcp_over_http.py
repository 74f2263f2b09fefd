"""`/mcp/NAME`: the stdio gateway's tools, charged to the task of each request's run token."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import httpx2
import pytest
from support.gateways import VERSIONS, Shop, buy, words
from support.runs import SHOP_KEY, mcp_client, shop_table
from support.server import serve_process

import earmark

pytestmark = pytest.mark.anyio
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"accept": "application/json, text/event-stream"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    shop, database = Shop(folder), str(folder / "earmark.db")
    down = '[mcp.down]\ncommand = ["false"]\nbudget = "eng"\n'
    (policy := folder / "earmark.toml").write_text(shop_table(shop) + down)
    with ExitStack() as stack:
        ledger = stack.enter_context(earmark.connect(database))
        ledger.set_budget("eng", spenders="bot", approvers="dana", approve_above="50 USD")
        ledger.set_budget("engine", spenders="bot")
        serving = serve_process(database, "--policy", policy, env={"SHOP_KEY": SHOP_KEY})
        url, _ = stack.enter_context(serving)
        yield SimpleNamespace(ledger=ledger, url=url, shop=shop, mcp=f"{url}/mcp/shop")


def new_run(site, limit="100 USD", budget="eng", **options):
    site.shop.records.write_text("")
    with site.ledger.acting_as("bot").task(f"{budget}/{os.urandom(4).hex()}", limit) as task:
        return task.path, site.ledger.create_token("bot", task=task.path, **options)


def money(site, task):
    [balance] = site.ledger.balances(task)
    return balance.committed.value, balance.held.value


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_purchase_waits_for_approval_and_is_made_once(site, version):
    task, token = new_run(site)
    async with mcp_client(site.mcp, token, version) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["buy", "look", "earmark_budget"]
        assert (client.instructions, client.protocol_version) == ("A shop.", VERSIONS[version])
        assert words(await buy(client, task, 60)).startswith("approval_required")
        assert site.shop.effects == []
        [item] = site.ledger.inbox()
        site.ledger.acting_as("dana").approve(item.id, item.quote.digest)
        first, again = [await buy(client, task, 60) for _ in range(2)]
        assert words(first) == "bought" and first.structured_content == again.structured_content
        assert words(await buy(client, "other", 41)).startswith("over_budget")
        assert "of 100 USD, 40 USD is left" in words(await client.call_tool("earmark_budget"))
    assert (len(site.shop.effects), money(site, task)) == (1, (60, 0))


async def test_two_runs_at_once_each_spend_in_their_own_task(site):
    (small, one), (large, two) = new_run(site, "5 USD"), new_run(site)
    async with mcp_client(site.mcp, one) as first, mcp_client(site.mcp, two, "old") as second:
        assert words(await buy(first, "a", 10)).startswith("over_budget")
        assert words(await buy(second, "b", 10)) == words(await buy(first, "c", 2)) == "bought"
    assert (money(site, small), money(site, large)) == ((2, 0), (10, 0))


async def test_a_call_has_its_tools_labels_and_its_runs(site):
    task, token = new_run(site, labels={"customer": "c1", "order": "mine"})
    async with mcp_client(site.mcp, token) as client:
        assert words(await buy(client, "mine", 1)) == "bought"
        assert words(await buy(client, "another's", 1)).startswith("denied")
    [operation] = site.ledger.operations(task)
    assert (operation.labels, operation.key) == ({"customer": "c1", "order": "mine"}, ("mine",))
    assert len(site.shop.effects) == 1


async def test_a_refusal_names_its_rule_and_what_the_model_may_do(site):
    task, token = new_run(site)
    site.ledger.set_rule(task, "blocked", where={"order": "bad-*"})
    site.ledger.set_rule(task, "new-order", first=True, per="order", ask=True)
    async with mcp_client(site.mcp, token) as client:
        assert "The rule blocked does not allow this call" in words(await buy(client, "bad-1", 1))
        assert "under the rule new-order" in words(await buy(client, "new", 1))
        site.ledger.reject(site.ledger.inbox()[-1].id, reason="not today")
        assert "ask people again with other arguments" in words(await buy(client, "new", 1))
    assert len(site.shop.effects) == 0


async def test_the_servers_secret_is_masked_in_what_it_says(site):
    async with mcp_client(site.mcp, new_run(site)[1]) as client:
        seen = json.loads(words(await client.call_tool("look")))
    assert seen["key"] == "*" * len(SHOP_KEY)


async def test_the_servers_secret_is_not_kept_with_a_result(site):
    task, token = new_run(site)
    async with mcp_client(site.mcp, token) as client:
        heard = [words(await buy(client, "signed", 1, item="signed")) for _ in range(2)]
    [operation] = site.ledger.operations(task)
    assert [*heard, operation.result["content"][0]["text"]] == ["bought with " + "*" * 22] * 3


def test_only_a_working_run_token_under_the_budget_is_let_in(site):
    def status(token, path="/mcp/shop", header="authorization"):
        return httpx2.post(site.url + path, json=LIST, headers=ACCEPT | {header: token}).status_code

    good, revoked = new_run(site)[1], new_run(site)[1]
    assert status(f"Bearer {revoked}") == status(good, header="x-api-key") == 200
    site.ledger.revoke_token(revoked)
    for token in (
        revoked,
        new_run(site, expires_in=0.001)[1],
        new_run(site, budget="engine")[1],
        site.ledger.create_token("bot"),
        site.ledger.create_token("admin"),
        good + ".job",
        "none",
    ):
        assert status(f"Bearer {token}") == 401
    assert (status(good, "/mcp/other"), status(good, "/mcp/down")) == (404, 503)


def test_a_run_token_learns_only_the_names_of_its_own_gateways(site):
    def listed(token):
        return httpx2.get(f"{site.url}/gateways", headers={"authorization": f"Bearer {token}"})

    assert listed(new_run(site)[1]).json() == {"gateways": {}, "mcp": ["shop", "down"]}
    assert listed(new_run(site, budget="engine")[1]).json() == {"gateways": {}, "mcp": []}
    assert listed("none").status_code == 401


async def test_a_token_made_in_a_job_spends_only_while_that_attempt_lasts(site):
    ledger, bot = site.ledger, site.ledger.acting_as("bot")
    site.shop.records.write_text("")
    ledger.set_workflow("fix", budget="eng", actor="bot", limit="10 USD", sources="bugs")
    job_id = ledger.deliver("bugs", earmark.Event(id="1", workflow="fix")).job_id
    claim = bot.claim_job(job_id)
    with bot.task(claim.job.task, lease=claim.lease):
        token = bot.create_token("bot", task=claim.job.task)
    async with mcp_client(site.mcp, token, "old") as client:
        assert words(await buy(client, "in a job", 3)) == "bought"
        ledger.cancel_job(job_id)
        assert (await buy(client, "after it", 3)).is_error
    assert len(site.shop.effects) == 1


@pytest.mark.parametrize(
    ("change", "env", "cause"),
    [
        (("look", "lok"), {"SHOP_KEY": "k"}, "Did you mean 'look'"),
        (("", ""), {}, "[mcp.shop]: SHOP_KEY is not set"),
    ],
)
def test_serve_stops_at_a_table_that_cannot_work(tmp_path, change, env, cause):
    (tmp_path / "earmark.toml").write_text(shop_table(Shop(tmp_path)).replace(*change))
    command = [sys.executable, "-m", "earmark.cli", "serve", "--port=0", "--policy=earmark.toml"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
