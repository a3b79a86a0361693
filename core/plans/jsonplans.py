"""Works out which format JSON or JSON Lines is in, and has that format's module read it."""

import re
from contextlib import suppress
from typing import Any

from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.files.jsontext import MAX_INPUT
from oa_tui.core.base.text import some
from oa_tui.core.plans import array, beads, boards, github, ralph, taskmaster
from oa_tui.core.plans.model import DESCRIBED, KNOWN, MOST_TASKS, Format, Plan, Records, check_size

FORMATS: tuple[Format, ...] = ("ralph", "taskmaster", "github", "array", "beads", "oa")
_JSON_START = re.compile(rb'\s*(?:\{|\[[\s\[]*+[{"]|\[\s*\]\s*\Z|\[\s*\Z)')
_LIST_NAMES = ("tasks", "todos", "issues", "items", "plan", "steps")
_MOST_OBJECTS = 20 * MOST_TASKS

Rows = list[tuple[str, Any]]
"""Each entry of a JSON file with its place. One that cannot be parsed is its error."""


def recognises(data: bytes) -> bool:
    """Tells JSON from text. JSON Lines may begin with a damaged line, or a conflict marker."""
    if _JSON_START.match(data):
        return True
    lines = [line for line in data.split(b"\n", 200)[:200] if line.strip()]
    objects = sum(line.startswith(b'{"') for line in lines)
    return objects > 0 and objects * 3 >= len(lines) and b"```" not in data


def read(data: bytes, named: Format | None) -> Plan | Records:
    if not _is_our_own(data):
        check_size(data.count(b"{") + data.count(b"["), "entries", _MOST_OBJECTS)
    try:
        document = jsontext.loads(data)
    except ValueError as error:
        if boards.EXPORT_START.match(data):
            raise invalid(f"The export: {error}.", "Export again.", check="schema") from None
        if named in (None, "oa") and _is_our_own(data) and data.count(b"\n") > MOST_TASKS:
            return boards.read_lines(data)
        return _read_rows(_pages(data) or _lines(data, error), named, data)
    if boards.is_export(document):
        return boards.read_export(document)
    if named == "ralph" or (not named and ralph.recognises(document)):
        return ralph.read(document)
    is_a_task = isinstance(document, dict) and {"id", "title"} <= document.keys()
    if named == "taskmaster" or (not named and not is_a_task and taskmaster.recognises(document)):
        return taskmaster.read(document)
    if isinstance(document, list) or not is_a_task:
        return _read_rows(_numbered(_list_in(document)), named)
    return _read_rows([("line 1", document)], named, jsontext.compact(document).encode())


def _is_our_own(data: bytes) -> bool:
    """Tells whether this begins as a board or its export, which no limit on a plan applies to."""
    with suppress(ValueError):
        first = jsontext.loads_readable(data[: data.find(b"\n", 0, MAX_INPUT) + 1])
        return boards.recognises(first) and not beads.recognises(first)
    return boards.EXPORT_START.match(data) is not None


def _numbered(entries: list[Any]) -> Rows:
    check_size(len(entries))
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
    raise invalid(f"The file is JSON, but holds no list of tasks: {found}.", KNOWN, check="format")


def _has_objects(page: list[Any]) -> bool:
    return all(isinstance(entry, dict) for entry in page)


def _pages(data: bytes) -> Rows:
    """Reads arrays that follow one another, as `gh api --paginate` writes them."""
    if not data.lstrip().startswith(b"["):
        return []
    with suppress(ValueError):
        joint = rb'("[^"\\]*+(?:\\.[^"\\]*+)*+")|(?<=\])\s*+(?=\[)'
        pages = jsontext.loads(b"[%s]" % re.sub(joint, lambda match: match[1] or b",", data))
        return _numbered(_list_in(pages))
    return []


def _lines(data: bytes, whole_error: ValueError) -> Rows:
    """Reads JSON Lines. A file that is not that is refused for its fault as one document."""
    refusal = invalid(f"The file: {whole_error}.", "Correct it and try again.", check="json")
    if re.match(rb"\s*(?:\[|\{\s*\n)", data):
        raise refusal
    check_size(data.count(b"\n"), "lines", 2 * MOST_TASKS)
    rows: Rows = []
    for number, line in enumerate(data.split(b"\n"), 1):
        if line := line.removeprefix(jsontext.BOM).strip():
            try:
                rows.append((f"line {number}", jsontext.loads_readable(line)))
            except ValueError as error:
                rows.append((f"line {number}", error))
    if not any(isinstance(row, dict) for _, row in rows):
        raise refusal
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
