"""Pasting a list, importing a plan that was found, `after:ID`, and the report."""

import pytest

from oa_tui.core.store.commands import tasks
from oa_tui.ui.pages.board import importing
from oa_tui.ui.pages.report import actions as reporting
from tests.core.plans.reading import outline, titled
from tests.ui.driver import NARROW, unchanged


def run(ui, action, *arguments):
    ui.app.call_later(action, ui.app.dashboard.context, *arguments)
    return ui.settle()


def test_a_pasted_list_is_previewed_created_and_undone_as_one(shop, pane):
    text = "- [ ] Roof p1 #out after:cart\r  - [ ] [b]Tiles[/b]\r- [x] Door"
    with unchanged(shop):
        run(pane, importing.paste, text)
        assert "Create 3 tasks" in pane and "◌ [b]Tiles[/b]" in pane and "P1 #out" in pane
        assert pane.press("x", "escape").dialog is None
    run(pane, importing.paste, text).press("enter")
    assert outline(shop)[6:] == [
        "waiting Roof < Fix the cart",
        "  waiting [b]Tiles[/b]",
        "done Door",
    ]
    assert pane.selected == titled(shop)["Roof"]["id"]
    assert "Nothing new: 3 tasks already here." in run(pane, importing.paste, text)
    pane.press("u")
    assert len(shop.tasks) == 6


def test_pasted_lines_need_no_bullets_and_a_long_preview_scrolls(shop, pane):
    run(pane, importing.paste, "".join(f"Job {n}.\n" for n in range(90)))
    assert "Job 0." in pane and "Job 89." not in pane
    assert "Job 89." in pane.press("pagedown", "pagedown")


@pytest.mark.parametrize(
    ("text", "said"),
    [("just some words", "Paste a list"), ('[{"title": 1,', "broken JSON"), ("- A after:zz", "zz")],
)
def test_a_paste_that_is_no_list_changes_nothing(shop, pane, text, said):
    with unchanged(shop):
        assert said in run(pane, importing.paste, text)


def test_a_read_only_dashboard_takes_no_paste(shop, open_ui):
    ui = run(open_ui(shop, read_only=True), importing.paste, "- Roof\n- Door")
    assert ui.dialog is None and "read-only" in ui


def test_an_empty_board_offers_the_plans_in_the_repository(scratch, open_ui, tmp_path):
    (scratch.root / "specs/001-till").mkdir(parents=True)
    (scratch.root / "specs/001-till/tasks.md").write_text("- [ ] T001 Drawer\n")
    (scratch.root / "TODO.md").write_text("- Roof\n")
    (tmp_path / "elsewhere.md").write_text("- Not ours\n")
    (scratch.root / "PLAN.md").symlink_to(tmp_path / "elsewhere.md")
    ui = open_ui(scratch, NARROW)
    assert "Import specs/001-till/tasks.md" in ui and "PLAN.md" not in ui
    run(ui.press("j"), importing.choose_plan).press("enter")
    assert outline(scratch) == ["ready Roof"]
    run(ui, importing.choose_plan).type("till").press("enter", "enter")
    assert outline(scratch) == ["ready Roof", "ready Drawer"]


def test_quick_entry_takes_after(shop, ui):
    assert 'after "Fix the cart" after zz?' in ui.press("n").type("Roof after:cart,zz")
    with unchanged(shop):
        assert "There is no task 'zz'" in ui.press("enter")
    ui.press(*["backspace"] * 3, "enter")
    assert outline(shop)[-1] == "waiting Roof < Fix the cart"


def test_the_report_is_live_and_is_copied_as_the_command_prints_it(shop, pane):
    run(pane, reporting.show)
    shop.store("codex").apply(tasks.close, "oa-page", "Fifty a page")
    assert "Done (1)" in pane.catch_up() and "Fifty a page" in pane
    copied = run(pane, reporting.copy).app.clipboard
    assert copied.split("\n")[1:] == shop.run("report").stdout.split("\n")[1:]
    assert "Report · 3d" in run(pane, reporting.next_period)
    assert pane.press("enter").view == "details"
    assert pane.press("escape", "escape").view == "board"


def test_activity_shows_what_was_said_and_folds_a_bulk_edit(shop, ui):
    shop.store("codex").apply(tasks.comment, "oa-docs", "Half [b]done[/b]")
    ui.catch_up().press("space", "space", "0", "L")
    assert [" ".join(line[2:90].split()) for line in ui.lines[2:5]] == [
        "dev priority → 0 · 2 tasks Fix the cart, Paginate orders",
        "codex commented Write the guide",
        '"Half [b]done[/b]"',
    ]


def test_a_list_pasted_for_a_new_task_makes_several_unless_something_is_typed(scratch, open_ui):
    ui = open_ui(scratch).press("n").paste("Door\rMat").sees("Create 2 tasks").press("enter")
    ui.press("n", "A", "space").paste("new\rroof").press("enter")
    assert outline(scratch) == ["ready Door", "ready Mat", "ready A new roof"]


def test_the_keys_and_a_real_paste_reach_all_this(scratch, open_ui):
    (scratch.root / "TODO.md").write_text("- Roof\n")
    ui = open_ui(scratch).press("enter", "enter").paste("Door\rMat").press("enter")
    assert outline(scratch) == ["ready Roof", "ready Door", "ready Mat"]
    ui.command("report for")
    assert "## Next up (3)" in ui.press("]", "y").app.clipboard and "Report · 3d" in ui
    assert "Nothing new" in ui.press("I", "enter")
