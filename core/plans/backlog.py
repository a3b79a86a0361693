"""Reads a Backlog.md folder: one Markdown file a task, with its fields in YAML front matter."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from oa_tui.core.files import disk
from oa_tui.core.models.base import Json, reading
from oa_tui.core.plans import saved, values
from oa_tui.core.plans.model import Item, Plan

_FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive")
_FIELDS = {
    *("id", "title", "status", "assignee", "created_date", "updated_date", "completed_date"),
    *("labels", "dependencies", "priority", "type", "parent_task_id", "parent", "milestone"),
    *("references", "documentation", "ordinal", "subtasks"),
}
_SECTIONS = {
    "description": "description",
    "acceptance criteria": "acceptanceCriteria",
    "definition of done": "acceptanceCriteria",
    "implementation plan": "design",
    "implementation notes": "notes",
    "notes": "notes",
    "final summary": "closeReason",
    "comments": "comments",
}
_MARKER = re.compile(r"\s*<!-- ([A-Z_:]+):(BEGIN|END) -->\s*")
_MOST_FRONT_MATTER = 16_000
"""In characters. This also bounds its depth, on which the YAML library has no limit."""
_READ_AHEAD = 500
"""How many files the disk is asked for at once."""
# This loader keeps every value as text, so `1.10` and `no` stay as they were written.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def recognises(text: str) -> bool:
    """Tells whether a text is one task's file."""
    front = saved.front_matter(text)[0]
    return all(re.search(rf"(?m)^{name}:", front) for name in ("id", "title", "status"))


def home(path: Path) -> Path | None:
    """Returns the Backlog.md folder that a path is, is the tasks of, or holds."""
    places = [path / "backlog", path / ".backlog", path]
    if path.name == "tasks":
        places.insert(0, path.parent)
    found = (p for p in places if (p / "tasks").is_dir() or (p / "completed").is_dir())
    return next(found, None)


def read_folder(folder: Path) -> Plan:
    return read(file for part in _FOLDERS for file in _files(folder, part))


def _files(folder: Path, part: str) -> Iterator[tuple[str, bytes]]:
    inner = folder / part
    names = [n for n in disk.listing(inner, ".md", strict=True) if n.lower() != "readme.md"]
    for start in range(0, len(names), _READ_AHEAD):
        paths = {name: inner / name for name in names[start : start + _READ_AHEAD]}
        for path in paths.values():
            _ask_for(path)
        for name, path in paths.items():
            yield f"{part}/{name}", disk.read(path, disk.MAX_SMALL) or b""


def _ask_for(path: Path) -> None:
    """Has the system start to fetch a file, so that those not in memory are not awaited in turn."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # Reading the file reports it.
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                os.posix_fadvise(descriptor, 0, disk.MAX_SMALL, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)


def read(files: Iterable[tuple[str, bytes]]) -> Plan:
    """Reads tasks' files, each with its path inside the folder."""
    plan, fronts = Plan("backlog"), dict[Item, Json]()
    for name, data in files:
        with reading(name):
            front_text, body = saved.front_matter(saved.text(saved.unfenced(saved.as_utf8(data))))
            if not front_text and re.match(r"\s*---\s*\w+:", body):
                raise ValueError("its front matter has no end")
            if not front_text:
                plan.notes.append(f"{name}: skipped: it has no front matter")
                continue
            front = _front(front_text)
            key = _key(values.text(front.get("id"), "id"))
            item = Item(key, _fields(front, body, name, plan.notes))
            item.after = list(map(_key, values.names(front.get("dependencies"), "dependencies")))
            parent = front.get("parent_task_id") or front.get("parent")
            front["parent"] = _key(values.text(parent, "parent_task_id"))
        fronts[item] = front
    # A number is used again once its task is archived, and links then mean the newer one.
    by_key = {item.key: item for item in reversed(fronts) if item.key}
    by_number = {_number(key): item for key, item in by_key.items()}

    def find(key: str) -> Item | None:
        """A link may use the prefix that the project had earlier."""
        return by_key.get(key) or by_number.get(_number(key))

    for item, front in fronts.items():
        named = front["parent"] or item.key.rpartition(".")[0]
        item.parent = find(named) if named else None
        item.blockers = [found for key in item.after if (found := find(key))]
        item.after = [key for key in item.after if not find(key)]
    plan.items = sorted(fronts, key=lambda i: [n.zfill(12) for n in _number(i.key).split(".")])
    plan.notes += values.left_out(fronts.values(), _FIELDS)
    return plan


