import pytest

from tests.core.store.sync.fleet import Fleet
from tests.support import task


@pytest.fixture(autouse=True)
def patience(home, monkeypatch):
    """A busy machine is not a slow remote."""
    monkeypatch.setenv("OA_SYNC_TIMEOUT", "100")


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path, *map(task, ("aa", "bb", "cc", "dd", "ee")))


@pytest.fixture
def desk(fleet):
    return fleet.clone("desk")


@pytest.fixture
def laptop(fleet, desk):
    return fleet.clone("laptop")
