import json
import os
import pty
import re
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len

from oa_tui.cli import index, root
from tests.support import OA, items, task


def on_terminal(scratch, width, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, width))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen([OA, *arguments], cwd=scratch.root, env=env, **streams):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).splitlines()


@pytest.mark.parametrize("width", [24, 40, 120])
def test_a_table_fits_the_terminal_and_keeps_ids_and_titles(scratch, width):
    scratch.write(
        task("oa-91f147.1", "[WIP] 結帳 page \x1b[2J ends here", assignee="aux", labels=["web"]),
        task("oa-820036", "A much longer title that has to wrap when there is little room"),
    )
    lines = on_terminal(scratch, width, "list")
    assert max(map(cell_len, lines)) <= width
    assert ("LABELS" in lines[0]) == (width == 120)
    for text in ("oa-91f147.1", "[WIP]", "結帳", "␛[2J", "room"):
        assert text in "\n".join(lines)


def test_a_long_value_does_not_squeeze_out_the_text(scratch):
    scratch.write(task("oa-" + "long-" * 9 + "end", "Pay"))
    scratch.write_session("s1", items("in_progress"), agent="a-very-long-name-" * 3)
    shown = "".join(on_terminal(scratch, 40, "list"))
    assert "Pay" in shown and "end" in shown
    assert "Step 1" in "".join(on_terminal(scratch, 40, "sessions"))


def test_a_pipe_gets_one_plain_line_a_task(scratch):
    scratch.write(task("t1", "a\tb\nc", labels=["x", "y"]))
    assert scratch.run("list").stdout == "t1\tP2\topen\ttask\t\ta b c\tx,y\n"


@pytest.mark.parametrize("blocking", [True, False])
def test_output_is_whole_through_a_slow_pipe(scratch, blocking):
    scratch.write(*(task(f"t{n}", description="x" * 1000) for n in range(300)))
    reader, writer = os.pipe()
    os.set_blocking(writer, blocking)
    received = b""
    with subprocess.Popen([OA, "list", "--json"], cwd=scratch.root, stdout=writer) as process:
        os.close(writer)
        while chunk := os.read(reader, 8192):
            received += chunk
            time.sleep(0.003)
    os.close(reader)
    assert (process.returncode, len(json.loads(received))) == (0, 300)


def test_a_closed_pipe_is_quiet(scratch):
    scratch.write(task("t1"))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([OA, "list"], cwd=scratch.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_every_command_has_help(scratch, capfd):
    for name in (name for section in index.SECTIONS.values() for name in section):
        assert root.run([name, "--help"], None) == 0
        assert f"Usage: oa {name}" in capfd.readouterr().out
    assert re.fullmatch(r"oa \d+\.\d+\S*\n", scratch.run("--version").stdout)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("rea", ["ready"]),
        ("list --unas", ["--unassigned"]),
        ("show oa-1", ["oa-123"]),
        ("close --id oa-4", ["oa-456"]),
        # Bash splits words at a colon, and replaces only the last part.
        ("comment : a", ["add"]),
        ("comment :", ["add", "list"]),
        ("comment : add oa-1", ["oa-123"]),
    ],
)
def test_bash_completes_commands_options_and_ids(scratch, words, expected):
    scratch.write(task("oa-123"), task("oa-456"))
    script = f"""
        eval "$(oa completion bash)"
        COMP_WORDS=(oa {words}); COMP_CWORD={len(words.split())}
        read -ra registered <<< "$(complete -p oa)"
        "${{registered[-2]}}" oa; echo "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"PATH": f"{Path(OA).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=scratch.root, env=env, capture_output=True)
    assert sorted(done.stdout.decode().split()) == expected


@pytest.mark.parametrize(
    ("arguments", "also_absent"),
    [
        ("ready --json", {"filelock"}),
        ("list", {"filelock"}),
        ("status", {"filelock"}),
        ("next --json", set()),
        ("todo add x --session s1", set()),
    ],
)
def test_a_command_imports_only_what_it_needs(scratch, arguments, also_absent):
    command = [sys.executable, "-X", "importtime", OA, *arguments.split()]
    done = subprocess.run(command, cwd=scratch.root, capture_output=True, text=True, check=True)
    loaded = {row.rpartition("|")[2].strip().partition(".")[0] for row in done.stderr.splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"textual", "rich", "mcp", "yaml", "watchfiles", *also_absent}


def test_a_message_wraps_between_words_on_a_terminal_and_not_in_a_pipe(scratch):
    about = "alpha bravo charlie delta echo foxtrot golf hotel india juliet"
    scratch.write(task("oa-1", description=about))
    lines = on_terminal(scratch, 30, "show", "oa-1")
    assert max(map(len, lines)) <= 30
    assert about in " ".join(lines)
    assert about in scratch.run("show", "oa-1").stdout.splitlines()
