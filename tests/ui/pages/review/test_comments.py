"""Unsent comments, while the work changes under them."""

import pytest

from tests.core.dispatch.test_dashboard import on
from tests.core.review.steps.agent import AtWork
from tests.core.review.steps.conftest import no_recorder  # noqa: F401
from tests.ui.pages.review.test_steps import PANE, go_to


@pytest.fixture
def agent(shop, no_recorder):  # noqa: F811
    agent = AtWork(shop)
    agent.plan(">write tidy")
    agent.edit("lic.py", "a=1\nb=2\nc=3\n")
    agent.plan("+write >tidy")
    return agent


@pytest.fixture
def ui(shop, agent, open_ui):
    """Has a comment on the second line."""
    ui = on(open_ui(shop, PANE), "a").press("f").sees("+b=2")
    return go_to(ui, "+b=2").press("c", *"Wrong", "enter").sees("you: Wrong")


def sent(shop, ui):
    ui.press("r").until(lambda: shop.session("s1")["todos"][-1]["content"].startswith("Review"))
    todos = [todo["content"] for todo in shop.session("s1")["todos"]]
    requests = [todo for todo in todos if todo.startswith("Review")]
    return requests, shop.project.review_details("a").read_text()


def test_a_comment_follows_its_line_and_is_edited_there(shop, agent, ui):
    agent.edit("lic.py", "import os\nimport sys\na=1\nb=2\nc=3\n")
    ui.press("f").sees("import sys")
    above = next(n for n, line in enumerate(ui.lines) if "you: Wrong" in line) - 1
    assert "4+b=2" in ui.lines[above]
    go_to(ui, "+b=2").press("c").sees("Comment on lic.py:4").press("!", "enter").sees("you: Wrong!")
    assert sent(shop, ui) == (["Review of lic.py:4: Wrong!"], "lic.py:4 reads `b=2`")


def test_a_comment_whose_line_is_gone_is_listed_apart_and_leaves_its_number_free(shop, agent, ui):
    agent.edit("lic.py", "a=1\nnew=2\nc=3\n")
    ui.press("f").sees("+new=2").sees("Review of lic.py: Wrong")
    assert "you: Wrong" not in ui and "b=2" in ui
    go_to(ui, "+new=2").press("c", *"Fine", "enter").sees("you: Fine")
    todos, details = sent(shop, ui)
    assert todos == ["Review of lic.py: Wrong", "Review of lic.py:2: Fine"]
    assert "lic.py had `b=2`" in details


@pytest.mark.parametrize(
    ("text", "where"), [("import os\na=1\nb=2\nc=3\n", "lic.py:3"), ("a=1\nc=3\n", "lic.py")]
)
def test_what_is_sent_names_the_line_as_it_is_then(shop, agent, ui, text, where):
    agent.edit("lic.py", text)
    assert sent(shop, ui)[0] == [f"Review of {where}: Wrong"]


@pytest.mark.usefixtures("no_recorder")
def test_a_line_of_a_long_file_is_followed_with_more_context(shop, open_ui):
    lines = [f"line {number}\r\n" for number in range(1, 40)]
    (shop.root / "long").write_text("".join(lines))
    shop.commit()
    agent = AtWork(shop)
    agent.edit("long", "".join([*lines[:20], *lines[21:]]))
    ui = on(open_ui(shop, PANE), "a").press("f").sees("-line 21").press("+").sees("line 12")
    go_to(ui, "line 12").press("c", *"Kept", "enter").sees("you: Kept")
    go_to(ui, "-line 21").press("c", *"Lost", "enter").sees("you: Lost")
    agent.edit("long", "".join(["new\r\n", *lines[:20], *lines[21:]]))
    assert sent(shop, ui)[0] == ["Review of long:13: Kept", "Review of long:21: Lost"]


def test_a_comment_on_a_step_or_its_flag_names_that_step(shop, agent, open_ui):
    agent.plan("+write +tidy")
    agent.hand_in()
    ui = on(open_ui(shop, PANE), "a").press("enter").sees("1 flag")
    go_to(ui, "✓ write").press("c").sees('Comment on the step "write"')
    ui.press(*"Short", "enter").sees("Your 1 comment")
    go_to(ui, '"tidy" was ticked').press("c", *"Do it", "enter").sees("Your 2 comments")
    go_to(ui.press("home"), "✓ write").press("enter").sees("step 1 of 2")
    assert "Short" in ui and "Do it" not in ui
    ui.press("c", "!", "enter").sees("Short!")
    assert sent(shop, ui)[0] == [
        'Review of the step "tidy": Do it',
        'Review of the step "write": Short!',
    ]
