"""The feed, and what is marked for a person who has been away."""

from oa_tui.core.store.commands import tasks, todos
from tests.support import task
from tests.ui.driver import NARROW


def retitle_by_hand(scratch):
    scratch.write_bytes(scratch.data.replace(b"Write the guide", b"Write the manual"))


def test_the_feed_is_live_and_tells_each_change_once(shop, ui):
    assert "Nothing has happened yet." in ui.press("L")
    shop.store("codex").apply(tasks.start, "oa-page")
    shop.store("claude", "s1").apply(todos.move, "s1", "2", "completed")
    ui.catch_up()
    retitle_by_hand(shop)
    rows = [" ".join(line[2:80].split()) for line in ui.catch_up().lines[2:6]]
    assert rows == [
        "outside oa edited title Write the manual",
        'claude completed "Step 2"',
        "codex started Paginate orders",
        "",
    ]


def test_a_row_opens_its_task_with_the_history(shop, pane):
    shop.store("codex").apply(tasks.update, "oa-page", {"priority": 0})
    assert pane.catch_up().press("L").lines[1].startswith(" Activity")
    assert pane.press("enter").view == "details"
    assert "History" in pane and "codex priority 2 → 0" in pane


def test_regaining_focus_marks_what_was_missed(shop, pane):
    pane.press("0").look_away()
    shop.store("codex").apply(tasks.start, "oa-page")
    assert "1 change while away" in pane.catch_up().look_back()
    assert "•P2 Paginate orders" in pane
    pane.press("L")
    order = [pane.find(text)[1] for text in ("codex started", "you last looked", "dev priority")]
    assert order == sorted(order)


def test_regaining_focus_with_nothing_missed_says_nothing(pane):
    assert "away" not in pane.press("0").look_away().look_back()


def test_reopening_marks_what_happened_meanwhile(shop, open_ui):
    open_ui(shop).press("0").close()
    shop.store("codex").apply(tasks.start, "oa-page")
    retitle_by_hand(shop)
    ui = open_ui(shop, NARROW).sees("2 changes while away")
    marked = [line[4:20] for line in ui.lines if line.startswith("•P")]
    assert marked == ["Paginate orders ", "Write the manual"]
    assert "outside oa changed" in ui.press("L")


def test_an_outside_edit_stays_in_the_feed_and_is_news_until_seen(shop, open_ui):
    ui = open_ui(shop).look_away()
    shop.write(*shop.tasks.values(), task("oa-new", "By hand"))
    ui.catch_up().close()
    open_ui(shop).sees("1 change while away").close()
    ui = open_ui(shop).press("L").sees("outside oa created  By hand")
    assert ui.text.count("outside oa") == 1 and "new ·" not in ui
