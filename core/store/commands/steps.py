"""Settles the steps that were still open when a task closed."""

from collections.abc import Sequence

from oa_tui.core.base.text import headline, shorten
from oa_tui.core.sessions import items
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import MAX_TITLE, Task


def follow_up(draft: Draft, task_id: str, contents: Sequence[str]) -> list[Task]:
    """Makes a task of each of these open steps."""
    task, made = draft.task(task_id), []
    for step in items.unfinished(task.steps):
        if step["content"] in contents and step["content"].strip():
            title = shorten(headline(step["content"]), MAX_TITLE // 2)
            fields = {"title": title, "priority": min(max(task.priority, 0), 4)}
            if title != step["content"]:
                fields["description"] = step["content"]
            link = {"id": task.id, "type": "discovered-from"}
            made.append(tasks.create(draft, fields | {"deps": [link]}))
    drop(draft, task_id)
    return made


def drop(draft: Draft, task_id: str) -> Task:
    """Cancels a task's open steps."""
    steps = draft.task(task_id).steps
    still_open = items.unfinished(steps)
    cancelled = [step | {"status": "cancelled"} if step in still_open else step for step in steps]
    return draft.set(task_id, {"steps": cancelled})
