"""A repository with work waiting to be merged, and ways to stop git at a chosen moment."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from signal import SIGKILL

from tests.core.workers.crew import Crew, eventually
from tests.support import OA, task

THEIRS = {"app.py": "theirs\n", "lib/new.py": "new\n", "z.last": "theirs\n"}
"""What the work writes. It also deletes gone.py."""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def hook(scratch, name, script, folder=".git/hooks"):
    write(scratch.root / folder, {name: f"#!/bin/sh\n{script}\n"})
    (scratch.root / folder / name).chmod(0o755)


def commit_on(repo, parent, name, text="work"):
    """Returns a commit, on no branch, that writes one file."""
    repo.git("switch", "-q", "--detach", parent)
    write(repo.root, {name: text})
    commit = repo.commit(name)
    repo.git("switch", "-q", "main")
    return commit


def tip(repo):
    return repo.git("rev-parse", "main")


def waiting_merge(scratch):
    """A crew whose worker has proposed to merge task/a, while the user has edits of their own."""
    names = ("app.py", "gone.py", "z.last", "staged.txt", "unstaged.txt")
    write(scratch.root, dict.fromkeys(names, "base\n"))
    crew = Crew(scratch.write(task("a")))
    crew.register()
    scratch.commit()
    scratch.git("switch", "-qc", "task/a")
    write(scratch.root, THEIRS)
    (scratch.root / "gone.py").unlink()
    scratch.commit()
    scratch.git("switch", "-q", "main")
    crew.propose(to_stage="integration")
    edit_as_user(scratch, "mine")
    return crew


def edit_as_user(scratch, text):
    write(scratch.root, {"staged.txt": f"{text}, staged\n"})
    scratch.git("add", "staged.txt")
    write(scratch.root, dict.fromkeys(("staged.txt", "unstaged.txt", "untracked.txt"), text))


def assert_edits_kept(scratch, text="mine"):
    for name in ("staged.txt", "unstaged.txt", "untracked.txt"):
        assert (scratch.root / name).read_text() == text
    assert scratch.git("show", ":staged.txt") == f"{text}, staged"
    assert work_status(scratch) == ["MM staged.txt", " M unstaged.txt", "?? untracked.txt"]
    assert scratch.git("stash", "list") == ""


def work_status(scratch):
    return scratch.git("status", "--porcelain", "-b", "--", ":!.openagents").split("\n")[1:]


def assert_nothing_left(scratch):
    assert len(scratch.git("worktree", "list").splitlines()) == 1
    assert not list(scratch.project.local.glob("merges/*"))
    left = {path.name for path in (scratch.root / ".git").rglob("*")}
    assert not left & {"index.lock", "HEAD.lock", "main.lock", "MERGE_HEAD", "MERGE_AUTOSTASH"}


def assert_merged_once(crew):
    scratch = crew.scratch
    assert crew.task["status"] == "closed"
    assert scratch.git("rev-list", "--count", "--grep=^Task: a$", "main") == "1"
    assert {name: (crew.root / name).read_text() for name in THEIRS} == THEIRS
    assert not (crew.root / "gone.py").exists()
    assert_edits_kept(scratch)
    assert_nothing_left(scratch)


def state(scratch):
    """Every ref, the index, and every file outside the board's and git's folders."""
    files = {
        path: path.read_bytes()
        for path in scratch.root.rglob("*")
        if path.is_file() and not {".git", ".openagents"} & {*path.parts}
    }
    return scratch.git("show-ref", "--head"), scratch.git("ls-files", "--stage"), files


class Pause:
    """Shell code that stops git the first time it runs, until the test lets it go on."""

    def __init__(self, folder):
        self._reached, self._resumed = folder / "reached", folder / "resumed"
        self.script = (
            f"if [ ! -e '{self._reached}' ]; then echo $$ > '{self._reached}'; n=0; "
            f"while [ ! -e '{self._resumed}' ] && [ $((n += 1)) -lt 3000 ]; do sleep 0.02; done; fi"
        )

    def wait(self):
        """Return the process group of the git that is paused."""
        pid = eventually(lambda: self._reached.exists() and self._reached.read_text())
        return os.getpgid(int(pid))

    def resume(self):
        self._resumed.touch()


@contextmanager
def running(scratch, *arguments):
    """Run the real program in a process group of its own, as a terminal would."""
    with subprocess.Popen(
        [OA, *arguments, "--json"],
        cwd=scratch.root,
        stdin=subprocess.DEVNULL,
        # A shell makes its background jobs ignore Ctrl+C, and their children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, SIGKILL)
