"""Real projects on disk for tests to act on, and to read back without going through core."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from oa_tui.core.base.actor import Actor
from oa_tui.core.project.paths import Project
from oa_tui.core.store.store import Store
from tests import claude_contract, forking

OA = str(Path(sys.executable).with_name("oa"))
STRESS = bool(os.environ.get("STRESS"))
NO_SHORTCUTS = bool(os.environ.get("NO_SHORTCUTS"))

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"
needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir(),
    reason=f"the optional sample boards are missing: there is no folder {SAMPLES}",
)
SAMPLE_BOARDS = ("large", "epics", "blockers", "duplicate-line", "conflict-markers")


def task(id, title=None, *, blocks=(), **fields):
    """A stored task. `blocks` names the tasks that it waits on."""
    return {
        "id": id,
        "title": title or f"Task {id}",
        "description": "",
        "status": "open",
        "priority": 2,
        "type": "task",
        "labels": [],
        "deps": [{"id": blocker, "type": "blocks"} for blocker in blocks],
        "commits": [],
        "createdAt": "2025-01-01T00:00:00.000Z",
        "updatedAt": "2025-01-01T00:00:00.000Z",
        "closedAt": None,
    } | fields


def line(record):
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False)


def forward_to(program, path):
    """Writes a script that runs a program. A test could write through a link to it."""
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n')
    path.chmod(0o755)


def items(*statuses):
    return [
        {"id": str(n), "content": f"Step {n}", "status": status, "priority": "medium"}
        for n, status in enumerate(statuses, 1)
    ]


class Scratch:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.project = Project(self.root)

    @classmethod
    def create(cls, root):
        scratch = cls(root)
        scratch.project.folder.mkdir(parents=True)
        scratch.project.config.write_text('{"version": 1, "projectId": "shop"}\n')
        scratch.write()
        return scratch

    def write(self, *records):
        """Replace the board. A string is written as it is."""
        lines = (record if isinstance(record, str) else line(record) for record in records)
        self.write_bytes("".join(f"{text}\n" for text in lines).encode())
        return self

    def write_bytes(self, data):
        temporary = self.root / "next.jsonl"
        temporary.write_bytes(data)
        # Backdated, or an empty file would be given time to finish saving.
        os.utime(temporary, (1e9, 1e9))
        temporary.replace(self.project.tasks)

    def use_sample(self, name):
        """Take a sample board, and return the ids that should be ready."""
        folder = SAMPLES / "boards" / name
        self.write_bytes((folder / ".openagents" / "tasks.jsonl").read_bytes())
        self.project.config.write_bytes((folder / ".openagents" / "project.json").read_bytes())
        return (folder / "ready.txt").read_text().split()

    def write_session(self, session_id, todos, **fields):
        self.project.todos.mkdir(parents=True, exist_ok=True)
        record = {"sessionId": session_id, "agent": "claude", "todos": todos} | fields
        (self.project.todos / f"{session_id}.json").write_text(json.dumps(record))

    @property
    def data(self):
        return self.project.tasks.read_bytes()

    @property
    def tasks(self):
        """The stored tasks, less the times by field, which only a merge reads."""
        records = [r for r in _records(self.project.tasks) if not r["id"].startswith("deleted:")]
        return {r["id"]: {k: v for k, v in r.items() if k != "changedAt"} for r in records}

    @property
    def ledger(self):
        return _records(self.project.ledger) if self.project.ledger.exists() else []

    def session(self, session_id):
        return json.loads((self.project.todos / f"{session_id}.json").read_text())

    def statuses(self, session_id):
        return [todo["status"] for todo in self.session(session_id)["todos"]]

    def store(self, name=None, session=None, *, person=False, **options):
        return Store(self.project, Actor(name, session, person), **options)

    def run(self, *arguments, stdin="", lead=(), **options):
        """Run the real program in this project."""
        text = stdin if isinstance(stdin, str) else json.dumps(stdin)
        start = forking.run_afresh if lead else forking.run
        done = start([*lead, OA, *map(str, arguments)], text, **{"cwd": self.root} | options)
        if arguments[:1] == ("hook",):
            claude_contract.record(arguments[1:], stdin, done.stdout)
        return done

    def oa(self, *arguments, **options):
        """The JSON result of a command that must succeed."""
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def refused(self, *arguments, status=1, **options):
        """The error of a command that must fail, and leave the board as it was."""
        before = self.data
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == status, done.stdout + done.stderr
        error = json.loads(done.stdout)
        assert error["error"] and error["reason"] and error["remediation"]
        assert self.data == before
        return error

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="work"):
        """Commit everything, making the repository if there is none."""
        if not (self.root / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def _records(path):
    return [json.loads(text) for text in path.read_bytes().split(b"\n") if text.strip()]
