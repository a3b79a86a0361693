from tests.core.dispatch.conftest import shop, wired  # noqa: F401
from tests.ui.conftest import open_ui  # noqa: F401
