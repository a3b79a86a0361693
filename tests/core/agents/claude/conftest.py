import pytest

from tests.hooks.driver import Hooked


@pytest.fixture
def claude(scratch):
    """A session of Claude Code that has had a prompt."""
    agent = Hooked(scratch)
    agent.prompt()
    return agent
