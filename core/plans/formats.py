"""Works out which format a file is in, and has that format's module read it.

A file counts as a format only on evidence, as its tasks go straight to agents.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.files.jsontext import MAX_INPUT
from oa_tui.core.base.model import reading
from oa_tui.core.base.text import some
from oa_tui.core.plans import array, beads, boards, github, ralph, saved, table, taskmaster
from oa_tui.core.plans.model import DESCRIBED, KNOWN, MOST_TASKS, Format, Plan, Records, check_size
from oa_tui.core.tasks import quick

_MOST_LINES = 5 * MOST_TASKS
_IN_JSON: tuple[Format, ...] = ("ralph", "taskmaster", "github", "array", "beads", "oa")
_JSON_START = re.compile(rb'\s*(?:\{|\[[\s\[]*+[{"]|\[\s*\]\s*\Z|\[\s*\Z)')
_LIST_NAMES = ("tasks", "todos", "issues", "items", "plan", "steps")
_MOST_OBJECTS = 20 * MOST_TASKS

Rows = list[tuple[str, Any]]
"""Each entry of a JSON file with its place. One that cannot be parsed is its error."""


def read_path(path: Path, named: Format | None = None) -> Plan | Records:
    """Reads a file, or a Backlog.md folder."""
    if not path.is_dir():
        if (data := disk.read(path)) is None:
            raise OaError("not_found", f"There is no file {path}.", "Check the path.")
        return read(data, named, path)
    from oa_tui.core.plans import backlog

    if named not in (None, "backlog") or (home := backlog.home(path.resolve())) is None:
        reason = f"{path} is a folder, and has no Backlog.md tasks in it."
        raise invalid(reason, "Name the plan's own file.", check="format")
    return _with_tasks(backlog.read_folder(home))


def read(data: bytes, named: Format | None = None, path: Path | None = None) -> Plan | Records:
    """Reads a file's bytes, in the format that is named or else the one that they are in."""
    with reading("The file"):
        text = saved.text(data)
    if not text.strip():
        raise invalid("The file is empty.", "Check the command that wrote it.")
    data = text.encode()
    if named in _IN_JSON or (named is None and _is_json(data)):
        return _with_tasks(_read_json(data, named))
    if named == "csv" or (named is None and table.recognises(text)):
        return _with_tasks(table.read(text))
    if named is None and path and path.suffix.lower() in (".csv", ".tsv"):
        table.refuse_other_table(text)
    check_size(text.count("\n"), "lines", _MOST_LINES)
    return _with_tasks(_read_markdown(text, named, path))


def _with_tasks(found: Plan | Records) -> Plan | Records:
    """Refuses a file that gave no task. An empty list, or an export of an empty board, is fine."""
    tasks = found.tasks if isinstance(found, Records) else found.items
    if found.format != "oa":
        check_size(len(tasks))
    if tasks or (isinstance(found, Records) and found.backup):
        return found
    if found.format == "markdown":
        raise invalid("The file is not JSON, and has no list in it.", KNOWN, check="no_list")
    if found.notes:
        raise invalid(f"Nothing in the file is a task: {found.notes[0]}.", KNOWN, check="format")
    if found.format not in _IN_JSON:
        reason = f"Read as {DESCRIBED[found.format]}, the file has no task."
        raise invalid(reason, KNOWN, check="format")
    return found


def _read_markdown(text: str, named: Format | None, path: Path | None) -> Plan:
    if named in ("backlog", "cursor") or (named is None and saved.front_matter(text)[0]):
        from oa_tui.core.plans import backlog, cursor

        if named == "cursor" or (named is None and cursor.recognises(text)):
            return cursor.read(text)
        if named == "backlog" or backlog.recognises(text):
            return backlog.read([("The file", text.encode())])
    from oa_tui.core.plans import bmad, evidence, gsd, markdown, roles, stepped

    if named is None and re.search(r'(?m)^[ \t]*(?:\[?\{.*)?"title"\s*:', text):
        if "```" not in text:
            reason = "The file has JSON in it, but begins with something else."
            raise invalid(reason, "Remove what comes before the JSON.", check="format")
    nodes = markdown.nodes_of(text)
    if named is None:
        bmad.refuse_status_file(text)
        evidence.require_no_other_document(nodes, path)
    if named == "bmad" or (named is None and bmad.recognises(nodes)):
        return bmad.read(nodes, path)
    if named == "gsd" or (named is None and gsd.recognises(nodes)):
        return gsd.read(nodes)
    if named == "steps" or (named in (None, "markdown") and stepped.recognises(nodes)):
        if named is None:
            evidence.require_a_plan(nodes, stepped.tasks_in(nodes), path)
        return stepped.read(nodes)
    if named is None:
        evidence.require_a_plan(nodes, roles.tasks(nodes), path)
    return markdown.read(nodes)


def _is_json(data: bytes) -> bool:
    """Tells JSON from text. JSON Lines may begin with a damaged line, or a conflict marker."""
    if _JSON_START.match(data):
        return True
    lines = [line for line in data.split(b"\n", 200)[:200] if line.strip()]
    objects = sum(line.startswith(b'{"') for line in lines)
    return objects > 0 and objects * 3 >= len(lines) and b"```" not in data


def _read_json(data: bytes, named: Format | None) -> Plan | Records:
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


def could_be_a_list(text: str) -> bool:
    """Tells a list from a stray word or sentence: it has several lines, a bullet or a bracket."""
    return bool(re.search(r"[\r\n]|^(?:[-*+] |[0-9]+[.)] |[\[{])", text.strip()))


def read_pasted(text: str) -> Plan | Records:
    """Reads a pasted list. Its lines need no bullets, and take quick entry's markers."""
    text = re.sub(r"\r\n?", "\n", text)  # A terminal sends each line break as a CR.
    try:
        found = read(text.encode(errors="replace"))
    except OaError as error:
        if error.check == "no_list":
            text = re.sub(r"(?m)^([ \t]*+)(?=\S)(?!#+ |```)", r"\1- ", text)
        elif error.check != "not_a_plan":  # Pasting says that it is one, and a preview follows.
            raise
        found = read(text.encode(errors="replace"), "markdown")
    for item in found.items if isinstance(found, Plan) and found.format == "markdown" else ():
        fields = quick.parse(item.title)
        if fields["title"] and not item.is_section:
            item.on_board = fields.pop("after", [])
            if "priority" in fields:
                fields["priority"] = int(fields["priority"])
            if "labels" in fields:
                labels = [*item.fields.get("labels", ()), *fields["labels"]]
                fields["labels"] = list(dict.fromkeys(labels))
            item.fields |= fields
    return found
