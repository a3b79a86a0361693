import pytest

from tests.core.dispatch.conftest import shop, wired  # noqa: F401
from tests.forges import server as servers


@pytest.fixture
def server(shop, home, monkeypatch):  # noqa: F811
    """The shop as a clone of a repository on the stand-in for GitHub, landing by pull request."""
    for name in ("GH_HOST", "GH_CONFIG_DIR", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    for name, value in servers.variables(home).items():
        monkeypatch.setenv(name, value)
    shop.oa("config:set", "landing", "pullRequest")
    shop.commit("Land by pull request")
    with servers.serving(shop.root, home) as running:
        yield running


@pytest.fixture
def hub(server):
    return server.hub


@pytest.fixture
def pull(shop, hub):  # noqa: F811
    """The pull request of the task `a`, which changes the second line of `shared`."""
    shop.hand_in("a", shared="one\n2\nthree\n")
    shop.oa("review", "a", "--accept")
    return hub.pulls[0]
