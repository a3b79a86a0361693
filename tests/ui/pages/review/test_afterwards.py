"""What the dashboard says of work once it has been sent back, merged or dropped."""

from dataclasses import replace
from datetime import timedelta

import pytest

from oa_tui.core.base import clock
from oa_tui.core.overview import needs
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.work.target import Upstream
from oa_tui.ui.kit.draw import chrome
from tests.core.dispatch.test_dashboard import on
from tests.hooks.driver import Hooked
from tests.ui.driver import NARROW
from tests.ui.team import PANE


def at_work(shop, task_id, text):
    tree = shop.prepare(task_id)
    (agent := Hooked(shop, session=f"s-{task_id}", cwd=str(tree))).prompt()
    (tree / "shared").write_text(text)
    return agent


def accept_in_round_2(shop, open_ui, text):
    """Sends work back, hands it in with this text and the comment unticked, and accepts it."""
    agent = at_work(shop, "a", "work\n")
    hand_in = ("close", "a", "--reason", "Did it", "--session", "s-a")
    shop.oa(*hand_in)
    ui = on(open_ui(shop), "a").press("f", "r", *"Use words", "enter").sees("Sent 1 comment")
    (shop.tree("a") / "shared").write_text(text)
    shop.oa(*hand_in)
    agent.send("SessionEnd")
    on(ui.catch_up(), "a").press("f").sees("round 2").press("a")
    return ui.sees("as it is in use").press("escape").catch_up()


@pytest.fixture
def merged(shop, open_ui):
    return accept_in_round_2(shop, open_ui, "words\n")


def test_a_comment_that_nothing_was_done_about_is_not_recorded_as_done(shop, open_ui):
    assert accept_in_round_2(shop, open_ui, "work\n").nav.scene.needs == []
    assert shop.tasks["a"]["steps"] == [{"content": "Review: Use words", "status": "cancelled"}]
    assert shop.statuses("s-a") == ["cancelled"]


def test_accepting_ticks_off_what_was_asked_and_leaves_no_need(shop, merged):
    assert merged.nav.scene.needs == [] and "✗" not in merged
    assert shop.tasks["a"]["steps"] == [{"content": "Review: Use words", "status": "completed"}]
    assert shop.statuses("s-a") == ["completed"]


def test_an_agent_that_has_ended_is_not_counted(shop, merged):
    at_work(shop, "c", "other\n")
    assert "Agents 1 " in merged.catch_up().press("@") and "Gadget a" not in merged


def test_activity_tells_each_step_once_and_no_bookkeeping(merged):
    lines = [" ".join(line[2:80].split()) for line in merged.press("L").lines[2:12]]
    assert [line if '"' in line else line.partition(" ")[2] for line in lines if line] == [
        "merged Gadget a",
        "finished, for review Gadget a",
        '"Did it"',
        "sent back Gadget a",
        '"Review: Use words"',
        "finished, for review Gadget a",
        '"Did it"',
        "dispatched to plain Gadget a",
    ]


def test_sending_back_does_not_pass_for_a_comment(merged):
    assert "Did it" in merged.command("report for") and "New comments" not in merged
    on(merged, "a").press("enter").sees("dispatched to plain")
    assert "dev sent it back" in merged and "· Review: Use words" in merged
    assert "Sent back." not in merged and "noted the session" not in merged


def test_an_idle_agent_that_left_its_task_open_stays_one_need(shop):
    at_work(shop, "a", "work\n").send("Stop")
    found = needs.needs(take_snapshot(shop.store().reader), clock.now() + timedelta(hours=5))
    assert [need.kind for need in found] == ["left_open"]


def test_a_closed_tasks_worktree_conflicts_with_nothing_though_its_agent_lives(shop):
    at_work(shop, "a", "one way\n")
    at_work(shop, "c", "another\n")
    assert shop.oa("review", "c")["overlaps"]
    shop.oa("close", "a", "--wont-do")
    assert shop.oa("review", "c")["overlaps"] == []


def test_a_conflict_goes_with_the_merge_and_not_at_the_next_comparison(shop, open_ui, monkeypatch):
    shop.hand_in("a", shared="one way\n")
    shop.hand_in("c", shared="another\n")
    ui = on(open_ui(shop), "c").press("f").sees('Conflicts with "Gadget a"')
    last = [*ui.nav.scene.readings.overlaps["a"], *ui.nav.scene.readings.overlaps["c"]]
    monkeypatch.setattr("oa_tui.core.review.overlaps.Finder.find", lambda *_: last)
    on(ui, "a").press("f", "a").sees("Merged: Gadget a")
    assert "≠" not in ui.press("j")
    assert "Gadget a" not in on(ui, "c").press("f").sees("Conflicts with main")


def test_a_merge_moves_the_selection_on_only_while_its_review_is_open(shop, home, open_ui):
    shop.oa("config:set", "testCommands", f"while ! test -e {home}/go; do sleep 0.05; done")
    shop.hand_in("a", new="work")
    shop.hand_in("c", other="work")
    ui = on(open_ui(shop, NARROW), "a").press("f").sees("Merges cleanly")
    on(ui.send_ahead("a").sees("Merging…"), "b")
    (home / "go").touch()
    assert ui.sees("Merged: Gadget a").selected == "b"
    assert on(ui, "c").press("f").sees("Files").press("a").sees("Merged: Gadget c").selected == "b"


def test_the_header_says_why_keeping_is_paused_even_in_a_full_side_pane(shop, tmux, open_ui):
    shop.hand_in("a", new="work")
    ui = open_ui(shop, PANE).press("&", "ctrl+u", "1", "tab", "ctrl+u", *"plain", "enter")
    ui.until(lambda: "KEEP 1 paused for reviews" in ui.lines[0])
    crowded = replace(ui.nav.scene, upstream=Upstream("release", "up", "0", 120, 34))
    header = chrome.header(crowded, 42, [ui.nav.keeping.badge], 0, "")
    assert "KEEP 1 paused for reviews" in "".join(text for text, _ in header)


@pytest.mark.parametrize("has_hooks", [True, False])
def test_a_task_that_is_taken_from_its_agent_shows_once_in_the_side_pane(shop, open_ui, has_hooks):
    if has_hooks:
        at_work(shop, "a", "work\n")
    else:
        shop.prepare("a")
    shop.write(shop.tasks["a"])
    ui = on(open_ui(shop, PANE), "a").press("-").sees("Released").press("k")
    assert ui.text.replace("Was on: Gadget a", "").count("Gadget a") == 1
    assert not has_hooks or "● Was on: Gadget a" in ui


def test_steps_that_the_review_showed_as_open_are_no_need_once_it_is_accepted(shop, open_ui):
    at_work(shop, "a", "work\n").write("+cart >tax pay")
    shop.oa("close", "a", "--reason", "Did it", "--session", "s-a")
    ui = on(open_ui(shop), "a").press("f").sees("○ pay")
    assert ui.press("a").sees("as it is in use").catch_up().nav.scene.needs == []
    assert [s["status"] for s in shop.tasks["a"]["steps"]] == ["completed", *["cancelled"] * 2]
