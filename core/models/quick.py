"""A task from one line, such as `Fix the login redirect p1 #auth @claude bug`."""

import re

from oa_tui.core.models.base import Json
from oa_tui.core.models.task import TYPES

_MARKER = re.compile(
    rf"[pP](?P<priority>[0-4])|#(?!\d+$)(?P<labels>\w[\w:./-]*)|@(?P<assignee>\w[\w.-]*)|type:(?P<type>{'|'.join(TYPES)})"
)


def parse(line: str) -> Json:
    """A bare type counts only among the markers at the end, so `Fix the login bug` stays whole.

    A backslash keeps any word in the title.
    """
    fields: Json = {}
    title: list[str] = []
    words = line.split()
    prose = (n for n, word in enumerate(words) if word not in TYPES and not _MARKER.fullmatch(word))
    last_prose, marked = max(prose, default=-1), False
    for position, word in enumerate(words):
        if match := _MARKER.fullmatch(word):
            name = match.lastgroup or ""
            value = [*fields.get(name, ()), match[name]] if name == "labels" else match[name]
            fields[name], marked = value, position > last_prose
        elif marked:
            fields["type"] = word
        else:
            title.append(
                word[1:]
                if word[0] == "\\" and (_MARKER.fullmatch(word[1:]) or word[1:] in TYPES)
                else word
            )
    return {"title": " ".join(title)} | fields
