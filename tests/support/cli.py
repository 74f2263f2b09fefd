"""The `earmark` command, run in this process or in one of its own."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from earmark.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def lines(self):
        """What a command that succeeded printed, with runs of spaces made one."""
        assert self.code == 0, self.err
        return [" ".join(line.split()) for line in self.out.splitlines()]


def in_process(*arguments, typed=""):
    out, err, code = io.StringIO(), io.StringIO(), 0
    keyboard = mock.patch.object(sys, "stdin", io.StringIO(typed))
    with redirect_stdout(out), redirect_stderr(err), keyboard:
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return Ran(code, out.getvalue(), err.getvalue())


def as_process(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, "-m", "earmark.cli", *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return Ran(done.returncode, done.stdout, done.stderr)
