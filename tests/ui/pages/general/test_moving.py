"""Keys and the mouse on the board and in details, and sizes."""

import re

import pytest
from rich.cells import cell_len

from oa_tui.ui.kit.state.rows import Ref
from tests.support import task
from tests.ui.driver import NARROW, WIDE


@pytest.fixture
def long(scratch):
    return scratch.write(*(task(f"oa-{n:03}", f"Job {n:03}") for n in range(200)))


def test_keys_move_within_and_between_columns(ui):
    path = [ui.press(key).selected for key in ("j", "G", "up", "g", "h", "l", "l", "l", "l", "h")]
    assert path == [
        *("oa-page", "oa-docs", "oa-page", "oa-cart", "oa-ship", "oa-cart", "oa-auth", "oa-node"),
        *(Ref("todo", "s1", "2"), "oa-node"),
    ]


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_the_selection_stays_in_view_in_a_long_list(long, open_ui, size):
    ui = open_ui(long, size)
    for key in ("pagedown", "pagedown", "j", "pageup", "G"):
        ui.press(key)
        assert re.search(f"▌(P2)? +Job {ui.selected[3:]}", ui.text)
    assert ui.selected == "oa-199"


def test_details_show_everything_about_a_task(scratch, open_ui):
    comments = [{"id": "c", "author": "aux", "text": "Looks right"}]
    fields = {"description": "Use **bold** Vec<T>", "notes": "A note", "commits": ["abc1234"]}
    scratch.write(task("oa-1", comments=comments, **fields))
    ui = open_ui(scratch, NARROW).press("enter")
    for text in ("Use bold Vec<T>", "A note", "abc1234", "aux", "Looks right"):
        assert text in ui


def test_details_jump_along_dependencies_and_back(ui):
    assert "Unblocks" in ui.press("enter")
    assert ui.press("j", "enter").nav.task.id == "oa-ship"
    assert "Waits on" in ui
    assert ui.press("escape").nav.task.id == "oa-cart"
    assert (ui.press("escape").view, ui.selected) == ("board", "oa-cart")


def test_a_waiting_card_says_what_it_waits_on(shop, open_ui):
    assert "waits on Fix the cart" in open_ui(shop, NARROW)


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_a_click_selects_and_a_double_click_opens(shop, open_ui, size):
    ui = open_ui(shop, size)
    assert ui.click("Step 3").selected == Ref("todo", "s1", "3")
    assert ui.click("Write the guide").selected == "oa-docs"
    ui.click("Paginate", times=2)
    assert (ui.view, ui.nav.task.id) == ("details", "oa-page")


def test_hints_choices_and_ways_out_can_be_clicked(shop, ui):
    ui.click("Ship checkout").click("s start").click("go to oa-cart")
    ui.click("commands").click("Close task")
    assert shop.tasks["oa-cart"]["status"] == "closed"


def test_the_wheel_scrolls_and_leaves_the_selection(long, open_ui):
    ui = open_ui(long).press("p").wheel("Job 003", 5)
    assert "Job 000" not in ui
    assert ui.selected == "oa-000"
    assert "Job 000" in ui.wheel("Job 018", -5)


@pytest.mark.parametrize("keys", [[], ["t"], ["enter"], ["e"], [":"], ["/", "a"], ["h", "s"]])
def test_resizing_down_and_back_restores_the_picture(shop, open_ui, keys):
    ui = open_ui(shop, (160, 50)).press(*keys)
    before = ui.text
    for width, height in ((80, 24), (40, 15), (20, 5), (160, 50)):
        assert [cell_len(line) for line in ui.resize(width, height).lines] == [width] * height
    ui.until(lambda: ui.text == before)


def test_everything_is_reachable_in_a_small_pane(shop, open_ui):
    ui = open_ui(shop, (40, 15)).press("G", "enter", "g")
    for key, record in shop.tasks.items():
        ui.press("g")
        for _ in range(12):
            if ui.selected != key:
                ui.press("j")
        assert re.search(f"▌(P{record['priority']})? +{record['title']}", ui.text)
    assert "▌  ○ Step 3" in ui.press("t", "j")


def test_a_description_comes_before_a_long_list_of_dependents(scratch, open_ui):
    waiting = (task(f"oa-{n}", blocks=["oa-epic"]) for n in range(60))
    scratch.write(task("oa-epic", description="The whole point"), *waiting)
    assert "The whole point" in open_ui(scratch, NARROW).press("enter")
