"""Reads the YAML at the top of a Markdown file, as people and agents really write it."""

import json
import re
from typing import Any

import yaml

from oa_tui.core.base.model import Json

_DEEPEST = 2000
"""So many brackets and dashes on a line bound the depth, on which the YAML library has no limit."""
# This loader keeps every value as text, so `1.10` and `no` stay as they were written.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_TEXT = re.compile(
    r"""(?m)^( *(?:- )?(?:title|name|overview|content): +)(?!["'].*["'] *$|[>|][-+]? *$)(\S.*)$"""
)


def fields(text: str) -> Json:
    """Returns the fields, as texts, lists and more fields. Raises ValueError if it cannot."""
    if _may_be_too_deep(text):
        raise ValueError("its front matter is nested too deeply")
    try:
        front = _load(text)
    except ValueError:
        # A title with a colon, or one that starts with a backtick, is often left unquoted.
        front = _load(_PLAIN_TEXT.sub(lambda m: m[1] + json.dumps(m[2], ensure_ascii=False), text))
    if not isinstance(front, dict):
        raise ValueError("its front matter is not a list of fields")
    return {name: value for name, value in front.items() if value not in ("null", "~")}


def _may_be_too_deep(text: str) -> bool:
    depth = 0
    for bracket in re.finditer(r"[][{}]", text):
        depth = max(0, depth + (1 if bracket[0] in "[{" else -1))
        if depth > _DEEPEST:
            return True
    return re.search(rf"(?m)^[-?: ]{{{_DEEPEST}}}", text) is not None


def _load(text: str) -> Any:
    try:
        return yaml.load(text, _LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        raise ValueError(f"its front matter is not valid YAML{where}") from None
