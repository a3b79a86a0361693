"""Records a worktree's state at each new mark of its trail. A hook starts this, and does not wait.

By now the agent may have gone on. So a file that changed after a mark is taken from the hook's
copy of it, or else as it was at the mark before. No index, branch or file of the agent's is
touched. The trail may be removed at any moment, with its worktree, so nothing here makes a folder.
"""

import os
import shutil
import sys
from contextlib import AbstractContextManager, suppress
from itertools import pairwise
from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.filenames import file_name, name_of
from oa_tui.core.base.files import atomic, disk, jsontext, lock
from oa_tui.core.git import worktreestate
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project, locate
from oa_tui.core.review.steps import records, trees
from oa_tui.core.review.steps.records import Mark, State
from oa_tui.core.review.steps.trees import Entry
from oa_tui.core.sessions import trail as trails
from oa_tui.core.sessions.trail import Trail
from oa_tui.core.store.reader import Reader
from oa_tui.core.work import changes, target

_PATIENCE = 120


def catch_up(project: Project, trail: Trail) -> None:
    """Records the state at each mark that has none yet."""
    with _locked(trail):
        marks = records.read(trail).marks
        if all(mark.state for mark in marks):
            return
        if any(later.state and not mark.state for mark, later in pairwise(marks)):
            # They are recorded in order, so this one is lost, and its moment has passed.
            raise invalid("the record of its steps is damaged.", "")
        repo, earlier = worktreestate.repo_at(project.root, trail.top), None
        reader = Reader(project)
        reader.index.may_write = False
        now = _state_now(reader, repo, trail)
        for mark in marks:
            earlier = mark.state or _record(repo, trail, mark, now, earlier)
    _remove_those_of_closed_tasks(reader, trail)


def _locked(trail: Trail) -> AbstractContextManager[None]:
    return lock.locked(trail.folder, _PATIENCE, may_make=False)


def _remove_those_of_closed_tasks(reader: Reader, trail: Trail) -> None:
    """Clears the trails beside this one, as a checkout of the user's own is never tidied away."""
    for name in disk.listing(trail.folder.parent, ""):
        task = reader.live().file.tasks.get(name_of(name))
        if task and task.closed and task.id != trail.task_id:
            records.remove(reader.project, trail.top, task.id)


def _state_now(reader: Reader, repo: Repo, trail: Trail) -> State:
    config, task = reader.config(), reader.live().file.tasks.get(trail.task_id)
    branch = target.of_task(reader.project, trail.task_id, config.default_branch)
    base = target.fork_point(repo, branch, repo.head() or "HEAD", changes.began(repo, config, task))
    return State(base=base, tree=worktreestate.capture(repo, base).tree)


def _record(repo: Repo, trail: Trail, mark: Mark, now: State, earlier: State | None) -> State:
    before, copies = earlier.tree if earlier else now.base, trails.copies_of(trail, mark.id)
    has_merged = earlier is not None and earlier.base != now.base
    late: dict[str, Entry | None] = {}
    for path, (old, new) in trees.differences(repo, before, now.tree).items():
        copy = copies / file_name(path, "")
        if new is None:
            # A deletion leaves only its folder's time, which any new file there moves too.
            is_named = any(os.path.basename(path) in call.detail for call in mark.calls)
            if not is_named and _changed_at(trail.top / path) > mark.at:
                late[path] = old
        elif _changed_at(trail.top / path) > mark.at:
            is_copied = new.is_a_file and copy.is_file() and not copy.is_symlink()
            late[path] = new._replace(blob=_blob_of(repo, copy, path)) if is_copied else old
    moved_at = disk.modified_ns(repo.git_folder() / "logs" / "HEAD") / 1e9
    fields = {"base": now.base, "tree": trees.edited(repo, now.tree, late)}
    state = State.model_validate(fields | {"isInDoubt": has_merged and moved_at > mark.at})
    data = jsontext.compact(state.to_json()).encode()
    atomic.replace(trails.state_of(trail, mark.id), data, atomic.PRIVATE, may_make_folder=False)
    shutil.rmtree(copies, ignore_errors=True)
    return state


def _changed_at(path: Path) -> float:
    """Returns when a file last changed, or for one that is gone, the nearest folder above it."""
    for each in (path, *path.parents):
        with suppress(OSError):
            return each.lstat().st_ctime
    return 0


def _blob_of(repo: Repo, copy: Path, path: str) -> str:
    return repo.run("hash-object", "-w", f"--path={path}", "--", str(copy))


def _wait_for_a_turn(trail: Trail) -> None:
    """Raises OaError if another process is waiting already, as that one will record every mark."""
    with lock.locked(trail.folder / trails.ENTRIES, 0, may_make=False), _locked(trail):
        pass


def record_in_turn(root: Path, top: Path, task_id: str) -> None:
    """Catches up after any recording that is under way, unless another process will."""
    with suppress(OaError):  # The review tries again, and says if it cannot.
        project = locate(root)
        if trail := records.trail_of(project, top, task_id):
            _wait_for_a_turn(trail)
            catch_up(project, trail)


def _main(root: str, top: str, task_id: str) -> None:
    os.chdir("/")  # Or the worktree would count as in use.
    os.nice(5)
    record_in_turn(Path(root), Path(top), task_id)


if __name__ == "__main__":
    _main(*sys.argv[1:])
