"""Tab in a real shell, on a real terminal: the command gets exactly the id, and nothing runs."""

import os
import shutil
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from tests.support import OA, task

PATIENCE = 60
SHELLS = {
    "bash": (["--norc"], 'eval "$(oa completion bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -u -D; eval "$(oa completion zsh)"'),
    "fish": (["--no-config"], "oa completion fish | source"),
}
# What is typed before Tab, and the id that it stands for.
IDS = {
    "a": "a-$(touch x)",
    "b": "b-`touch x`; touch x",
    "c": 'c (touch x) * it\'s "so" !! & {1..2} ~ #',
    "d": "d\\e,f:g",
    "e:f": "e:f$(touch x)",
    "'f": "f-'$(touch x)'",
    '"g': 'g-"$(touch x)" `touch x` \\ !!',
    "h\\ i": "h i > x",
    "n": "next*",
}


@pytest.fixture(params=SHELLS)
def terminal(request, scratch):
    """A shell in the project, with completion set up."""
    if not (program := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    options, set_up = SHELLS[request.param]
    env = os.environ | {"PATH": f"{Path(OA).parent}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
    with Terminal([program, *options, "-i"], scratch.root, env) as terminal:
        terminal.wait_for(str.strip, PATIENCE)
        enter(terminal, set_up)
        yield terminal


def test_a_completed_id_reaches_the_command_as_it_is(scratch, terminal):
    scratch.write(*(task(task_id, "Odd") for task_id in IDS.values()))

    for typed, task_id in IDS.items():
        assert words(terminal, scratch, f"oa show {typed}\t") == ["oa", "show", task_id]
        assert not (scratch.root / "x").exists()


def test_commands_options_and_files_complete(scratch, terminal):
    (scratch.root / "backup.json").touch()

    assert words(terminal, scratch, "oa comment:a\t") == ["oa", "comment:add"]
    completed = words(terminal, scratch, "oa expo\t--outp\tback\t")
    assert completed == ["oa", "export", "--output", "backup.json"]


def words(terminal, scratch, keys):
    """Type a command line, and return the words that the shell makes of it."""
    # Ctrl+A and Ctrl+E go to the ends of the line, to print the words in place of running them.
    enter(terminal, f"{keys}\x01printf '%s\\n' \x05 > words")
    return (scratch.root / "words").read_text().splitlines()


def enter(terminal, command):
    """Type a command, and wait until it has run."""
    mark = os.urandom(4).hex()
    terminal.send(f"{command}; printf '%s ended\\n' {mark}\r")
    terminal.wait_for(lambda text: f"{mark} ended" in text, PATIENCE)