def _key(text: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", text.strip().upper())


def _number(key: str) -> str:
    return key.rpartition("-")[2]


def _front(text: str) -> Json:
    if len(text) > _MOST_FRONT_MATTER:
        raise ValueError(f"its front matter is over {_MOST_FRONT_MATTER:,} characters")
    # Backlog.md takes a bare @name, which YAML does not.
    text = re.sub(r"(?m)^((?:assignee|reporter):.*|\s*- @\S+)$", lambda m: _without_at(m[0]), text)
    try:
        front: Any = yaml.load(text, _LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        raise ValueError(f"its front matter is not valid YAML{where}") from None
    if not isinstance(front, dict):
        raise ValueError("its front matter is not a list of fields")
    for name in _FIELDS & front.keys():
        entries = front[name] if isinstance(front[name], list) else [front[name]]
        if not all(isinstance(entry, str) for entry in entries):
            raise ValueError(f"{name} should be text, or a list of texts")
    return {name: value for name, value in front.items() if value not in ("null", "~")}


def _without_at(line: str) -> str:
    return re.sub(r"(?<=[\s\[,])@", "", line)


def _fields(front: Json, body: str, name: str, notes: list[str]) -> Json:
    def listed(*keys: str) -> list[str]:
        return [entry for key in keys for entry in values.names(front.get(key), key)]

    fields: Json = {"title": values.title(front.get("title")), **_sections(body)}
    if references := listed("references", "documentation"):
        links = f"References:\n{values.prose(references, 'references')}"
        fields["description"] = values.paragraphs(fields.get("description", ""), links)
    if comments := fields.get("comments"):
        fields["comments"] = [{"text": comments, "author": "backlog"}]
    fields["labels"] = list(dict.fromkeys(listed("labels", "milestone")))
    fields["assignee"] = next((person.lstrip("@") for person in listed("assignee")), None)
    fields["createdAt"] = values.time(front.get("created_date"), "created_date")
    fields["updatedAt"] = values.time(front.get("updated_date"), "updated_date")
    fields["closedAt"] = values.time(front.get("completed_date"), "completed_date")
    fields |= values.task_type(listed("type", "labels"))
    fields |= values.priority(front.get("priority"), name, notes)
    fields |= _status(front, name, notes)
    if fields["status"] != "closed" and (summary := fields.pop("closeReason", "")):
        fields["notes"] = values.paragraphs(fields.get("notes", ""), summary)
    return values.given(fields)


def _status(front: Json, name: str, notes: list[str]) -> Json:
    """Returns the status, on which the file's folder has the last word."""
    folder = name.partition("/")[0]
    if folder == "tasks" or "/" not in name:
        return values.status(front.get("status"), name, notes)
    if folder == "drafts":
        return values.held("A draft")
    status = values.known_status(values.text(front.get("status"), "status"))
    if status in (values.DONE, values.WONT_DO):
        return status
    return values.DONE if folder == "completed" else values.WONT_DO


def _sections(body: str) -> dict[str, str]:
    """Sorts a body's lines into fields. A heading inside a fenced section is part of its text."""
    lines: dict[str, list[str]] = {}
    field, fenced_by = "description", None
    for line in body.split("\n"):
        if marker := _MARKER.fullmatch(line):
            if marker[2] == "BEGIN":
                fenced_by = fenced_by or marker[1]
            elif marker[1] == fenced_by:
                fenced_by = None
            continue
        if line.startswith("## ") and not fenced_by:
            heading = line[3:].strip().lower().removesuffix(" (optional)")
            field = _SECTIONS.get(heading, field)
            if heading in _SECTIONS and not "".join(lines.get(field, ())).strip():
                continue
        lines.setdefault(field, []).append(line)
    return {field: "\n".join(text).strip() for field, text in lines.items()}
