import pytest

from oa_tui.ui.kit.state.rows import Ref
from tests.ui.driver import NARROW, unchanged


@pytest.fixture(params=["key", "palette"])
def start(request, shop, open_ui):
    """Opens a side pane, goes somewhere, and has a start refused with no file changed."""

    def start(*keys):
        ui = open_ui(shop, NARROW).press(*keys)
        with unchanged(shop):
            return ui.press("s") if request.param == "key" else ui.command("start")

    return start


def test_a_waiting_task_names_its_blocker_and_leads_to_it(shop, start):
    ui = start(*":oa-ship", "enter")
    assert "Not ready" in ui.dialog
    assert "Fix the cart" in ui.dialog
    with unchanged(shop):
        assert ui.press("g").selected == "oa-cart"


def test_a_second_task_can_be_switched_to(shop, start):
    ui = start("s", *":oa-page", "enter")
    assert "One at a time" in ui.dialog
    assert "Fix the cart" in ui.dialog
    ui.press("s")
    assert [shop.tasks[key]["status"] for key in ("oa-cart", "oa-page")] == ["open", "in_progress"]


def test_a_second_task_leads_to_the_first(shop, start):
    ui = start("s", *":oa-page", "enter")
    with unchanged(shop):
        assert ui.press("g").selected == "oa-cart"


def test_a_second_todo_can_be_switched_to(shop, start):
    ui = start("t", "j")
    assert "One at a time" in ui.dialog
    assert "Step 2" in ui.dialog
    ui.press("s")
    assert shop.statuses("s1") == ["completed", "pending", "in_progress"]


def test_a_second_todo_leads_to_the_first(shop, start):
    ui = start("t", "j")
    with unchanged(shop):
        assert ui.press("g").selected == Ref("todo", "s1", "2")


def test_other_keys_do_not_get_past_a_refusal(shop, ui):
    with unchanged(shop):
        ui.select("oa-ship").press("s", "x", "0", "escape")
    assert (ui.dialog, ui.selected) == (None, "oa-ship")


def test_a_pending_todo_is_not_completed_past_the_one_in_progress(shop, ui):
    with unchanged(shop):
        assert "Step 2" in ui.type("tjx").dialog


def test_anothers_task_can_be_taken_over(shop, ui):
    with unchanged(shop):
        assert "claude" in ui.select("oa-auth").press("s").dialog
    ui.press("s")
    assert shop.tasks["oa-auth"]["assignee"] == "dev"


def test_a_closed_task_offers_to_reopen(shop, ui):
    ui.select("oa-node").press("s", "-")
    assert shop.tasks["oa-node"]["status"] == "open"


def test_a_cycle_is_refused(shop, ui):
    with unchanged(shop):
        assert "No cycles" in ui.type("doa-ship").press("enter").dialog


def test_the_way_to_a_blocker_clears_a_filter_that_hides_it(ui):
    ui.type("/ship").press("enter", "s", "g")
    assert (ui.selected, ui.nav.preferences.filter) == ("oa-cart", "")
