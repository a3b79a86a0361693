import pytest

from tests.core.dispatch import shop as shops
from tests.ui.conftest import open_ui  # noqa: F401


@pytest.fixture
def shop(tmp_path):
    return shops.create(tmp_path / "shop")


@pytest.fixture
def wired(shop, home, monkeypatch, tmux):
    """The shop in tmux, with the stand-in on PATH and set up, but its set-up uncommitted."""
    shops.install_stand_in(home, monkeypatch)
    shop.oa("setup", "opencode")
    return shop
