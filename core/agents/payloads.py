"""Reads the fields that the agents' hook payloads and records have in common."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.base.text import shorten
from oa_tui.core.sessions.observation import MAX_NOTE, MAX_TEXT, Json, ListChange, Observation

_NAME = 200
_MOST_OPTIONS = 12
_LONGEST_PATH = 1024
_LARGEST_COMPARED = 1 << 18
_MAIN_INPUTS = ("command", "file_path", "filePath", "path", "pattern", "url", "query", "prompt")
"""The input that says most about a tool call, if it has one."""
_NOT_SHOWN = ("description", "timeout", "content", "old_string", "new_string", "edits")
"""Remarks on a call, and the change that an edit makes."""


def text(payload: Json, key: str) -> str:
    """Returns a member, or "" unless it is text."""
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def value_at(data: object, *keys: str) -> Any:
    """Returns the value at a path of keys, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def section(data: object, *keys: str) -> Json:
    """Returns the object at a path of keys, or an empty one."""
    found = value_at(data, *keys)
    return found if isinstance(found, dict) else {}


def objects(listed: object) -> list[Json]:
    """Returns the objects in a list, and none for any other value."""
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def name(payload: Json, key: str) -> str:
    """Returns a member that should be short, such as an id."""
    return text(payload, key)[:_NAME]


def note(words: str) -> str:
    """Shortens text to what an observation keeps of it."""
    return shorten(words, MAX_NOTE)


def main_input(given: object) -> str:
    """Returns a tool call's command or path, else all of its input."""
    if not isinstance(given, dict) or not given:
        return ""
    for key in _MAIN_INPUTS:
        if value := text(given, key):
            return value
    return json.dumps(given, ensure_ascii=False, sort_keys=True)


def what_is_asked(tool: str, given: object) -> str:
    """Returns what a person has to see to allow a call: its command or path, then its switches."""
    if not isinstance(given, dict):
        return ""
    main = next((key for key in _MAIN_INPUTS if text(given, key)), None)
    if tool.startswith("mcp_") or main is None:  # Any input of an unknown tool may matter.
        return json.dumps(given, ensure_ascii=False, sort_keys=True) if given else ""
    others = {key: given[key] for key in given if key != main and key not in _NOT_SHOWN}
    return with_switches(text(given, main), others)


def with_switches(words: str, switches: Json) -> str:
    """Returns a request's words with all else that it asks for, such as to leave a sandbox."""
    if not switches:
        return words
    return f"{words}\n\nwith {json.dumps(switches, ensure_ascii=False, sort_keys=True)}"


def tool_call(seen: Observation, payload: Json) -> Observation:
    """Fills in the tool, its main input and the id of the call."""
    detail = shorten(main_input(payload.get("tool_input")), 300)
    return seen._replace(
        tool=name(payload, "tool_name"), detail=detail, call=name(payload, "tool_use_id")
    )


def hunks_of(diff: str) -> str:
    """Returns a unified diff without the lines that name its file, as a request keeps it."""
    first = re.search(r"^@@", diff, re.MULTILINE)
    return shorten(diff[first.start() :].removesuffix("\n"), MAX_TEXT) if first else ""


def change_in(given: object, folder: str) -> str:
    """Returns the `diff` of a call that writes a whole file, or replaces some text in one."""
    if not isinstance(given, dict):
        return ""
    if isinstance(content := given.get("content"), str):
        return _change_to_whole_file(os.path.join(folder, main_input(given)), content, folder)
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    if not all(isinstance(edit, dict) and "new_string" in edit for edit in edits):
        return ""
    hunks = [_hunk(_how_often(e), text(e, "old_string"), text(e, "new_string")) for e in edits]
    return shorten("\n".join(line for hunk in hunks for line in hunk), MAX_TEXT)


def _change_to_whole_file(path: str, content: str, folder: str) -> str:
    """Returns what writing a file would change, or "" if what it would overwrite cannot be shown.

    A request is kept in the project, so it never quotes a file from outside the session's folder.
    """
    import difflib

    if not os.path.lexists(path):
        return shorten("\n".join(_hunk("a new file", "", content)), MAX_TEXT)
    with suppress(OaError, ValueError):
        real = Path(os.path.realpath(path))
        if folder and real.is_relative_to(os.path.realpath(folder)):
            old = (disk.read(real, _LARGEST_COMPARED) or b"").decode()
            lines = difflib.unified_diff(old.split("\n"), content.split("\n"), lineterm="")
            return hunks_of("\n".join(lines)) or "@@ no change"
    return ""


def _how_often(edit: Json) -> str:
    return "everywhere in the file" if edit.get("replace_all") else "in one place"


def _hunk(heading: str, old: str, new: str) -> list[str]:
    """Returns a hunk with all of both texts. A text that is cut makes it too long to allow."""
    import difflib

    before, after = (each[:MAX_TEXT].split("\n") if each else [] for each in (old, new))
    lines = list(difflib.unified_diff(before, after, n=MAX_TEXT, lineterm=""))
    return [f"@@ {heading}", *(lines[3:] or (f" {line}" for line in before))]


def other_folder(folder: str, own: str) -> tuple[str, ...]:
    """Returns the `folders` of a call that runs in `folder`, for a session that works in `own`."""
    path = os.path.normpath(os.path.join(own, folder))
    return () if path == os.path.normpath(own) else (shorten(path, _LONGEST_PATH),)


def permission(seen: Observation, words: str) -> Observation:
    """Makes an observation a request for permission, which shows these words."""
    return seen._replace(kind="request", asks="permission", text=shorten(words, MAX_TEXT))


def question(seen: Observation, given: object) -> Observation:
    """Reads the input of a tool that asks the person. Agents shape it alike."""
    asked = objects(section(given).get("questions"))
    words = "\n".join(text(each, "question") for each in asked) or main_input(given)
    is_one_choice = len(asked) == 1 and not any(map(asked[0].get, ("multiSelect", "multiple")))
    options = objects(asked[0].get("options")) if is_one_choice else []
    return seen._replace(
        kind="request",
        asks="question",
        text=shorten(words, MAX_TEXT),
        options=tuple(name(option, "label") for option in options[:_MOST_OPTIONS]),
        meanings=tuple(name(option, "description") for option in options[:_MOST_OPTIONS]),
    )


def list_in(given: Json, key: str, content: str = "content") -> ListChange:
    """Returns the change by a tool that sends its whole list as `key`, or raises ValueError."""
    if not isinstance(items := given.get(key), list):
        raise ValueError(f"{key} is not a list")
    if items and not any(content in item for item in objects(items)):
        raise ValueError(f"no item of {key} has {content}")
    todos = as_todos(items, content)
    return lambda _: todos


def as_todos(items: object, content: str = "content") -> list[Json]:
    """Returns an agent's list as our TODO items. `content` names the member with their words."""
    return [
        {"content": str(item.get(content) or ""), "status": str(item.get("status") or "pending")}
        | {key: str(item[key]) for key in ("id", "priority") if item.get(key)}
        for item in objects(items)
    ]
