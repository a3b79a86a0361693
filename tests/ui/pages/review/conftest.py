from tests.core.dispatch.conftest import shop  # noqa: F401
