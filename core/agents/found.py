"""Builds sessions from what is found in an agent's own storage, for each agent's `Source`."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.checkouts import FOLDER
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import headline
from oa_tui.core.sessions.items import MAX_TODOS
from oa_tui.core.sessions.model import Session

MOST = 20
"""How many of its newest sessions each store shows."""


class Found(NamedTuple):
    """What was read from the agents' own storage."""

    sessions: tuple[Session, ...] = ()
    notices: tuple[str, ...] = ()


def is_within(directory: object, roots: Sequence[Path]) -> bool:
    return isinstance(directory, str) and _is_within(directory, tuple(roots))


@lru_cache(maxsize=4096)
def _is_within(directory: str, roots: tuple[Path, ...]) -> bool:
    """Whether a folder is in one of the roots, and not in another project that is nested there."""
    if not os.path.isabs(directory) or "\0" in directory:
        return False
    path = Path(os.path.realpath(directory))
    for folder in (path, *path.parents) if any(map(path.is_relative_to, roots)) else ():
        if folder in roots or os.path.isdir(folder / FOLDER) or os.path.isdir(folder / ".git"):
            return folder in roots
    return False


def found_session(
    agent: str,
    session_id: str,
    title: str | None,
    seconds: float,
    todos: list[Json],
    parent: object = None,
    *,
    tool_off: bool = False,
) -> Session:
    return Session.model_validate(
        {
            "sessionId": session_id,
            "agent": agent,
            "title": title and headline(title),
            "updatedAt": seconds,
            "parentId": parent if isinstance(parent, str) else None,
            "source": agent,
            "readOnly": True,
            "todoToolOff": tool_off and not todos,
            "todos": todos[:MAX_TODOS],
        }
    )
