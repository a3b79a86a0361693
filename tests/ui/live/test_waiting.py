"""The interface while a read or a write is held up."""

import threading
import time

import pytest

from oa_tui.core.base.files import lock
from oa_tui.core.overview import watch
from oa_tui.ui.shell import context
from tests.ui.driver import Driver, unchanged

WRITE_TIMEOUT = context._WRITE_TIMEOUT


@pytest.fixture
def locked(shop, open_ui, monkeypatch):
    monkeypatch.setattr(context, "_WRITE_TIMEOUT", WRITE_TIMEOUT)
    shop.project.make_local()
    return lambda: lock.locked(shop.project.local / "lock", 1)


def test_keys_still_work_while_a_write_waits_for_the_lock(shop, open_ui, locked):
    ui = open_ui(shop, wait=60)
    with locked(), unchanged(shop):
        assert ui.press("0", "j", wait=False).selected == "oa-page"
    assert ui.settle().selected == "oa-page"
    assert shop.tasks["oa-cart"]["priority"] == 0


def test_a_save_that_fails_after_its_form_was_left_is_reported(shop, open_ui, locked):
    ui = open_ui(shop, wait=60)
    with locked():
        assert ui.press("n", "enter", "escape", wait=False).dialog is None
    assert "title" in ui.settle().dialog


def test_keys_typed_while_a_form_saves_slowly_come_after_it(shop, open_ui, locked):
    ui = open_ui(shop, wait=60)
    with locked():
        ui.send_ahead(*"nOne", "enter", *"nTwo", "enter").sees("One")
        long_after = time.monotonic() + 1
        ui.until(lambda: time.monotonic() > long_after)
    ui.settle()
    assert [found["title"] for found in shop.tasks.values()][-2:] == ["One", "Two"]


def test_a_form_saved_behind_a_late_refusal_still_closes(shop, open_ui, locked):
    ui = open_ui(shop, wait=60)
    with locked():
        ui.press("h", "s", *"nRefund", "enter", wait=False)
    assert "Not ready" in ui.settle().dialog
    ui.press("escape").until(lambda: ui.dialog is None)
    assert shop.tasks[ui.selected]["title"] == "Refund"


def test_keys_typed_before_the_board_is_read_are_kept(shop, monkeypatch):
    readable, snapshot = threading.Event(), watch.take_snapshot
    monkeypatch.setattr(watch, "take_snapshot", lambda reader: readable.wait() and snapshot(reader))
    monkeypatch.setattr("oa_tui.ui.shell.dashboard.LOAD_TIMEOUT", 60)
    ui = Driver(shop.store("dev", person=True))
    try:
        ui.send_ahead(*"nfi").sees("Reading the board")
        readable.set()
        ui.press("x", "enter")
    finally:
        readable.set()
        ui.close()
    assert list(shop.tasks.values())[-1]["title"] == "fix"
    assert shop.tasks["oa-cart"]["status"] == "open"
