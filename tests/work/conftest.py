from tests.dispatch.conftest import shop  # noqa: F401
