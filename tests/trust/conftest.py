import pytest

from tests.core.dispatch.conftest import shop  # noqa: F401
from tests.trust.outside import Outside
from tests.ui.conftest import open_ui  # noqa: F401


@pytest.fixture
def outside(tmp_path):
    return Outside(tmp_path / "outside")
