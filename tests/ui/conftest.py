import pytest

from tests.support import items, task
from tests.ui.driver import NARROW, WIDE, Driver


@pytest.fixture(autouse=True)
def _harmless_editor(home, monkeypatch):
    monkeypatch.setenv("EDITOR", "true")


@pytest.fixture
def open_ui(monkeypatch):
    """Opens the dashboard on a scratch project, as the person `dev`."""
    # On a busy machine, a key would otherwise overtake the write before it.
    monkeypatch.setattr("oa_tui.ui.shell.context._WRITE_TIMEOUT", 10)
    drivers = []

    def open_ui(scratch, size=WIDE, badges=(), read_only=False, for_all=False, **store_options):
        drivers.append(
            Driver(
                scratch.store("dev", person=True, **store_options), size, badges, read_only, for_all
            )
        )
        driver = drivers[-1]
        return driver.until(lambda: driver.app.dashboard.context).settle()

    yield open_ui
    for driver in drivers:
        driver.close()


@pytest.fixture
def shop(scratch):
    """A task in each column, and a session midway through its list. `oa-cart` is selected."""
    scratch.write(
        task("oa-cart", "Fix the cart", priority=1, type="bug", labels=["web"]),
        task("oa-page", "Paginate orders", type="feature", labels=["api"]),
        task("oa-docs", "Write the guide", priority=3, assignee="aux"),
        task("oa-ship", "Ship checkout", blocks=["oa-cart"]),
        task("oa-auth", "Add login", status="in_progress", assignee="claude", labels=["api"]),
        task("oa-node", "Pin Node", status="closed", closedAt="2025-01-02T00:00:00.000Z"),
    )
    scratch.write_session("s1", items("completed", "in_progress", "pending"), title="Auth flow")
    return scratch


@pytest.fixture
def ui(shop, open_ui):
    return open_ui(shop)


@pytest.fixture
def pane(shop, open_ui):
    """The dashboard as a side pane."""
    return open_ui(shop, NARROW)
