"""Finds the transcripts of a Codex session's subagents, which lie among all the others."""

import json
import re
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents.payloads import section, text
from oa_tui.core.base.files import disk

_NAME = re.compile(r"rollout-[\dT-]{19}-(.+)\.jsonl")
_LONGEST_HEAD = 1 << 20

_owners: dict[str, str] = {}
"""The session that each transcript belongs to. A first line never changes."""


def of_subagents(transcript: Path) -> list[str]:
    """Looks through the transcripts that began later. They are in a folder for each day."""
    if not (named := _NAME.fullmatch(transcript.name)) or len(transcript.parents) < 4:
        return []
    days = [day for day in transcript.parents[3].glob("*/*/*/") if day >= transcript.parent]
    later = [
        f"{day}/{name}"
        for day in days
        for name in disk.listing(day, ".jsonl")
        if name > transcript.name and _NAME.fullmatch(name)
    ]
    return [path for path in later if _owner(path) == named[1]]


def _owner(path: str) -> str | None:
    if path not in _owners and Path(path).is_file():
        with suppress(OSError, ValueError, RecursionError), open(path, "rb") as file:
            head = json.loads(file.readline(_LONGEST_HEAD))
            _owners[path] = text(section(head, "payload"), "session_id")
    return _owners.get(path)
