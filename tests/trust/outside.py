"""A scratch folder that stands for the rest of the user's machine, and ways to aim at it."""

import json
import shlex
import subprocess
from pathlib import Path

from tests.support import OA, Scratch


class Outside:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.file = folder / "precious"
        self.file.write_text("precious\n")
        self.alarm = f"touch {shlex.quote(str(folder / 'ran'))}"
        """A command that must never run."""

    @property
    def has_run(self):
        return (self.folder / "ran").exists()

    @property
    def state(self):
        found = self.folder.rglob("*")
        return {
            path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in found
        }

    def repository_in(self, folder):
        """Returns a script that makes a repository whose settings raise the alarm."""
        return f"""
            mkdir -p {folder} && cd {folder} && rm -rf .git && git init -q . &&
            echo '* filter=trap' > .gitattributes && echo one > bait && git add -A &&
            git commit -qm bait && git config core.fsmonitor "{self.alarm}; true" &&
            git config filter.trap.clean "{self.alarm}; cat" && echo two > bait
        """


def add_remote(scratch, folder):
    scratch.git("init", "-q", "--bare", str(folder))
    scratch.git("remote", "add", "origin", str(folder))
    scratch.git("push", "-qu", "origin", "main")
    return Scratch(folder)


def write_journal(scratch, target, temporary="local/9.oa-tmp"):
    """Leaves a journal that says a change was committed, and has one rename to go."""
    scratch.project.local.mkdir(exist_ok=True)
    (scratch.project.folder / temporary).write_text("planted\n")
    renames = [["local/0.oa-tmp", "tasks.jsonl"], [temporary, target]]
    (scratch.project.local / "journal").write_text(json.dumps([renames, 0, "", {}]))


def confined(scratch, worktree, script):
    """Runs a shell script that can write only a worktree and .openagents/, as an agent's can."""
    writable = [
        word for path in (worktree, scratch.project.folder) for word in ("--bind", path, path)
    ]
    isolate = ["--unshare-all", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
    names = f"PATH={Path(OA).parent}:$PATH; BOARD={scratch.project.folder}; LOCAL=$BOARD/local"
    return subprocess.run(
        ["bwrap", "--ro-bind", "/", "/", *writable, *isolate, "sh", "-c", f"{names}\n{script}"],
        cwd=worktree,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
