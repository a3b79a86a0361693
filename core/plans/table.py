"""Reads a table of tasks as CSV: an export of Jira or Linear, or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import disk
from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import shorten, some, split_list
from oa_tui.core.plans import values
from oa_tui.core.plans.model import MOST_TASKS, Item, Plan, check_size

_COLUMNS = {
    "title": "summary, title, task name, task title, issue title, card name, task, subject, "
    "todo, to do, user story, story, name",
    "key": "issue key, key, id, task id, issue number, story id, identifier, number, no, #",
    "number": "issue id, uuid",
    "description": "description, card description, details, body",
    "status": "status, state, list name",
    "category": "status category",
    "resolution": "resolution",
    "done": "done, complete, is done",
    "finished": "completed, completed at, resolved",
    "cancelled": "canceled, cancelled",
    "archived": "archived",
    "priority": "priority",
    "type": "issue type, type, work type",
    "assignee": "assignee, assignees, assigned to, owner",
    "labels": "labels, tags, label",
    "notes": "notes",
    "acceptanceCriteria": "acceptance criteria, custom field acceptance criteria",
    "deferUntil": "defer until, deferred until, snoozed until",
    "parent": "parent key, parent issue, parent id, parent task, parent, custom field epic link",
    "after": "blocked by, depends on, dependencies, predecessors, inward issue link blocks, "
    "blocked by dependencies",
    "blocks": "blocks, blocking, outward issue link blocks, blocking dependencies",
}
"""The headings that each field goes by, the likeliest first."""
_FIELD_OF = {name: field for field, names in _COLUMNS.items() for name in names.split(", ")}
_OF_TRACKERS = {"status", "category", "done", "priority", "assignee", "after", "type"}
_LINES_ABOVE_THE_HEADER = 20

_Row = dict[str, list[str]]
"""The filled cells of each field. Jira repeats a column for each label or link."""


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]

    @property
    def fields(self) -> set[str]:
        return {_FIELD_OF[name] for name in self.names if name in _FIELD_OF}


def recognises(text: str) -> bool:
    """Tells whether a header names a title, and something else that only a list of tasks has."""
    if (header := _header(text)) is None:
        return False
    titles = {name for name in header.names if _FIELD_OF.get(name) == "title"}
    signs = len(header.fields & _OF_TRACKERS) + any("task" in name for name in header.names)
    return len(header.fields) > 1 and signs >= (2 if titles == {"name"} else 1)


def refuse_other_table(text: str) -> None:
    """Refuses a table whose columns do not show it to be one of tasks."""
    first = next((line for line in text[:100_000].split("\n") if line.strip(",;\t ")), "")
    reason = f"The file is a table, but its columns are not a task list's: {shorten(first, 100)}."
    remedy = "Name its columns Title and Status. If it has a Title, you can add --format csv."
    raise invalid(reason, remedy, check="format")


def _header(text: str) -> _Header | None:
    found = []
    for number, line in enumerate(text[:200_000].split("\n")[:_LINES_ABOVE_THE_HEADER]):
        if re.match(r" *(?:[-*+>] |#+ \w|[0-9]+[.)] )", line):
            continue  # Markdown.
        for separator in ",;\t":
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = [" ".join(re.findall(r"[^\W_]+|#", cell.lower())) for cell in cells]
            if "title" in (header := _Header(number, separator, names)).fields:
                found.append(header)
    return max(found, key=lambda header: len(header.fields), default=None)


def read(text: str) -> Plan:
    if (header := _header(text)) is None:
        reason = f"No row at the top names a column such as {some(_COLUMNS['title'].split(', '))}."
        raise invalid(reason, "Add a header with one.", check="format")
    check_size(text.count("\n"), "lines", 20 * MOST_TASKS)
    plan, rows = Plan("csv"), dict[Item, _Row]()
    lines = list(islice(_rows(text, header), MOST_TASKS + 1))
    check_size(len(lines))
    for number, row in lines:
        if "title" not in row:
            plan.notes.append(f"line {number}: skipped: it has no title")
            plan.unread += 1
            continue
        with reading(f"Line {number}"):
            rows[Item(_first(row, "key"), _fields(row, f"line {number}", plan.notes))] = row
    plan.items = list(rows)
    _link(plan, rows)
    if rows and all(re.fullmatch(r"[A-Za-z][A-Za-z0-9]*-[0-9]{1,9}", item.key) for item in rows):
        # A tracker lists the newest first, and work is taken oldest first.
        plan.has_lasting_keys = True
        plan.items.sort(key=lambda item: int(item.key.rpartition("-")[2]))
    if others := [name for name in dict.fromkeys(header.names) if name and name not in _FIELD_OF]:
        plan.notes.append(f"columns with no place here: {some(others, 6)}")
    if not header.fields & {"status", "category", "done", "finished"}:
        plan.notes.append("no column gives a status, so every task is open")
    return plan


def _rows(text: str, header: _Header) -> Iterator[tuple[int, _Row]]:
    """Yields each row that is not empty, with its line."""
    csv.field_size_limit(disk.MAX_SMALL)
    body = "".join(text.split("\n", header.line + 1)[header.line + 1 :])
    reader = csv.reader(io.StringIO(body), delimiter=header.separator, skipinitialspace=True)
    order = {name: place for place, name in enumerate(_FIELD_OF)}
    columns = [(n, name) for n, name in enumerate(header.names) if name in _FIELD_OF]
    columns.sort(key=lambda column: order[column[1]])
    if body.count('"') % 2 and re.search(rf'(?m)(?:^|{header.separator}) *"[^"]*\Z', body):
        raise invalid("The table ends inside a quoted cell.", "Export it again.", check="csv")
    number = header.line + 2
    try:
        for cells in reader:
            if "".join(cells[len(header.names) :]).strip():
                raise csv.Error("it has more cells than the header, as if one lacks its quotes")
            row: _Row = {}
            for position, name in columns:
                if position < len(cells) and (cell := cells[position].strip()):
                    row.setdefault(_FIELD_OF[name], []).append(cell)
            is_the_header = [cell.lower() for cell in cells[:3]] == header.names[:3]
            if row and not is_the_header:
                yield number, row
            number = header.line + 2 + reader.line_num
    except csv.Error as error:
        raise invalid(
            f"Line {number}: {error}.", "Correct it and try again.", check="csv"
        ) from None


def _first(row: _Row, field: str) -> str:
    return row[field][0] if field in row else ""


def _listed(row: _Row, field: str) -> list[str]:
    names = (name for cell in row.get(field, ()) for name in split_list(re.sub("[;\n]", ",", cell)))
    return list(dict.fromkeys(names))


def _fields(row: _Row, place: str, notes: list[str]) -> Json:
    fields: Json = {"title": values.title(_first(row, "title")), "labels": _listed(row, "labels")}
    for name in ("description", "notes", "acceptanceCriteria", "assignee"):
        fields[name] = _first(row, name)
    if fields["assignee"].lower() == "unassigned":
        del fields["assignee"]
    fields |= values.task_type([_first(row, "type"), *fields["labels"]])
    if (priority := _first(row, "priority")).lower() not in ("no priority", "none"):
        fields |= values.priority(priority, place, notes)
    fields |= values.put_off(_first(row, "deferUntil"), "the date to defer until")
    return values.given(fields | _status(row, place, notes))


def _status(row: _Row, place: str, notes: list[str]) -> Json:
    """Returns the status. A team's own word for one is judged by the columns beside it."""
    word, finished = _first(row, "status"), _first(row, "finished")
    status = values.known_status(word) or values.known_status(_first(row, "category"))
    if status is None and "cancelled" in row:
        return values.WONT_DO
    is_finished = bool(re.search("[0-9]{2}", finished)) or values.flag(finished, "completed")
    if values.flag(_first(row, "done"), "done") or (status is None and is_finished):
        status = values.DONE
    if "archived" in row and status != values.DONE and _first(row, "archived").lower() != "false":
        return values.WONT_DO
    if status == values.DONE and values.known_status(_first(row, "resolution")) == values.WONT_DO:
        return values.WONT_DO
    return status or values.status(word, place, notes)


def _link(plan: Plan, rows: dict[Item, _Row]) -> None:
    """Finds the task that each link names, by its key, its tracker's own number, or its title."""
    known = {item.title.casefold(): item for item in reversed(rows)}
    known |= {_first(row, "number").casefold(): item for item, row in rows.items()}
    known |= {item.key.casefold().lstrip("#"): item for item in rows}
    known.pop("", None)

    def names(row: _Row, field: str) -> list[str]:
        whole = [cell for cell in row.get(field, ()) if cell.casefold() in known]
        found = whole if whole and len(whole) == len(row[field]) else _listed(row, field)
        return [name for name in found if name.lower() not in ("-", "none", "n/a")]

    def find(name: str) -> Item | None:
        return known.get(name.casefold()) or known.get(name.lstrip("#"))

    for item, row in rows.items():
        item.parent = next(filter(None, map(find, row.get("parent", ()))), None)
        item.blockers += filter(None, map(find, names(row, "after")))
        item.after = [name for name in names(row, "after") if not find(name)]
        for other in filter(None, map(find, names(row, "blocks"))):
            other.blockers.append(item)
