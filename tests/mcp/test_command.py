"""`earmark mcp` as a client starts it, and its table as people write it."""

import json
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from support.cli import in_process
from support.gateways import MODES, VERSIONS, Shop, words
from support.programs import ROOT

HEAD = '[mcp.shop]\nactor = "agent"\nbudget = "team/agent"\n'
SERVER = HEAD + 'command = ["shop"]\n'
BUY = '[mcp.shop.paid.buy]\ncost = "{price} USD"\n'
KEY = 'key = "{order}"\n'


@pytest.mark.anyio
@pytest.mark.backends("sqlite")
@pytest.mark.parametrize(("near", "far"), [("new", "old"), ("old", "new")])
async def test_three_processes_on_different_versions(team, ledger, database, tmp_path, near, far):
    shop, file = Shop(tmp_path), tmp_path / "earmark.toml"
    server = f'command = {json.dumps(shop.command(far))}\npass_env = "SHOP_KEY"\nfree = ["look"]\n'
    file.write_text(HEAD + server + BUY + KEY, encoding="utf-8-sig", newline="\r\n")
    gateway = StdioServerParameters(
        command=sys.executable,
        args=["-m", "earmark.cli", "mcp", str(file), "--db", database],
        env={"SHOP_KEY": "k-1", "EARMARK_TOKEN": "for the gateway alone"},
    )
    async with Client(gateway, mode=VERSIONS[near] if near == "new" else MODES[near]) as client:
        seen = json.loads(words(await client.call_tool("look")))
        assert (client.protocol_version, seen["version"]) == (VERSIONS[near], VERSIONS[far])
        assert (seen["key"], seen["token"]) == ("k-1", None)
        fatal = {"order": "A", "price": 40, "item": "fatal"}
        for _ in range(2):
            assert words(await client.call_tool("buy", fatal)).startswith("outcome_unknown")
            assert words(await client.call_tool("buy", {"order": "B", "price": 30})) == "bought"
        assert json.loads(words(await client.call_tool("look")))["pid"] != seen["pid"]
    [balance] = ledger.balances("team/agent")
    assert (balance.committed.value, balance.held.value) == (30, 40)
    assert [effect["order"] for effect in shop.effects] == ["A", "B"]


@pytest.mark.parametrize("command", ["mcp", "apply"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[mcp]\nactor = "agent"', "Write [mcp.NAME]"),
        (HEAD, "either a command or a url"),
        (HEAD + 'command = "python shop.py"', "a list of words"),
        (HEAD + 'url = "shop.example.com"', "http://"),
        (HEAD + 'url = "https://me:hunter2@shop.example.com"', "no password"),
        (SERVER + 'pass_env = ["hunter2"]', "name of an environment variable"),
        (SERVER + 'headers_env = {Authorization = "KEY"}', "headers_env with a url"),
        (SERVER + "timout = 5", "Did you mean 'timeout'"),
        (SERVER + "timeout = 0", "above 0"),
        (SERVER + 'free = ["earmark_budget"]', "own tool"),
        (SERVER + 'paid = {buy = "1 USD"}', "[mcp.shop.paid.buy] must be a table"),
        (SERVER.replace('"agent"', '"admin"'), "may not spend"),
        (SERVER + 'free = ["buy"]\n' + BUY + KEY, "both free and paid"),
        (SERVER + BUY, "either a key"),
        (SERVER + BUY + KEY + "repeatable = true", "either a key"),
        (SERVER + BUY + 'key = "order"', "has no field"),
        (SERVER + BUY + 'keys = "{order}"', "[mcp.shop.paid.buy]: 'keys' is not a known key"),
        (SERVER + BUY.replace("{price}", "{price:.2f}") + KEY, "format spec"),
        (SERVER + BUY.replace("{price} USD", "$5") + KEY, "$5"),
        (SERVER + BUY + KEY + 'no_effect = [""]', "cannot prove"),
        (SERVER + BUY + KEY + "no_effect = -32603", "cannot prove"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, command, text, cause):
    (file := tmp_path / "earmark.toml").write_text(text)
    ran = in_process(command, file, "--db", tmp_path / "earmark.db")
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err and "hunter2" not in ran.err


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", [], "no [mcp.NAME] table"),
        (SERVER + SERVER.replace("mcp.shop", "mcp.bank"), [], "shop, bank"),
        (SERVER, ["bank"], "its servers: shop"),
        (SERVER, ["shop"], "There is no ledger"),
    ],
)
def test_it_says_what_it_lacks(tmp_path, text, name, cause):
    (file := tmp_path / "earmark.toml").write_text(text)
    assert cause in in_process("mcp", file, *name, "--db", tmp_path / "earmark.db").err


def test_the_example(tmp_path):
    command = [sys.executable, ROOT / "examples" / "with_mcp.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        "tools: refund, earmark_budget",
        "first call: approval_required",
        "dana approves 60 USD",
        "second call: refund 1, of 60 USD for order A1",
        "third call: refund 1, of 60 USD for order A1",
        "support: of 100 USD, 40 USD is left (60 USD spent, 0 USD held).",
        "support: a person must approve above 50 USD.",
    ], done.stderr
