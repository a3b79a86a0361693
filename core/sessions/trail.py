"""Keeps a task's trail: its agents' tool calls, and a mark wherever a step starts or ends.

A hook writes it, so this uses the standard library alone and runs no git. Another process records
the worktree's state at each mark. The trail is in git's folder for the worktree, and goes with it.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.checkouts import Checkout
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name, name_of
from oa_tui.core.base.files import atomic, disk, jsontext
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, checklist, items, todofile
from oa_tui.core.sessions.observation import Json, Signal, Tools

ENTRIES = "trail.jsonl"
MOST_BYTES = 8 << 20
"""A trail that has reached this size is no longer added to, nor believed."""
WITHDRAWN = "withdrawn"
"""The status, in a mark, of a step that someone other than its agent cancelled."""
MARK = "[0-9a-f]{12}"
"""What the id of a mark looks like."""

_LATEST = "latest.json"
_MOST_COPIES, _LARGEST_COPY, _MOST_WORDS = 20, 256 << 10, 200
_LONGEST_NAME, _MOST_LOOKS = 200, 600


class Trail(NamedTuple):
    task_id: str
    top: Path
    """The checkout that the task's work is in."""
    folder: Path


class Input(NamedTuple):
    """Holds what a tool was given, of which an observation keeps only the start."""

    text: str
    is_in_background: bool


def input_of(text: str, given: Json) -> Input:
    """Takes a call's command or path, and all of its input."""
    return Input(text, any("background" in key and value is True for key, value in given.items()))


def of_task(checkout: Checkout, task_id: str) -> Trail:
    return Trail(task_id, checkout.top, checkout.private / "oa-steps" / file_name(task_id, ""))


def note(
    project: Project, signal: Signal, tools: Tools, given: Input | None = None
) -> Trail | None:
    """Adds what a hook has just recorded. Returns the trail if it has a new mark."""
    session = signal.parent or signal.session
    record = todofile.read(todofile.find(project.todos, session)) or {}
    # A hook that runs in a daemon knows no place, but an earlier one has recorded that.
    folder = (signal.place or activity.read(activity.path_of(project, session)).summary.place).cwd
    held = record.get("taskId")
    trail = here = _trail_at(project, folder, held)
    if held and (here is None or here.task_id != held):
        trail = _begun_trail(project, held, session) or here
    if trail is None:
        return None
    latest = _latest_of(trail)
    steps = _steps_in(record) if held == trail.task_id else latest.get("steps")
    given = given or input_of(signal.seen.detail, {})
    if signal.seen.kind == "tool_start":
        with suppress(
            OaError, OSError, ValueError, TypeError
        ):  # The copies only sharpen the record.
            _copy_files_about_to_change(trail, Path(folder), given, latest)
    call = _call_in(project, signal, tools, given)
    if call:
        if trail != here:
            call.pop("isTest", None)  # It has tested other files.
        _append(trail, call)
    is_a_test = bool(call and call.get("isTest"))
    if not is_a_test and (steps or []) == latest.get("steps", []):
        return None
    mark = os.urandom(6).hex()
    with suppress(OaError, OSError, ValueError, TypeError):  # They only sharpen the record.
        _copy_files_in_use(trail, Path(folder), mark, latest)
    size = _append(
        trail, {"mark": mark, "at": signal.seen.at, "session": session, "steps": steps or []}
    )
    with atomic.without_waiting_for_the_drive():
        now = {"steps": steps or [], "size": size, "at": signal.seen.at, "session": session}
        now["mark"] = mark
        atomic.replace(trail.folder / _LATEST, json.dumps(now).encode(), atomic.PRIVATE)
    return trail


def _trail_at(project: Project, folder: str, held: str | None) -> Trail | None:
    """Returns the trail of the task that has a folder's checkout to itself, if one has."""
    if not folder or not (held or checkouts.TASK_WORKTREES in folder):
        return None
    if (checkout := checkouts.registered(project.root, Path(folder))) is None:
        return None
    if checkout.top.parent.name == checkouts.TASK_WORKTREES:
        is_held = held and file_name(held, "") == checkout.top.name
        return of_task(checkout, held if held and is_held else name_of(checkout.top.name))
    is_on_a_tasks_branch = (checkout.branch_in_file or "").startswith("refs/heads/task/")
    if held and (is_on_a_tasks_branch or checkout.private != checkout.common):
        return of_task(checkout, held)
    return None


def _begun_trail(project: Project, held: str, session: str) -> Trail | None:
    """Returns the trail that a session has begun in a worktree, and has now stepped out of."""
    if (own := checkouts.registered(project.root, project.root)) is None:
        return None
    with suppress(OSError):
        for name in os.listdir(own.common / "worktrees"):
            trail = of_task(own._replace(private=own.common / "worktrees" / name), held)
            if os.path.isdir(trail.folder) and _latest_of(trail).get("session") == session:
                top = own.linked().get(name)
                return _trail_at(project, str(top), held) if top else None
    return None


def _latest_of(trail: Trail) -> Json:
    return disk.parsed(trail.folder / _LATEST, jsontext.object_in) or {}


