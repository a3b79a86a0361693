"""A task's steps: its holder's TODO list, which stays on the task when the claim ends."""

from collections.abc import Iterable, Sequence

from oa_tui.core.base.text import indented
from oa_tui.core.sessions import items
from oa_tui.core.sessions.items import Json

StepName = tuple[str, int]
"""A step's words, and how many steps before it in its list have the same."""


def names_of(contents: Iterable[str]) -> list[StepName]:
    names: list[StepName] = []
    times: dict[str, int] = {}
    for content in contents:
        names.append((content, times.get(content, 0)))
        times[content] = times.get(content, 0) + 1
    return names


def steps(kept: Sequence[Json], todos: Sequence[Json], earlier: Iterable[str] = ()) -> list[Json]:
    """Returns a task's steps, from those kept on it and from its holder's list.

    `earlier` holds the text of items that were about the holder's earlier work. A holder that has
    made a list has planned the rest anew, so of the kept steps only the finished ones stay.
    """
    unrelated = set(earlier) - {step["content"] for step in kept}
    own = [
        {"content": str(item["content"]), "status": items.status_of(item)}
        for item in todos
        if item["content"] not in unrelated
    ]
    if not own:
        return list(kept)
    listed = {step["content"] for step in own}
    done = [s for s in kept if s["status"] in items.FINISHED and s["content"] not in listed]
    return [*done, *own]


def set_down(checklist: Sequence[Json]) -> list[Json]:
    """Returns a task's steps as they are kept once no one is working on them."""
    return [s | {"status": "pending"} if s["status"] == "in_progress" else s for s in checklist]


def as_lines(checklist: Sequence[Json]) -> list[str]:
    return [indented(f"- [{items.status_of(step)}] {step['content']}") for step in checklist]


def left_by_others(task: str, checklist: Sequence[Json]) -> str:
    """Returns what to tell the next holder of a task that someone has begun."""
    if all(step["status"] == "pending" for step in checklist):
        tail = "Check whether any is done already, and make the others your own TODO list."
        return "\n".join([f"{task} comes with these steps:", *as_lines(checklist), tail])
    head = f"Work on {task} was begun earlier. Its steps so far:"
    tail = "Check what is done, put the unfinished ones in your own TODO list, and carry on."
    return "\n".join([head, *as_lines(checklist), tail])


def reminder(record: Json) -> str:
    """Returns what to tell an agent that has lost its memory of its task and its list."""
    lines = []
    if task := record.get("taskId"):
        title = f' "{record["taskTitle"]}"' if record.get("taskTitle") else ""
        lines.append(indented(f"You hold the oa task {task}{title}. `oa show` explains it."))
    checklist = steps(record.get("taskSteps") or (), record["todos"], record.get("earlier") or ())
    if items.unfinished(checklist):
        lines += ["Your steps so far:", *as_lines(checklist)]
    return "\n".join(lines)
