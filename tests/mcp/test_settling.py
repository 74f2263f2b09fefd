"""What a paid tool's errors prove, how its calls are looked up, and which arguments it takes."""

import pytest
from support.gateways import TABLE, VERSIONS, buy, money, until, words

import earmark

pytestmark = pytest.mark.anyio
only_sqlite = pytest.mark.backends("sqlite")
BUY = TABLE["paid"]["buy"]


def paid(**terms):
    return {"buy": BUY | terms}


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("item", ["invalid", "invalid, as text"])
async def test_a_failed_validation_is_never_proof(connect, shop, ledger, caplog, version, item):
    listed = paid(no_effect=[-32602, "Out of stock", "MCP error"])
    async with connect(version, paid=listed) as client:
        for _ in range(3):
            assert words(await buy(client, item=item)).startswith("outcome_unknown")
    assert (len(shop.effects), money(ledger)) == (1, (0, 40))
    assert "no_effect ignores -32602" in caplog.text


@only_sqlite
async def test_a_schema_is_read_as_its_server_reads_it(connect, shop, ledger):
    tools = {"engrave": {"cost": "{price} USD", "repeatable": True}}
    good = {"price": 19.99, "name": "Zoë", "motto": "Hi", "line_1": "x", "twin": {"price": 0.07}}
    async with connect(paid=tools) as client:
        assert words(await client.call_tool("engrave", good)) == "bought"
        for fault, cause in [
            ({"price": 19.995}, "price: 19.995 is not a multiple of 0.01"),
            ({"name": "R2"}, "name: 'R2' does not match"),
            ({"line_1": 1}, "line_1: 1 is not of type"),
            ({"line_x": "x"}, "'line_x' was unexpected"),
            ({"twin": {"name": "R2"}}, "twin.name"),
        ]:
            answer = words(await client.call_tool("engrave", good | fault))
            assert answer.startswith("invalid_input") and cause in answer
    assert (len(shop.effects), str(money(ledger)[0])) == (1, "19.99")


@pytest.mark.backends("sqlite", "postgres", "http")
async def test_an_error_that_is_charged_lets_the_agent_go_on(connect, shop, ledger):
    tools = {"tip": {"cost": "0.01 USD", "repeatable": True, "on_error": "charge"}}
    async with connect(paid=tools) as client:
        for item, said in [("error", "Secret failure"), ("error", "Secret"), ("crash", "Out of")]:
            answer = await client.call_tool("tip", {"item": item})
            assert answer.is_error and words(answer).startswith(said)
    assert (len(shop.effects), [str(figure) for figure in money(ledger)]) == (3, ["0.03", "0"])
    assert [operation.estimated for operation in ledger.operations()] == [True] * 3
    assert not ledger.inbox()


@only_sqlite
async def test_charging_keeps_keys_proof_and_silence_as_they_are(connect, shop, ledger):
    async with connect(paid=paid(on_error="charge")) as client:
        first, again = [await buy(client, price=1, item="error") for _ in range(2)]
        assert again.is_error and words(again) == words(first)
        assert words(await buy(client, "B", 2, item="sold out")).startswith("Not done")
        assert words(await buy(client, "C", 4, item="question")).startswith("outcome_unknown")
    assert (len(shop.effects), money(ledger)) == (2, (1, 4))


@pytest.mark.backends("sqlite", "postgres", "http")
async def test_a_lookup_settles_a_failed_call_at_once(connect, shop, ledger):
    async with connect(paid=paid(lookup="status")) as client:
        first, again = [await buy(client, item="error") for _ in range(2)]
        assert "status" not in [tool.name for tool in (await client.list_tools()).tools]
    assert not first.is_error and words(first).startswith("Done: buy succeeded")
    assert first.structured_content == again.structured_content == {"receipt": "for A"}
    assert (len(shop.effects), money(ledger), list(ledger.inbox())) == (1, (40, 0), [])


async def test_a_lookup_settles_later_with_no_call_from_the_agent(connect, shop, ledger, clock):
    (closed := shop.records.with_name("closed")).touch()
    try:
        async with connect(paid=paid(lookup="status")) as client:
            assert words(await buy(client, item="error")).startswith("outcome_unknown")
    finally:
        closed.unlink()
    assert money(ledger) == (0, 40)
    clock.advance(3600)
    async with connect(paid=paid(lookup="status")):
        await until(lambda: money(ledger) == (40, 0))
    assert len(shop.effects) == 1


@only_sqlite
async def test_only_the_answers_that_the_policy_names_settle(connect, shop, ledger):
    lookup = {"tool": "status", "found": {"state": "paid"}, "no_effect": {"state": "void"}}
    async with connect(paid=paid(lookup=lookup)) as client:
        assert words(await buy(client, "A", 1, item="error: paid")).startswith("Done")
        assert words(await buy(client, "B", 2, item="error: void")).startswith("Not done")
        for order, price, item in [("C", 4, "error: pending"), ("D", 8, "lost")]:
            for _ in range(2):
                answer = await buy(client, order, price, item=item)
                assert words(answer).startswith("outcome_unknown")
    assert (len(shop.effects), money(ledger)) == (3, (1, 12))


@only_sqlite
async def test_a_released_call_is_not_taken_for_its_keys_next_call(connect, shop, ledger, clock):
    async with connect(paid=paid(lookup="status")) as client:
        await buy(client, item="lost")
        clock.advance(3600)
        ledger.resolve(ledger.operations()[0].id, earmark.NoEffect("It is not on the invoice."))
        assert words(await buy(client)) == "bought"
        await buy(client, "B", 1, item="lost")
    unknown = ledger.operations(state="unknown")[0]
    clock.advance(3600)
    async with connect(paid=paid(lookup="status")):
        await until(lambda: ledger.operation(unknown.id).lookups > unknown.lookups)
    assert money(ledger) == (40, 1)


@only_sqlite
@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"lookup": "statu"}, "Did you mean 'status'"),
        ({"lookup": "look"}, "look is not given 'order'"),
        ({"lookup": "status", "key": "{order}:{item}"}, "status is not given 'item'"),
        ({"lookup": {"tool": "status", "arguments": {"id": "{order}"}}}, "not given 'order'"),
        ({"lookup": {"tool": "status", "arguments": {"order": "{ordr}"}}}, "mean 'order'"),
        ({"lookup": {"tool": "status", "fond": "x"}}, "Did you mean 'found'"),
        ({"lookup": "buy"}, "cannot be a lookup"),
        ({"lookup": "status", "key": None, "repeatable": True}, "give a key"),
        ({"on_error": "ignore"}, "'hold' or 'charge'"),
        ({"labels": {"customer": "{custmer}"}}, "The label customer"),
        ({"labels": {"Day": "{order}"}}, "not a label's name"),
    ],
)
async def test_terms_that_cannot_work_are_refused_at_the_start(connect, terms, cause):
    with pytest.raises(earmark.InvalidInput, match=cause):
        async with connect(paid=paid(**terms)):
            pass
