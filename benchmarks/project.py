"""An oa project on disk, written and changed from outside the product."""

import json
import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.tasks import Task, stamp

_SESSIONS, _AT_WORK, _STEPS = 50, 5, 6


class Project:
    def __init__(self, root: Path, tasks: list[Task]) -> None:
        self.root, self.tasks = root, tasks
        folder = root / ".openagents"
        self.board, self.todos = folder / "tasks.jsonl", folder / "local" / "todos"
        self.todos.mkdir(parents=True)
        (folder / "local" / ".gitignore").write_text("*\n")
        (folder / "project.json").write_text('{"version":1,"projectId":"bench","idPrefix":"bn"}\n')
        self.board.write_bytes(b"".join(map(_line, tasks)))
        for number in range(_SESSIONS):
            done = number if number < _AT_WORK else _STEPS
            self._add_session(f"recent-{number}", timedelta(minutes=number**2), done)

    def add_old_sessions(self, count: int) -> None:
        for number in range(count):
            done = _STEPS if number % 10 else 2
            self._add_session(f"old-{number}", timedelta(days=7, hours=number), done)

    def add_finished_sessions(self, count: int) -> None:
        """Adds sessions that did every step and ended, over the last ten days."""
        logs = self.todos.with_name("sessions")
        logs.mkdir(exist_ok=True)
        for number in range(count):
            age = timedelta(hours=2) + timedelta(days=10) * number / count
            self._add_session(f"finished-{number}", age, _STEPS)
            at = time.time() - age.total_seconds()
            kinds = ["start", "prompt", *["tool_start", "tool_end"] * 20, "stop", "end"]
            path = logs / f"finished-{number}.jsonl"
            path.write_text("".join(json.dumps({"kind": kind, "at": at}) + "\n" for kind in kinds))
            os.utime(path, (at, at))

    def add_ledger(self, lines: int) -> None:
        start = datetime.now(UTC) - timedelta(days=1, seconds=lines)
        with open(self.todos.with_name("ledger.jsonl"), "w") as file:
            for n in range(lines):
                file.write(
                    f'{{"ts":"{stamp(start + timedelta(seconds=n))}","user":"agent-{n % 7}",'
                    f'"event":"task.updated","desc":"priority 2 → 1","change":"{n:012x}",'
                    f'"task":"{self.tasks[n % len(self.tasks)]["id"]}",'
                    '"before":{"priority":2},"after":{"priority":1}}\n'
                )

    def _add_session(self, name: str, age: timedelta, done: int) -> None:
        moment = datetime.now(UTC) - age
        todos = [
            item | {"id": str(number), "priority": "medium"}
            for number, item in enumerate(todo_list(done, name), 1)
        ]
        record = {"sessionId": name, "agent": "claude", "title": f"Work of {name}", "todos": todos}
        path = self.todos / f"{name}.json"
        path.write_text(json.dumps(record | {"updatedAt": stamp(moment)}))
        os.utime(path, (moment.timestamp(), moment.timestamp()))


def todo_list(done: int, subject: str) -> list[dict[str, str]]:
    statuses = (["completed"] * done + ["in_progress"] + ["pending"] * _STEPS)[:_STEPS]
    return [
        {"content": f"Take step {number} of {subject}", "status": status}
        for number, status in enumerate(statuses, 1)
    ]


class Editor:
    """Changes one line of the board, by default the first ready task's, and renames it in."""

    def __init__(self, project: Project, index: int | None = None) -> None:
        index = len(project.tasks) // 2 if index is None else index
        self._path, self._task = project.board, project.tasks[index]
        data = self._path.read_bytes()
        start = data.index(b'{"id":"%s","title"' % self._task["id"].encode())
        self._head, self._tail = data[:start], data[data.index(b"\n", start) + 1 :]

    def retitle(self, title: str, *, sync: bool = False) -> float:
        """Returns the time of the rename. `sync` keeps the disk's work ahead of that moment."""
        temporary = self._path.parent.with_name("next.jsonl")
        with open(temporary, "wb") as file:
            file.writelines((self._head, _line(self._task | {"title": title}), self._tail))
            if sync:
                file.flush()
                os.fsync(file.fileno())
        now = time.perf_counter()
        temporary.replace(self._path)
        return now


def _line(task: Task) -> bytes:
    return json.dumps(task, separators=(",", ":")).encode() + b"\n"
