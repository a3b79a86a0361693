"""Lets one test run for a dispatched agent's work and for a worker's."""

import json
import sys

import pytest

from tests.core.dispatch.shop import Shop
from tests.core.workers.crew import Crew

by_either = pytest.mark.parametrize("shop", ["agent", "worker"], indirect=True)

_WORKER = """\
import json, pathlib, sys
if json.load(sys.stdin)["capability"] == "execute":
    for name, text in json.loads(sys.argv[1]).items():
        pathlib.Path(name).parent.mkdir(exist_ok=True)
        pathlib.Path(name).write_text(text)
print(json.dumps({"summary": "Did it"}))
"""


class WorkersShop(Shop):
    def hand_in(self, task_id, **files):
        """Has a real worker write these files, and propose that. Returns its worktree."""
        name, script = f"bot-{task_id}", self.root.with_name("worker.py")
        script.write_text(_WORKER)
        command = [sys.executable, "-S", str(script), json.dumps(files)]
        Crew(self).register(name, capabilities=["execute"], command=command)
        self.oa("update", task_id, "--assignee", name)
        work = ("work", name, "--once", "--yes", "--task", task_id)
        self.oa(*work)
        (plan,) = (each for each in self.oa("proposals") if each["task_id"] == task_id)
        self.oa("approve", plan["id"])
        assert self.oa(*work)["waiting"] == task_id
        return self.tree(task_id)

    @property
    def traces(self):
        """A worker's own session outlasts its tasks."""
        return [trace for trace in super().traces if not trace.endswith(".json")]
