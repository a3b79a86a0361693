"""Taskwarrior, which has commands and no board."""

import json
import re
import shutil
from pathlib import Path
from uuid import UUID

from benchmarks.failure import MeasurementError
from benchmarks.peers.peer import Arguments, Peer
from benchmarks.tasks import Task, blockers


class Taskwarrior(Peer):
    name = "Taskwarrior"
    ready_arguments = ("+READY", "export")
    started_arguments = ("+ACTIVE", "export")

    @staticmethod
    def locate() -> Path:
        if not (path := shutil.which("task")):
            raise MeasurementError("task is not on PATH")
        return Path(path)

    def load(self) -> None:
        (self.box.root / ".task").mkdir()
        (self.box.root / ".taskrc").write_text("data.location=~/.task\nconfirmation=off\n")
        self.run("import", stdin=json.dumps([self._record(task) for task in self.tasks]))

    def claim_arguments(self, number: int) -> Arguments:
        return _uuid(number), "start"

    def create_arguments(self, title: str) -> Arguments:
        return "add", title

    def _record(self, task: Task) -> dict[str, object]:
        created = re.sub(r"[-:]|\.\d+", "", task["createdAt"])
        note = {"entry": created, "description": task["description"]}
        record = {
            "uuid": _uuid(self.numbers[task["id"]]),
            "description": task["title"],
            "status": "completed" if task["status"] == "closed" else "pending",
            "entry": created,
            "start": task["status"] == "in_progress" and created,
            "end": task["status"] == "closed" and created,
            "priority": "HHMLL"[task["priority"]],
            "tags": task["labels"],
            "depends": [_uuid(self.numbers[key]) for key in blockers(task)],
            "annotations": task["description"] and [note],
        }
        return {key: value for key, value in record.items() if value}


def _uuid(number: int) -> str:
    return str(UUID(int=(0xA0000000 + number) << 96, version=4))
