"""A repository to dispatch in, and ways to look at what that leaves."""

import json
import os
import shutil
import sys
from pathlib import Path

from oa_tui.core.project import usersettings
from tests import support
from tests.support import OA, Scratch


def task(task_id, title=None, **fields):
    return support.task(task_id, title or f"Gadget {task_id}", **fields)


class Shop(Scratch):
    def configure(self, **settings):
        config = json.loads(self.project.config.read_text())
        self.project.config.write_text(json.dumps(config | settings))

    def tree(self, task_id):
        return self.root / ".oa-worktrees" / task_id

    def prepare(self, task_id, *options):
        """Dispatches to an agent that the test itself then plays. Returns its worktree."""
        return Path(
            self.oa("dispatch", task_id, "--agent", "plain", "--print", *options)["worktree"]
        )

    def hand_in(self, task_id, **files):
        """Dispatches a task, writes these files in its worktree, and closes it."""
        tree = self.prepare(task_id)
        for name, text in files.items():
            (tree / name).write_text(text)
        self.oa("close", task_id, "--reason", "Did it", cwd=tree)
        return tree

    def status(self, task_id):
        return self.tasks[task_id]["status"]

    def on_main(self, name):
        return self.git("show", f"main:{name}", check=False)

    @property
    def traces(self):
        """All that a dispatch makes in git, and the sessions."""
        worktrees = self.git("worktree", "list", "--porcelain").split("\n\n")[1:]
        folders = [path.name for path in self.root.glob(".oa-worktrees/*/")]
        sessions = [path.name for path in self.project.todos.glob("*.json")]
        return [*self.git("branch", "--list", "task/*").split(), *worktrees, *folders, *sessions]

    def assert_untouched(self, task_id):
        stored = self.tasks[task_id]
        assert stored["status"] == "open"
        assert not stored.keys() & {"assignee", "session", "dispatch", "bookmark"}
        assert self.traces == []


def create(root):
    """`b` waits on `a`. The agent `plain` is a program that has no hooks."""
    shop = Shop.create(root)
    shop.write(task("a"), task("b", blocks=["a"]), task("c"))
    (shop.root / "shared").write_text("one\ntwo\nthree\n")
    shop.commit()
    set_agents(plain=["sh", "-c", "cat", "{prompt}"])
    return shop


def set_agents(**commands):
    usersettings.path().parent.mkdir(parents=True, exist_ok=True)
    with open(usersettings.path(), "a") as file:
        for name, command in commands.items():
            file.write(f"[agents.{name}]\ncommand = {json.dumps(command)}\n")


def install_stand_in(home, monkeypatch):
    program = home / "bin" / "opencode"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('standin.py').read_text()}")
    program.chmod(0o755)
    folders = [program.parent, Path(OA).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))


def heard(home):
    """What the stand-ins were told, turn by turn."""
    log = home / "heard.jsonl"
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def only_on_the_path(home, *programs):
    """Returns a PATH that has these programs and no other."""
    (folder := home / "only").mkdir()
    for name in programs:
        support.forward_to(shutil.which(name), folder / name)
    return str(folder)
