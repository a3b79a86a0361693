"""The Agents page: its table, and the selected agent's screen or timeline."""

import subprocess
import time

import pytest

from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.observation import Observation
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.live import probes, screentext
from tests.hooks.driver import Hooked
from tests.support import task
from tests.ui import crew
from tests.ui.driver import MEDIUM, WIDE, write_settings

PANE = (42, 50)


@pytest.fixture
def ten(scratch):
    crew.write(scratch, time.time())
    return scratch


def row_of(ui, name):
    return " ".join(next(line for line in ui.lines if name in line).strip("│▌ ").split())


class Tmux:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-S", self.socket, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def pane(self, script):
        """Starts a pane that echoes what is typed into it, and returns its place."""
        named = ["-P", "-F", "#{pane_id} #{socket_path},#{pid}"]
        return self("new-session", "-d", "-x", "70", "-y", "12", *named, f"{script}; exec cat")


@pytest.fixture
def tmux(tmp_path_factory):
    server = Tmux(str(tmp_path_factory.mktemp("t") / "s"))
    yield server
    subprocess.run(["tmux", "-S", server.socket, "kill-server"], capture_output=True)


def in_pane(scratch, place, session="s1"):
    pane, _, server = place.partition(" ")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMUX", f"{server},0")
        patch.setenv("TMUX_PANE", pane)
        Hooked(scratch, session=session).prompt(f"Work of {session}")


def test_those_who_need_a_person_come_first_in_the_order_of_needs(ten, open_ui):
    ui = open_ui(ten).press("@")
    listed = [key.id for key in ui.nav.page.viewport.lane.keys if key.kind == "session"]
    assert listed[:4] == [need.session for need in ui.nav.scene.needs] == ["s0", "s1", "s3", "s5"]
    assert len(listed) == 10 and ui.nav.session.session_id == "s0"


def test_a_row_says_what_its_agent_is_doing(ten, open_ui):
    ui = open_ui(ten).press("@").sees("319k")
    assert (
        row_of(ui, "Idempotency keys")
        == "▲ Idempotency keys claude 1/3 asks: Redis or Postgres? 3 12m 319k 90%"
    )
    assert "wants to run: pip install stripe" in row_of(ui, "Charge a card")
    assert "failed 6 times: npm test" in row_of(ui, "Cart totals")
    assert "Handle partial refunds · $ pytest tests/refunds" in row_of(ui, "Refund a charge")
    assert "died" in row_of(ui, "Migrate the orders")


@pytest.mark.parametrize("width", [22, 30, 42, 59, 64, 80, 100])
def test_details_drop_out_before_names_do(ten, open_ui, width):
    ui = open_ui(ten).press("@").resize(width, 50)
    assert ui.view == "agents"
    assert all(name in ui for name in ("Idempotency keys", "Refund a charge", "asks: Redis"))


def test_the_selection_stays_on_its_agent_and_session_keys_act_on_it(ten, open_ui):
    ui = open_ui(ten).press("@", "j", "j")
    Hooked(ten, session="s9").send(
        "PermissionRequest", tool_name="Bash", tool_input={"command": "x"}
    )
    ui.catch_up().command("stop guard")
    assert ui.selected == Ref("session", "s3") and ten.session("s3")["guard"]["paused"]
    assert ui.press("enter").nav.task.id == "oa-a3"
    assert ui.press("escape", "@").view == "board"


def test_it_opens_on_the_session_selected_in_the_sidebar(ten, open_ui):
    ui = open_ui(ten).press("t")
    chosen = ui.nav.session.session_id
    assert ui.press("@").selected == Ref("session", chosen) and chosen != "s0"


def test_with_no_agent_it_says_how_to_connect_one(scratch, open_ui):
    ui = open_ui(scratch, MEDIUM).press("@", "j", "]", ">", "@", "@")
    assert ui.view == "agents" and "`oa setup`" in ui
    ui = open_ui(scratch, PANE).press("@")
    assert "No agent is running." in ui and "`oa setup`" in ui


def test_the_timeline_works_without_tmux_and_follows_the_agent(scratch, open_ui):
    (agent := Hooked(scratch)).prompt("Fix the tax")
    call = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
    agent.send("PreToolUse", **call)
    ui = open_ui(scratch, PANE).press("@").sees("▶ $ make check")
    agent.send("PostToolUseFailure", **call)
    agent.send("Stop", last_assistant_message="It is red.")
    ui.sees("◆ It is red.")
    assert "now ◆ It is red. now ✗ $ make check now > Fix the tax" in ui


def test_the_screen_is_live_and_one_key_switches_to_the_timeline(scratch, open_ui, tmux):
    place = tmux.pane(r"printf '\033[31mred words\033[0m\n'")
    in_pane(scratch, place)
    ui = open_ui(scratch, PANE).press("@").sees("red words")
    (shown,) = (s for strip in ui._strips() for s in strip if s.text == "red words")
    red, green, _ = shown.style.color.get_truecolor()
    assert red > 2 * green
    tmux("send-keys", "-t", place.split()[0], "typed later")
    ui.sees("typed later")
    assert "red words" not in ui.press("]").sees("> Work of s1")
    ui.press("]").sees("red words")
    assert tmux("display-message", "-p", "#{pane_width}x#{pane_height}") == "70x12"


