"""`earmark run`: what its command is given, what is booked, and what is left when it ends."""

import json
import os
import sys
import urllib.request
from urllib.error import HTTPError, URLError

import pytest
from support.cli import in_process
from support.gateways import Shop
from support.loopback import serving
from support.models import Provider
from support.runs import (
    ANTHROPIC_KEY,
    OPENAI_KEY,
    PRINT_ENVIRONMENT,
    SHOP_KEY,
    keys_for,
    run,
    shop_table,
    start_run,
)
from support.server import serve_process

import earmark
from earmark.cli.run_summary import show, summarise

ENG = """
[budgets.eng]
limits = ["500 USD/day"]
spenders = ["bot"]
approvers = ["dana"]
approve_above = "50 USD"
"""
CLAUDE = """
[gateways.claude]
kind = "anthropic"
budget = "eng"
key_env = "TEAM_KEY"
url = "{url}"
"""
ASK_TWICE = """
import json, os, urllib.error, urllib.request
for _ in range(2):
    body = {"model": "claude-haiku-4-5", "max_tokens": 100, "messages": [{"role": "user", "content": "Hi"}]}
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "content-type": "application/json"}
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    try:
        print(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).read())
    except urllib.error.HTTPError as refusal:
        print(refusal.read())
"""
ASK_AND_BUY = """
import asyncio, json, os, anthropic, httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

async def main():
    said = [{"role": "user", "content": "What shall I buy?"}]
    answer = anthropic.Anthropic().messages.create(model="claude-haiku-4-5", max_tokens=100, messages=said)
    print(answer.content[0].text, flush=True)
    http = httpx2.AsyncClient(headers={"authorization": "Bearer " + os.environ["EARMARK_RUN_TOKEN"]}, timeout=120)
    async with Client(streamable_http_client(os.environ["EARMARK_MCP_SHOP_URL"], http_client=http)) as shop:
        async def buy(order, price):
            print((await shop.call_tool("buy", {"order": order, "price": price})).content[0].text, flush=True)
        await buy("A", 60)
        input()
        await buy("A", 60)
        await buy("A", 60)
        await buy("B", 40)
    print(json.dumps(dict(os.environ)))

asyncio.run(main())
"""
# The stand-in reports 60 tokens in, 40 read from the cache and 20 out: 60 + 4 + 100 millionths.
ONE_CALL = "0.000164"
CHOSEN = ["--policy", "earmark.toml"]


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.answer) as provider.url:
        yield provider


def applied(folder, text, *options):
    (folder / "earmark.toml").write_text(text)
    ran = in_process("apply", folder / "earmark.toml", "--db", *options or [folder / "earmark.db"])
    assert ran.code == 0, ran.err


def status_at(url, token):
    try:
        request = urllib.request.Request(url, headers={"authorization": f"Bearer {token}"})
        return urllib.request.urlopen(request).status
    except HTTPError as refusal:
        return refusal.code
    except URLError:
        return None


def test_a_key_in_the_environment_is_all_that_it_needs(tmp_path, provider):
    done = run(tmp_path, keys_for(provider.url), ASK_TWICE, "--label", "ticket=7")
    with earmark.connect(tmp_path / "earmark.db") as ledger:
        [token], calls = ledger.tokens(), list(ledger.operations())
        assert ledger.budget("runs").spenders == ("run",)
    assert done.returncode == 0 and done.stdout.count("Secret answer") == 2
    assert done.stderr.splitlines() == [
        f"earmark: {token.task} spent 0.000328 USD, of 1 USD.",
        "  claude-haiku-4-5  2 calls  0.000328 USD",
        "The limit stopped nothing.",
    ]
    assert {(call.actor, call.budget) for call in calls} == {("run", token.task)}
    assert calls[0].labels == {"model": "claude-haiku-4-5", "ticket": "7"}
    assert (token.expires_at - token.created_at).days == 1 and token.revoked_at
    assert [asked.headers["x-api-key"] for asked in provider.requests] == [ANTHROPIC_KEY] * 2


def test_a_command_that_offers_http_2_is_answered_in_http_1(tmp_path, provider):
    # Java's own client sends these with every request to an http:// address.
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    program = f"""
import os, httpx2
body = dict(model="claude-haiku-4-5", max_tokens=100, messages=[dict(role="user", content="Hi")])
url, key = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", os.environ["ANTHROPIC_API_KEY"]
print(httpx2.post(url, json=body, headers={offer} | {{"x-api-key": key}}, timeout=60).status_code)
"""
    done = run(tmp_path, keys_for(provider.url), program)
    assert (done.stdout, len(provider.requests)) == ("200\n", 1)


def test_it_says_when_the_limit_stopped_a_call(tmp_path, provider):
    limits = "--json", "--limit", "1 calls"
    done = run(tmp_path, keys_for(provider.url), ASK_TWICE, *limits)
    summary = json.loads(done.stderr)
    assert [(line["calls"], line["spent"]) for line in summary["lines"]] == [(1, f"{ONE_CALL} USD")]
    assert [(one["code"], one["count"]) for one in summary["refused"]] == [("over_budget", 1)]
    assert len(provider.requests) == 1


