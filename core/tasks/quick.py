"""Reads a task from one line, such as `Fix the login redirect p1 #auth @claude bug`."""

import re

from oa_tui.core.base.model import Json
from oa_tui.core.tasks.task import TYPES

_MARKER = re.compile(
    rf"[pP](?P<priority>[0-4])|#(?!\d+$)(?P<labels>\w[\w:./-]*)|@(?P<assignee>\w[\w.-]*)"
    rf"|type:(?P<type>{'|'.join(TYPES)})|after:(?P<after>[^\s,]+(?:,[^\s,]+)*)"
)


def parse(line: str) -> Json:
    """Returns the title, and the fields that the markers in a line set.

    `after` lists the ids, or parts of ids, of the tasks that it waits on. A bare type counts only
    among the markers at the end, so `Fix the login bug` stays whole. A backslash keeps any word in
    the title.
    """
    fields: Json = {}
    title: list[str] = []
    words = line.split()
    prose = (n for n, word in enumerate(words) if not _is_special(word))
    last_prose = max(prose, default=-1)
    among_last_markers = False
    for position, word in enumerate(words):
        if match := _MARKER.fullmatch(word):
            name = match.lastgroup or ""
            if name == "labels":
                fields.setdefault(name, []).append(match[name])
            elif name == "after":
                fields.setdefault(name, []).extend(match[name].split(","))
            else:
                fields[name] = match[name]
            among_last_markers = position > last_prose
        elif among_last_markers:
            fields["type"] = word
        elif word.startswith("\\") and _is_special(word[1:]):
            title.append(word[1:])
        else:
            title.append(word)
    return {"title": " ".join(title)} | fields


def _is_special(word: str) -> bool:
    return word in TYPES or _MARKER.fullmatch(word) is not None