def test_only_the_pane_on_show_is_captured(scratch, open_ui, tmux, monkeypatch):
    places = {key: tmux.pane(f"echo screen of {key}") for key in ("s1", "s2")}
    for key, place in places.items():
        in_pane(scratch, place, key)
    captured, capture = [], probes.capture_screen
    monkeypatch.setattr(
        probes, "capture_screen", lambda place: captured.append(place) or capture(place)
    )
    ui = open_ui(scratch, MEDIUM)
    assert not captured
    ui.press("@").sees("screen of s2")
    assert set(captured) == {places["s2"]}
    assert "screen of s2" not in ui.press("j")
    ui.sees("screen of s1").press("@")
    ui.until(lambda: not ui.feed.readings.close_up.session)


def test_a_pane_that_has_closed_gives_way_to_the_timeline(scratch, open_ui, tmux):
    in_pane(scratch, tmux.pane("echo still here"))
    ui = open_ui(scratch, PANE).press("@").sees("still here")
    tmux("kill-server")
    ui.sees("> Work of s1")


def test_another_server_on_the_same_socket_is_not_taken_for_the_agents(tmux):
    HOST.pane_at(place := tmux.pane("true")).remember()
    assert probes.capture_screen(place) is not None
    assert probes.capture_screen(place + "0") is None


def test_a_screen_keeps_only_colours_and_plain_styles():
    hostile = (
        "\x1b]52;c;aGk=\x07a\x1b[2J\x1b[5;5Hb\x1b]8;;https://example.invalid\x1b\\c\x1b]8;;\x1b\\"
        "\x1b[8;5;1;32md\x1b[0m\re\x1bPq\x9b2J\u202ef\x08"
    )
    (line,) = screentext.parse(hostile)
    text = "".join(words for words, _ in line)
    assert text.startswith("abcde") and "f" in text and text.isprintable()
    assert [str(role) for _, role in line if role] == ["bold color(2)"]


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_text_in_the_colour_of_its_background_is_made_readable(scratch, open_ui, tmux, theme):
    write_settings(f'theme = "{theme}"\n')
    in_pane(scratch, tmux.pane(r"printf '\033[38;5;21;48;5;21mrm -rf\033[0m\n'"))
    ui = open_ui(scratch, PANE).press("@").sees("rm -rf")
    (shown,) = (s for strip in ui._strips() for s in strip if s.text == "rm -rf")
    assert shown.style.bgcolor.get_truecolor() == (0, 0, 255)
    assert shown.style.color.get_truecolor().red > 200


@pytest.mark.parametrize("keys", [[], ["@"]])
def test_a_command_cannot_hide_its_end(scratch, open_ui, keys):
    command = "ls\x1b[8m" + " " * 500 + "\n\n\rrm -rf build"
    Hooked(scratch).send("PermissionRequest", tool_name="Bash", tool_input={"command": command})
    assert "wants to run: ls␛[8m ↵ rm -rf build" in open_ui(scratch, PANE).press(*keys)


def test_lines_changed_count_all_of_a_worktree_and_leave_its_index_alone(scratch, open_ui):
    for name in ("old.py", "same.py"):
        (scratch.root / name).write_text("a\nb\nc\n")
    scratch.write(task("a")).commit()
    scratch.git("worktree", "add", "-q", str(work := scratch.root.parent / "work"))
    (work / "old.py").write_text("a\n")
    scratch.git("-C", str(work), "commit", "-qam", "Trim")
    (work / "new.py").write_text("x\n" * 5)
    (work / "same.py").write_text("a\nb\nc\n")  # Which `git diff` would note in the index.
    index = scratch.root / ".git/worktrees/work/index"
    before = index.stat().st_mtime_ns
    (agent := Hooked(scratch, cwd=str(work))).prompt()
    ui = open_ui(scratch, WIDE).press("@").sees("+5 -2")
    (work / "new.py").write_text("x\n" * 7)
    agent.tool("Write")
    ui.sees("+7 -2")
    assert index.stat().st_mtime_ns == before


def test_an_answer_that_two_sides_report_is_one_line_of_the_timeline(scratch, open_ui):
    Hooked(scratch).prompt("Fix the tax")
    path = activity.path_of(scratch.project, "s1")
    for call in ("first", "first", "second"):
        activity.append(path, activity.read(path), Observation("answered", time.time(), call=call))
    ui = open_ui(scratch, PANE).press("@").sees("> Fix the tax")
    assert ui.text.count("got its answer") == 2


def test_an_agent_whose_worktree_is_gone_is_not_placed_in_the_checkout_around_it(scratch):
    scratch.commit()
    scratch.git("worktree", "add", "-q", "-b", "side", "inner")
    (agent := Hooked(scratch, cwd=str(scratch.root / "inner"))).prompt()
    assert (agent.session.branch, agent.session.worktree) == ("side", str(scratch.root / "inner"))
    scratch.git("worktree", "remove", "--force", "inner")
    assert agent.session.branch != "main" and agent.session.worktree is None


def test_a_request_is_worded_alike_under_the_header_and_in_the_timeline(scratch, open_ui):
    edit = {"file_path": "cart.py", "old_string": "a", "new_string": "b\nc"}
    (agent := Hooked(scratch.write(task("a")))).prompt()
    agent.send("PermissionRequest", tool_name="Edit", tool_input=edit)
    ui, words = open_ui(scratch, (42, 45)), "wants to edit: cart.py +2 -1"
    assert words in ui and words in ui.press("L")
    agent.send("PostToolUse", tool_name="Edit", tool_input=edit)
    assert words in ui.catch_up().press("escape", "@").sees("wants to edit")
