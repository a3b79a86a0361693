"""What the dashboard shows of a synced board."""

from oa_tui.core.store.commands import tasks
from tests.ui.conftest import open_ui  # noqa: F401


def test_a_card_names_the_machine_and_the_header_the_last_sync(desk, laptop, open_ui):  # noqa: F811
    laptop.do(tasks.start, "aa", by="codex")
    ui = open_ui(desk, (42, 50)).sees("on laptop").sees("⇅ now")
    ui.select("bb").press("0")
    ui.until(lambda: laptop.sync() and laptop.board["bb"]["priority"] == 0)
    desk.unplug()
    ui.select("cc").press("s")
    assert ui.dialog and desk.board["cc"]["status"] == "open"
    ui.press("escape", "1").until(lambda: "⇅" in ui.lines[1])
