"""Real script workers in a scratch project, and the person `dev` who decides for them."""

import json
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from oa_tui.core.base.errors import OaError
from oa_tui.core.work import trust
from oa_tui.core.work.sandbox import bubblewrap
from oa_tui.core.workers.proposals import decisions, submitting
from oa_tui.core.workers.runner import Runner
from tests.support import OA

_SCRIPT = """\
import json, os, subprocess, sys, time
from pathlib import Path
request = json.load(sys.stdin)
print("request", json.dumps(request | {"package": None}), file=sys.stderr, flush=True)
answer = {"steps": ["Read", "Write"]} if request["capability"] == "plan" else {"summary": "Done"}
"""
WRITES = "Path('login.py').write_text(request['feedback'] or 'first')"


def _can_isolate():
    try:
        return bool(bubblewrap.require())
    except OaError:
        return False


needs_sandbox = pytest.mark.skipif(not _can_isolate(), reason="bubblewrap cannot isolate here")


def refusal(act, *arguments, **options):
    with pytest.raises(OaError) as caught:
        act(*arguments, **options)
    assert caught.value.reason and caught.value.remediation
    return caught.value.to_json()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def is_running(pid):
    shown = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return shown.stdout.strip()[:1] not in ("", "Z")


class Crew:
    def __init__(self, scratch):
        self.scratch, self.root = scratch, scratch.root
        self.person = scratch.store("dev", person=True)
        self.workspace = scratch.root / ".oa-worktrees" / "a"

    def configure(self, **settings):
        path = self.scratch.project.config
        path.write_text(json.dumps(json.loads(path.read_text()) | settings))

    def register(self, name="bot", **fields):
        self.scratch.project.workers.mkdir(exist_ok=True)
        path = self.scratch.project.workers / f"{name}.manifest.yaml"
        path.write_text(yaml.safe_dump({"worker_id": name} | fields))

    def hire(self, name="bot", *, fields=None, limits=None, **code):
        """A worker that runs some Python for each capability, which may set `answer`."""
        code = code or {"execute": WRITES}
        branches = [
            f"if request['capability'] == {capability!r}:\n"
            + textwrap.indent(textwrap.dedent(text), "    ")
            for capability, text in code.items()
        ]
        script = self.root / ".tools" / f"{name}.py"
        script.parent.mkdir(exist_ok=True)
        (script.parent / ".gitignore").write_text("*\n")
        script.write_text("\n".join([_SCRIPT, *branches, "print(json.dumps(answer))\n"]))
        usual = {"capabilities": ["plan", "execute"], "limits": limits or {}}
        usual["command"] = [sys.executable, "-S", f".tools/{name}.py"]
        self.register(name, **usual | (fields or {}))

    def hire_as(self, name, kind, limits=None, **code):
        """A worker of one of the contract's types, with that type's capabilities."""
        fields = {"worker_type": f"{kind}_worker", "capabilities": []}
        self.hire(name, fields=fields, limits=limits, **code)

    def hire_reviewer(self, code, **fields):
        fields |= {"worker_type": "review_worker", "capabilities": ["review"]}
        self.hire("critic", fields=fields, review=code)

    # The worker's side

    def propose(self, capability="propose_move", by="bot", task_id="a", **result):
        given = {"capability": capability, "task_id": task_id} | result
        return submitting.submit(self.scratch.store(by), given)

    def work(self, name="bot", *, once=True, only=None):
        runner = Runner(self.scratch.store(), name, lambda _line: None)
        self.agree()
        return runner.run(once=once, only=only).to_json()

    def execute(self):
        """Plan, approve and execute. Returns the run's report."""
        return self.step() and self.work()

    def step(self):
        """Run the worker up to its next proposal, and approve that."""
        assert self.work()["errors"] == []
        return self.approve()

    @contextmanager
    def working(self, *options):
        """The real `oa work`, polling."""
        quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [OA, "work", "--yes", "--json", *options]
        process = subprocess.Popen(command, cwd=self.root, stdout=subprocess.PIPE, **quiet)
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            process.stdout.close()

    # The person's side

    def agree(self):
        """Agree to all that waits, as `oa trust --yes` does."""
        trust.agree(self.person, trust.waiting(self.person))

    def approve(self, proposal=None):
        """Approve as `oa approve` does, which leaves work unmerged."""
        chosen = proposal.id if proposal else self.pending[-1]["id"]
        return decisions.approve(self.person, chosen, land=False)

    def accept(self):
        """Approve as the dashboard does."""
        return decisions.approve(self.person, self.pending[-1]["id"])

    def reject(self, feedback, proposal=None):
        chosen = proposal.id if proposal else self.pending[-1]["id"]
        return decisions.reject(self.person, chosen, feedback)

    def commit_on_main(self, name, text):
        (self.root / name).write_text(text)
        self.scratch.git("add", name)
        self.scratch.git("commit", "-qm", "Meanwhile", "--", name)

    # Read back from the files

    @property
    def proposals(self):
        found = (json.loads(p.read_text()) for p in self.scratch.project.proposals.glob("*.json"))
        return sorted(found, key=lambda proposal: proposal["created_at"])

    @property
    def pending(self):
        return [proposal for proposal in self.proposals if proposal["status"] == "pending"]

    @property
    def story(self):
        return [(proposal["capability"], proposal["status"]) for proposal in self.proposals]

    @property
    def task(self):
        return self.scratch.tasks["a"]

    @property
    def events(self):
        return [e["event"] for e in self.scratch.ledger if e["event"] != "todo.updated"]

    @property
    def log(self):
        path = Path(self.scratch.project.local, "work", "a.log")
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line)["text"] for line in lines]

    @property
    def requests(self):
        return [json.loads(line[8:]) for line in self.log if line.startswith("request ")]
