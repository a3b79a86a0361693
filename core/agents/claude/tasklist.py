"""Follows Claude Code's TODO list through its tools, and through the files that a team shares."""

import json
from pathlib import Path
from typing import Any

from oa_tui.core.agents.payloads import as_todos, list_in
from oa_tui.core.base.files import disk
from oa_tui.core.sessions.observation import Json, ListChange


def change_by(tool: str, given: Json, response: Any) -> ListChange | None:
    """Returns what a finished tool call did to the list, if anything."""
    answer = response if isinstance(response, dict) else {}
    task = answer.get("task")
    if tool == "TodoWrite":
        return list_in(given, "todos")
    if tool == "TaskCreate":
        if not isinstance(task, dict) or "id" not in task:
            raise ValueError("its response has no task with an id")
        subject = task.get("subject") or given.get("subject")
        return _one_task(str(task["id"]), {"subject": subject, "status": "pending"})
    if tool == "TaskGet" and isinstance(task, dict) and "id" in task:
        return _one_task(str(task["id"]), task)
    if tool == "TaskUpdate" and answer.get("success", True) is True:
        if "taskId" not in given:
            raise ValueError("its input has no taskId")
        return _one_task(str(given["taskId"]), given)
    if tool == "TaskList" and answer.get("tasks") != []:
        return _all_tasks(list_in(answer, "tasks", "subject")([]))
    return None


def change_by_team(home: Path, session: str) -> ListChange | None:
    """Returns what teammates in other panes have done, whose hooks name sessions of their own."""
    tasks = read_files(files_in(home, f"session-{session[:8]}"))
    return _all_tasks(tasks) if tasks else None


def files_in(home: Path, list_name: str) -> list[Path]:
    if "/" in list_name:
        return []
    folder = home / "tasks" / list_name
    return [folder / name for name in disk.listing(folder, ".json")]


def read_files(files: list[Path]) -> list[Json]:
    """Returns the tasks in those files that can be read, in the order of their numbers."""
    tasks = [disk.parsed(file, json.loads, disk.MAX_SMALL) for file in files]
    return in_order(as_todos(tasks, "subject"))


def in_order(tasks: list[Json]) -> list[Json]:
    numbered = [task for task in tasks if task.get("id")]
    return sorted(numbered, key=lambda task: (len(task["id"]), task["id"]))


def _one_task(task_id: str, given: Json) -> ListChange:
    """Returns the change that creates, edits or deletes a task. None is made without its words."""
    names = {"subject": "content", "status": "status"}
    fields = {ours: str(given[theirs]) for theirs, ours in names.items() if given.get(theirs)}

    def change(items: list[Json]) -> list[Json]:
        if "content" in fields and all(item.get("id") != task_id for item in items):
            items = [*items, {"id": task_id, "status": "pending"}]
        items = [item | fields if item.get("id") == task_id else item for item in items]
        return [item for item in items if item.get("status") != "deleted"]

    return change


def _all_tasks(tasks: list[Json]) -> ListChange:
    """Returns the change to a whole list. Completed tasks stay, as Claude Code deletes them."""
    listed = {task.get("id") for task in tasks}
    return lambda items: [
        *(i for i in items if i.get("status") == "completed" and i.get("id") not in listed),
        *tasks,
    ]
