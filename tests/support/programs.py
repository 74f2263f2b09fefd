"""Finding the real servers and programs that tests need."""

import os
import shutil
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "samples"


def missing(message):
    """In CI a missing program is a failure. Elsewhere its tests are skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


def program(name, how_to_get_it):
    places = [os.environ["PATH"], str(ROOT / ".tools" / "bin"), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(places)) or missing(
        f"{name} is not installed: {how_to_get_it}"
    )


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
