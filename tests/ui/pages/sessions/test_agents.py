"""What the sidebar tells of agents that a hook reports, and what a person can do to them."""

from datetime import timedelta

import pytest

from oa_tui.core.base import clock
from oa_tui.core.hosts.tmux import TmuxPane
from tests.hooks.driver import Hooked, told
from tests.support import items, task
from tests.ui.driver import MEDIUM, NARROW


def hooked(scratch, key="s1", todos=None, **fields):
    todos = items("in_progress", "pending") if todos is None else todos
    scratch.write_session(key, todos, source="claude", agentTodos=todos, **fields)
    return scratch


def test_waiting_and_stalled_are_said_in_words(scratch, open_ui):
    hooked(scratch, "s1", state="waiting")
    ui = open_ui(hooked(scratch, "s2", state="stalled"), NARROW)
    assert "waiting for you" in ui and "stalled" in ui


@pytest.mark.parametrize("size", [MEDIUM, NARROW])
def test_a_subagent_is_set_in_under_its_parent(scratch, open_ui, size):
    def ago(minutes):
        return clock.iso(clock.now() - timedelta(minutes=minutes))

    hooked(scratch, "s1", updatedAt=ago(12))
    hooked(scratch, "s2", agent="codex", updatedAt=ago(11))
    hooked(scratch, "s3", agent="explore", parentId="s1", updatedAt=ago(10))
    ui = open_ui(scratch, size)
    assert ui.find("codex")[1] < ui.find("claude")[1] < ui.find("│ ○ explore")[1]


def test_steering_shows_whether_it_is_delivered(scratch, open_ui):
    ui = open_ui(hooked(scratch), NARROW).press(*"tnAdd docs", "enter")
    assert "→ not delivered yet" in ui
    assert "Add docs" in told(Hooked(scratch).tool())
    assert "→ delivered" in ui.catch_up()


def test_a_todo_tool_that_is_off_says_how_to_switch_it_on(scratch, open_ui):
    ui = open_ui(hooked(scratch, todos=[], todoToolOff=True), NARROW)
    assert "Its TODO tool is off. `oa setup claude` switches it on." in ui


def test_a_list_found_without_a_hook_says_it_is_read_only(scratch, open_ui):
    assert "read-only until `oa setup claude`" in open_ui(hooked(scratch, readOnly=True), NARROW)


def test_the_palette_pauses_and_resumes_the_stop_guard(scratch, open_ui):
    ui = open_ui(hooked(scratch), NARROW).press("t").command("stop guard")
    assert scratch.session("s1")["guard"]["paused"] and "stop guard paused" in ui
    ui.command("stop guard")
    assert not scratch.session("s1")["guard"].get("paused")


def test_one_key_goes_to_the_agents_pane(scratch, open_ui, monkeypatch):
    ui = open_ui(hooked(scratch, pane="%3 /server,1"), NARROW).press("t", "o")
    assert "not running inside tmux" in ui.dialog
    jumps = []
    monkeypatch.setattr(TmuxPane, "show", lambda pane: jumps.append(pane.id))
    ui.press("escape", "o")
    assert jumps == ["%3"]


@pytest.mark.parametrize(("state", "is_offered"), [("working", True), ("ended", False)])
def test_the_footer_offers_the_pane_of_a_living_agent_only(scratch, open_ui, state, is_offered):
    ui = open_ui(hooked(scratch, pane="%3 /server,1", state=state)).press("t", "k")
    assert ui.nav.agent.state == state
    assert ("o pane" in ui.lines[-1]) == is_offered


def test_a_claimed_card_shows_progress_and_a_step_that_is_folded_away(scratch, open_ui):
    scratch.write(task("oa-1", "Login", status="in_progress", assignee="claude", session="s1"))
    ui = open_ui(hooked(scratch, todos=items("completed", "in_progress")), MEDIUM)
    card = " ".join(line.split("││")[0] for line in ui.lines[ui.find("P2 Login")[1] :][:3])
    assert "claude 1/2" in card and "▶ Step 2" not in card
    ui.press("t", "enter", "t")
    assert "▶ Step 2" in ui.lines[ui.find("P2 Login")[1] + 1]
