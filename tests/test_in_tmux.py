"""The real dashboard in a real tmux, under a shell with job control."""

import ctypes
import locale
import os
import shlex
import shutil
import subprocess
import tempfile
import time

import pytest

from tests.support import OA, task

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")

TITLES = [
    "⚠️ Mind the ✔️ gap",
    "किसी भी हिंदी शीर्षक की सीमा सीधी रहनी चाहिए " * 2,
    "👍🏽 Fine 🇯🇵",
    "Plain",
]


class Tmux:
    def __init__(self, folder):
        self._command = ["tmux", "-u", "-f", f"{folder}/conf", "-S", f"{folder}/socket"]

    def __call__(self, *arguments):
        env = os.environ | {"LC_ALL": "C.UTF-8"}
        return subprocess.check_output([*self._command, *map(str, arguments)], text=True, env=env)

    def open(self, scratch, command):
        self("new-session", "-d", "-x", 160, "-y", 30, "-c", scratch.root, command)

    def sees(self, words):
        deadline = time.monotonic() + 60
        while words not in (text := self("capture-pane", "-p")):
            assert time.monotonic() < deadline, text
            time.sleep(0.05)
        return text


@pytest.fixture
def tmux():
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/conf", "w") as file:
            file.write("set -g status off\n")
        yield (run := Tmux(folder))
        run("kill-server")


@pytest.fixture
def cells():
    """Measures text as the C library does, which is how tmux lays it out."""
    usual = locale.setlocale(locale.LC_CTYPE)
    try:
        locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    except locale.Error:
        pytest.skip("there is no C.UTF-8 locale")
    wcwidth = ctypes.CDLL(None).wcwidth
    yield lambda text: sum(max(wcwidth(ord(character)), 0) for character in text)
    locale.setlocale(locale.LC_CTYPE, usual)


def test_text_of_doubtful_width_leaves_the_other_columns_in_place(scratch, tmux, cells):
    if float(tmux("-V").split()[1].strip("abcnext-")) > 3.3:
        pytest.skip("later versions of tmux join emoji, so they cannot be measured so")
    ready = [task(f"t{n}", title, description=f"Text {n}.") for n, title in enumerate(TITLES)]
    scratch.write(*ready, task("held", "Beside them", status="in_progress"))
    tmux.open(scratch, shlex.quote(str(OA)))
    for number in range(len(TITLES)):
        lines = tmux.sees(f"Text {number}.").splitlines()[2:26]
        edges = {tuple(cells(x[:n]) for n, c in enumerate(x) if c in "│┃") for x in lines}
        assert len(edges) == 1, "\n".join(lines)
        assert "चाहिए" in "".join(lines)
        tmux("send-keys", "j")


def test_ctrl_z_suspends_and_fg_resumes(scratch, tmux):
    scratch.write(task("a", "Mend the gate"))
    tmux.open(scratch, "bash --norc --noprofile")
    tmux("send-keys", shlex.quote(str(OA)), "Enter")
    tmux.sees("Mend the gate")
    tmux("send-keys", "C-z")
    tmux.sees("Stopped")
    scratch.oa("create", "Made meanwhile")
    tmux("send-keys", "fg", "Enter")
    tmux.sees("Made meanwhile")
    tmux("send-keys", "s")
    tmux.sees("1 active")


def test_ctrl_z_with_no_shell_to_resume_it_leaves_it_running(scratch, tmux):
    scratch.write(task("a", "Mend the gate"))
    tmux.open(scratch, f"{shlex.quote(str(OA))}; true")
    tmux.sees("Mend the gate")
    tmux("send-keys", "C-z")
    tmux.sees("no shell")
    tmux("send-keys", "s")
    tmux.sees("1 active")
