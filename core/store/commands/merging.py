"""Implements `oa merge`. A result that lands on a live board is checked against the rules."""

import os
from collections.abc import Container
from contextlib import suppress
from functools import partial
from pathlib import Path

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic
from oa_tui.core.project.paths import Project, locate
from oa_tui.core.storage import archive, taskfile, tombstones
from oa_tui.core.storage.exchange import driver, merge
from oa_tui.core.storage.safecopy import startingpoints
from oa_tui.core.storage.safecopy.filehistory import FileHistory
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store

Sides = tuple[Path, Path, Path]
"""The base, the current file and the incoming one."""


def merge_files(
    sides: Sides, output: Path, actor: Actor, folder: Path, path_in_git: Path | None = None
) -> merge.MergedFile:
    project = locate(folder)
    if live := _project_that_owns(output, project):
        return Store(live, actor).apply(_merge_into_board, sides, output)
    base, current, incoming = map(_load, sides)
    ids = current.tasks.keys() | incoming.tasks.keys()
    path = path_in_git or driver.BOARD
    archived = archive.find(driver.archives(folder, path), ids)
    used: Container[str] = ()
    starting_points = None
    with suppress(OaError):  # A damaged board must not fail the merge that may replace it.
        store = Store(project, actor)
        store.board()
        used = Draft(store.reader, actor).used_ids
        # In a worktree, the history that counts is that of its own branch.
        git = FileHistory(folder, folder / path)
        starting_points = partial(startingpoints.find, store.reader.live(), git)
    outcome = merge.merge(base, current, incoming, archived, used, starting_points)
    atomic.replace(output, outcome.data)
    return outcome


def _project_that_owns(path: Path, nearby: Project) -> Project | None:
    """Returns the project whose live task file or archive this is."""
    projects = [nearby]
    projects += [
        locate(folder) for folder in {path.parent, path.resolve().parent} if folder.is_dir()
    ]
    for project in projects:
        if project.exists() and (_is_same(path, project.tasks) or _is_same(path, project.archive)):
            return project
    return None


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _load(path: Path) -> TaskFile:
    file = taskfile.load(path).require_readable()
    if file.data is None:
        raise OaError("not_found", f"There is no file {path}.", "Give three task files.")
    return file


def _merge_into_board(draft: Draft, sides: Sides, output: Path) -> merge.MergedFile:
    project = draft.project

    def side(path: Path) -> TaskFile:
        if _is_same(path, project.tasks):
            return draft.file
        if _is_same(path, project.archive):
            return taskfile.parse(path.name, draft.archive())
        return _load(path)

    base, current, incoming = map(side, sides)
    if _is_same(output, project.archive):
        outcome = merge.merge(base, current, incoming)
        draft.replace_archive(outcome.data)
        return outcome
    archived = archive.find(draft.archive() or b"", current.tasks.keys() | incoming.tasks.keys())
    git = FileHistory(project.root, project.tasks)
    starting_points = partial(startingpoints.find, draft.live, git)
    outcome = merge.merge(base, current, incoming, archived, draft.used_ids, starting_points)
    result = taskfile.parse(draft.file.name, outcome.data, draft.file)
    changed = taskfile.differing_ids(draft.file, result)
    draft.origin = "merge"
    for version in merge.versions(result, changed).values():
        draft.put(version.line)
    for task_id in sorted(changed - result.tasks.keys()):
        draft.remove(task_id)
    before, after = tombstones.lines_in(draft.file), tombstones.lines_in(result)
    draft.tombstones = {tombstones.id_of(new): new.line for new in tombstones.parse(after - before)}
    draft.dropped_tombstones = {old.line for old in tombstones.parse(before - after)}
    return outcome