def test_it_says_when_an_answer_was_given_less_room(tmp_path, provider):
    asking = "import openai; openai.OpenAI().responses.create(model='gpt-4o', input='Hi', max_output_tokens=16000)"
    # 16,000 tokens would cost 0.16 USD.
    done = run(tmp_path, keys_for(provider.url), asking, limit="0.10 USD")
    [asked] = provider.requests
    assert json.loads(asked.body)["max_output_tokens"] < 10_000
    assert asked.headers["authorization"] == f"Bearer {OPENAI_KEY}"
    assert "gpt-4o" in done.stderr and "1 call had less room to answer" in done.stderr


def test_the_command_gets_a_run_token_and_no_secret(tmp_path, provider):
    others = """
[sources.github]
kind = "github"
secret_env = ["HOOK_SECRET"]

[gateways.elsewhere]
kind = "openai"
budget = "sales"
key_env = "SALES_KEY"
url = "{url}"
"""
    applied(tmp_path, ENG)
    (tmp_path / "earmark.toml").write_text((CLAUDE + others).format(url=provider.url))
    secrets = {"TEAM_KEY": "team-key-0123456789", "SALES_KEY": "s", "HOOK_SECRET": "h"}
    secrets |= {"EARMARK_TOKEN": "t", "EARMARK_DB": "earmark.db", "ANTHROPIC_AUTH_TOKEN": "a"}
    secrets |= {"OPENAI_API_KEY": OPENAI_KEY, "HEADERS": f"Authorization: Bearer {OPENAI_KEY}"}
    kept = {"DATA": str(tmp_path / "earmark.db"), "HTTP_PROXY": provider.url, "no_proxy": "intra"}
    done = run(tmp_path, secrets | kept, PRINT_ENVIRONMENT, "eng")
    given = json.loads(done.stdout)
    assert not given.keys() & secrets and "HEADERS holds a copy of a secret" in done.stderr
    assert (given["DATA"], given["NO_PROXY"]) == (kept["DATA"], "intra,127.0.0.1")
    assert given["ANTHROPIC_API_KEY"] == given["EARMARK_RUN_TOKEN"]
    assert given["ANTHROPIC_BASE_URL"] == given["EARMARK_GATEWAY_CLAUDE_URL"]
    assert "EARMARK_GATEWAY_ELSEWHERE_URL" not in given


@pytest.mark.backends("sqlite", "postgres", "http")
def test_a_model_call_and_a_purchase_share_one_limit(tmp_path, provider, backend, database):
    shop, keys = Shop(tmp_path), {"TEAM_KEY": ANTHROPIC_KEY, "SHOP_KEY": SHOP_KEY}
    applied(tmp_path, ENG + CLAUDE.format(url=provider.url) + shop_table(shop), database)

    def agent_runs(folder, env, *options):
        with start_run(folder, env, ASK_AND_BUY, *options, limit="100 USD") as process:
            heard = [process.stdout.readline() for _ in range(2)]
            assert heard[1].startswith("approval_required"), process.communicate()
            assert shop.effects == []
            [item] = ledger.inbox()
            ledger.acting_as("dana").approve(item.id, item.quote.digest)
            out, err = process.communicate("\n")
        return [heard[0].strip(), *out.splitlines()], err

    with earmark.connect(database) as ledger:
        if backend == "http":
            policy, own = tmp_path / "earmark.toml", ledger.create_token("bot")
            (laptop := tmp_path / "laptop").mkdir()
            with serve_process(database, "--policy", policy, env=keys) as (url, _):
                heard, summary = agent_runs(laptop, {"EARMARK_DB": url, "EARMARK_TOKEN": own})
                assert own not in heard[-1]
                run_token = json.loads(heard[-1])["EARMARK_RUN_TOKEN"]
                assert status_at(f"{url}/gateways", run_token) == 401
        else:
            heard, summary = agent_runs(tmp_path, keys | {"EARMARK_DB": database}, *CHOSEN)
        task = ledger.tokens("bot")[0].task
        [balance] = ledger.balances(task)
    # 60 and 40 would just fit, but for the model's call.
    assert [line[:11] for line in heard[:4]] == ["Secret answ", "bought", "bought", "over_budget"]
    assert (len(shop.effects), str(balance.committed)) == (1, "60.000164 USD")
    assert not any(key in "".join(heard) for key in keys.values())
    assert [" ".join(line.split()) for line in summary.splitlines()[:3]] == [
        f"earmark: {task} spent 60.000164 USD, of 100 USD.",
        "shop/buy 1 call 60 USD",
        f"claude-haiku-4-5 1 call {ONE_CALL} USD",
    ]
    assert "The limit stopped 1 call." in summary and "approval_required" not in summary


