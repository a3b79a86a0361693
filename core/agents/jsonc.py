"""Reads and edits JSON with comments or trailing commas, as people write their agents' settings."""

import json
import re
from typing import Any, Literal, NamedTuple

from oa_tui.core.base.files import jsontext

Extra = Literal["comments", "trailing commas"]

# Each pattern passes over strings first, so that it finds nothing inside one.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*"
_TRAILING_COMMA = rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])"
_read_at = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"[ \t\r\n]*")


def _blanked(pattern: str, text: str) -> str:
    """Returns the text with spaces in place of the pattern's first group. Line ends stay."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]

    return re.sub(pattern, blank, text, flags=re.DOTALL)


def comments(text: str) -> list[str]:
    return [comment for comment in re.findall(_COMMENT, text, re.DOTALL) if comment]


def without_comments(text: str) -> str:
    """Blanks the comments and any byte order mark. All else keeps its position."""
    if text.startswith("\ufeff"):
        text = " " + text[1:]
    return _blanked(_COMMENT, text)


def strict(text: str) -> str:
    """Returns standard JSON in which every value keeps its position."""
    return _blanked(_TRAILING_COMMA, without_comments(text))


def extras(text: str) -> list[Extra]:
    """Names what the text has that standard JSON forbids."""
    found: list[Extra] = []
    if comments(text):
        found.append("comments")
    if strict(text) != without_comments(text):
        found.append("trailing commas")
    return found


def loads(text: str) -> Any:
    """Parses the text, or raises ValueError. A text with no value is an empty object."""
    standard = strict(text)
    return jsontext.loads(standard.encode()) if standard.strip() else {}


def rewrite(text: str, wanted: Any) -> str:
    """Edits the text to hold `wanted`, and keeps every comment and the layout of what stays.

    Raises ValueError if the text is broken.
    """
    if not strict(text).strip():
        newline = _newline(text)
        if comments(text) and not text.endswith("\n"):
            text += newline
        text += "{}" + newline
    while not _same(loads(text), wanted):
        text = _Editor(text).edit_once(wanted)
    return text


def _same(one: Any, other: Any) -> bool:
    """Compares as JSON does, where `true` is not `1`."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


class _Entry(NamedTuple):
    """A member of an object or an item of a list, and its positions in the text."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int
    comma: int | None


class _Editor:
    """Makes one edit. That moves the positions, so the next edit needs a new editor."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._code = without_comments(text)
        self._strict = strict(text)
        self._newline = _newline(text)
        indented = re.search(r'\n([ \t]+)"', text)
        self._step = indented[1] if indented else "  "

    def edit_once(self, wanted: Any) -> str:
        """Returns the text with its first difference from `wanted` put right."""
        return self._edit(self._skip_space(0), wanted)

    def _edit(self, start: int, wanted: Any) -> str:
        value, end = _read_at(self._strict, start)
        if isinstance(value, dict) and isinstance(wanted, dict):
            return self._edit_object(start, end - 1, wanted)
        if isinstance(value, list) and isinstance(wanted, list):
            return self._edit_list(start, end - 1, wanted)
        spelled = self._comments_in(start, end) + self._spelled(wanted, self._indent_at(start))
        return self._text[:start] + spelled + self._text[end:]

    def _edit_object(self, opening: int, closing: int, wanted: dict[str, Any]) -> str:
        entries = self._entries(opening, closing)
        in_force = {entry.key: entry for entry in entries}  # The last of a repeated key counts.
        for key, value in wanted.items():
            if key not in in_force:
                return self._append(opening, closing, entries, f"{jsontext.compact(key)}: ", value)
            if not _same(in_force[key].value, value):
                return self._edit(in_force[key].value_start, value)
        unwanted = next(n for n, entry in enumerate(entries) if entry.key not in wanted)
        return self._remove(entries, unwanted)

    def _edit_list(self, opening: int, closing: int, wanted: list[Any]) -> str:
        entries = self._entries(opening, closing)
        for n, entry in enumerate(entries):
            if n == len(wanted):
                return self._remove(entries, n)
            if not _same(entry.value, wanted[n]):
                if any(_same(later.value, wanted[n]) for later in entries[n + 1 :]):
                    return self._remove(entries, n)
                return self._edit(entry.value_start, wanted[n])
        return self._append(opening, closing, entries, "", wanted[len(entries)])

    def _entries(self, opening: int, closing: int) -> list[_Entry]:
        entries = []
        start = self._skip_space(opening + 1)
        while start < closing:
            key, value_start = None, start
            if self._code[opening] == "{":
                key, key_end = _read_at(self._strict, start)
                value_start = self._skip_space(self._skip_space(key_end) + 1)
            value, end = _read_at(self._strict, value_start)
            after = self._skip_space(end)
            comma = after if after < closing else None
            entries.append(_Entry(key, value, start, value_start, end, comma))
            start = self._skip_space(after + 1)
        return entries

    def _append(
        self, opening: int, closing: int, entries: list[_Entry], label: str, value: Any
    ) -> str:
        text, outer = self._text, self._indent_at(opening)
        place = len(text[:closing].rstrip(" \t\r\n"))
        if entries and not re.search("[\r\n]", text[opening:closing]):
            added = f" {label}{jsontext.compact(value)}"
        else:
            indent = outer + self._step
            if entries and "\n" in text[opening : entries[-1].start]:
                indent = self._indent_at(entries[-1].start)
            added = self._newline + indent + label + self._spelled(value, indent)
        if not entries:
            return text[:place] + added + self._newline + outer + text[closing:]
        last = entries[-1]
        if last.comma is not None:
            return f"{text[:place]}{added},{text[place:]}"
        return f"{text[: last.end]},{text[last.end : place]}{added}{text[place:]}"

    def _remove(self, entries: list[_Entry], number: int) -> str:
        entry = entries[number]
        before, after = self._text[: entry.start], self._text[entry.end :]
        if entry.comma is not None:
            after = self._text[entry.end : entry.comma] + self._text[entry.comma + 1 :]
        elif number and (comma := entries[number - 1].comma) is not None:
            before = before[:comma] + before[comma + 1 :]
        if kept := self._comments_in(entry.start, entry.end):
            return before + kept + after
        if re.match(r"[ \t]*[\r\n]", after):  # The line goes too, if the entry had it to itself.
            return re.sub(r"(\r?\n)?\Z", "", before.rstrip(" \t"), count=1) + after
        return before.rstrip(" \t") + after

    def _comments_in(self, start: int, end: int) -> str:
        """Returns the comments in text that is about to go, each ending its line."""
        ending = self._newline + self._indent_at(start)
        return "".join(comment + ending for comment in comments(self._text[start:end]))

    def _spelled(self, value: Any, indent: str) -> str:
        spelled = json.dumps(value, indent=self._step, ensure_ascii=False)
        return spelled.replace("\n", self._newline + indent)

    def _indent_at(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _skip_space(self, position: int) -> int:
        """Returns the first position from here on that is neither space nor comment."""
        space = _SPACE.match(self._code, position)
        return space.end() if space else position
