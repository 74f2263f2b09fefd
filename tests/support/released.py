"""The last release's own code, taken from the history, and run in a process of its own."""

import ast
import atexit
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from support.programs import ROOT

COMMIT = "2c5e826"
_LISTENER = """
import ast, sys, traceback, earmark
names = {"earmark": earmark, "__name__": "__main__"}
answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    try:
        statements = ast.parse(ast.literal_eval(line)).body
        last = statements.pop().value if isinstance(statements[-1], ast.Expr) else ast.Constant(None)
        exec(compile(ast.Module(statements, []), "released", "exec"), names)
        last = ast.fix_missing_locations(ast.Expression(last))
        answer = "value", eval(compile(last, "released", "eval"), names)
    except earmark.EarmarkError as error:
        names["error"] = error
        answer = "refused", (error.code.value, str(error))
    except Exception:
        answer = "crashed", traceback.format_exc()
    print(ascii(answer), file=answers, flush=True)
"""


@cache
def checkout():
    """A folder with the release's files."""
    command = ["git", "-C", ROOT, "archive", COMMIT]
    done = subprocess.run(command, capture_output=True) if shutil.which("git") else None
    if done is None or done.returncode:
        pytest.skip(f"The released commit {COMMIT} is not here: clone with git, at full depth.")
    folder = tempfile.mkdtemp(prefix="earmark-released-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return Path(folder)


def environment():
    """Variables under which Python imports the release, and its tests' helpers."""
    paths = os.pathsep.join(str(checkout() / name) for name in ("src", "tests"))
    return {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": ""}


class Released:
    """An interpreter with the release imported as `earmark`. Its last refusal is kept as `error`."""

    def __init__(self, process):
        self._process = process

    def __call__(self, code, **values):
        """Run code with these plain values set, and give its last expression's plain value."""
        self.start(code, **values)
        return self.answer()

    def start(self, code, **values):
        given = "".join(f"{name} = {value!r}\n" for name, value in values.items())
        print(ascii(given + code), file=self._process.stdin, flush=True)

    def answer(self):
        """A refusal is raised as today's error with the same code."""
        from earmark.values.errors import BY_CODE

        kind, answer = ast.literal_eval(self._process.stdout.readline())
        assert kind != "crashed", answer
        if kind == "refused":
            raise BY_CODE[answer[0]](answer[1])
        return answer


@contextmanager
def interpreter():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", _LISTENER]
    with subprocess.Popen(command, env=os.environ | environment(), **pipes) as process:
        try:
            released = Released(process)
            assert Path(released("earmark.__file__")).is_relative_to(checkout())
            yield released
        finally:
            process.kill()
