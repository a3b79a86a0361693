import pytest

from oa_tui.core.base import clock
from oa_tui.ui.kit.state.rows import Ref
from tests.support import items
from tests.ui.driver import MEDIUM, NARROW, WIDE, unchanged


@pytest.mark.parametrize(
    ("keys", "statuses"),
    [
        ("x", "completed completed pending"),
        ("-", "completed pending pending"),
        ("jX", "completed in_progress cancelled"),
        ("xjs", "completed completed in_progress"),
        ("xjx", "completed completed completed"),
        ("k-", "pending in_progress pending"),
    ],
)
@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_keys_move_a_todo_through_its_states(shop, open_ui, size, keys, statuses):
    board = shop.data
    open_ui(shop, size).press("t", *keys)
    assert shop.statuses("s1") == statuses.split()
    assert shop.data == board


def test_a_new_todo_is_added_last_and_selected(shop, ui):
    ui.type("tnAdd tests").press("enter")
    added = shop.session("s1")["todos"][3]
    assert (added["content"], added["status"]) == ("Add tests", "pending")
    assert ui.selected == Ref("todo", "s1", added["id"])


def test_a_todo_is_edited_in_place(shop, ui):
    ui.type("te, twice").press("enter")
    assert [t["content"] for t in shop.session("s1")["todos"]] == [
        "Step 1",
        "Step 2, twice",
        "Step 3",
    ]


def test_priority_goes_round(shop, ui):
    ui.press("t")
    for priority in ("high", "low", "medium"):
        ui.command("todo priority")
        assert shop.session("s1")["todos"][1]["priority"] == priority


def test_the_selection_follows_a_reordered_todo(shop, ui):
    ui.press("t", "J")
    assert [todo["id"] for todo in shop.session("s1")["todos"]] == ["1", "3", "2"]
    assert ui.selected == Ref("todo", "s1", "2")


def test_task_keys_do_nothing_in_the_sidebar(shop, ui):
    with unchanged(shop):
        ui.type("t0bc")


def test_t_goes_to_the_newest_session_and_back(shop, open_ui):
    shop.write_session("old", items("in_progress"), updatedAt="2020-01-01T00:00:00Z")
    shop.write_session("s1", items("completed", "in_progress"), updatedAt=clock.iso(clock.now()))
    ui = open_ui(shop).press("j")
    assert ui.press("t").selected == Ref("todo", "s1", "2")
    assert ui.press("t").selected == "oa-page"


def test_enter_folds_and_unfolds_a_session(ui):
    assert "Step 3" not in ui.press("t", "enter")
    assert "Step 3" in ui.press("enter")


def test_a_finished_session_is_folded_and_last(shop, open_ui):
    done = [{"id": "1", "content": "Long done", "status": "completed"}]
    shop.write_session("s2", done, agent="codex")
    ui = open_ui(shop)
    assert ui.find("codex")[1] > ui.find("Step 3")[1]
    assert "Long done" not in ui
    assert "Long done" in ui.press("t", "G", "enter")


@pytest.mark.parametrize("size", [WIDE, MEDIUM, NARROW])
def test_a_long_todo_wraps_and_is_never_cut(shop, open_ui, size):
    words = [f"word{n:02}" for n in range(30)]
    shop.write_session("s1", [{"id": "1", "content": " ".join(words), "status": "in_progress"}])
    ui = open_ui(shop, size)
    assert [word for word in words if word not in ui.text] == []
    assert "Fix the cart" in ui
