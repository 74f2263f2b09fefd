"""The README's example and the demo's output are what they are shown to be."""

import re
import subprocess
import sys

from support.programs import ROOT

BLOCKS = re.findall(r"^```\w+\n(.*?)^```$", (ROOT / "README.md").read_text("utf-8"), re.S | re.M)


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_example_pays_once_and_is_then_refused(tmp_path):
    done = python(tmp_path, "-c", BLOCKS[0] + BLOCKS[1])
    assert done.stdout == "refunding 60 USD on A-1\n"
    assert re.search("OverBudget: .* 40 USD is available", done.stderr.splitlines()[-1])


def test_the_demo_prints_what_is_shown(tmp_path):
    def lines(text):
        # Either agent may win the race.
        return {re.sub(r"(alice|bob) asks +", "", line) for line in text.splitlines()}

    [shown] = [block for block in BLOCKS if block.startswith("1. ")]
    assert lines(shown) <= lines(python(tmp_path, "-m", "earmark.cli", "demo").stdout)
