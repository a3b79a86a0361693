from tests.core.work.pulls.conftest import hub, pull, server, shop, wired  # noqa: F401