def _steps_in(record: Json) -> list[Json]:
    own = {item["content"]: items.status_of(item) for item in record.get("agentTodos") or ()}
    kept, earlier = record.get("taskSteps") or (), record.get("earlier") or ()
    steps = checklist.steps(kept, record["todos"], earlier)
    return [
        step | {"status": WITHDRAWN}
        if step["status"] == "cancelled" and own and own.get(step["content"]) != "cancelled"
        else step
        for step in steps
    ]


def _call_in(project: Project, signal: Signal, tools: Tools, given: Input) -> Json | None:
    """Returns the entry for a finished tool call, unless all that it did was to keep the list."""
    seen = signal.seen
    if seen.kind != "tool_end" or signal.change:
        return None
    entry: Json = {"call": seen.tool, "detail": seen.detail}
    if len(given.text) > len(seen.detail):
        paths = (word for word in _words_in(given.text) if "." in word or "/" in word)
        entry["names"] = [word for word in paths if len(word) < _LONGEST_NAME][:_MOST_WORDS]
    if seen.tool.lower() not in tools.shell:
        return entry
    if uses := _uses_of_oa(given.text):
        return None if all("todo" in words for words in uses) else entry
    from oa_tui.core.sessions import testruns  # Most hooks end no command.

    run = testruns.in_command(given.text, _test_commands(project))
    is_told = signal.tells_failure and not given.is_in_background and run != "with another status"
    has_failed = seen.failed if is_told else None
    return entry | {"isCommand": True, "failed": has_failed, "isTest": run != "none"}


def _uses_of_oa(command: str) -> list[list[str]]:
    """Returns the words of each call in a command that runs oa and nothing else."""
    if command.lstrip().partition(" ")[0].rpartition("/")[2] != "oa":
        return []
    from oa_tui.core.sessions import commandline

    uses = [part.words for part in commandline.split(command)]
    return uses if all(os.path.basename(words[0]) == "oa" for words in uses) else []


def _test_commands(project: Project) -> list[str]:
    with suppress(OaError):
        named = (disk.parsed(project.config, jsontext.object_in) or {}).get("testCommands")
        if isinstance(named, list):
            return [each for each in named if isinstance(each, str)]
    return []


def _words_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\s'\"<>|;&()=]+", text[:_LARGEST_COPY])))


def _append(trail: Trail, entry: Json) -> int:
    """Adds a line, and returns the size of the trail."""
    trail.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if trail.folder.is_symlink() or trail.folder.parent.is_symlink():
        raise OSError(f"{trail.folder} is a link")
    path = trail.folder / ENTRIES
    if not path.exists() or path.stat().st_size < MOST_BYTES:
        atomic.append_privately(path, json.dumps(entry) + "\n")
    return path.stat().st_size


def state_of(trail: Trail, mark: str) -> Path:
    return trail.folder / f"{mark}.json"


def copies_of(trail: Trail, mark: str) -> Path:
    return trail.folder / f"{mark}.files"


def _copy_files_in_use(trail: Trail, folder: Path, mark: str, latest: Json) -> None:
    """Copies the files that the calls since the last mark have named and changed.

    The agent may edit them again in the moment before the worktree's state is recorded.
    """
    with open(trail.folder / ENTRIES, "rb") as file:
        file.seek(latest.get("size", 0))
        calls = [json.loads(line) for line in file.read().splitlines()[-_MOST_WORDS:]]
    words = []
    for call in calls:
        detail = call.get("detail", "")
        words += [*call.get("names", ()), detail, *_words_in(detail)]
    since = latest.get("at", 0) - 1
    _copy(trail, folder, mark, words[::-1], lambda changed_at: changed_at >= since)


def _copy_files_about_to_change(trail: Trail, folder: Path, given: Input, latest: Json) -> None:
    """Copies the files that a call names before it runs, if the last mark has no state yet.

    A formatter may have changed them before that mark, without naming them.
    """
    mark = latest.get("mark", "")
    if re.fullmatch(MARK, mark) and not state_of(trail, mark).exists():
        words = [given.text, *_words_in(given.text)]
        _copy(trail, folder, mark, words, lambda changed_at: changed_at <= latest.get("at", 0))


def _copy(
    trail: Trail, folder: Path, mark: str, words: list[str], is_wanted: Callable[[float], bool]
) -> None:
    """Keeps for a mark the first few of the checkout's files that these words name."""
    copied = 0
    for word in list(dict.fromkeys(words))[:_MOST_LOOKS]:
        if copied < _MOST_COPIES and os.path.isfile(os.path.join(folder, word)):
            path = Path(os.path.realpath(folder / word))
            status = path.stat()
            fits = is_wanted(status.st_ctime) and status.st_size <= _LARGEST_COPY
            if fits and path.is_relative_to(trail.top) and not copies_of(trail, mark).is_symlink():
                copies_of(trail, mark).mkdir(exist_ok=True)
                name = file_name(str(path.relative_to(trail.top)), "")
                with atomic.without_waiting_for_the_drive():
                    atomic.replace(copies_of(trail, mark) / name, path.read_bytes())
                copied += 1