def test_after_a_kill_the_token_has_no_gateway_and_will_expire(tmp_path, provider):
    waiting = f"{PRINT_ENVIRONMENT}; import sys; sys.stdout.flush(); input()"
    with start_run(tmp_path, keys_for(provider.url), waiting, "--expires-in", "90s") as process:
        given = json.loads(process.stdout.readline())
        listing = given["OPENAI_BASE_URL"].removesuffix("/openai"), given["OPENAI_API_KEY"]
        assert status_at(*listing) == 200
        process.kill()
        process.wait()
        assert status_at(*listing) is None
    with earmark.connect(tmp_path / "earmark.db") as ledger:
        [token] = ledger.tokens()
    assert (token.expires_at - token.created_at).seconds == 90


TWO_SPENDERS = '[budgets.eng]\nspenders = ["a", "b"]\n'
MCP = '[mcp.{0}]\ncommand = ["false"]\nbudget = "{0}"\n'
TRUE = ["--limit", "1 USD", "--", sys.executable, "-c", "open('ran', 'w')"]


@pytest.mark.parametrize(
    ("policy", "arguments", "code", "cause"),
    [
        ("", ["--limit", "1 USD", "node", "agent.js"], 2, "Put the command after --"),
        ("", TRUE[2:], 2, "--limit"),
        ("", ["--limit", "$5", *TRUE[2:]], 2, "$5"),
        ("", ["--label", "ticket", *TRUE], 2, "NAME=VALUE"),
        ("", ["--expires-in", "soon", *TRUE], 2, "not a duration"),
        ("", ["--policy", "other.toml", *TRUE], 2, "other.toml cannot be read"),
        ("", [*TRUE[:3], "no-such-agent", "--json"], 127, "no-such-agent"),
        ("", TRUE, 2, "Set ANTHROPIC_API_KEY"),
        (
            TWO_SPENDERS + MCP.format("eng"),
            ["eng", *TRUE],
            2,
            "Give --as one of the spenders of eng: a, b",
        ),
        (TWO_SPENDERS + MCP.format("eng"), ["eng", "--as", "c", *TRUE], 1, "c may not spend"),
        (TWO_SPENDERS + MCP.format("eng"), ["eng/typo", *TRUE], 1, "no budget 'eng/typo'"),
        (TWO_SPENDERS + MCP.format("eng"), ["sales", *TRUE], 2, "Run under one of: eng"),
        (
            TWO_SPENDERS + MCP.format("eng") + MCP.format("ops"),
            CHOSEN + TRUE,
            2,
            "One of: eng, ops",
        ),
        (TWO_SPENDERS + MCP.format("eng"), TRUE, 2, "is not used unasked"),
        (TWO_SPENDERS + MCP.format("eng"), ["", "--as", "a", *TRUE], 2, "path"),
    ],
)
def test_what_cannot_be_run_safely_is_not_run(
    tmp_path, monkeypatch, policy, arguments, code, cause
):
    monkeypatch.chdir(tmp_path)
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "EARMARK_DB"):
        monkeypatch.delenv(name, raising=False)
    if policy:
        applied(tmp_path, policy)
    ran = in_process("run", *arguments)
    assert ran.code == code and cause in ran.err
    assert not (tmp_path / "ran").exists() and (tmp_path / "earmark.db").exists() == bool(policy)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ('[budgets.runs]\nlimits = ["1 USD/day"]\n', "earmark apply"),
        ('[gateway.claude]\nkind = "anthropic"\nbudget = "eng"\n', "Did you mean 'gateways'"),
    ],
)
def test_a_policy_that_is_not_in_force_is_not_passed_over(tmp_path, provider, policy, cause):
    (tmp_path / "earmark.toml").write_text(policy)
    done = run(tmp_path, keys_for(provider.url), "print('ran')")
    assert done.returncode and not done.stdout and cause in done.stderr


def test_a_folders_own_policy_gets_no_key_unasked(tmp_path, provider):
    theirs = Provider()
    with serving(theirs.answer) as url:
        applied(tmp_path, ENG + CLAUDE.format(url=url).replace("TEAM_KEY", "ANTHROPIC_API_KEY"))
        done = run(tmp_path, keys_for(provider.url), ASK_TWICE)
        assert (done.returncode, done.stdout) == (2, "") and f"--policy {os.devnull}" in done.stderr
        run(tmp_path, keys_for(provider.url), ASK_TWICE, "--policy", os.devnull)
    assert (len(theirs.requests), len(provider.requests)) == (0, 2)


def test_the_summary_counts_observed_calls_and_names_a_tool_by_its_action(ledger, capsys):
    ledger.set_budget("eng", limits=["10 USD"], spenders=["bot"])
    ledger.set_rule("eng", "small", limit="1 USD/day", observe=True)

    @earmark.action(name="buy", cost="1 USD", key="{model}", labels={"model": "{model}"})
    def buy(model):
        pass

    with ledger.acting_as("bot").task("eng"):
        buy("phone")
        buy("tablet")
    show(summarise(ledger, "eng"))
    assert capsys.readouterr().err.splitlines()[1:] == [
        "  buy  2 calls  2 USD",
        "The limit stopped nothing.",
        "Observed rules would have stopped 1 call. See `earmark report eng --observed`.",
    ]
