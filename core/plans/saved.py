"""Takes off what saving and copying put around a plan: its encoding, a fence, front matter."""

import json
import re

_FENCE = re.compile(rb"(`{3,}|~{3,})[ \t]*(?i:markdown|md|jsonl?|ndjson|te?xt)?[ \t]*\r?\n")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(?=[\w#])(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def as_utf8(data: bytes) -> bytes:
    """Returns a file as UTF-8 with no BOM. Raises ValueError if its UTF-16 or UTF-32 is broken."""
    if (encoding := json.detect_encoding(data)).startswith("utf-8"):
        return data.removeprefix(b"\xef\xbb\xbf")
    try:
        return data.decode(encoding).encode()
    except UnicodeError:
        raise ValueError(f"it begins as {encoding.upper()} text, but is not") from None


def unfenced(data: bytes) -> bytes:
    """Returns what is inside a code fence that surrounds the whole, as a chat's answer has."""
    whole = data.strip()
    opening = _FENCE.match(whole)
    if opening and whole.endswith(b"\n" + opening[1]):
        return whole[opening.end() : -len(opening[1])]
    return data


def only_fenced_block(whole: str) -> str:
    """Returns what is in a text's one fenced block, if that is Markdown or says no language."""
    parts = re.split(r"(?m)^```(.*)\n?", whole, maxsplit=3)
    return parts[2] if len(parts) == 5 and parts[1].strip() in ("", "md", "markdown") else ""


def text(data: bytes) -> str:
    """Decodes UTF-8, with every kind of line ending as LF. Raises ValueError if it is not that."""
    if b"\0" in data:
        raise ValueError("it is not text")
    try:
        # Colour codes come along when a terminal's output is saved, and would hide a bullet.
        return (
            re.sub(r"\x1b\[[0-9;]*m", "", data.decode()).replace("\r\n", "\n").replace("\r", "\n")
        )
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8, so save the file as UTF-8") from None


def front_matter(whole: str) -> tuple[str, str]:
    """Splits a text into its YAML front matter, which may be empty, and the rest."""
    found = _FRONT_MATTER.match(whole)
    if found and re.search(r"(?m)^[\w-]+:", found[1]):
        return found[1], whole[found.end() :]
    return "", whole
