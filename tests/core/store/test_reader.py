import os

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview import findings
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.reader import Reader
from tests.core.boards import contents, fresh_project, refusal
from tests.core.processes import as_ordinary_user, in_child
from tests.support import Scratch, items, line, task


def test_reading_never_writes(scratch):
    scratch.write(task("a"), "{broken", task("a"), task("b", priority="P1")).commit()
    before = contents(scratch.project.folder)
    store = scratch.store("aux")
    store.board()
    findings.find(take_snapshot(store.reader))
    store.dry_run(tasks.start, "b")
    assert contents(scratch.project.folder) == before
    assert not scratch.project.local.exists()
    assert scratch.git("status", "--porcelain", "--ignored") == ""


def test_a_damaged_line_earns_a_warning_and_many_are_summed_up(scratch):
    warnings = []
    board = scratch.write(task("a"), *["{cut"] * 8).store(warn=warnings.append).board()
    assert list(board.tasks) == ["a"]
    assert warnings[0].startswith("tasks.jsonl line 2: broken JSON")
    assert len(warnings) == 6 and "3 more" in warnings[-1]


DAMAGE = {
    "utf-16": lambda path: path.write_text(line(task("a")) + "\n", encoding="utf-16"),
    "zeros": lambda path: path.write_bytes(bytes(500) + b"\n"),
    "folder": lambda path: path.mkdir(),
    "pipe": os.mkfifo,
    "dangling link": lambda path: path.symlink_to("nowhere"),
    "link to itself": lambda path: path.symlink_to(path.name),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_an_unreadable_board_is_never_taken_for_an_empty_one(scratch, damage):
    scratch.project.tasks.unlink()
    damage(scratch.project.tasks)
    if scratch.project.tasks.is_symlink():
        scratch.oa("trust", "--yes")
    store = scratch.store("aux")
    assert [problem.file for problem in take_snapshot(store.reader).problems] == ["tasks.jsonl"]
    with pytest.raises(OaError, match=r"tasks\.jsonl"):
        store.board()
    assert refusal(store, tasks.claim_next).error == "io_error"


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_an_unreadable_archive_is_never_taken_for_an_empty_one(scratch, damage):
    scratch.write(task("b", blocks="a"))
    damage(scratch.project.archive)
    state = take_snapshot(Reader(scratch.project))
    assert list(state.board.tasks) == ["b"]
    assert [problem.file for problem in state.problems] == ["tasks-archive.jsonl"]


@pytest.mark.parametrize("name", ["tasks.jsonl", "local/todos/s.json", "local/todos"])
def test_what_we_may_not_read_is_reported(name):
    def problems():
        as_ordinary_user(scratch.root)
        (scratch.project.folder / name).chmod(0)
        return [str(problem) for problem in take_snapshot(Reader(scratch.project)).problems]

    with fresh_project() as scratch:
        scratch.write(task("a")).write_session("s", items("pending"))
        assert take_snapshot(Reader(scratch.project)).problems == ()
        found = in_child(problems)["result"]
    assert len(found) == 1
    assert name in found[0] and "Permission denied" in found[0]


def test_no_task_file_is_an_empty_board_but_no_folder_is_no_project(scratch, tmp_path):
    scratch.project.tasks.unlink()
    assert scratch.store().board().tasks == {}
    nowhere = Scratch(tmp_path).store()
    assert not take_snapshot(nowhere.reader).exists
    assert refusal(nowhere, tasks.create, {"title": "New"}).error == "not_found"
    assert not nowhere.project.folder.exists()


def test_rewrites_in_place_with_the_same_size_and_time_are_seen(scratch):
    reader = Reader(scratch.project)
    for number in range(100, 200):
        scratch.project.tasks.write_text(line(task("a", str(number))) + "\n")
        os.utime(scratch.project.tasks, (1e9, 1e9))
        assert reader.tasks().tasks["a"].title == str(number)
