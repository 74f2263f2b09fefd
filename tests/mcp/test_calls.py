"""What an agent can and cannot make an upstream server do, counted in that server's records."""

import asyncio
import json

import httpx2
import pytest
from mcp import MCPError
from support.gateways import TABLE, VERSIONS, Shop, buy, money, until, words

import earmark

pytestmark = [pytest.mark.anyio, pytest.mark.backends("sqlite")]
both_versions = pytest.mark.parametrize("version", VERSIONS)


@both_versions
async def test_a_tool_that_the_policy_does_not_name_is_hidden(connect, shop, ledger, version):
    async with connect(version) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["buy", "look", "tip", "earmark_budget"]
        assert list(tools[0].input_schema["properties"]) == ["order", "price", "item", "count"]
        assert client.instructions == "A shop."
        # `drain` says of itself that it is read-only.
        for name in ("drain", "approve"):
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool(name)
    assert (shop.effects, list(ledger.operations())) == ([], [])


@both_versions
async def test_a_free_tool_is_passed_through(connect, ledger, monkeypatch, version):
    monkeypatch.setenv("SHOP_KEY", "k-1")
    steps = []

    async def note(progress, total, message):
        steps.append((progress, total))

    async with connect(version, headers_env={"X-Key": "SHOP_KEY"}) as client:
        seen = json.loads(words(await client.call_tool("look", progress_callback=note)))
        await until(lambda: steps)
    assert (seen["version"], seen["key"], steps) == (VERSIONS[version], "k-1", [(1, 2)])
    assert not ledger.operations()


@pytest.mark.backends("sqlite", "postgres", "http")
async def test_three_calls_of_40_against_100_make_two_effects(connect, shop, ledger):
    async with connect() as client:
        answers = await asyncio.gather(*(buy(client, order) for order in "ABC"))
        budget = await client.call_tool("earmark_budget")
    [refused] = [words(answer) for answer in answers if answer.is_error]
    assert refused.startswith("over_budget") and "20 USD is left" in refused
    assert (len(shop.effects), money(ledger)) == (2, (80, 0))
    assert words(budget).splitlines() == [
        "team/agent: of 100 USD, 20 USD is left (80 USD spent, 0 USD held).",
        "team/agent: a person must approve above 50 USD.",
    ]


@both_versions
async def test_a_key_pays_once_even_through_a_new_gateway(connect, shop, version):
    async with connect(version) as client:
        first, twin = await asyncio.gather(buy(client), buy(client))
    async with connect(version) as client:
        again = await buy(client, price=40.0, item="pen")
        changed = await buy(client, price=30)
    assert first.structured_content == twin.structured_content == again.structured_content
    assert (words(again), words(changed)[:8]) == ("bought", "conflict")
    assert shop.effects == [{"tool": "buy", "order": "A", "price": 40, "item": "pen", "count": 1}]


async def test_keys_are_kept_apart_by_server(connect, shop):
    for name in ("shop", "market"):
        async with connect(name=name) as client:
            await buy(client)
    assert len(shop.effects) == 2


async def test_quantities_and_repeatable_calls_add_up(connect, shop, ledger):
    async with connect() as client:
        await buy(client, price="0.1", count=3)
        await client.call_tool("tip")
        await client.call_tool("tip", {"actor": "admin", "budget": "team"})
    assert (len(shop.effects), str(money(ledger)[0])) == (3, "2.3")
    assert {(o.actor, o.budget) for o in ledger.operations()} == {("agent", "team/agent")}


async def test_arguments_that_cannot_be_priced_are_not_sent(connect, shop, ledger):
    async with connect() as client:
        for arguments, cause in [
            ({"order": 7, "price": 1}, "order: 7 is not of type 'string'"),
            ({"order": "A"}, "'price' is a required property"),
            ({"order": "A", "price": -1}, "plain number"),
            ({"order": "A", "price": 1, "count": -1}, "plain number"),
            ({"order": "A", "price": "12,50"}, "plain number"),
            ({"order": "A", "price": "1 EUR"}, "1 EUR USD"),
            ({"order": "A", "price": 0.0000001}, "decimals"),
            ({"order": "A", "price": 10**9, "count": 10**9}, "10^12"),
            ({"order": "A", "price": 1, "item": "x" * 1_000_001}, "larger than"),
        ]:
            answer = await client.call_tool("buy", arguments)
            assert words(answer).startswith("invalid_input") and cause in words(answer)
    assert (shop.effects, list(ledger.operations())) == ([], [])


@both_versions
async def test_approval_says_where_and_the_same_call_then_runs(connect, shop, ledger, version):
    async with connect(version, console_url="https://earmark.example.com/") as client:
        asked = await buy(client, price=60)
        [item] = ledger.inbox()
        assert asked.is_error and words(asked).startswith("approval_required")
        assert words(asked).endswith(f"https://earmark.example.com/find?id={item.id}")
        assert (words(await buy(client, price=60)), shop.effects) == (words(asked), [])
        ledger.acting_as("dana").approve(item.id, item.quote.digest)
        assert words(await buy(client, price=60)) == words(await buy(client, price=60)) == "bought"
    assert (len(shop.effects), money(ledger)) == (1, (60, 0))


