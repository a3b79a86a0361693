"""One plan of any size, written in each format that `oa import` reads.

Tasks come in groups of ten: a container and nine parts. The first three parts are finished, and
every second part waits on the one before it.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

GROUP = 10
_WHEN = "2026-03-01T09:00:00Z"
_TEXT = "Keep the old behaviour for saved baskets, and add a test of the rounding."


class Entry(NamedTuple):
    number: int
    group: int
    part: int
    """0 for the container."""

    @property
    def title(self) -> str:
        return f"Rework part {self.part} of the checkout for region {self.group}"

    @property
    def done(self) -> bool:
        return 1 <= self.part <= 3

    @property
    def waits(self) -> bool:
        return self.part > 0 and self.part % 2 == 0

    @property
    def container(self) -> int:
        return self.number - self.part


def entries(size: int) -> Iterator[Entry]:
    return (Entry(n + 1, n // GROUP + 1, n % GROUP) for n in range(size))


def _markdown(folder: Path, size: int) -> Path:
    lines = ["# Plan"]
    for e in entries(size):
        if e.part:
            lines += [f"- [{'x' if e.done else ' '}] {e.group}.{e.part} {e.title}", f"  - {_TEXT}"]
            if e.waits:
                lines.append(f"  - Depends on: {e.group}.{e.part - 1}")
        else:
            lines += ["", f"## {e.group}. {e.title}", "", _TEXT, ""]
    return _saved(folder / "tasks.md", "\n".join(lines))


def _taskmaster(folder: Path, size: int) -> Path:
    tasks: list[dict[str, Any]] = []
    for e in entries(size):
        row = {"id": e.part or e.group, "title": e.title, "description": _TEXT}
        row |= {"status": "done" if e.done else "pending"}
        row |= {"dependencies": [e.part - 1] if e.waits else []}
        if e.part:
            tasks[-1]["subtasks"].append(row)
        else:
            tasks.append(row | {"priority": "high", "subtasks": []})
    return _saved(folder / "tasks.json", json.dumps({"master": {"tasks": tasks}}, indent=2))


def _backlog(folder: Path, size: int) -> Path:
    (folder / "tasks").mkdir()
    for e in entries(size):
        key = f"{e.group}.{e.part}" if e.part else str(e.group)
        after = f"\n  - TASK-{e.group}.{e.part - 1}" if e.waits else " []"
        text = (
            f"---\nid: TASK-{key}\ntitle: {e.title}\nstatus: {'Done' if e.done else 'To Do'}\n"
            f"assignee: []\ncreated_date: '2026-03-01 09:00'\nlabels: []\ndependencies:{after}\n"
            "---\n\n## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n"
            f"{_TEXT}\n<!-- SECTION:DESCRIPTION:END -->\n"
        )
        _saved(folder / "tasks" / f"task-{key} - Rework.md", text)
    return folder


def _github(folder: Path, size: int) -> Path:
    issues = [
        {
            "number": e.number,
            "title": e.title,
            "body": f"{_TEXT}\n\nDepends on #{e.number - 1}" if e.waits else _TEXT,
            "state": "CLOSED" if e.done else "OPEN",
            "labels": [{"name": "prio:p1"}],
            "createdAt": _WHEN,
            "parent": {"number": e.container} if e.part else None,
        }
        for e in entries(size)
    ]
    return _saved(folder / "issues.json", json.dumps(issues[::-1]))


def _array(folder: Path, size: int) -> Path:
    rows = [
        {
            "key": e.number,
            "title": e.title,
            "description": _TEXT,
            "done": e.done,
            "after": [e.number - 1] if e.waits else [],
            "parent": e.container if e.part else None,
        }
        for e in entries(size)
    ]
    return _saved(folder / "tasks.json", json.dumps(rows))


def _beads(folder: Path, size: int) -> Path:
    lines = []
    for e in entries(size):
        links = [{"depends_on_id": f"bd-{e.container}", "type": "parent-child"}] if e.part else []
        if e.waits:
            links.append({"depends_on_id": f"bd-{e.number - 1}", "type": "blocks"})
        issue = {"id": f"bd-{e.number}", "title": e.title, "description": _TEXT, "priority": 1}
        issue |= {"status": "closed" if e.done else "open", "issue_type": "task"}
        lines.append(json.dumps(issue | {"created_at": _WHEN, "dependencies": links}))
    return _saved(folder / "issues.jsonl", "\n".join(lines))


def _under_headings(size: int, container: str, task: Callable[[Entry], list[str]]) -> str:
    lines = ["# Plan"]
    for e in entries(size):
        lines += task(e) if e.part else [f"## {container} {e.group}: {e.title}"]
    return "\n".join(lines)


def _stepped(folder: Path, size: int) -> Path:
    def task(e: Entry) -> list[str]:
        link = [f"**Depends on**: Task {e.number - 1}"] if e.waits else []
        step = f"- [{'x' if e.done else ' '}] **Step 1: {_TEXT}**"
        return [f"### Task {e.number}: {e.title}", *link, step]

    return _saved(folder / "plan.md", _under_headings(size, "Chunk", task))


def _bmad(folder: Path, size: int) -> Path:
    def story(e: Entry) -> list[str]:
        link = [f"**Prerequisites:** Story {e.group}.{e.part - 1}"] if e.waits else []
        return [f"### Story {e.group}.{e.part}: {e.title}", _TEXT, *link]

    done = [f"  {e.group}-{e.part}-rework: done" for e in entries(size) if e.done]
    _saved(folder / "sprint-status.yaml", "\n".join(["development_status:", *done]))
    return _saved(folder / "epics.md", _under_headings(size, "Epic", story))


def _gsd(folder: Path, size: int) -> Path:
    lines = [f"- [{'x' if e.done else ' '}] **Phase {e.number}: Rework**" for e in entries(size)]
    for e in entries(size):
        after = f"Phase {e.number - 1}" if e.waits else "Nothing"
        lines += [f"### Phase {e.number}: {e.title}", f"**Goal**: {_TEXT}"]
        lines.append(f"**Depends on**: {after}")
    return _saved(folder / "ROADMAP.md", "\n".join(lines))


def _cursor(folder: Path, size: int) -> Path:
    lines = ["---", "todos:"]
    for e in entries(size):
        lines += [f"  - id: t{e.number}", f"    content: {e.title}"]
        lines.append(f"    status: {'completed' if e.done else 'pending'}")
        lines += [f"    dependencies: [t{e.number - 1}]"] if e.waits else []
    return _saved(folder / "a.plan.md", "\n".join([*lines, "---", _TEXT]))


def _ralph(folder: Path, size: int) -> Path:
    stories = [
        {"id": f"US-{e.number}", "title": e.title, "description": _TEXT, "priority": e.number}
        | {"passes": e.done, "dependsOn": [f"US-{e.number - 1}"] if e.waits else []}
        for e in entries(size)
    ]
    return _saved(folder / "prd.json", json.dumps({"userStories": stories}))


def _csv(folder: Path, size: int) -> Path:
    lines = ["Issue key,Summary,Description,Status,Parent key,Blocked by"]
    for e in entries(size):
        links = f"{f'T-{e.container}' if e.part else ''},{f'T-{e.number - 1}' if e.waits else ''}"
        lines.append(f'T-{e.number},{e.title},"{_TEXT}",{"Done" if e.done else "To Do"},{links}')
    return _saved(folder / "jira.csv", "\n".join(lines))


def _saved(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


WRITERS: dict[str, Callable[[Path, int], Path]] = {
    "Markdown": _markdown,
    "steps": _stepped,
    "Cursor": _cursor,
    "GSD": _gsd,
    "BMAD": _bmad,
    "Ralph": _ralph,
    "CSV": _csv,
    "Taskmaster": _taskmaster,
    "Backlog.md": _backlog,
    "GitHub issues": _github,
    "a plain array": _array,
    "beads": _beads,
}
"""Each writes the plan into a folder, and returns the path to import."""
FLAT = ("Cursor", "GSD", "Ralph")
"""The formats that have no containers."""
