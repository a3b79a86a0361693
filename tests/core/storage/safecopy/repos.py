"""A committed board with a few acknowledged changes on top, and ways to look at it."""

import json
import os

from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import tasks
from tests.support import Scratch, line, task


def committed(scratch):
    """Tasks a, b and z are committed, and the branch `old` stays there."""
    scratch.write(task("a"), task("b"), task("z", priority=4))
    (scratch.root / "code.txt").write_text("one\n")
    scratch.commit("board")
    scratch.git("branch", "old")
    return scratch


def work(scratch):
    """Claims a, closes b and creates a task. Returns the new task's id."""
    scratch.store("aux").apply(tasks.start, "a")
    scratch.store().apply(tasks.close, "b", "Done")
    return scratch.store().apply(tasks.create, {"title": "Third"}).id


def clone(scratch, name):
    scratch.git("clone", "-q", ".", str(folder := scratch.root.parent / name))
    driver.register((other := Scratch(folder)).project)
    return other


def shown(scratch):
    """The board as a new process sees it."""
    return {key: found.to_json() for key, found in scratch.store().board().tasks.items()}


def notices(scratch):
    return [notice.kind for notice in take_snapshot(scratch.store().reader).notices]


def records(data):
    return {record["id"]: record for record in map(json.loads, data.splitlines())}


def save(scratch, by_id):
    """Saves the file in place, as an editor does."""
    scratch.project.tasks.write_text("".join(line(record) + "\n" for record in by_id.values()))


def let_time_pass(scratch):
    """As if the files had been as they are for a long time."""
    project = scratch.project
    for path in (project.tasks, project.archive, project.folder, project.root):
        if path.exists():
            os.utime(path, (1e9, 1e9))
