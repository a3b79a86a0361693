"""Reads JSON that has comments or trailing commas, as people write their agents' settings."""

import re
from typing import Any, Literal

from oa_tui.core.base.files import jsontext

Extra = Literal["comments", "trailing commas"]

# Each pattern passes over strings first, so that it finds nothing inside one.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*"
_TRAILING_COMMA = rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])"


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
