"""`earmark run` and `earmark serve --policy` as processes, and an MCP client over HTTP."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from support.gateways import MODES

ANTHROPIC_KEY, OPENAI_KEY = "sk-ant-real-0123456789", "sk-real-9876543210"
SHOP_KEY = "shop-secret-0123456789"
_THEIRS = ("EARMARK_", "ANTHROPIC_", "OPENAI_")
PRINT_ENVIRONMENT = "import json, os; print(json.dumps(dict(os.environ)))"


def clean_environment():
    """Without any real key or address, so that no test can reach a provider."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_THEIRS)}


def keys_for(url):
    """The environment of someone who uses both providers, which are at `url`."""
    return {
        "ANTHROPIC_API_KEY": ANTHROPIC_KEY,
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_API_KEY": OPENAI_KEY,
        "OPENAI_BASE_URL": f"{url}/v1",
    }


def run_words(program, *options, limit="1 USD"):
    """`program` is Python source, or a command's words."""
    command = [sys.executable, "-c", program] if isinstance(program, str) else program
    return [sys.executable, "-m", "earmark.cli", "run", *options, "--limit", limit, "--", *command]


def start_run(folder, env, program, *options, limit="1 USD"):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    words = run_words(program, *options, limit=limit)
    return subprocess.Popen(words, cwd=folder, env=clean_environment() | env, text=True, **pipes)


def run(folder, env, program, *options, limit="1 USD", typed=""):
    with start_run(folder, env, program, *options, limit=limit) as process:
        out, err = process.communicate(typed)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def shop_table(shop, way="new"):
    return f"""
[mcp.shop]
command = {json.dumps(shop.command(way))}
pass_env = "SHOP_KEY"
budget = "eng"
free = ["look"]

[mcp.shop.paid.buy]
cost = "{{price}} USD"
key = "{{order}}"
labels = {{ order = "{{order}}" }}
"""


@asynccontextmanager
async def mcp_client(url, token, version="new"):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, timeout=120) as http,
        Client(streamable_http_client(url, http_client=http), mode=MODES[version]) as client,
    ):
        yield client
