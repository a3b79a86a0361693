"""Repairs the damage to tasks.jsonl that has only one reasonable reading."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.files import jsontext
from oa_tui.core.git.repo import Repo
from oa_tui.core.storage import archive, taskfile, taskline, tombstones
from oa_tui.core.storage.exchange import merge, renumber
from oa_tui.core.storage.exchange.merge import Side
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.store.commands import recovery
from oa_tui.core.store.draft import Draft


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
    base = _base_of_the_conflict(draft) if file.conflicted else {}
    new_ids = renumber.NewIds(file.tasks, draft.used_ids)
    for task_id, indexes in file.duplicates.items():
        for number, copies in enumerate(_distinct_tasks(file, indexes)):
            *outdated, winner = copies
            ending = b"\r" if (lines[winner] or b"").endswith(b"\r") else b""
            line = _joined(file, copies, base)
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
    if file.conflicted:
        data = _with_archiving_settled(_with_deletions_settled(data, base), draft.archive() or b"")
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


def _base_of_the_conflict(draft: Draft) -> Side:
    """Returns the board that both sides started from. Git has it until the file is added."""
    name = draft.project.tasks.relative_to(draft.project.root)
    data = Repo(draft.project.root).attempt_bytes("cat-file", "blob", f":1:./{name}").stdout
    return merge.versions(taskfile.parse(draft.file.name, data, draft.file))


def _joined(file: TaskFile, copies: list[int], base: Side) -> bytes:
    """Joins the copies of a task. The newest is the last."""
    *others, joined = (Version(file.task_at(n), file.entries.line(n)) for n in copies)
    for other in reversed(others):
        joined, _ = merge.merge_task(base.get(renumber.identity(other.task)), joined, other)
    return joined.line


def _with_deletions_settled(data: bytes, base: Side) -> bytes:
    """Joins each task that a conflict has left beside its tombstone."""
    file = taskfile.parse("tasks.jsonl", data)
    tasks, edits, dropped = merge.versions(file), dict[str, bytes | None](), set[bytes]()
    for stone in tombstones.of_file(file):
        if version := tasks.get(renumber.identity(stone.task)):
            joined, _ = merge.merge_task(base.get(renumber.identity(stone.task)), stone, version)
            if joined.line == stone.line:
                edits[version.task.id] = None
                continue
            edits[version.task.id] = joined.line
            dropped.add(stone.line)
            if not tombstones.is_one(joined):
                relinked = merge.with_links_back(tasks, stone)
                tasks |= relinked
                edits |= {each.task.id: each.line for each in relinked.values()}
    return tombstones.without(file.edited(edits), dropped)


def _with_archiving_settled(data: bytes, archived: bytes) -> bytes:
    """Joins each task that one side of a conflict has archived with its copy in the archive."""
    file, edits = taskfile.parse("tasks.jsonl", data), dict[str, bytes | None]()
    copies = archive.find(archived, file.tasks.keys())
    for key, version in merge.versions(file, {task.id for task in copies}).items():
        own = [task for task in copies if renumber.identity(task) == key]
        if (staying := merge.beside_the_archive(version, own)) != version:
            edits[version.task.id] = staying.line if staying else None
    return file.edited(edits)
