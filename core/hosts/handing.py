"""Hands an order and environment variables to a new window, which would have its server's."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.hosts.current import HOST

_THE_PANES_OWN = (*HOST.own_variables, "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")
_NOT_PASSED_ON = (*_THE_PANES_OWN, "COLUMNS", "LINES")


def leave(name: str, order: Mapping[str, Any], variables: Mapping[str, str]) -> Path:
    """Writes a file for a window to take. Only the user can read it, as variables may be secret."""
    path = state_folder() / "launches" / file_name(name)
    with io_errors("write", path):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump({"order": order, "variables": variables}, file)
    return path


def take(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    given = json.loads(path.read_text())
    path.unlink()
    return given["order"], given["variables"]


def in_this_pane(given: Mapping[str, str]) -> dict[str, str]:
    """Returns handed variables, with those that describe a terminal taken from this pane."""
    variables = {name: value for name, value in given.items() if name not in _NOT_PASSED_ON}
    return variables | {name: os.environ[name] for name in _THE_PANES_OWN if name in os.environ}
