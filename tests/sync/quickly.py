"""Fixtures that have a folder's tests run their commands through `tests.warm`.

Under STRESS=1 the installed program runs instead.
"""

import pytest

from tests.support import STRESS, Scratch
from tests.warm import Warm


@pytest.fixture(scope="session")
def warm(tmp_path_factory):
    server = Warm(tmp_path_factory.mktemp("warm"))
    yield server
    server.close()


@pytest.fixture(autouse=True)
def quick_commands(warm, monkeypatch):
    def run(scratch, *words, cwd=None, env=None):
        return warm.run((cwd or scratch.root, words), env=env)[0]

    if not STRESS:
        monkeypatch.setattr(Scratch, "run", run)
