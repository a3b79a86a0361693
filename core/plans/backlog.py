"""Reads a Backlog.md folder: one Markdown file a task, with its fields in YAML front matter."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.files import disk
from oa_tui.core.base.model import Json, reading
from oa_tui.core.plans import frontmatter, saved, values
from oa_tui.core.plans.model import Item, Plan, check_size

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
_READ_AHEAD = 500
"""How many files the disk is asked for at once."""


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
    files = (file for part in _FOLDERS for file in _files(folder, part))
    return read(files, _own_statuses(folder))


def _own_statuses(folder: Path) -> dict[str, Json]:
    """Returns what each of a project's own statuses means, by its place in `config.yml`."""
    data = disk.read(folder / "config.yml", _MOST_FRONT_MATTER)
    with reading("config.yml"):
        config = frontmatter.fields(saved.text(data)) if data else {}
        names = [name.casefold() for name in values.names(config.get("statuses"), "statuses")]
        default = values.text(config.get("default_status"), "default_status").casefold()
    first = names.index(default) if default in names else 0
    meanings = dict.fromkeys(names[first:], values.STARTED)
    meanings |= dict.fromkeys(names[first : first + 1], values.OPEN)
    # Words that we know mean what they say. Of the others, the last is the finished one.
    if len(names) > first + 1 and values.DONE not in map(values.known_status, names):
        meanings[names[-1]] = values.DONE
    return {name: fields for name, fields in meanings.items() if not values.known_status(name)}


def _files(folder: Path, part: str) -> Iterator[tuple[str, bytes]]:
    inner = folder / part
    names = [n for n in disk.listing(inner, ".md", strict=True) if n.lower() != "readme.md"]
    check_size(len(names))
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


def read(files: Iterable[tuple[str, bytes]], statuses: Mapping[str, Json] = {}) -> Plan:
    """Reads tasks' files, each with its path inside the folder. A broken one is named."""
    plan, fronts = Plan("backlog", has_lasting_keys=True), dict[Item, Json]()
    for name, data in files:
        try:
            item, front = _read_task(name, data, statuses, plan.notes)
            fronts[item] = front
        except ValueError as error:
            plan.notes.append(f"{name}: skipped: {error}")
            plan.unread += 1
    # A number is used again once its task is archived, and links then mean the newer one.
    by_key = {item.key: item for item in reversed(fronts) if item.key}
    by_number = {_number(key): item for key, item in by_key.items()}

    def find(key: str) -> Item | None:
        """Finds the task that a link names. It may use the project's earlier prefix."""
        return by_key.get(key) or by_number.get(_number(key))

    for item, front in fronts.items():
        named = front["parent"] or item.key.rpartition(".")[0]
        item.parent = find(named) if named else None
        item.blockers = [found for key in item.after if (found := find(key))]
        item.after = [key for key in item.after if not find(key)]
    plan.items = sorted(fronts, key=lambda i: [n.zfill(12) for n in _number(i.key).split(".")])
    plan.notes += values.left_out(fronts.values(), _FIELDS)
    return plan


def _read_task(
    name: str, data: bytes, statuses: Mapping[str, Json], notes: list[str]
) -> tuple[Item, Json]:
    front_text, body = saved.front_matter(saved.text(data))
    if not front_text and re.match(r"\s*---\s*\w+:", body):
        raise ValueError("its front matter has no end")
    if not front_text:
        raise ValueError("it has no front matter")
    front = _front(front_text)
    status = _status(front, name, statuses, notes)
    item = Item(_key(values.text(front.get("id"), "id")), _fields(front, body, name, status, notes))
    item.after = list(map(_key, values.names(front.get("dependencies"), "dependencies")))
    parent = front.get("parent_task_id") or front.get("parent")
    return item, front | {"parent": _key(values.text(parent, "parent_task_id"))}


def _key(text: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", text.strip().upper())


def _number(key: str) -> str:
    return key.rpartition("-")[2]


def _front(text: str) -> Json:
    if len(text) > _MOST_FRONT_MATTER:
        raise ValueError(f"its front matter is over {_MOST_FRONT_MATTER:,} characters")
    # Backlog.md takes a bare @name, which YAML does not.
    text = re.sub(r"(?m)^((?:assignee|reporter):.*|\s*- @\S+)$", lambda m: _without_at(m[0]), text)
    front = frontmatter.fields(text)
    for name in _FIELDS & front.keys():
        entries = front[name] if isinstance(front[name], list) else [front[name]]
        if not all(isinstance(entry, str) for entry in entries):
            raise ValueError(f"{name} should be text, or a list of texts")
    return front


def _without_at(line: str) -> str:
    return re.sub(r"(?<=[\s\[,])@", "", line)


def _fields(front: Json, body: str, name: str, status: Json, notes: list[str]) -> Json:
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
    fields |= status
    if fields["status"] != "closed" and (summary := fields.pop("closeReason", "")):
        fields["notes"] = values.paragraphs(fields.get("notes", ""), summary)
    return values.given(fields)


def _status(front: Json, name: str, own: Mapping[str, Json], notes: list[str]) -> Json:
    """Returns the status, on which the file's folder has the last word."""
    folder = name.partition("/")[0]
    word = values.text(front.get("status"), "status").strip()
    if folder == "tasks" or "/" not in name:
        return own.get(word.casefold()) or values.status(word, name, notes)
    if folder == "drafts":
        return values.held("A draft")
    status = own.get(word.casefold()) or values.known_status(word)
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
