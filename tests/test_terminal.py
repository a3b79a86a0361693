"""The real program in a real pty."""

import os
import re
import signal
import sys
import time
from contextlib import ExitStack

import pytest

from benchmarks.terminal import Terminal
from oa_tui.core.base.files import lock
from tests.support import OA, STRESS, items, task

NARROW, WIDE = (40, 50), (160, 45)
PATIENCE = 60

both_sizes = pytest.mark.parametrize("size", [NARROW, WIDE], ids=["narrow", "wide"])
any_size = both_sizes if STRESS else pytest.mark.parametrize("size", [NARROW], ids=["narrow"])


@pytest.fixture
def temporary(tmp_path):
    folder = tmp_path / "temporary"
    folder.mkdir()
    return folder


@pytest.fixture
def start(scratch, temporary):
    """Opens `oa` on a board of three tasks, and waits until some words show."""
    scratch.write(task("a", "Mend the gate", priority=1), task("b", "Oil the lock"), task("c"))
    with ExitStack() as stack:

        def start(*arguments, size=WIDE, until="Oil the lock", **options):
            env = os.environ | {"TMPDIR": str(temporary)}
            terminal = Terminal([OA, *arguments], scratch.root, env, size, **options)
            see(stack.enter_context(terminal), until)
            return terminal

        yield start


def see(terminal, words):
    terminal.wait_for(lambda text: words in text, PATIENCE)


def colours(terminal):
    cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
    return {colour for cell in cells for colour in (cell.fg, cell.bg)}


def is_grey(colour):
    return colour in ("default", "black", "white") or colour[:2] == colour[2:4] == colour[4:]


@both_sizes
def test_what_another_process_writes_shows_without_a_key(scratch, start, size):
    terminal = start(size=size)

    scratch.oa("create", "--title", "Paint the shed")
    see(terminal, "Paint the shed")
    scratch.write_session("first", items("in_progress", "pending"))
    see(terminal, "▶ Step 1")
    scratch.write_session("first", items("completed", "in_progress"))
    see(terminal, "▶ Step 2")
    see(terminal, "✓ Step 1")


@any_size
def test_a_key_changes_exactly_one_line(scratch, start, size):
    terminal = start(size=size)
    before = scratch.data.split(b"\n")

    terminal.send("js")
    see(terminal, "1 active")

    after = scratch.data.split(b"\n")
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True, True]
    assert (scratch.tasks["b"]["status"], scratch.tasks["b"]["assignee"]) == ("in_progress", "dev")


@both_sizes
def test_no_escape_sequence_in_a_file_reaches_the_terminal(scratch, start, size):
    noisy = "\x1b]0;renamed\x07\x1b[777m\x9b778m"
    scratch.write(task("a", f"Loud {noisy}", description=f"Inside {noisy}", labels=[noisy]))
    scratch.write_session("first", [{"content": f"Noisy {noisy}", "status": "in_progress"}])

    terminal = start(size=size, until="Loud")
    see(terminal, "Noisy")
    terminal.send("\r")
    see(terminal, "Inside")
    assert terminal.settle()

    for sequence in ("\x1b]0;renamed", "renamed\x07", "\x1b[777m", "\x9b"):
        assert sequence.encode() not in terminal.output


@any_size
def test_nothing_is_drawn_while_idle(start, size):
    terminal = start(size=size)
    assert terminal.settle(2)
    drawn = len(terminal.output)

    time.sleep(3)
    terminal.settle()

    assert terminal.output[drawn:] == b""
    assert terminal.process.poll() is None


@any_size
def test_no_color_leaves_only_greys_and_still_marks_the_selection(start, monkeypatch, size):
    coloured = start(size=size)
    monkeypatch.setenv("NO_COLOR", "1")
    plain = start(size=size)
    assert coloured.settle() and plain.settle()

    assert not all(map(is_grey, colours(coloured)))
    assert [colour for colour in colours(plain) if not is_grey(colour)] == []
    assert "▌P1 Mend the gate" in plain.text


def test_quitting_gives_the_terminal_back(start):
    terminal = start()

    terminal.send("q")

    assert terminal.process.wait(PATIENCE) == 0
    terminal.settle()
    assert terminal.output.rfind(b"\x1b[?1049l") > terminal.output.rfind(b"\x1b[?1049h") >= 0
    assert not terminal.screen.cursor.hidden


@pytest.mark.parametrize(
    "options",
    [{}, {"ignore_hangup": True}, {"controlling": False}],
    ids=["usual", "hangup ignored", "no controlling terminal"],
)
def test_the_process_ends_when_its_terminal_closes(scratch, start, options):
    terminal = start(**options)
    before = scratch.data

    terminal.hang_up()

    terminal.process.wait(PATIENCE)
    assert scratch.data == before


@pytest.mark.parametrize("controlling", [True, False])
def test_the_pty_is_a_controlling_terminal_only_when_asked(tmp_path, controlling):
    command = [sys.executable, "-c", "open('/dev/tty')"]
    with Terminal(command, tmp_path, os.environ, controlling=controlling) as terminal:
        assert (terminal.process.wait(PATIENCE) == 0) == controlling


@any_size
def test_the_demo_is_marked_and_moves_by_itself(scratch, start, size):
    before = scratch.data
    terminal = start("demo", size=size, until="▶")
    terminal.settle()

    def progress(text):
        return set(re.findall(r"\b\d/\d\b", text))

    first = progress(terminal.text)
    terminal.wait_for(lambda text: progress(text) - first, PATIENCE)

    assert "DEMO" in terminal.text.splitlines()[0]
    assert "Oil the lock" not in terminal.text
    assert scratch.data == before


@pytest.mark.parametrize(
    "end",
    [
        lambda terminal: terminal.send("q"),
        lambda terminal: terminal.process.send_signal(signal.SIGTERM),
        Terminal.hang_up,
    ],
    ids=["quit", "terminated", "terminal closed"],
)
def test_the_demo_removes_its_folder(start, temporary, end):
    terminal = start("demo", until="DEMO")
    assert len(list(temporary.glob("*/.openagents/tasks.jsonl"))) == 1

    end(terminal)

    terminal.process.wait(PATIENCE)
    assert list(temporary.iterdir()) == []


def test_an_edit_that_fails_after_quitting_is_reported(scratch, start, monkeypatch):
    monkeypatch.setenv("OA_LOCK_TIMEOUT", "3")
    terminal, before = start(), scratch.data
    scratch.project.make_local()
    with lock.locked(scratch.project.local / "lock", 1):
        terminal.send("xq")
        assert terminal.process.wait(PATIENCE) == 1
    see(terminal, "Another process has held")
    assert scratch.data == before
