"""Repairs the damage to tasks.jsonl that has only one reasonable reading."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from oa_tui.core import clock
from oa_tui.core.commands import recovery
from oa_tui.core.draft import Draft
from oa_tui.core.exchange import merge, renumber, taskmerge
from oa_tui.core.exchange.taskmerge import Version
from oa_tui.core.files import jsontext
from oa_tui.core.models.task import Task
from oa_tui.core.storage import archive, taskfile, taskline
from oa_tui.core.storage.taskfile import TaskFile


class Repair(NamedTuple):
    done: list[str]
    backup: Path | None


def repair(draft: Draft) -> Repair:
    """Mends the file, writes in the changes that it lacks, and clears the notices about it."""
    done, backup = _mend(draft)
    if recovery.write_in(draft):
        done.append("wrote in the changes that the file lacked")
    recovery.dismiss_notices(draft)
    return Repair(done, backup)


def _mend(draft: Draft) -> Repair:
    """Drops conflict markers and outdated copies, and renumbers tasks that collided."""
    file = draft.file
    lines: list[bytes | None] = list(file.lines())
    done = []
    if file.conflicted:
        for index, entry in enumerate(file.entries):
            if entry == taskline.CONFLICT:
                lines[index] = None
        done.append("removed the conflict markers, keeping the tasks of both sides")
    new_ids = renumber.NewIds(file.tasks, draft.used_ids)
    for task_id, indexes in file.duplicates.items():
        for number, copies in enumerate(_distinct_tasks(file, indexes)):
            *outdated, winner = copies
            line = lines[winner] or b""
            ending = b"\r" if line.endswith(b"\r") else b""
            if rescued := _rescued_comments(file, lines, copies):
                line = jsontext.splice(line.strip(), rescued)
            if file.conflicted:  # Then the other copies are rivals, and not merely earlier ones.
                line = _with_edits_of(file, line, outdated)
            if outdated:
                done.append(f"kept line {winner + 1} of {task_id} and dropped its older copies")
            if number > 0:
                task = file.task_at(winner)
                new_id = new_ids.take(task, {})
                followed = renumber.followed(task, jsontext.loads(line.strip()), new_id, {})
                line = jsontext.splice(line.strip(), followed)
                done.append(f"gave the {task_id} on line {winner + 1} the new id {new_id}")
            for index in outdated:
                lines[index] = None
            lines[winner] = line.removesuffix(b"\r") + ending
    data = b"\n".join(line for line in lines if line is not None)
    if colliding := draft.reader.archive_collisions(draft.live):
        archived = archive.find(draft.archive() or b"", {task.id for task in colliding})
        board = taskfile.parse(file.name, data, file)
        # Merging a board with itself changes nothing but the ids that it may not have.
        data, renumbered, _ = merge.merge(board, board, board, archived, draft.used_ids)
        done += [f"gave {old} the new id {new}, as the archive has it" for old, new in renumbered]
    if not done:
        return Repair([], None)
    backup = (
        draft.project.local / "backups" / f"tasks-{draft.now:%Y%m%dT%H%M%S}-{draft.change_id}.jsonl"
    )
    draft.write(backup, file.data or b"")
    draft.rewrite(data)
    draft.note("board.repaired", "; ".join(done), backup=backup.name)
    return Repair(done, backup)


def _distinct_tasks(file: TaskFile, indexes: list[int]) -> list[list[int]]:
    """Groups the lines of one id by task, oldest task first. Each group's winner is last."""
    groups = defaultdict(list)
    for index in indexes:
        groups[clock.seconds(file.task_at(index).created_at)].append(index)
    return [groups[created] for created in sorted(groups)]


def _with_edits_of(file: TaskFile, line: bytes, others: list[int]) -> bytes:
    """Returns a task's line with the edits that only its other copies have."""
    task = taskline.parse_line(line)
    assert isinstance(task, Task)
    merged = Version(task, line)
    for index in reversed(others):
        other = Version(file.task_at(index), file.entries.line(index))
        merged = taskmerge.with_edits_of(merged, other)
    return merged.line


def _rescued_comments(
    file: TaskFile, lines: list[bytes | None], copies: list[int]
) -> dict[str, object]:
    """Returns the winner's new `comments` field, if an outdated copy has comments that it lacks."""
    stored: dict[str, object] = {}
    for index in reversed(copies):
        raw = jsontext.loads((lines[index] or b"").strip()).get("comments") or []
        for comment, item in zip(file.task_at(index).comments, raw, strict=True):
            stored.setdefault(comment.model_dump_json(), item)
    own = {comment.model_dump_json() for comment in file.task_at(copies[-1]).comments}
    return {"comments": list(stored.values())} if len(stored) > len(own) else {}
