"""Node.js with the providers' official SDKs, which are installed under .node on first use."""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from support.programs import ROOT, missing, program

PACKAGES = ("openai@7", "@anthropic-ai/sdk@1")
FOLDER = ROOT / ".node" / "sdks"


def node_command(folder, source):
    """The words that run `source`, an ES module that may import the SDKs, from `folder`."""
    node = program("node", "apt-get install nodejs")
    if not FOLDER.exists():
        _install(program("npm", "apt-get install npm"))
    (folder / "node_modules").symlink_to(FOLDER / "node_modules")
    (script := folder / "agent.mjs").write_text(source, encoding="utf-8")
    return [node, str(script)]


def _install(npm):
    FOLDER.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER.parent) as temporary:
        fresh = Path(temporary, "sdks")
        flags = ["--no-save", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        words = [npm, "install", "--prefix", str(fresh), *flags, *PACKAGES]
        if (done := subprocess.run(words, capture_output=True, text=True)).returncode:
            missing(f"The Node.js SDKs could not be installed: {done.stderr[-500:]}")
        # Another test's process may have got there first.
        with suppress(OSError):
            fresh.rename(FOLDER)
