import shutil

import pytest

from oa_tui.core.overview import watch
from oa_tui.ui.demo import project as demo
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.shell import dashboard, recent
from tests.support import Scratch, items, task
from tests.ui.driver import NARROW, WIDE, unchanged


def urgent(scratch):
    above = (task(f"oa-new{n}", f"Paginate urgently {n}", priority=0) for n in range(3))
    scratch.write(*above, *scratch.tasks.values())


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_selection_focus_and_half_typed_text_stay(shop, open_ui, size):
    ui = open_ui(shop, size).type("/pagi")
    urgent(shop)
    ui.sees("urgently 2")
    assert ui.selected == "oa-page"
    assert "/ pagi" in ui.lines[-2]
    assert ui.app.dashboard.context.filtering.typing
    ui.press("enter", "4")
    assert [key for key, record in shop.tasks.items() if record["priority"] == 4] == ["oa-page"]


def test_rows_added_above_do_not_scroll_the_list(scratch, open_ui):
    scratch.write(*(task(f"oa-{n:03}", f"Job {n:03}") for n in range(200)))
    ui = open_ui(scratch, NARROW).press("pagedown", "pagedown", "j")
    title = f"Job {ui.selected[3:]}"
    _, line = ui.find(title)
    urgent(scratch)
    assert ui.sees("203 ready").find(title)[1] == line


def test_a_key_after_the_selected_task_vanishes_acts_on_nothing(shop, ui):
    shop.write(*(record for key, record in shop.tasks.items() if key != "oa-cart"))
    ui.loses("Fix the cart")
    with unchanged(shop):
        ui.press("x", "s", "0")
    assert ui.press("j").selected is not None


def test_details_of_a_deleted_task_say_so(shop, ui):
    ui.press("enter")
    shop.write(shop.tasks["oa-page"])
    with unchanged(shop):
        ui.sees("This task is gone").press("x")


def test_a_rewritten_todo_list_shows_and_keeps_the_selection(shop, ui):
    ui.press("t", "j")
    shop.write_session("s1", items("completed", "completed", "pending", "in_progress"))
    assert ui.sees("▶ Step 4").selected == Ref("todo", "s1", "3")


def test_what_changed_is_marked_for_a_while(shop, ui, monkeypatch):
    for module in (dashboard, recent):
        monkeypatch.setattr(module, "FRESH_SECONDS", 1.0)
    shop.write(*shop.tasks.values(), task("oa-new", "Just in"))
    ui.sees("•P2 Just in").loses("•")


@pytest.mark.parametrize("kept", [0, 300])
def test_a_half_written_file_does_not_empty_the_board(shop, ui, monkeypatch, kept):
    monkeypatch.setattr(watch, "GRACE", 60)
    whole = shop.data
    shop.project.tasks.write_bytes(whole[:kept])
    shop.write_session("s2", items("pending"), agent="codex")
    assert "Write the guide" in ui.sees("codex")
    assert "▲" not in ui
    shop.write_bytes(whole.replace(b"the guide", b"the manual"))
    ui.sees("Write the manual")


@pytest.mark.parametrize("silenced", [False, True])
def test_each_replacement_of_the_file_shows(shop, open_ui, monkeypatch, silenced):
    def no_notices(*_, **__):
        raise OSError("out of watches")

    if silenced:
        monkeypatch.setattr("oa_tui.core.base.files.notices._source", no_notices)
    ui = open_ui(shop)
    for n in range(3):
        shop.write(task("oa-1", f"Version {n}"))
        ui.sees(f"Version {n}")


def test_the_folder_may_come_go_and_come_back(tmp_path, open_ui):
    ui = open_ui(Scratch(tmp_path))
    scratch = Scratch.create(tmp_path).write(task("oa-1", "First life"))
    ui.sees("First life")
    shutil.rmtree(scratch.project.folder)
    ui.sees("No board here yet")
    Scratch.create(tmp_path).write(task("oa-2", "Second life"))
    assert ui.sees("Second life").selected == "oa-2"


def test_nothing_is_drawn_while_nothing_changes(shop, ui, monkeypatch):
    painted, polls, poll = [], [], watch.Feed.poll
    monkeypatch.setattr(ui.app.dashboard.main, "refresh", lambda *a, **_: painted.append(a))
    monkeypatch.setattr(watch.Feed, "poll", lambda *a, **k: polls.append(poll(*a, **k)))
    shop.write_bytes(shop.data)
    ui.until(lambda: polls).press("z")
    assert painted == []


def test_the_demo_agents_move_the_board(tmp_path, open_ui):
    scratch = Scratch(tmp_path)
    turns = demo.agents(demo.seed(tmp_path, scratch.store("dev", person=True).actor))
    ui = open_ui(scratch, badges=["DEMO"])
    assert "DEMO" in ui
    assert "5 done" in ui
    for _ in range(2):
        next(turns).apply(demo.act)
    ui.sees("2 active").sees("Sessions 2")
    for _ in range(12):
        next(turns).apply(demo.act)
    ui.sees("7 done")


def test_a_crash_of_the_watcher_ends_the_dashboard_with_its_error(shop, ui, monkeypatch):
    def crash(*_):
        raise ZeroDivisionError("in the watcher")

    monkeypatch.setattr("oa_tui.ui.live.projectfeed.prepare", crash)
    shop.write(task("oa-new"))
    with pytest.raises(ZeroDivisionError, match="in the watcher"):
        ui.until(lambda: not ui.running)
    with pytest.raises(ZeroDivisionError):
        ui.close()
