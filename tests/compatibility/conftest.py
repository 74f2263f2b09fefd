import pytest
from support.released import interpreter


@pytest.fixture(scope="module")
def _interpreter():
    with interpreter() as released:
        released("from contextlib import ExitStack")
        yield released


@pytest.fixture
def released(_interpreter):
    """The last release, in a process that tests share. What is entered on its `opened` is closed."""
    _interpreter("opened = ExitStack()")
    yield _interpreter
    _interpreter("opened.close()")
