"""The preview, next and previous in Details, and how the room is shared."""

import time

import pytest

from oa_tui.core.store.commands import tasks
from tests.support import items, task
from tests.ui import crew
from tests.ui.driver import MEDIUM, NARROW, WIDE


@pytest.fixture
def stories(scratch):
    about = [task(key, f"Story {key}", description=f"All **about** {key}.") for key in "abc"]
    return scratch.write(*about, task("d", "Sequel", blocks=["a"]))


def borders(ui):
    return [at for at, character in enumerate(ui.lines[1]) if character in "╭┬╮"]


def test_a_wide_terminal_previews_whatever_is_selected(stories, open_ui):
    ui = open_ui(stories)
    assert "All about a." in ui
    assert "All about b." in ui.press("j") and "All about a." not in ui
    assert "All about c." in ui.press("/", *"story c", "enter").select("c")
    assert "All about c." in ui.press("v", "v")


@pytest.mark.parametrize("size", [MEDIUM, NARROW])
def test_a_smaller_one_does_on_request_and_remembers(stories, open_ui, size):
    ui = open_ui(stories, size)
    assert "All about" not in ui
    assert "All about b." in ui.press("p", "j") and "Story c" in ui
    ui.close()
    assert "All about a." in open_ui(stories, size)


def test_hiding_it_in_a_wide_terminal_gives_the_board_the_room(stories, open_ui):
    ui = open_ui(stories).press("p")
    assert "All about" not in ui and borders(ui)[-1] == WIDE[0] - 1 and len(borders(ui)) == 5


def test_it_follows_an_outside_change_and_keeps_its_scroll(stories, open_ui):
    long = "\n\n".join(f"Line {number}." for number in range(60))
    stories.store("aux").apply(tasks.update, "a", {"description": long})
    ui = open_ui(stories).wheel("Line 3.", 5)
    stories.store("aux").apply(tasks.update, "a", {"description": long.replace("20.", "twenty.")})
    assert "Line 0." not in ui.sees("Line twenty.") and ui.selected == "a"


def test_it_lets_go_of_a_task_that_vanishes(stories, open_ui):
    ui = open_ui(stories)
    stories.write(task("b"))
    assert "All about a." not in ui.sees("Select a task")


def test_a_click_on_a_task_in_it_selects_that_task(stories, open_ui):
    assert open_ui(stories).click("◌ Sequel").selected == "d"


def test_it_makes_way_for_many_sessions(scratch, open_ui):
    crew.write(scratch, time.time())
    ui = open_ui(scratch)
    sidebar, preview = ui.app.dashboard.sidebar.region, ui.app.dashboard.preview.region
    assert (sidebar.height, preview.x, preview.right) == (WIDE[1] - 2, 0, sidebar.x)


def test_columns_keep_their_width_as_the_cursor_moves(ui):
    before = borders(ui)
    for key in "hlllt":
        assert borders(ui.press(key)) == before


@pytest.mark.parametrize(
    ("size", "least"), [((220, 55), 48), (WIDE, 38), (MEDIUM, 17), (NARROW, 44)]
)
def test_a_long_column_fills_the_screen(scratch, open_ui, size, least):
    scratch.write(*(task(f"oa-{n:02}", f"Job number {n:02}") for n in range(68)))
    ui = open_ui(scratch, size)
    assert sum(f"Job number {n:02}" in ui.text for n in range(68)) >= least


@pytest.mark.parametrize("size", [WIDE, MEDIUM])
def test_an_empty_sidebar_is_one_line_until_a_session_comes(stories, open_ui, size):
    ui = open_ui(stories, size)
    assert "`oa setup`" in ui.lines[-2] and "Sessions" not in ui
    stories.write_session("s1", items("in_progress"))
    assert "oa setup" not in ui.sees("Sessions 1")


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_details_turn_to_the_next_and_previous_task(stories, open_ui, size):
    ui = open_ui(stories, size).press("enter", "]")
    assert (ui.view, ui.nav.task.id) == ("details", "b") and "All about b." in ui
    assert ui.press("l", "h", "[").nav.task.id == "a"
    assert "first task" in ui.press("[")
    assert ui.press("]", "]", "escape").view == "board" and ui.selected == "c"


def test_a_task_that_is_closed_in_details_keeps_its_neighbours(stories, open_ui):
    ui = open_ui(stories).press("j", "enter")
    assert "b · 2 of 3" in ui
    assert ui.press("x", "]").nav.task.id == "c"
    assert "last task" in ui.press("]")


def test_details_skip_a_task_that_has_gone_meanwhile(stories, open_ui):
    ui = open_ui(stories).press("enter")
    stories.write(*(record for key, record in stories.tasks.items() if key != "b"))
    assert ui.catch_up().press("]").nav.task.id == "c"


def test_wide_details_have_their_list_beside_them(stories, open_ui):
    ui = open_ui(stories).press("enter", "]")
    assert "▌○ P2 Story b" in ui and "Story a" in ui
    assert "▌✓ P2 Story b" in ui.press("x")
    assert (ui.click("Story c").view, ui.nav.task.id) == ("details", "c")
    assert "Story a" not in ui.resize(*MEDIUM)
