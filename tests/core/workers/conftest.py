import pytest

from tests.core.workers.crew import Crew
from tests.support import task


@pytest.fixture
def crew(scratch):
    """The task `a` and the worker `bot`, with no repository."""
    crew = Crew(scratch.write(task("a", "Add login")))
    crew.register(capabilities=["plan", "validate", "execute", "review", "summarize"])
    return crew


@pytest.fixture
def shop(scratch):
    """The task `a` in a repository, with no worker yet."""
    (scratch.root / "README.md").write_text("shop\n")
    scratch.write(task("a", "Add login")).commit()
    return Crew(scratch)
