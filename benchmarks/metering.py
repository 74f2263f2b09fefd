"""What metering adds to a request with a 100 kB prompt, through each real SDK, on loopback."""

import statistics

import anthropic
import openai
from harness import DATABASES, Row, micros, ratios, seconds_each
from shop import PATH, Shop
from support.loopback import serving
from support.models import Caller, Provider

PROMPT = ('A line of a "long" document, with a naïve word in it.\n' * 2000)[:100_000]


def added(bench, kind, api, provider):
    shop, times = Shop(bench.database(kind)), bench.size(200, 3)
    metered, bare = Caller(api, provider.url), Caller(api, provider.url)
    sdk = anthropic if api == "messages" else openai
    bare.client = bare.client.copy(http_client=sdk.DefaultHttpxClient())
    steps = [lambda: metered.ask(PROMPT), lambda: bare.ask(PROMPT), shop.call]

    def one_round():
        # Request by request, since the answer is a small difference between two larger times.
        took = [[seconds_each(step, 1) for step in steps] for _ in range(times)]
        provider.requests.clear()
        return (
            statistics.median(with_it - without for with_it, without, _ in took),
            statistics.median(call for _, _, call in took),
        )

    with shop.agent.task(PATH):
        extra, call = zip(*bench.take_turns(all=one_round)["all"], strict=True)
    last = shop.ledger.operations(action=sdk.__name__, limit=1)[0]
    assert (last.state, last.estimated, last.result["output_tokens"]) == ("succeeded", False, 20)
    shop.ledger.close()
    return Row(
        f"{kind}: metering {sdk.__name__} with a 100 kB prompt, in guarded calls",
        ratios(extra, call),
        at_most=2,
        note=f"{micros(extra)} added, against {micros(call)}",
    )


def measure(bench):
    provider = Provider()
    with serving(provider.answer) as provider.url:
        for kind in DATABASES:
            for api in ("chat", "messages"):
                yield added(bench, kind, api, provider)
