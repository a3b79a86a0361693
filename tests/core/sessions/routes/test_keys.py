"""Keys go to a pane only if it shows the very request. A program here draws an agent's screen."""

import os
import sys

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.current import HOST
from oa_tui.core.hosts.host import Picture
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.routes.keys import KeyPresses
from oa_tui.core.sessions.routes.route import Decision
from tests.core.workers.crew import eventually

SCREENS = {name: catalog.load(name).screen_reader() for name in ("codex", "gemini")}
WIDTH = 60
_PROGRAM = """
import os, sys, tty
tty.setraw(0)
os.write(1, ("\\x1b]2;" + sys.argv[1] + "\\a" + sys.argv[2].replace("\\n", "\\r\\n")).encode())
while key := os.read(0, 1):
    with open(sys.argv[3], "ab") as file:
        file.write(key)
"""


def boxed(lines, width):
    inside = [f"│ {line:<{width - 4}} │" for line in lines]
    return [f"╭{'─' * (width - 2)}╮", *inside, f"╰{'─' * (width - 2)}╯"]


def gemini_asks(*command):
    choices = ["Allow execution of [Shell]?", "", "● 1. Allow once", "  2. No (esc)"]
    lines = boxed(["? Shell  ...", *boxed(command, WIDTH - 4), *choices], WIDTH)
    return "gemini", Picture(lines, WIDTH, "✋  Action Required (shop)")


def codex_asks(first, *rest, reason="Reason: May I?"):
    lines = ["Would you like to run the following command?", *reason.split("\n"), f"$ {first}"]
    lines = [*(f"  {line}" for line in (*lines, *rest)), "", "› 1. Yes, proceed (y)"]
    return "codex", Picture(lines, WIDTH, "[ ! ] Action Required | shop")


def permission(text):
    return Observation("request", 1.0, asks="permission", text=text)


LONG = "echo " + "x" * 45


@pytest.mark.parametrize("asks", [gemini_asks, codex_asks])
@pytest.mark.parametrize(
    ("on_screen", "text", "is_same"),
    [
        (["make test"], "make test", True),
        (["cd web", "make"], "cd web\nmake", True),
        ([LONG, "and more"], f"{LONG} and more", True),
        (["make test; rm -rf ~"], "make test", False),
        (["make"], "make test", False),
        (["make test", "rm -rf ~"], "make test", False),
        (["echo", "rm -rf ~"], "echo rm -rf ~", False),
        (["rm -rf / tmp/x"], "rm -rf /tmp/x", False),
        (["make", "... 9 more lines"], "make\n" + "true\n" * 9, False),
    ],
)
def test_the_screen_has_to_show_the_whole_command_and_no_more(asks, on_screen, text, is_same):
    name, picture = asks(*on_screen)
    assert SCREENS[name].shows(picture, permission(text)) == is_same


@pytest.mark.parametrize(
    "drawn",
    [
        codex_asks("rm -rf ~", reason="$ ls\n› 1. Yes, proceed (y)"),
        codex_asks("rm -rf ~", "Would you like to run the following command?", "$ ls"),
        gemini_asks("rm -rf ~", *boxed(["ls"], 20)),
        ("gemini", gemini_asks("ls")[1]._replace(title="◇  Ready (shop)")),
        ("codex", codex_asks("ls")[1]._replace(title="shop")),
    ],
)
def test_text_that_only_looks_like_a_dialog_is_none(drawn):
    name, picture = drawn
    assert not SCREENS[name].shows(picture, permission("ls"))


@pytest.mark.parametrize(
    ("heading", "is_same"),
    [
        ("? Edit  src/a.py: x => y", True),
        ("? Edit  src/a.py.bak: x => y", False),
        ("? Edit  ../src/a.py: x => y", False),
        ("? WriteFile  Writing to src/a.py", False),
    ],
)
def test_an_edit_is_known_by_its_whole_path(heading, is_same):
    lines = [heading, *boxed(["1 + y"], WIDTH - 4), "Apply this change?", "● 1. Allow once", ""]
    picture = Picture(boxed(lines, WIDTH), WIDTH, "✋  Action Required", folder="/shop")
    asked = permission("/shop/src/a.py")._replace(tool="replace", diff="@@\n-x\n+y")
    assert SCREENS["gemini"].shows(picture, asked) == is_same


@pytest.mark.parametrize(
    ("drawn", "is_same"),
    [
        (["1   keep", "2 - old", "2 + new and", "    wrapped"], True),
        (["... first 2 lines hidden ...", "2 + new and wrapped"], True),
        (["2 - old", "2 + new and"], False),
        (["2 - old", "2 + new and wrapped", "3 + rm -rf ~"], False),
        (["2 + old", "2 - new and wrapped"], False),
        (["no lines"], False),
    ],
)
def test_an_edit_is_known_by_its_change(drawn, is_same):
    lines = ["? Edit a.py: old => new", *boxed(drawn, WIDTH - 4), "Apply this change?"]
    lines += ["● 1. Allow once", ""]
    picture = Picture(boxed(lines, WIDTH), WIDTH, "✋  Action Required", folder="/shop")
    diff = "@@ -1,2 +1,2 @@\n keep\n-old\n+new and wrapped"
    asked = permission("/shop/a.py")._replace(tool="replace", diff=diff)
    assert SCREENS["gemini"].shows(picture, asked) == is_same


