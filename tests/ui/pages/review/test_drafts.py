"""A second opinion, in a side pane."""

import os
import threading

import pytest

from oa_tui.core.base import authority
from oa_tui.core.work import notes
from oa_tui.ui import settings
from tests.core.dispatch.test_dashboard import on
from tests.core.review.opinion.conftest import readers  # noqa: F401
from tests.core.review.opinion.reader import CART, remark, set_settings
from tests.core.review.steps.agent import AtWork
from tests.core.review.steps.conftest import no_recorder  # noqa: F401
from tests.ui.pages.review.test_steps import PANE, go_to


@pytest.fixture
def asked(shop, readers, no_recorder):  # noqa: F811
    """The stand-ins, once Codex has handed its work in."""
    agent = AtWork(shop, "codex")
    agent.edit("cart.py", CART)
    agent.hand_in()
    readers.answer(remark(1, "[b]Unused[/b]"), remark())
    return readers


@pytest.fixture
def ui(shop, asked, open_ui):
    return on(open_ui(shop, PANE), "a").press("enter").sees("+total")


def comments(shop):
    return [(comment.line, comment.text) for comment in notes.load(shop.project, "a").comments]


def test_other_vendors_come_first_and_keys_work_while_one_reads(ui, asked):
    asked.hold()
    ui.press("V").sees("did the work")
    assert ui.dialog.rindex("pi") < ui.dialog.index("codex") and "gemini" not in ui
    ui.press("enter").sees("pi is reading it").press("c").sees("Comment on").press("escape")
    asked.release()
    ui.sees("2 drafts").loses("pi is reading it")
    assert asked.runs == ["pi"] and "pi's draft: [b]Unused[/b]" in ui


def test_one_key_keeps_a_draft_and_another_drops_the_next(shop, ui):
    go_to(ui.press("V", "enter").sees("2 drafts"), "cart.py:1")
    ui.press("a").sees("you: [b]Unused[/b]").press("X").loses("Name the unit")
    assert comments(shop) == [(1, "[b]Unused[/b]")] and shop.status("a") == "commit_pending"
    assert shop.oa("review", "a")["drafts"] == []


def test_undo_brings_a_dropped_draft_back(shop, ui):
    go_to(ui.press("V", "enter").sees("2 drafts"), "cart.py:1")
    ui.press("X").sees("1 draft").press("u").sees("2 drafts")
    assert len(shop.oa("review", "a")["drafts"]) == 2


def test_a_draft_that_is_kept_on_its_line_joins_the_persons_comment(shop, ui):
    go_to(ui.press("V", "enter").sees("2 drafts"), "cart.py:2").press("enter", "c")
    ui.type("Mine.").press("enter").sees("you: Mine.").press("a").sees("Mine. Name the unit")
    assert comments(shop) == [(2, "Mine. Name the unit")]


def test_drafts_do_not_hold_up_an_accept(shop, ui):
    ui.press("V", "enter").sees("2 drafts").press("a").until(lambda: shop.status("a") == "closed")
    assert shop.on_main("cart.py").strip() == CART.strip()


def test_a_faulty_reply_is_told(ui, asked):
    asked.answer(remark(9))
    assert "cart.py:9" in ui.press("V", "enter").sees("No second opinion")


def test_quitting_ends_the_run_and_removes_its_copy(ui, asked):
    asked.hold()
    ui.press("V", "enter").until(lambda: asked.pid)
    ui.app.dashboard.context.feed.stop()
    ui.until(lambda: not list(authority.opinions_folder().iterdir()))
    with pytest.raises(ProcessLookupError):
        os.kill(asked.pid, 0)


def test_the_users_settings_have_each_hand_in_read_once_by_another_vendor(shop, asked, open_ui):
    set_settings('review.ask = ["codex", "pi"]')
    ui = open_ui(shop, PANE)
    open_ui(shop, PANE)
    ui.until(lambda: notes.load(shop.project, "a").drafts)
    shop.hand_in("c", **{"cart.py": CART})
    ui.until(lambda: notes.load(shop.project, "c").drafts)
    assert asked.runs == ["pi", "codex"]


def test_a_run_that_quitting_ended_is_left_to_the_next_dashboard(shop, asked, open_ui):
    set_settings('review.ask = ["pi"]')
    asked.hold()
    (ui := open_ui(shop, PANE)).until(lambda: asked.pid)
    ui.app.dashboard.context.feed.stop()
    ui.until(lambda: not notes.load(shop.project, "a").asked_unprompted)
    asked.release()
    open_ui(shop, PANE).until(lambda: notes.load(shop.project, "a").drafts)
    assert asked.runs == ["pi", "pi"]


@pytest.mark.parametrize("read_only", [True, False], ids=["read-only", "the-projects-file"])
def test_nothing_else_starts_a_run(shop, asked, open_ui, read_only):
    set_settings('review.ask = ["pi"]' if read_only else "")
    shop.configure(review={"ask": ["pi"]})
    ui = on(open_ui(shop, PANE, read_only=read_only), "a").press("enter").sees("+total")
    assert not any(each.name == "oa-opinions" for each in threading.enumerate())
    assert asked.runs == [] and "draft" not in ui


@pytest.mark.parametrize("line", ['ask = "pi"', 'ask = ["nobody"]', "ask_minutes = inf"])
def test_a_bad_setting_is_reported_and_asks_no_one(shop, line):
    set_settings(f"review.{line}")
    loaded = settings.load(())
    assert not loaded.review_ask and [problem.line for problem in loaded.problems] == [1]


def test_a_draft_about_a_file_outside_the_diff_says_so_and_is_sent_with_its_line(shop, ui, asked):
    asked.answer(remark(2, path="shared"))
    go_to(ui.press("V", "enter").sees("1 draft"), "shared:2").press("enter")
    ui.sees("shared is not in the diff").press("a").sees("Your 1 comment").press("r")
    ui.until(lambda: shop.status("a") == "in_progress")
    assert shop.project.review_details("a").read_text() == "shared:2 reads `two`"


def test_a_dashboard_removes_the_copy_that_a_killed_run_left(shop, open_ui):
    (left := authority.opinions_folder() / "killed").mkdir(parents=True)
    open_ui(shop, PANE).until(lambda: not left.exists())
