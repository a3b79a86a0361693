"""Reads JSON within our limits, and edits an object's text without respelling the rest."""

import json
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NoReturn

MAX_INPUT = 8 * 1024 * 1024
"""The most bytes of JSON in one request. No more would fit in a task's line or a TODO file."""
MAX_OBJECTS = 320_000
"""The most objects and lists in one record, such as a task's line. Each takes about 500 bytes once
read, and the smallest that oa writes fill a line at 311,000."""
MAX_DEPTH = 100
BOM = b"\xef\xbb\xbf"
ABSENT: Any = object()
"""As a value for `splice`: remove this member."""

# Patterns stay text, and `re` compiles each on first use: a hook seldom needs any.
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_SPACE = rf"({_STRING})|[ \t\r\n]+"
_SURROGATE = "[\ud800-\udfff]"
# The first two choices pass over an escaped backslash and a whole pair.
_HALF_PAIR = (
    rb"\\(?:\\|u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|u((?i:d[89a-f][0-9a-f]{2})))"
)
_ONE_KIND = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'"[]{}')
_QUOTED = rb'"[^"]*+"?'
_DEPTH_STEP = {ord("["): 1, ord("]"): -1}


def _brackets(data: bytes) -> bytes:
    """Returns the brackets that lie outside strings, with braces written as square ones."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(_ONE_KIND, _NOT_STRUCTURE)
    # Most strings are empty by now, and `replace` drops those far faster than a pattern does.
    return re.sub(_QUOTED, b"", structure.replace(b'""', b""))


def too_deep(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return False
    return max(accumulate(map(_DEPTH_STEP.__getitem__, _brackets(data))), default=0) > MAX_DEPTH


def check_size(data: bytes) -> None:
    """Raises ValueError, before any are built, if a record has too many objects and lists."""
    if data.count(b"[") + data.count(b"{") > MAX_OBJECTS:
        brackets = _brackets(data)
        # Where it is also too deep, the depth is the likelier mistake.
        _check_depth(brackets[:MAX_OBJECTS])
        check_object_count(brackets.count(b"["))


def check_object_count(count: int) -> None:
    """Raises ValueError for a record with too many objects and lists."""
    if count > MAX_OBJECTS:
        raise ValueError(f"{count:,} entries is over the limit of {MAX_OBJECTS:,}")


def _check_depth(data: bytes) -> None:
    if too_deep(data):
        raise ValueError(f"JSON is nested deeper than the limit of {MAX_DEPTH}")


def wide_encoding(data: bytes) -> bool:
    """Tells whether this is UTF-16 or UTF-32, as PowerShell's `>` and Notepad's "Unicode" write."""
    return data.startswith((b"\xff\xfe", b"\xfe\xff", b"{\0", b"[\0", b"\0{", b"\0["))


def loads(data: bytes) -> Any:
    """Parses JSON. Raises ValueError with a cause that a person can act on."""
    if wide_encoding(data):
        raise ValueError("saved as UTF-16, but it must be UTF-8")
    _check_depth(data)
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
    if abs(number) == float("inf"):
        _refuse(text[:20])
    return number


def loads_readable(data: bytes) -> Any:
    """Parses one record, such as a line or a request, within the limit on its objects.

    Any half of a surrogate pair is replaced: JavaScript cuts strings there.
    """
    check_size(data)
    if b"\\ud" in data or b"\\uD" in data:
        data = re.sub(_HALF_PAIR, lambda match: rb"\ufffd" if match[1] else match[0], data)
    return loads(data)


def object_in(data: bytes) -> dict[str, Any]:
    """Returns the JSON object in some bytes, or else an empty one. It checks none of our limits."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def compact(value: Any) -> str:
    """Spells a value as JavaScript's `JSON.stringify` does."""
    return _escaped(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


def pretty(value: Any) -> bytes:
    return _escaped(json.dumps(value, indent=2, ensure_ascii=False)).encode() + b"\n"


def _escaped(text: str) -> str:
    return text if text.isascii() else re.sub(_SURROGATE, lambda m: f"\\u{ord(m[0]):04x}", text)


def splice(line: bytes, fields: Mapping[str, Any]) -> bytes:
    """Sets `fields` in a valid JSON object. Other members keep their order and spelling."""
    text = re.sub(_SPACE, lambda match: match[1] or "", line.decode("utf-8-sig"))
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
