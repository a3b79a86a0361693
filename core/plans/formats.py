"""Works out which format a file is in, and has that format's module read it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from oa_tui.core.errors import OaError, invalid
from oa_tui.core.files import disk, jsontext
from oa_tui.core.models.base import reading
from oa_tui.core.plans import array, beads, boards, github, saved, taskmaster
from oa_tui.core.plans.model import DESCRIBED, Format, Plan, Records
from oa_tui.core.text import some

_JSON_START = re.compile(rb'\s*(?:\{|\[[\s\[]*+[{"]|\[\s*\]\s*\Z|\[\s*\Z)')
_LIST_NAMES = ("tasks", "todos", "issues", "items", "plan", "steps")
_KNOWN = (
    "oa reads a Markdown list, Taskmaster's tasks.json, a Backlog.md folder, GitHub issues as "
    "JSON, a JSON array of tasks, beads issues, a tasks.jsonl and its own export."
)

Rows = list[tuple[str, Any]]
"""Each entry of a JSON file with its place. One that cannot be parsed is its error."""


def read_path(path: Path, named: Format | None = None) -> Plan | Records:
    """Reads a file, or a Backlog.md folder."""
    if not path.is_dir():
        if (data := disk.read(path)) is None:
            raise OaError("not_found", f"There is no file {path}.", "Check the path.")
        return read(data, named)
    from oa_tui.core.plans import backlog

    if named not in (None, "backlog") or (home := backlog.home(path.resolve())) is None:
        reason = f"{path} is a folder, and has no Backlog.md tasks in it."
        raise invalid(reason, "Name the plan's own file.", check="format")
    return _with_tasks(backlog.read_folder(home))


def read(data: bytes, named: Format | None = None) -> Plan | Records:
    """Reads a file's bytes, in the format that is named or else the one that they are in."""
    with reading("The file"):
        data = saved.unfenced(saved.as_utf8(data))
    if not data.strip():
        raise invalid("The file is empty.", "Check the command that wrote it.")
    if named in ("markdown", "backlog") or not (named or _is_json(data)):
        return _with_tasks(_read_text(data, named))
    return _with_tasks(_read_json(data, named))


def _with_tasks(found: Plan | Records) -> Plan | Records:
    """Refuses a file that gave no task. An empty list, or an export of an empty board, is fine."""
    if isinstance(found, Records):
        has_tasks = bool(found.tasks or found.backup)
    else:
        has_tasks = bool(found.items)
    if has_tasks or not (found.notes or found.format == "markdown"):
        return found
    if found.format == "markdown":
        raise invalid("The file is not JSON, and has no list in it.", _KNOWN, check="no_list")
    raise invalid(f"Nothing in the file is a task: {found.notes[0]}.", _KNOWN, check="format")


def _is_json(data: bytes) -> bool:
    """Tells JSON from text. JSON Lines may begin with a damaged line, or a conflict marker."""
    if _JSON_START.match(data):
        return True
    lines = [line for line in data.split(b"\n", 200)[:200] if line.strip()]
    objects = sum(line.startswith(b'{"') for line in lines)
    return objects > 0 and objects * 3 >= len(lines) and b"```" not in data


def _read_text(data: bytes, named: Format | None) -> Plan:
    with reading("The file"):
        text = saved.text(data)
    if named == "backlog" or (named is None and saved.front_matter(text)[0]):
        from oa_tui.core.plans import backlog

        if named or backlog.recognises(text):
            return backlog.read([("The file", data)])
    from oa_tui.core.plans import markdown

    if (
        named is None
        and re.search(r'(?m)^[ \t]*(?:\[?\{.*)?"title"\s*:', text)
        and "```" not in text
    ):
        reason = "The file has JSON in it, but begins with something else."
        raise invalid(reason, "Remove what comes before the JSON.", check="format")
    return markdown.read(text)


def _read_json(data: bytes, named: Format | None) -> Plan | Records:
    try:
        document = _parsed(data)
    except ValueError as error:
        if boards.EXPORT_START.match(data):
            raise invalid(f"The export: {error}.", "Export again.", check="schema") from None
        return _read_rows(_pages(data) or _lines(data, error), named, data)
    if boards.is_export(document):
        return boards.read_export(document)
    is_a_task = isinstance(document, dict) and {"id", "title"} <= document.keys()
    if named == "taskmaster" or (not named and not is_a_task and taskmaster.recognises(document)):
        return taskmaster.read(document)
    if isinstance(document, list) or not is_a_task:
        return _read_rows(_numbered(_list_in(document)), named)
    return _read_rows([("line 1", document)], named, jsontext.compact(document).encode())


