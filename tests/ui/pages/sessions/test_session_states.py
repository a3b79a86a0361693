"""What agents are doing, as the sidebar and Needs you show it."""

import time

import pytest

from oa_tui.core.store.commands import tasks
from tests.hooks.driver import Hooked
from tests.support import task
from tests.ui import crew
from tests.ui.driver import NARROW, propose


def asks(agent, command="npm publish"):
    agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": command})


@pytest.mark.parametrize("size", [(80, 24), (42, 50)])
def test_whoever_needs_a_person_is_in_view_even_with_a_finished_list(scratch, open_ui, size):
    (first := Hooked(scratch, session="first")).write("+cart")
    asks(first)
    for number in range(9):
        Hooked(scratch, "codex", f"s{number}").write(">tax pay")
    ui = open_ui(scratch.write(task("a")), size)
    assert "▲ first" in ui and "wants to run: npm publish" in ui and "✓ first" not in ui


def test_many_who_need_a_person_each_get_a_line(scratch, open_ui):
    for number in range(12):
        (agent := Hooked(scratch, session=f"s{number}")).write(">tax pay")
        asks(agent)
    assert open_ui(scratch.write(task("a")), (80, 24)).text.count("▲ s") == 12


def test_the_header_the_page_and_the_command_line_agree(shop, open_ui):
    asks(Hooked(shop, session="s2"))
    propose(shop, "plan", "oa-page", steps=["Do it"])
    counts = len(shop.oa("needs")), shop.oa("status")["needsYou"]
    ui = open_ui(shop, NARROW)
    assert counts == (len(ui.nav.scene.needs),) * 2 and f"▲ {counts[0]}" in ui.lines[0]
    assert [need.kind for need in ui.nav.scene.needs[:2]] == ["waiting", "proposal"]


def test_a_session_is_named_by_its_task_else_its_title_else_its_branch(scratch, open_ui):
    scratch.write(task("a", "Checkout")).commit()
    scratch.git("switch", "-c", "fix-tax")
    ids = [f"{n}1111111-2222-4333-8444-555555555555" for n in range(3)]
    Hooked(scratch, session=ids[0]).prompt("Work on your task")
    scratch.store("claude", ids[0]).apply(tasks.start, "a")
    Hooked(scratch, session=ids[1]).prompt("Look at the logs")
    Hooked(scratch, session=ids[2]).prompt("/review")
    ui = open_ui(scratch, (60, 40))
    assert all(f"● {name}" in ui for name in ("Checkout", "Look at the logs", "fix-tax"))


@pytest.fixture
def closed_early(scratch):
    (agent := Hooked(scratch.write(task("a", priority=1)))).prompt()
    scratch.store("claude", "s1").apply(tasks.start, "a")
    agent.write("+cart >tax pay")
    scratch.store("claude", "s1").apply(tasks.close, "a")
    return scratch


def test_open_steps_become_follow_up_tasks_with_one_key(closed_early, open_ui):
    assert "Needs you" not in open_ui(closed_early, NARROW).press("!", "a")
    made = [t for t in closed_early.tasks.values() if t["id"] != "a"]
    assert [(t["title"], t["priority"], t["deps"][0]["id"]) for t in made] == [
        ("tax", 1, "a"),
        ("pay", 1, "a"),
    ]


def test_open_steps_can_be_dropped(closed_early, open_ui):
    ui = open_ui(closed_early, NARROW).press("!")
    assert "r drop them" in ui and "Needs you" not in ui.press("r")
    assert list(closed_early.tasks) == ["a"]


def test_a_session_is_removed_after_a_question(shop, pane):
    assert "Remove this session?" in pane.press("g", "X").text
    assert shop.session("s1")
    pane.press("X")
    assert shop.oa("sessions") == []


@pytest.fixture
def ten(scratch):
    crew.write(scratch, time.time())
    return scratch


def test_a_card_says_that_its_agent_waits_has_failed_or_has_died(ten, open_ui):
    board = "\n".join(line[:118] for line in open_ui(ten, (160, 70)).press("p").lines)
    for card in ("a0 ▲ waits for you", "a3 ▲ has failed", "a5 ✗ has died", "a2 ▲ keeps failing"):
        assert card in board


def test_a_row_of_a_crowded_column_says_so_too(ten, open_ui):
    board = "\n".join(line[:118] for line in open_ui(ten).lines)
    for row in ("▲ waits for you", "▲ has failed", "✗ has died", "▲ keeps failing"):
        assert row in board


@pytest.mark.parametrize("size", [(160, 45), (42, 50), (80, 24)])
def test_a_step_is_shown_once_whether_or_not_the_sidebar_has_room(ten, open_ui, size):
    text = open_ui(ten, size).text
    assert [text.count(s) for s in ("Handle partial refunds", "Write the migration")] == [1, 1]


def test_a_request_stays_in_view_above_another_page_of_a_side_pane(ten, open_ui):
    ui = open_ui(ten, (42, 50)).select("oa-c1").press("enter")
    assert ui.view == "details" and "wants to run: pip install stripe" in ui
    assert ui.click("wants to run").selected == "oa-a0"
    assert "▲ Charge a card" in ui.press("@") and "▲ Idempotency keys" not in ui


def test_a_short_side_pane_counts_those_that_it_has_no_line_for(ten, open_ui):
    ui = open_ui(ten, (42, 7))
    assert "▲ Idempotency keys" in ui and "Needs you 4" in ui


def test_details_show_the_tokens_spent_so_far(scratch, open_ui):
    (agent := Hooked(scratch.write(task("a")), "opencode")).prompt()
    scratch.store("opencode", "s1").apply(tasks.start, "a")
    agent.send("PostToolUse", tokens=[12_500, 900, 100, 0])
    ui = open_ui(scratch).press("enter").sees("tokens 12k in, 900 out")
    agent.send("PostToolUse", tokens=[1000, 300, 100, 0])
    ui.sees("tokens 13k in, 1.2k out")