async def test_changed_arguments_a_rejection_and_a_freeze_send_nothing(connect, shop, ledger):
    dana = ledger.acting_as("dana")
    async with connect() as client:
        assert words(await buy(client, price=60)).endswith("`earmark inbox`")
        [item] = ledger.inbox()
        dana.approve(item.id, item.quote.digest)
        assert words(await buy(client, price=95)).startswith("approval_required")
        dana.reject(ledger.inbox()[0].id, reason="Too dear")
        assert "Too dear" in words(await buy(client, price=95))
        ledger.freeze("team/agent")
        assert words(await buy(client, "B")).startswith("denied")
        assert "frozen" in words(await client.call_tool("earmark_budget"))
    assert shop.effects == []


@both_versions
@pytest.mark.parametrize("item", ["error", "error: Out of stock", "crash", "question", "slow"])
async def test_a_failure_after_forwarding_is_unknown(connect, shop, ledger, version, item):
    async with connect(version, timeout=0.5 if item == "slow" else 60) as client:
        for _ in range(2):
            answer = await buy(client, item=item)
            assert answer.is_error and words(answer).startswith("outcome_unknown")
    [waiting] = ledger.inbox()
    assert (waiting.kind, money(ledger)) == ("unknown", (0, 40))
    assert "Secret" not in waiting.operation.reason
    # On a busy machine, the timeout can come before the effect.
    assert len(shop.effects) == 1 or (item == "slow" and not shop.effects)


@both_versions
async def test_a_cancelled_call_is_unknown(connect, shop, ledger, version):
    async with connect(version) as client:
        call = asyncio.ensure_future(buy(client, item="slow"))
        await until(lambda: shop.effects)
        call.cancel()
        await until(ledger.inbox)
        assert words(await buy(client, item="slow")).startswith("outcome_unknown")
    assert (len(shop.effects), money(ledger)) == (1, (0, 40))


@both_versions
async def test_an_error_that_the_policy_names_releases(connect, shop, ledger, version):
    async with connect(version) as client:
        assert words(await buy(client, item="sold out")) == "Not done. Out of stock: Secret item"
        assert words(await buy(client, item="refused")) == "Not done. Declined"
        assert (shop.effects, money(ledger)) == ([], (0, 0))
        assert words(await buy(client)) == "bought"
    assert {o.reason for o in ledger.operations(state="released")} == {
        "the server's error matched 'Out of stock'",
        "the server's error matched 4002",
    }


async def test_a_success_whose_result_is_not_kept_is_not_run_again(connect, shop, ledger):
    async with connect() as client:
        await buy(client, item="error")
        ledger.resolve(ledger.inbox()[0].id, earmark.Applied(), note="It is on the invoice.")
        assert "has already succeeded" in words(await buy(client, item="error"))
        assert len((await buy(client, "B", item="huge")).structured_content["receipt"]) == 1_200_000
        assert "has already succeeded" in words(await buy(client, "B", item="huge"))
    assert (len(shop.effects), money(ledger)) == (2, (80, 0))


async def test_a_forgotten_session_is_made_again(connect, shop):
    async with connect("old") as client, httpx2.AsyncClient() as http:
        await http.get(f"{shop.url}/forget")
        assert words(await buy(client)) == "bought"


async def test_a_server_that_is_down_holds_nothing(connect, ledger, tmp_path):
    with Shop(tmp_path).served() as own:
        async with connect(url=f"{own.url}/new") as client:
            assert words(await buy(client, item="fatal")).startswith("outcome_unknown")
            own.process.wait()
            assert words(await buy(client, "B")).startswith("unavailable")
            with pytest.raises(MCPError, match="could not be reached"):
                await client.list_tools()
    assert (len(own.effects), money(ledger)) == (1, (0, 40))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"free": ["lok"]}, "'lok' is not one of the server's tools. Did you mean 'look'"),
        ({"paid": {"buy": TABLE["paid"]["buy"] | {"key": "{ordr}"}}}, r"paid.buy\].*mean 'order'"),
        ({"budget": "team/agent/typo"}, "team/agent/typo"),
        ({"actor": "dana"}, "spender"),
        ({"headers_env": {"X-Key": "NO_SUCH_KEY"}}, "NO_SUCH_KEY is not set"),
        ({"url": None, "command": ["no-such-program"]}, "no-such-program.*Check its command"),
        ({"url": None, "command": ["true"]}, "Connection closed"),
        ({"version": "elsewhere"}, "Check its url"),
    ],
)
async def test_a_table_that_does_not_fit_is_refused_at_the_start(connect, changes, cause):
    with pytest.raises(earmark.EarmarkError, match=cause):
        async with connect(**changes):
            pass


@pytest.mark.backends("http")
async def test_a_spenders_token_is_enough_and_acts_as_nobody_else(connect, shop, ledger, address):
    address["token"] = ledger.create_token("agent")
    async with connect() as client:
        assert words(await buy(client)) == "bought"
        assert "60 USD is left" in words(await client.call_tool("earmark_budget"))
    with pytest.raises(earmark.Denied):
        async with connect(actor="dana"):
            pass
    assert (len(shop.effects), money(ledger)) == (1, (40, 0))


async def test_names_that_differ_only_in_case_are_not_sent(connect, shop, ledger):
    """Go's JSON decoder, for one, would take the other spelling for the priced argument."""
    async with connect() as client:
        for more in ({"Price": 900}, {"COUNT": 900}, {"lines": [{"cost": 1, "co\u017ft": 900}]}):
            answer = await buy(client, price=1, **more)
            assert words(answer).startswith("invalid_input") and "letter case" in words(answer)
    assert (shop.effects, list(ledger.operations())) == ([], [])
