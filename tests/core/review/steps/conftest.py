import pytest

from tests.core.review.steps.agent import AtWork


@pytest.fixture
def no_recorder(monkeypatch):
    """The hook starts no process, so a state is recorded only when the test says."""
    monkeypatch.setattr("oa_tui.hooks.entry._record_the_worktree", lambda *_: None)


@pytest.fixture
def agent(shop, no_recorder):
    return AtWork(shop)
