from tests.core.agents.claude.conftest import claude  # noqa: F401
