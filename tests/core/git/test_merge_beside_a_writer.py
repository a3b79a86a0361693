import itertools
import time

import pytest

from oa_tui.core.store.commands import tasks
from tests.core.git.merges import assert_edits_kept, assert_nothing_left, edit_as_user, write
from tests.core.processes import spawn
from tests.core.workers.crew import Crew, eventually
from tests.support import STRESS, Scratch, task

BATCHES, MERGES = (10, 20) if STRESS else (1, 4)


def keep_writing(scratch, stop):
    """Create a task every 20 ms, and return the ids that were acknowledged."""
    store, created, began = scratch.store("busy"), [], time.monotonic()
    for number in itertools.count(1):
        if stop.exists():
            break
        created.append(store.apply(tasks.create, {"title": "Meanwhile"}).id)
        time.sleep(max(0, began + number * 0.02 - time.monotonic()))
    return created


@pytest.mark.parametrize("batch", range(BATCHES))
def test_merges_beside_a_busy_writer_lose_nothing(scratch, tmp_path, batch):
    ids = [f"t{number}" for number in range(MERGES)]
    write(scratch.root, {"staged.txt": "base", "unstaged.txt": "base"})
    crew = Crew(scratch.write(*map(task, ids)))
    crew.register()
    scratch.commit()
    scratch.git("config", "merge.autoStash", "true")
    side = Scratch(tmp_path / "side")
    scratch.git("worktree", "add", "-q", "--detach", str(side.root))
    for task_id in ids:
        side.git("switch", "-qc", f"task/{task_id}", "main")
        write(side.root, {task_id: "work"})
        side.commit()
    scratch.git("worktree", "remove", str(side.root))

    stop = tmp_path / "stop"
    writer = spawn(lambda: keep_writing(scratch, stop))
    try:
        eventually(lambda: len(scratch.tasks) > MERGES)
        for task_id in ids:
            edit_as_user(scratch, task_id)
            crew.approve(crew.propose(task_id=task_id, to_stage="integration"))
            assert_edits_kept(scratch, task_id)
            assert (scratch.root / task_id).read_text() == "work"
    finally:
        stop.touch()
        outcome = writer()

    print(f"{MERGES} merges beside {len(outcome['result'])} writes")
    statuses = {key: record["status"] for key, record in scratch.tasks.items()}
    assert statuses == dict.fromkeys(ids, "closed") | dict.fromkeys(outcome["result"], "open")
    assert scratch.git("rev-list", "--count", "--grep=^Task: ", "main") == str(MERGES)
    assert_nothing_left(scratch)
