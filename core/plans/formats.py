"""Works out which format a file is in, and has that format's module read it.

A file counts as a format only on evidence, as its tasks go straight to agents.
"""

import re
from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import disk
from oa_tui.core.base.model import reading
from oa_tui.core.plans import jsonplans, saved, table
from oa_tui.core.plans.model import DESCRIBED, KNOWN, MOST_TASKS, Format, Plan, Records, check_size

_MOST_LINES = 5 * MOST_TASKS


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
    if named in jsonplans.FORMATS or (named is None and jsonplans.recognises(data)):
        return _with_tasks(jsonplans.read(data, named))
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
    if found.format not in jsonplans.FORMATS:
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
