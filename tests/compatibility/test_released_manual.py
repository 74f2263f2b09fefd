"""The examples in the last release's manual run on this package."""

import runpy

import pytest
from support.released import checkout

PAGES = """audit budgets commands concepts console events frameworks getting-started mcp model-spend
policy production receivers server sources unknown-outcomes"""


@pytest.mark.parametrize("name", PAGES.split())
def test_its_examples_run(name, tmp_path):
    # Its own player, too: how a page's blocks are run is part of what they assume.
    play = runpy.run_path(str(checkout() / "tests/test_docs.py"))["test_examples_run"]
    play.__globals__["ROOT"] = checkout()
    play(checkout() / "docs" / f"{name}.md", tmp_path)
