"""Looks a setting up in an agent's own files, which come in layers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oa_tui.core.files import jsontext


def lookup(path: Path, *keys: str) -> Any:
    """Returns a value in a JSON or TOML file, or None if it or the file cannot be had."""
    try:
        if path.suffix == ".toml":
            text = path.read_text("utf-8-sig")
            import tomllib

            value = tomllib.loads(text)
        else:
            value = jsontext.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    found: Any = value
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def in_force(paths: Iterable[Path], *keys: str) -> Any:
    """Returns the value in the first of these files that has one."""
    for path in paths:
        if (value := lookup(path, *keys)) is not None:
            return value
    return None
