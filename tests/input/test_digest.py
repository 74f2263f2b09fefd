"""docs/digest.md is true: of Earmark, and of the JavaScript that it prints."""

import json
import random
import re
import subprocess
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from support.programs import ROOT, SAMPLES, program
from support.sql import sql

import earmark
from earmark.values.data import dumps, loads, plain
from earmark.values.digest import digest

PAGE = (ROOT / "docs" / "digest.md").read_text(encoding="utf-8")
VECTORS = [
    (kind, value, document, hashed)
    for kind, values, document, hashed in re.findall(
        r"^kind +(\w+)\n((?:value .*\n)+)document (.*)\ndigest +(\w+)$", PAGE, re.M
    )
    for value in re.findall("value +(.*)", values)
]
OPERATION, LEDGER, KEY = re.findall(r"`((?:op_)?[0-9a-f]{24,32})`", PAGE)

numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
numbers |= st.builds(lambda n, e: Decimal(f"{n}e{e}"), st.integers(), st.integers(-40, 40))


def trees(leaves, keys):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=6,
    )


any_data = trees(st.none() | st.booleans() | numbers | st.text(max_size=5), st.text(max_size=3))


def digest_of(value):
    return digest("args", plain(value, 10**6))


def exactly(number):
    return Fraction(repr(number) if isinstance(number, float) else number)


def test_the_vectors():
    assert len(VECTORS) == PAGE.count("\nvalue ")
    for kind, value, document, hashed in VECTORS:
        assert digest(kind, loads(value)) == sha256(document.encode()).hexdigest() == hashed


def test_javascript_agrees(tmp_path):
    cases = [(kind, value) for kind, value, _, _ in VECTORS]
    given(any_data)(lambda data: cases.append(("args", dumps(data))))()
    given(numbers)(lambda number: cases.append(("args", str(number))))()
    (tmp_path / "digest.mjs").write_text(re.search(r"```js\n(.*?)```", PAGE, re.S)[1])
    main = """
        import { readFileSync } from "node:fs";
        import { digest, fingerprint } from "./digest.mjs";
        const [parts, cases] = JSON.parse(readFileSync(0));
        console.log(fingerprint(...parts), ...cases.map((one) => digest(...one)));
    """
    printed = subprocess.check_output(
        [program("node", "install Node.js"), "--input-type=module", "--eval", main],
        input=json.dumps([[LEDGER, OPERATION], cases]),
        cwd=tmp_path,
        text=True,
    )
    assert printed.split() == [KEY, *(digest(kind, loads(value)) for kind, value in cases)]


def test_a_real_quote_and_a_real_call_have_the_pages_digests(reopen, database, clock):
    reopen().close()
    sql(database, f"UPDATE earmark SET id = '{LEDGER}'")
    ledger = reopen()
    ledger.set_budget("acme", limits="100 USD", spenders="alice")
    ledger.set_budget("acme/support")
    ledger.set_rate("EUR", "USD", "1.080")
    ledger.set_resource("order/A-7", version=3)
    alice = ledger.acting_as("alice")
    args, expiry = {"order_id": "A-7", "amount": 30.0}, clock.now() + timedelta(days=1)
    terms = {"action": "refund", "resource": "order/A-7", "expires_at": expiry}
    quote = alice.quote("acme/support", "eur 30,00", args=args, id="q1", **terms)
    assert (quote.args_digest, quote.digest) == (VECTORS[1][3], VECTORS[-1][3])

    @earmark.action(cost="{amount} EUR", key="refund-{order_id}")
    def refund(order_id: str, amount: Decimal = Decimal(30)) -> list[str]:
        call = earmark.current_call()
        return [call.operation_id, call.idempotency_key]

    with alice.task("acme/support"):
        assert refund("A-7") == refund(amount="30.00", order_id="A-7") == [OPERATION, KEY]
    assert (
        ledger.review(ledger.operation(OPERATION).quote_id).quote.args_digest == quote.args_digest
    )


@given(numbers, numbers)
def test_two_numbers_digest_alike_only_if_they_are_equal(a, b):
    assert (digest_of(a) == digest_of(b)) == (exactly(a) == exactly(b))


@given(st.integers(2**53, 2**64))
def test_neighbouring_integers_stay_apart(n):
    assert digest_of(n + 1) != digest_of(n) == digest_of(Decimal(f"{n}.000"))


def respelled(data, chance):
    if isinstance(data, dict):
        return {key: respelled(data[key], chance) for key in chance.sample(list(data), len(data))}
    if isinstance(data, list):
        return tuple(respelled(inner, chance) for inner in data)
    return Decimal(str(data)) if type(data) in (int, float) else data


@given(any_data)
def test_equal_data_digests_alike_and_so_does_its_stored_copy(data):
    assert digest_of(data) == digest_of(respelled(data, random.Random(1)))
    assert digest_of(data) == digest_of(loads(dumps(data)))


@given(st.sets(st.integers(0, 200), max_size=6))
def test_equal_sets_digest_alike(whole):
    spellings = [{kind(n) for n in whole} for kind in (int, float, Decimal)]
    assert len({digest_of(spelling) for spelling in spellings}) == 1


def spelled(data):
    """The page's tags, written here apart from the product's."""
    if isinstance(data, dict):
        return {key: spelled(inner) for key, inner in data.items()}
    if isinstance(data, list):
        return [spelled(inner) for inner in data]
    if data is None or isinstance(data, bool):
        return data
    return f"s:{data}" if isinstance(data, str) else f"n:{data}"


AWKWARD = st.text('aZ"\\\x00\x1f\x7f\x80\u2028\ue000\uffff\U0001f600', max_size=3)


@given(trees(st.none() | st.booleans() | st.integers() | AWKWARD | st.text(), AWKWARD))
def test_an_independent_rfc_8785_agrees(data):
    expected = sha256(rfc8785.dumps(["earmark/args/1", spelled(data)])).hexdigest()
    assert digest("args", data) == expected


def test_no_two_of_many_lookalikes_share_a_digest():
    leaves = [None, True, False, 0, 1, -1, 0.1, "", "0", "1", "n:1", "s:1", "s:", "true", "null"]
    leaves += ["é", "e\u0301", '","', "[]", [], {}]
    values = [*leaves, *([a] for a in leaves), *([a, b] for a in leaves for b in leaves)]
    values += [{key: a} for key in leaves if isinstance(key, str) for a in leaves]
    digests = {digest(kind, value) for value in values for kind in ("args", "key")}
    assert len(digests) == 2 * len(values)


@pytest.mark.skipif(not (SAMPLES / "jcs").exists(), reason="the RFC 8785 samples are not here")
@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_order_and_escapes_are_those_of_rfc_8785s_own_samples(name):
    def tag(token):
        if token[1]:
            return token[0]
        return '"s:' + token[0][1:] if token[0][0] == '"' else f'"n:{Decimal(token[0]):f}"'

    given, canonical = (
        (SAMPLES / "jcs" / folder / f"{name}.json").read_text(encoding="utf-8")
        for folder in ("input", "output")
    )
    # The one number that RFC 8785 rounds, and Earmark must not.
    canonical = canonical.replace("333333333.3333333", "333333333.33333329")
    tagged = re.sub(r'"(?:[^"\\]|\\.)*"(:)?|-?\d[\d.e+-]*', tag, canonical)
    document = f'["earmark/args/1",{tagged}]'
    assert digest_of(loads(given)) == sha256(document.encode()).hexdigest()
