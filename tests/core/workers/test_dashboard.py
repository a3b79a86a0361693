"""A worker is started, retried, reviewed and stopped by keys."""

import time

from oa_tui.core.workers import control
from tests.core.workers.test_control import FAILS_WITHOUT_KEY
from tests.ui.conftest import open_ui  # noqa: F401


def test_a_task_goes_through_a_worker_with_one_failure_and_two_decisions(
    shop,
    tmp_path,
    open_ui,  # noqa: F811
):
    shop.hire(execute=FAILS_WITHOUT_KEY.format(tmp_path))
    ui = open_ui(shop.scratch, (42, 50))
    try:
        ui.command("workers").sees("Start bot").press("enter").sees("Agree?")
        assert control.running(shop.scratch.project) == []
        ui.until(lambda: time.monotonic() > ui.app.screen._ready_at).press("y")
        ui.until(lambda: ui.nav.scene.snapshot.inbox).press("i", "a").sees("Approved")
        ui.sees("Needs you").until(lambda: ui.nav.scene.needs[0].kind == "worker_failed")
        assert "│ no key" in ui.press("!") and "$ " in ui.text and "a try again" in ui
        assert "a retry" in ui.press("@").sees("│ no key")
        (tmp_path / "key").touch()
        ui.press("escape", "a").until(lambda: ui.nav.scene.snapshot.inbox)
        ui.press("i").sees("Merges cleanly").press("a").sees("Merged: ")
        assert shop.scratch.tasks["a"]["status"] == "closed"
        ui.command("workers").sees("Stop bot").press("enter").sees("Stopped bot")
        assert control.running(shop.scratch.project) == []
    finally:
        control.stop(shop.scratch.project, "bot")
