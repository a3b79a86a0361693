"""Backlog.md, which keeps one Markdown file a task."""

import json
from pathlib import Path

from benchmarks import install
from benchmarks.peers.peer import Arguments, Peer
from benchmarks.tasks import Task, blockers

_STATUSES = {"in_progress": "In Progress", "closed": "Done"}
_PRIORITIES = ("high", "high", "medium", "low", "low")


class Backlog(Peer):
    name = "Backlog.md"
    board_arguments = ("board",)
    ready_arguments = ("task", "list", "--ready", "--json")
    started_arguments = ("task", "list", "--status", "In Progress", "--json")

    @staticmethod
    def locate() -> Path:
        return install.from_npm("backlog.md", "backlog")

    def load(self) -> None:
        self.run("init", "bench", "--defaults", "--no-git", "--integration-mode", "none")
        folder = self.box.root / "backlog" / "tasks"
        for number, task in enumerate(self.tasks, 1):
            name = f"task-{number} - {task['title'].replace(' ', '-')}.md"
            (folder / name).write_text(self._markdown(number, task))

    def claim_arguments(self, number: int) -> Arguments:
        return "task", "edit", str(number), "--status", "In Progress", "--assignee", "worker"

    def create_arguments(self, title: str) -> Arguments:
        return "task", "create", title

    def _markdown(self, number: int, task: Task) -> str:
        fields = {
            "id": f"TASK-{number}",
            "title": task["title"],
            "status": _STATUSES.get(task["status"], "To Do"),
            "assignee": [task["assignee"]] if "assignee" in task else [],
            "created_date": task["createdAt"][:16].replace("T", " "),
            "labels": task["labels"],
            "dependencies": [f"TASK-{self.numbers[key]}" for key in blockers(task)],
            "priority": _PRIORITIES[task["priority"]],
            "ordinal": number * 1000,
        }
        head = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        return (
            f"---\n{head}---\n\n## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n"
            f"{task['description']}\n<!-- SECTION:DESCRIPTION:END -->\n"
        )
