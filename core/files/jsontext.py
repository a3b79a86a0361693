"""JSON as text: reading within our limits, and editing an object without respelling the rest."""

import json
import re
from collections.abc import Mapping
from typing import Any, NoReturn

MAX_DEPTH = 100
BOM = b"\xef\xbb\xbf"
ABSENT: Any = object()
"""As a value for `splice`: remove this member."""

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_BRACKETS = re.compile(rf"{_STRING}?|[\[\]{{}}]".encode(), re.DOTALL)
_SPACE = re.compile(rf"({_STRING})|[ \t\r\n]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def too_deep(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return False
    depth = 0
    for token in _BRACKETS.finditer(data):
        first = data[token.start()]
        depth += (first in b"[{") - (first in b"]}")
        if depth > MAX_DEPTH:
            return True
    return False


def wide_encoding(data: bytes) -> bool:
    """Whether this is UTF-16 or UTF-32, as PowerShell's `>` and Notepad's "Unicode" write."""
    return data.startswith((b"\xff\xfe", b"\xfe\xff", b"{\0", b"[\0", b"\0{", b"\0["))


def loads(data: bytes) -> Any:
    """Parse JSON. Raises ValueError with a cause that a person can act on."""
    if wide_encoding(data):
        raise ValueError("saved as UTF-16, but it must be UTF-8")
    if too_deep(data):
        raise ValueError(f"JSON is nested deeper than the limit of {MAX_DEPTH}")
    try:
        return json.loads(data.decode("utf-8-sig"), parse_constant=_refuse, parse_float=_finite)
    except UnicodeDecodeError as error:
        raise ValueError(f"not UTF-8 at byte {error.start + 1}") from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ValueError(f"broken JSON at {line}column {error.colno} ({cause})") from None


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")


def _finite(text: str) -> float:
    number = float(text)
    return number if abs(number) != float("inf") else _refuse(text[:20])


def loads_readable(data: bytes) -> Any:
    """`loads`, with any half of a surrogate pair replaced: JavaScript cuts strings there."""
    value = loads(data)
    if b"\\ud" in data or b"\\uD" in data:
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def compact(value: Any) -> str:
    """JSON as JavaScript's `JSON.stringify` writes it."""
    return _escaped(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


def pretty(value: Any) -> bytes:
    return _escaped(json.dumps(value, indent=2, ensure_ascii=False)).encode() + b"\n"


def _escaped(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def splice(line: bytes, fields: Mapping[str, Any]) -> bytes:
    """A valid JSON object with `fields` set. Other members keep their order and spelling."""
    text = _SPACE.sub(lambda match: match[1] or "", line.decode("utf-8-sig"))
    scan = json.JSONDecoder().raw_decode
    members: dict[str, str] = {}
    start = 1
    while start < len(text) - 1:
        key, colon = scan(text, start)
        end = scan(text, colon + 1)[1]
        members[key] = text[start:end]
        start = end + 1
    for key, value in fields.items():
        if value is ABSENT:
            members.pop(key, None)
        else:
            members[key] = f"{compact(key)}:{compact(value)}"
    return ("{" + ",".join(members.values()) + "}").encode()
