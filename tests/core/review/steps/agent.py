"""An agent at work in a task's worktree, through the real hook."""

import subprocess

from oa_tui.core.review.steps import capturing, records
from tests.hooks.driver import Hooked


class AtWork(Hooked):
    def __init__(self, shop, name="claude", session="s1", task_id="a"):
        self.tree, self.task_id = shop.prepare(task_id), task_id
        super().__init__(shop, name, session, cwd=str(self.tree))
        self.prompt()

    @property
    def trail(self):
        return records.trail_of(self.scratch.project, self.tree, self.task_id)

    def think(self):
        """Lets the record catch up, as it does while a real model thinks."""
        if self.trail.folder.exists():
            capturing.catch_up(self.scratch.project, self.trail)

    def plan(self, short):
        self.write(short)
        self.think()

    def edit(self, name, text):
        (self.tree / name).parent.mkdir(exist_ok=True)
        (self.tree / name).write_text(text)
        self.tool("Write", {"file_path": str(self.tree / name), "content": text})

    def run(self, command):
        subprocess.run(command, shell=True, cwd=self.tree, check=True, capture_output=True)
        self.says_it_ran(command)

    def says_it_ran(self, command, *, failed=False):
        if failed:
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            self.send("PostToolUseFailure", **call, error="Exit code 1")
        else:
            self.tool("Bash", {"command": command})

    def hand_in(self):
        self.scratch.oa("close", self.task_id, "--reason", "Did it", "--session", self.id)
        return self.scratch.oa("review", self.task_id)


def files_by_step(review):
    return [(step["content"], [file["path"] for file in step["files"]]) for step in review["steps"]]


def flags_of(review):
    return [(flag["kind"], flag["step"]) for flag in review["flags"]]
