import pytest
from failures.till import Till
from support.postgres import own_cluster


@pytest.fixture
def till(tmp_path, clock):
    return Till(tmp_path, clock)


@pytest.fixture(scope="session")
def cluster():
    """A PostgreSQL to mistreat. Each test leaves it running, with its settings as they were."""
    with own_cluster() as cluster:
        yield cluster
