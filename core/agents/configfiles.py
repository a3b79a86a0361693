"""Looks a setting up in an agent's own JSON and TOML files, of which one outranks another."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oa_tui.core.agents.payloads import value_at


def lookup(path: Path, *keys: str) -> Any:
    """Returns a value in a JSON or TOML file, or None if it or the file cannot be had."""
    try:
        text = path.read_text("utf-8-sig")
        if path.suffix == ".toml":
            import tomllib

            value = tomllib.loads(text)
        else:
            from oa_tui.core.agents import jsonc

            value = jsonc.loads(text)
    except (OSError, ValueError):
        return None
    return value_at(value, *keys)


def in_force(paths: Iterable[Path], *keys: str) -> Any:
    """Returns the value in the first of these files that has one."""
    for path in paths:
        if (value := lookup(path, *keys)) is not None:
            return value
    return None
