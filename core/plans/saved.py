"""Takes off what saving and copying put around a plan: its encoding, a fence, front matter."""

import re

import charset_normalizer

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
"""A short file in a code page could be in any of a dozen, and a wrong guess garbles its titles."""
_FENCE = re.compile(r"(`{3,}|~{3,})[ \t]*(?i:markdown|md|jsonl?|ndjson|te?xt|csv)?[ \t]*\n")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(?=[\w#])(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def text(data: bytes) -> str:
    """Returns a file's text, with every line ending as LF. Raises ValueError if it has none."""
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    if found is None:
        raise ValueError("it is not text in UTF-8 or UTF-16, so save it as UTF-8")
    # Colour codes come along when a terminal's output is saved, and would hide a bullet.
    whole = re.sub(r"\x1b\[[0-9;]*m", "", str(found))
    return _unfenced(whole.replace("\r\n", "\n").replace("\r", "\n"))


def _unfenced(whole: str) -> str:
    """Returns what is inside a code fence that surrounds the whole, as a chat's answer has."""
    inner = whole.strip()
    opening = _FENCE.match(inner)
    if opening and inner.endswith("\n" + opening[1]):
        return inner[opening.end() : -len(opening[1])]
    return whole


def only_fenced_block(whole: str) -> str:
    """Returns what is in a text's one fenced block, if that is Markdown or says no language."""
    parts = re.split(r"(?m)^```(.*)\n?", whole, maxsplit=3)
    return parts[2] if len(parts) == 5 and parts[1].strip() in ("", "md", "markdown") else ""


def front_matter(whole: str) -> tuple[str, str]:
    """Splits a text into its YAML front matter, which may be empty, and the rest."""
    found = _FRONT_MATTER.match(whole)
    if found and re.search(r"(?m)^[\w-]+:", found[1]):
        return found[1], whole[found.end() :]
    return "", whole
