"""What the dashboard offers a newcomer next."""

import pytest

from tests.core.dispatch import shop as shops
from tests.support import task
from tests.ui.driver import NARROW, WIDE


def hints(ui):
    return ui.lines[-1].strip().split("  ")


def test_the_footer_leads_with_handing_out_and_then_with_what_needs_you(scratch, open_ui):
    scratch.write(task("a"))
    ui = open_ui(scratch)
    assert hints(ui)[0] == "S to agent" and len(hints(ui)) <= 8
    scratch.write(task("a"), task("b", blocks=["gone"]))
    assert hints(ui.catch_up())[0] == "! needs you"
    assert ui.click("! needs you").view == "needs"
    assert "! needs you" not in hints(ui)


def test_a_side_pane_leads_with_what_needs_you_once_that_is_out_of_view(scratch, open_ui):
    ready = [task(f"oa-{n:02}") for n in range(80)]
    ui = open_ui(scratch.write(*ready), NARROW)
    scratch.write(*ready, task("b", blocks=["gone"]))
    assert "Needs you 1" in ui.catch_up() and hints(ui)[0] == "S to agent"
    assert hints(ui.press("G"))[0] == "! needs you"
    assert ui.click("! needs you").nav.need.subject == "b"
    assert "! needs you" not in hints(ui)


@pytest.mark.parametrize(("size", "row"), [(WIDE, "enter review it"), (NARROW, "for review")])
def test_the_footer_offers_the_key_that_reviews_a_row(tmp_path, open_ui, size, row):
    shop = shops.create(tmp_path / "repository")
    shop.prepare("a")
    shop.oa("close", "a")
    ui = open_ui(shop, size).press("!")
    assert row in ui
    assert hints(ui)[0] == "enter review" and "a review it" not in hints(ui)
    assert "Read it first" in ui.press("a", "a") and shop.status("a") == "commit_pending"
    assert ui.press("enter").view == "review"


def test_the_footer_offers_why_only_for_a_task_that_waits(ui):
    assert "w why" not in hints(ui)
    assert "w why" in hints(ui.select("oa-ship"))


def test_a_need_that_comes_after_the_last_has_gone_is_selected(scratch, open_ui):
    scratch.write(task("a", blocks=["gone"]))
    ui = open_ui(scratch).press("!")
    scratch.write(task("a"))
    assert "Nothing needs you" in ui.catch_up()
    scratch.write(task("a"), task("b", blocks=["lost"]))
    ui.catch_up().press("a")
    assert scratch.tasks["b"]["deps"] == []


@pytest.mark.parametrize("size", [NARROW, WIDE])
def test_a_key_meant_for_a_need_that_has_gone_says_so_and_spares_the_next(scratch, open_ui, size):
    scratch.write(task("a", blocks=["gone"]), task("b", blocks=["lost"]))
    ui = open_ui(scratch, size).press("!")
    scratch.write(task("a"), task("b", blocks=["lost"]))
    assert "That row has gone. j selects the next." in ui.catch_up().press("a")
    assert scratch.tasks["b"]["deps"]
    ui.press("j", "a")
    assert scratch.tasks["b"]["deps"] == []
