"""A review by step, in a side pane."""

import pytest

from tests.core.dispatch.test_dashboard import on
from tests.core.review.steps.agent import AtWork
from tests.core.review.steps.conftest import no_recorder  # noqa: F401

PANE = (42, 45)


@pytest.fixture
def agent(shop, no_recorder):  # noqa: F811
    """Has finished two steps, of which the second moves the first one's line."""
    agent = AtWork(shop)
    agent.plan(">parse format check drop")
    agent.edit("cart.py", "total = 1\nold = 1\n")
    agent.edit("only.py", "kept = 1\n")
    agent.says_it_ran("pytest -q", failed=True)
    agent.plan("+parse >format check drop")
    agent.edit("cart.py", "import os\nimport re\ntotal = 1\n")
    agent.says_it_ran("pytest -q")
    agent.plan("+parse +format >check drop")
    return agent


@pytest.fixture
def ui(shop, agent, open_ui):
    agent.plan("+parse +format +check")
    agent.hand_in()
    return on(open_ui(shop, PANE), "a").press("enter").sees("4 steps")


def go_to(ui, text):
    for _ in range(40):
        if any(line.startswith("▌") and text in line for line in ui.lines):
            return ui
        ui.press("j")
    raise AssertionError(f"{text} is not on the page:{ui}")


def test_it_opens_on_each_step_with_its_lines_and_outcome_and_then_the_flags(ui):
    rows = [" ".join(line.strip("▌ ─").split()) for line in ui.lines]
    start = rows.index("4 steps")
    assert rows[start + 1 : start + 10] == [
        *("✓ parse +3", "tests fail", "✓ format +2 -1", "tests pass", "✓ check", "✗ drop"),
        *("", "2 flags", '▲ "check" was ticked with no change and'),
    ]
    assert '"drop" was taken off the list' in ui and "Open steps" not in ui


def test_enter_shows_a_steps_own_diff_and_commands_and_escape_comes_back(ui):
    go_to(ui, "format").press("enter").sees("step 2 of 4")
    assert "+import re" in ui and "+total" not in ui and "only.py" not in ui and "✓ pytest -q" in ui
    ui.press("escape").sees("4 steps")
    assert "+total" in ui and any(line.startswith("▌✓ format") for line in ui.lines)


def test_the_key_for_the_next_file_goes_on_to_the_next_step_and_marks_nothing_read(ui):
    go_to(ui, "parse").press("enter").sees("step 1 of 4").press("]", "]", "]").sees("step 2 of 4")
    assert "read" not in ui.press("]", "]").sees("4 steps").text.partition("Files")[2][:20]


def test_a_comment_in_a_step_follows_its_line_or_names_none(shop, ui):
    go_to(ui, "parse").press("enter").sees("step 1 of 4")
    go_to(ui, "+total").press("c", *"Why one?", "enter").sees("you: Why one?")
    go_to(ui, "+old").press("c", *"Gone?", "enter").sees("you: Gone?")
    go_to(ui, "+kept").press("c", *"Fine", "enter").sees("you: Fine")
    ui.press("escape").sees("Your 1 other comment")
    assert "you: Fine" in ui and "you: Why" in ui and "you: Gone" not in ui and "old = 1" in ui
    ui.press("r").sees("Sent 3 comments")
    assert [todo["content"] for todo in shop.session("s1")["todos"][-3:]] == [
        "Review of cart.py:3: Why one?",
        "Review of cart.py: Gone?",
        "Review of only.py:1: Fine",
    ]
    assert "cart.py had `old = 1`" in shop.project.review_details("a").read_text()


def test_a_comment_on_one_of_two_equal_lines_is_not_put_on_the_other(shop, agent, open_ui):
    agent.edit("cart.py", "total = 1\nimport os\nimport re\ntotal = 1\n")
    agent.hand_in()
    ui = on(open_ui(shop, PANE), "a").press("enter").sees("4 steps")
    go_to(ui, "parse").press("enter").sees("step 1 of")
    go_to(ui, "+total").press("c").sees("Comment on cart.py")
    assert "Comment on cart.py:" not in ui


def test_the_sidebar_counts_equal_steps_apart_and_none_that_is_in_doubt(shop, no_recorder, open_ui):  # noqa: F811
    (agent := AtWork(shop)).plan(">edit edit one two")
    agent.edit("first.py", "1\n")
    agent.plan("+edit >edit one two")
    agent.edit("second.py", "1\n2\n")
    agent.plan("+edit +edit one two")
    agent.edit("both.py", "1\n2\n3\n4\n")
    agent.plan("+edit +edit +one +two >last")
    ui = open_ui(shop, PANE).sees("+2")
    rows = [" ".join(line.strip("▌• ").split()) for line in ui.lines if "✓" in line]
    assert rows == ["✓ edit +1", "✓ edit +2", "✓ one", "✓ two"]
    ui.click("+2").press("f").sees("second.py")
    ui.press("escape").sees("These 2 cannot be told apart")


def test_a_step_that_the_agent_came_back_to_says_so(shop, agent, open_ui):
    agent.plan(">parse +format +check")
    agent.edit("again.py", "1\n")
    agent.plan("+parse +format +check")
    open_ui(shop, PANE).sees("+4").click("parse").press("f").sees("Part 1 of 2 of this step")


def test_accepting_from_a_step_lands_all_of_the_work(shop, ui):
    go_to(ui, "format").press("enter").sees("step 2 of 4").press("a")
    assert ui.until(lambda: shop.status("a") == "closed") and shop.on_main("only.py")


@pytest.mark.parametrize("size", [PANE, (160, 45)])
def test_a_finished_step_shows_its_lines_and_opens_while_the_agent_works_on(
    shop, agent, open_ui, size
):
    agent.edit("later.py", "1\n")
    ui = open_ui(shop, size)
    ui.until(lambda: any("✓ format" in line and "+2" in line for line in ui.lines))
    ui.click("format").press("f").sees("step 2 of")
    assert "import re" in ui and "later.py" not in ui
