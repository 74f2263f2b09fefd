"""Every example in the README and the manual runs.

A page's python and bash blocks run in order, in one empty folder and one interpreter. A block after
`<!-- file: NAME -->` is written to that file instead, and one after `<!-- run by: PATH -->` is left
to that test or script.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.made import renewed
from support.programs import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (file|run by): (\S+) -->\s*)?^```(\w*)\n(.*?)^```$", re.S | re.M)
PLAYER = """
import json, pathlib, subprocess, sys, types
steps = json.loads(sys.argv.pop())
sys.modules["__main__"] = page = types.ModuleType("__main__")
for number, (kind, name, text) in enumerate(steps):
    if kind == "file":
        pathlib.Path(name).write_text(text, encoding="utf-8")
    elif kind == "python":
        exec(compile(text, f"example {number + 1}", "exec"), vars(page))
    else:
        subprocess.run(["bash", "-euo", "pipefail", "-c", text], check=True)
"""


def steps(page):
    for marker, name, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if marker == "run by":
            assert (ROOT / name.partition("::")[0]).exists(), f"{name} does not exist"
        elif marker or language in ("python", "bash"):
            yield marker or language, name, text


@pytest.mark.parametrize("page", [p for p in PAGES if any(steps(p))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("EARMARK_")}
    done = subprocess.run(
        [sys.executable, "-c", PLAYER, json.dumps(list(steps(page)))],
        cwd=tmp_path,
        env=environment | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, at) for file, at in links(page) if at and at not in anchors(file)] == []


def test_the_readmes_table_names_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES]
    assert [path for path in paths if f"({path})" not in table] == ["README.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_is_made_from_the_code_is_current(page):
    assert renewed(text := page.read_text("utf-8")) == text, "Run scripts/renew."
