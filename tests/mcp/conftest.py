import pytest

from tests.mcp.client import connected
from tests.support import task


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("server")) as agent:
        yield agent


@pytest.fixture
def agent(server, scratch):
    """The agent `claude`, on an empty board in a git repository."""
    scratch.commit()
    return server.visit(scratch.root)


@pytest.fixture
def shop(scratch):
    """A milestone three levels deep, a task that waits on it, and one that is done."""
    return scratch.write(
        task("m", "Checkout", description="Cards only", priority=1),
        task("m.1", "Payments", description="Use the gateway"),
        task("m.1.1", "Charge a card", description="Amounts are in cents"),
        task("m.1.2", "Refund a card", blocks=["m.1.1"]),
        task("m.2", "Receipts", labels=["mail"]),
        task("launch", "Announce it", blocks=["m"]),
        task("old", "Pick a host", status="closed", closeReason="Went with the Gateway's own"),
    )
