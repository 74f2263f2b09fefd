import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import program

PROGRAM = Path(__file__).with_name("typed_program.py")


@pytest.mark.parametrize(
    "checker",
    [["mypy", "--strict"], ["pyright", "--pythonpath", sys.executable]],
    ids=["mypy", "pyright"],
)
def test_a_type_checker_sees_signatures_and_finds_mistakes(checker, tmp_path, monkeypatch):
    if checker[0] == "pyright":
        program("node", "apt install nodejs")
    monkeypatch.setenv("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1")  # Or it asks for a newer version.
    shutil.copy(PROGRAM, tmp_path)
    command = [sys.executable, "-m", *checker, PROGRAM.name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    reported = {int(line) for line in re.findall(r"\.py:(\d+)\S* (?:- )?error", done.stdout)}
    lines = enumerate(PROGRAM.read_text("utf-8").splitlines(), 1)
    wrong = {number for number, line in lines if line.endswith("# wrong")}
    assert reported == wrong, done.stdout + done.stderr