def _parsed(data: bytes) -> Any:
    """Parses a document. Half a surrogate pair is replaced, as it will be once it is stored."""
    document = jsontext.loads(data)
    if b"\\ud" not in data and b"\\uD" not in data:
        return document
    units = json.dumps(document, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return json.loads(units.decode("utf-16", "replace"))


def _numbered(entries: list[Any]) -> Rows:
    return [(f"item {number}", entry) for number, entry in enumerate(entries, 1)]


def _list_in(document: Any) -> list[Any]:
    """Returns the tasks of a document: itself, or its one list under a name such as `tasks`."""
    if isinstance(document, list):
        is_pages = all(isinstance(page, list) and _has_objects(page) for page in document)
        return [entry for page in document for entry in page] if is_pages else document
    members = document if isinstance(document, dict) else {}
    lists = [name for name in _LIST_NAMES if isinstance(members.get(name), list)]
    if len(lists) > 1:
        reason = f"The file has several lists that could be its tasks: {some(lists)}."
        raise invalid(reason, "Save the one that you mean in a file of its own.", check="format")
    if lists:
        return list(members[lists[0]])
    if "title" in members or beads.recognises(members):
        return [members]
    found = f"its members are {some(list(members))}" if members else "it is not a list"
    raise invalid(f"The file is JSON, but holds no list of tasks: {found}.", _KNOWN, check="format")


def _has_objects(page: list[Any]) -> bool:
    return all(isinstance(entry, dict) for entry in page)


def _pages(data: bytes) -> Rows:
    """Reads arrays that follow one another, as `gh api --paginate` writes them."""
    if not data.lstrip().startswith(b"["):
        return []
    with suppress(ValueError):
        joint = rb'("[^"\\]*+(?:\\.[^"\\]*+)*+")|(?<=\])\s*+(?=\[)'
        pages = _parsed(b"[%s]" % re.sub(joint, lambda match: match[1] or b",", data))
        return _numbered(_list_in(pages))
    return []


def _lines(data: bytes, whole_error: ValueError) -> Rows:
    """Reads JSON Lines. A file that is not that is refused for its fault as one document."""
    rows: Rows = []
    for number, line in enumerate(data.split(b"\n"), 1):
        if line := line.removeprefix(jsontext.BOM).strip():
            try:
                if b"}\r{" in line:
                    raise invalid("The file's lines end in a bare CR.", "Save it with LF.")
                rows.append((f"line {number}", jsontext.loads_readable(line)))
            except ValueError as error:
                rows.append((f"line {number}", error))
    is_one_document = re.match(rb"\s*(?:\[|\{\s*\n)", data)
    if is_one_document or not any(isinstance(row, dict) for _, row in rows):
        raise invalid(f"The file: {whole_error}.", "Correct it and try again.", check="json")
    return rows


def _read_rows(rows: Rows, named: Format | None, lines: bytes | None = None) -> Plan | Records:
    """Reads a list of tasks. `lines` is the file, if that is JSON Lines."""
    entries = [entry for _, entry in rows]
    found = named or _format_of(entries, is_json_lines=lines is not None)
    if found == "beads":
        return beads.read(rows)
    if found == "oa":
        return boards.read_lines(lines or "\n".join(map(jsontext.compact, entries)).encode())
    for place, entry in rows:
        if isinstance(entry, ValueError):
            raise invalid(f"The file, {place}: {entry}.", "Correct it and try again.", check="json")
    if found == "taskmaster":
        return taskmaster.read({"tasks": entries})
    return github.read(entries) if found == "github" else array.read(entries)


def _format_of(entries: list[Any], *, is_json_lines: bool) -> Format:
    objects = [entry for entry in entries if isinstance(entry, dict)]
    issues = sum(map(github.recognises, objects))
    others: Format | None = None
    if any(boards.recognises(row) and not github.recognises(row) for row in objects):
        others = "oa"
    elif any(map(beads.recognises, objects)):
        others = "beads"
    if issues and others:
        reason = f"The file mixes {DESCRIBED['github']} with tasks from {DESCRIBED[others]}."
        raise invalid(reason, "Split it, or say which it is with --format.", check="format")
    if others or issues:
        return others or "github"
    if is_json_lines and any("id" in row and row.get("deps") for row in objects):
        return "oa"
    # Rows with an id and a title, and no local links, keep their ids as beads' issues do.
    with_ids = [row for row in objects if {"id", "title"} <= row.keys()]
    if with_ids and not any(map(array.recognises, with_ids if is_json_lines else entries)):
        return "beads"
    return "array"