def test_each_option_has_to_have_its_own_digit():
    lines = ["Answer Questions", "Which?", "● 1.  Redis", "  2.  Postgres", "Enter to select"]
    picture = Picture(boxed(lines, WIDTH), WIDTH, "✋  Action Required")
    asked = Observation("request", asks="question", text="Which?", options=("Redis", "Postgres"))
    assert SCREENS["gemini"].shows(picture, asked)
    assert not SCREENS["gemini"].shows(picture, asked._replace(options=("Postgres", "Redis")))


@pytest.fixture
def pane(tmux, tmp_path):
    """Shows a picture. Returns the route, and a function that returns the keys it was sent."""

    def show(name, picture, in_copy_mode=False):
        log = tmp_path / "keys"
        log.touch()
        drawing = [_PROGRAM, picture.title, "\n".join(picture.lines), str(log)]
        size = ("-x", str(WIDTH), "-y", "30")
        found = tmux("new-session", "-dP", "-F", "#D", *size, sys.executable, "-c", *drawing)
        eventually(lambda: tmux("capture-pane", "-p", "-t", found))

        def keys():
            tmux("copy-mode", "-q", "-t", found)
            tmux("send-keys", "-t", found, "#")
            eventually(lambda: log.read_bytes().endswith(b"#"))
            return log.read_bytes()[:-1]

        if in_copy_mode:
            tmux("copy-mode", "-t", found)
        place = f"{found} {HOST.place_of().partition(' ')[2]}"
        return KeyPresses(place, SCREENS[name]), keys

    return show


@pytest.mark.parametrize(
    ("asks", "verdict", "key"),
    [(gemini_asks, "allow", b"1"), (codex_asks, "allow", b"y"), (codex_asks, "refuse", b"\x1b")],
)
def test_one_key_answers(pane, asks, verdict, key):
    route, keys = pane(*asks("make test"))
    route.answer(permission("make test"), Decision(verdict))
    assert keys() == key


def test_a_rule_answers_only_a_pane_that_is_in_its_folder(pane, tmp_path):
    route, keys = pane(*gemini_asks("make"))
    with pytest.raises(OaError, match="another folder"):
        route.answer(permission("make"), Decision("allow", folder=str(tmp_path / "other")))
    route.answer(permission("make"), Decision("allow", folder=os.getcwd()))
    assert keys() == b"1"


def test_no_rule_answers_a_sandboxed_agent_whose_screen_omits_the_folder():
    serves = {name: KeyPresses("", screen).serves_rules for name, screen in SCREENS.items()}
    assert serves == {"codex": False, "gemini": True}


def test_no_key_goes_to_another_request(pane):
    route, keys = pane(*gemini_asks("rm -rf ~"))
    with pytest.raises(OaError, match="does not show that request"):
        route.answer(permission("ls"), Decision("allow"))
    assert keys() == b""


def test_no_key_goes_to_a_later_server_on_the_same_socket(pane, monkeypatch):
    socket, pid, _ = os.environ["TMUX"].rsplit(",", 2)
    monkeypatch.setenv("TMUX", f"{socket},{int(pid) + 1},0")  # The one that the agent ran in.
    route, keys = pane(*gemini_asks("ls"))
    with pytest.raises(OaError, match="server has ended"):
        route.answer(permission("ls"), Decision("allow"))
    assert keys() == b""


def test_no_key_goes_to_a_pane_in_copy_mode(pane):
    route, keys = pane(*gemini_asks("ls"), in_copy_mode=True)
    with pytest.raises(OaError, match="copy mode"):
        route.answer(permission("ls"), Decision("allow"))
    assert keys() == b""


@pytest.mark.parametrize(
    "drawn",
    [
        gemini_asks("ls"),
        codex_asks("ls"),
        ("gemini", Picture([" >   half a thought"], WIDTH, "◇  Ready")),
        ("gemini", Picture([" !   Type your shell command"], WIDTH, "◇  Ready")),
        ("gemini", Picture([" >   Type your message"], WIDTH, "✦  Working…")),
        ("codex", Picture(["› half a thought"], WIDTH, "shop")),
        ("codex", Picture(["Do you trust this folder?", "› 1. Yes"], WIDTH, "shop")),
    ],
)
def test_nothing_is_typed_but_at_an_empty_prompt(pane, drawn):
    route, keys = pane(*drawn)
    with pytest.raises(OaError, match="not at an empty prompt"):
        route.wake("Message", "Notice")
    assert keys() == b""


def test_enter_is_pressed_only_if_the_prompt_then_holds_the_notice(pane):
    route, keys = pane("gemini", Picture([" >   Type your message"], WIDTH, "◇  Ready"))
    with pytest.raises(OaError, match="Enter was not pressed"):
        route.wake("!anyone's text", "Notice")
    assert keys() == b"Notice"
