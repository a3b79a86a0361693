"""Copilot CLI's screen counts as showing a request only if it shows that very one."""

import pytest

from oa_tui.core.agents.copilot.screen import CopilotScreen
from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Observation
from tests.core.sessions.routes.test_keys import WIDTH, boxed

SCREEN, RULE = CopilotScreen(), "─" * WIDTH
RUN, USE = "Do you want to run this command?", "Do you want to use this tool?"


def picture(*lines):
    return Picture([*lines, "", ""], WIDTH, "GitHub Copilot")


def dialog(title, body, question, second="No"):
    choices = ["❯ 1. Yes", f"  2. {second}", "", "esc to cancel"]
    return boxed([title, "─" * (WIDTH - 4), *body, "", question, "", *choices], WIDTH)


def asks(question, *lines, second="No"):
    return dialog("Run it", boxed(lines, WIDTH - 4), question, second)


def form(*rows, message="Which one?"):
    rest = ["   Other (type your answer)", "", " ↑/↓ select · enter accept", RULE]
    return picture(RULE, " Copilot needs information.", f" {message}", "", " Pick:", *rows, *rest)


def permission(tool, text, **more):
    return Observation("request", asks="permission", tool=tool, text=text, **more)


@pytest.mark.parametrize(
    ("lines", "is_same"),
    [
        (asks(RUN, "make test"), True),
        (asks(RUN, "make test", "rm -rf ~"), False),
        (asks(RUN, "make"), False),
        (asks(USE, "make test"), False),
        (asks("Do you want to allow this?", "make test"), False),
        ([*asks(RUN, "make test"), RULE, "❯", RULE], False),
    ],
)
def test_a_command(lines, is_same):
    assert SCREEN.shows(picture(*lines), permission("Bash", "make test")) == is_same


@pytest.mark.parametrize(
    ("tool", "path", "added", "is_same"),
    [
        ("Edit", "/shop/a.py", "Do you want to edit /shop/b.py?", True),
        ("Edit", "/shop/b.py", "Do you want to edit /shop/b.py?", False),
        ("Write", "/shop/a.py", "Do you want to edit /shop/b.py?", False),
        ("Edit", "/shop/a.py", "Something else", False),
    ],
)
def test_an_edit_whose_change_names_another_file(tool, path, added, is_same):
    change = ["a.py +1 -0", "", "1 + Do you want to edit /shop/b.py?"]
    lines = dialog("Edit file", change, "Do you want to edit /shop/a.py?")
    assert SCREEN.shows(picture(*lines), permission(tool, path, diff=f"@@\n+{added}")) == is_same


@pytest.mark.parametrize(
    ("tool", "text", "folder", "is_same"),
    [
        ("Bash", "ls /etc", "/etc", True),
        ("Bash", "ls /etc", "/opt", False),
        ("Bash", "ls", "/etc", False),
        ("Read", "/etc", "/etc", True),
        ("Read", "notes", "/etc", False),
    ],
)
def test_a_path_outside_its_folder(tool, text, folder, is_same):
    asked = dialog("Allow path access", boxed(["/etc"], WIDTH - 4), "Do you want to allow this?")
    shown = picture(" $ Shell Look   ┃", "   ls /etc   ┃", "    ┃", *asked)
    assert SCREEN.shows(shown, permission(tool, text, folders=(folder,))) == is_same


@pytest.mark.parametrize(
    ("tool", "code", "is_same"), [("oa-run", 1, True), ("oa-run", 2, False), ("db-run", 1, False)]
)
def test_an_mcp_tool(tool, code, is_same):
    lines = asks(USE, "{", '  "code": 1', "}", second='Always for tool "run" from "oa"')
    assert SCREEN.shows(picture(*lines), permission(tool, f'{{\n  "code": {code}\n}}')) == is_same


@pytest.mark.parametrize(
    ("shown", "is_same"),
    [
        (form(" ❯ Tea", "   Milk"), True),
        (form(" ❯ Milk", "   Tea"), False),
        (form(" ❯ Tea", "   Milk", "   Rum"), False),
        (form(" ❯ Tea", "   Milk", message="Which one? It costs."), False),
    ],
)
def test_a_question(shown, is_same):
    request = Observation("request", asks="question", text="Which one?", options=("Tea", "Milk"))
    assert SCREEN.shows(shown, request) == is_same


def test_a_dialog_that_is_too_tall_counts_for_an_edit_but_not_for_a_command():
    edit = dialog("Edit file", ["1 + a", "2 + b"], "Do you want to edit /a?")
    assert SCREEN.shows(picture(*edit[4:]), permission("Edit", "/a", diff="+a\n+b"))
    assert not SCREEN.shows(picture(*asks(RUN, "rm x", "make")[5:]), permission("Bash", "make"))


def test_the_cursor_among_a_questions_options():
    assert SCREEN.chosen(form("   Tea", " ❯ Milk")) == 1
    assert SCREEN.chosen(picture(*asks(RUN, "make"))) is None


@pytest.mark.parametrize(
    ("lines", "draft"),
    [
        ([RULE, "❯", RULE, " Interactive"], []),
        ([RULE, "❯ half", "  typed", RULE, " Interactive"], [" half", "  typed"]),
        ([RULE, "! Execute shell command", RULE, " Interactive"], None),
        ([RULE, "❯", RULE, " ◉ Working esc esc interrupt"], None),
        ([RULE, "❯", RULE, *asks(RUN, "make")], None),
    ],
)
def test_what_is_typed_at_its_prompt(lines, draft):
    assert SCREEN.draft(picture(*lines)) == draft
