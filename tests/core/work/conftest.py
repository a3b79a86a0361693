import pytest

from tests.core.dispatch import shop as shops
from tests.core.git.merges import commit_on
from tests.core.work.doers import WorkersShop
from tests.ui.conftest import open_ui  # noqa: F401


@pytest.fixture
def shop(tmp_path, request):
    """A repository in which an agent does what is handed in, or under `by_either` a worker too."""
    made = shops.create(tmp_path / "shop")
    return WorkersShop(made.root) if getattr(request, "param", None) == "worker" else made


@pytest.fixture
def repo(scratch):
    """The branch `work` adds the file `new`."""
    scratch.commit()
    scratch.git("branch", "work", commit_on(scratch, "main", "new"))
    return scratch
