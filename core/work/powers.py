"""Says what a setting, a worker or a link would be allowed to do, in words for the person."""

import shlex
from collections.abc import Iterable
from typing import Any

from oa_tui.core.base.model import Json
from oa_tui.core.project.agreements import COMMAND_LISTS, Proposed
from oa_tui.core.work.manifests.model import Limits, Manifest
from oa_tui.core.work.worktreesetup import INCLUDE_FILE

WORKER, LINK = "worker ", "link "
"""These start the key of a worker's consent, and of a link's. A setting's key is its name."""

NONE: Json = {"command": [], "env": [], "read_paths": [], "limits": {}}
"""The powers of a worker that only proposes."""

_MEANINGS = {
    "setupCommands": "run as you in each new worktree",
    "testCommands": "run as you before a merge",
    "e2eCommands": "run as you before a worker's merge",
    "runCommands": "run as you when you try a task's work",
    "rootDir": "where commands run",
    "defaultBranch": "where work starts and is merged",
    "landing": "with pullRequest, accepting pushes the task's branch",
    "allowPush": "push after each merge",
    "allowForcePush": "no effect, as oa never forces a push",
    "autoApprove": "approved without you",
    "keepCommits": "an agent's own commits land, without pre-commit",
    INCLUDE_FILE: "ignored files that a sandboxed worker gets",
}


def of_worker(worker: Manifest) -> Json:
    """Returns the parts of a manifest that say what runs, and what that can reach."""
    limits = worker.limits.model_dump(mode="json", exclude_defaults=True)
    named = {"env": list(worker.env), "read_paths": list(worker.read_paths)}
    return {"command": list(worker.command), **named, "limits": limits}


def with_powers(worker: Manifest, granted: Json) -> Manifest:
    lists = {key: tuple(granted[key]) for key in ("command", "env", "read_paths")}
    return worker.model_copy(update=lists | {"limits": Limits.model_validate(granted["limits"])})


def is_about_commands(change: Proposed) -> bool:
    """Tells whether `--yes` on a command that runs things covers a change, as it does no push."""
    return change.key in (*COMMAND_LISTS, "rootDir", INCLUDE_FILE) or change.key.startswith(WORKER)


def to_json(change: Proposed) -> Json:
    return {"setting": change.key, "old": change.old, "new": change.new}


def describe(changes: Iterable[Proposed]) -> str:
    """Returns each change with its old value above its new one."""
    lines = []
    for key, old, new in changes:
        lines += [_heading(key), *_lines("was", key, old), *_lines("now", key, new)]
    return "\n".join(lines)


def describe_agreed(values: Json) -> str:
    lines = []
    for key, value in values.items():
        lines += [_heading(key), *_lines("is", key, value)]
    return "\n".join(lines)


def _heading(key: str) -> str:
    if key.startswith(LINK):
        return f"{_escaped(key)} (read and written through)"
    return f"{key} ({_MEANINGS[key]})" if key in _MEANINGS else _escaped(key)


def _lines(label: str, key: str, value: Any) -> list[str]:
    if value is None or value == []:
        texts = ["(none)"]
    elif key.startswith(WORKER):
        texts = _worker_lines(value)
    elif isinstance(value, bool):
        texts = ["true" if value else "false"]
    else:
        texts = value if isinstance(value, list) else [value]
    return [f"  {label}: {_escaped(text)}" for text in texts]


def _worker_lines(granted: Json) -> list[str]:
    limits = dict(granted["limits"])
    has_sandbox, has_network = limits.pop("sandbox", False), limits.pop("network", False)
    confined = "NOT sandboxed"
    if has_sandbox:
        confined = "sandboxed, with network" if has_network else "sandboxed, no network"
    given = [f"given {name}" for name in (*granted["env"], *granted["read_paths"])]
    terms = ", ".join([confined, *given, *(f"{name} {value:g}" for name, value in limits.items())])
    return [shlex.join(granted["command"]) or "(no command)", terms]


def _escaped(text: str) -> str:
    """Makes line breaks visible, as in a command one means something else than a space."""
    return text if text.isprintable() else ascii(text)
