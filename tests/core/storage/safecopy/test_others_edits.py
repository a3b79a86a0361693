"""What people and other clones do to the file on purpose is taken as it is."""

import re
import shutil
from pathlib import Path

import pytest

from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import removal, tasks
from tests.core.storage.safecopy.repos import clone, committed, notices, records, save, shown, work
from tests.support import Scratch, task

LATER = "2099-01-01T00:00:00.000Z"


@pytest.fixture(params=["in git", "without git"])
def board(request, scratch):
    if request.param == "in git":
        return committed(scratch)
    return scratch.write(task("a"), task("b"), task("z", priority=4))


@pytest.fixture
def repo(scratch):
    driver.register(committed(scratch).project)
    scratch.commit()
    return scratch


def pull(repo, other, *options):
    other.commit()
    repo.git("pull", "--no-rebase", *options, str(other.root), "main")


EDITS = {
    "a title": lambda file: file["b"].update(title="By hand"),
    "the field that oa just set": lambda file: file["a"].update(status="open", assignee=None),
    "a new task": lambda file: file.update(n=task("n")),
    "a deleted task": lambda file: file.pop("z"),
    "the task that oa changed last, deleted": lambda file: file.pop("a"),
    "another tool's edit": lambda file: file.update(a=task("a", updatedAt=LATER)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_of_the_current_file_is_taken_with_no_warning(board, edit):
    work(board)
    board.store().apply(tasks.comment, "a", "Last")
    EDITS[edit](file := records(board.data))
    save(board, file)
    saved = board.data
    assert (board.store().reader.tasks().data, notices(board)) == (saved, [])
    board.store().apply(tasks.create, {"title": "Next"})
    assert board.data.startswith(saved)


def test_an_old_copy_with_one_edit_gives_that_edit_and_the_changes_that_it_lacks(board):
    file = records(board.data)
    third = work(board)
    file["a"]["title"], file["a"]["labels"] = "By hand", ["mine"]
    save(board, file)
    assert notices(board) == ["board_behind"]
    board.store().apply(tasks.relabel, "z", ["next"])
    a = board.tasks["a"]
    assert (a["title"], a["labels"], a["assignee"]) == ("By hand", ["mine"], "aux")
    assert (board.tasks["b"]["status"], third in board.tasks) == ("closed", True)
    file["a"]["title"] = "Saved again"
    save(board, file)
    assert (shown(board)["a"]["title"], shown(board)["a"]["assignee"]) == ("Saved again", "aux")


def test_an_old_copy_may_delete_a_task_but_not_one_that_changed_since(board):
    file = records(board.data)
    board.store().apply(tasks.close, "b")
    board.store("aux").apply(tasks.start, "a")
    save(board, {"b": file["b"]})
    assert {key: found["status"] for key, found in shown(board).items()} == {
        "a": "in_progress",
        "b": "closed",
    }


def test_an_old_copys_edit_counts_from_its_saving_and_a_comment_keeps_what_it_hid(board):
    file = records(board.data)
    board.store().apply(tasks.update, "a", {"title": "By oa"})
    file["a"]["title"] = "By hand"
    save(board, file)
    a = shown(board)["a"]
    assert a["title"] == "By hand" and "By oa" in a["comments"][0]["text"]


def test_an_edit_that_oa_has_seen_outlasts_an_older_copy(board):
    old, file = board.data, records(board.data)
    board.store().apply(tasks.close, "b")
    file = records(board.data)
    file["a"]["title"] = "By hand"
    del file["z"]
    save(board, file)
    board.store().apply(tasks.relabel, "b", ["x"])
    board.write_bytes(old)
    assert {key: found["title"] for key, found in shown(board).items()} == {
        "a": "By hand",
        "b": "Task b",
    }


@pytest.mark.parametrize("size", [0, 100, 400])
def test_a_file_that_was_cut_short_removes_nothing(board, size):
    work(board)
    expected = shown(board)
    board.write_bytes(board.data[:size])
    if size == 100:
        assert board.refused("list")["error"] == "io_error"
    else:
        assert shown(board).keys() == expected.keys()


def test_a_task_whose_line_was_damaged_returns_when_it_is_mended(board):
    work(board)
    board.write_bytes(board.data.replace(b'"Task a"', b'"Task a'))
    board.store().apply(tasks.relabel, "z", ["x"])
    board.write_bytes(board.data.replace(b'"Task a,', b'"Task a",'))
    assert (shown(board)["a"]["assignee"], notices(board)) == ("aux", [])


def test_a_file_that_shares_no_task_is_another_board(board):
    work(board)
    old = board.data
    board.write(task("x"), task("a", createdAt=LATER))
    assert (list(shown(board)), notices(board)) == (["x", "a"], ["board_replaced"])
    warning = board.run("create", "New").stderr
    backup = Path(re.search(r"kept in (\S+)", warning)[1])
    assert (backup.read_bytes(), len(board.tasks)) == (old, 3)


def test_pulled_edits_deletions_and_archiving_are_taken_with_no_warning(repo):
    third = work(repo)
    repo.commit()
    other = clone(repo, "other")
    store = other.store("dev", person=True)
    store.apply(tasks.release, "a")
    store.apply(removal.archive, 0)
    store.apply(removal.delete, third)
    store.apply(removal.delete, "z")
    pull(repo, other)
    assert (shown(repo), notices(repo)) == (shown(other), [])
    assert repo.store().board().archived == {"b"}


def test_a_pulled_edit_does_not_hide_a_change_that_is_in_the_stash(repo):
    other = clone(repo, "other")
    repo.store("aux").apply(tasks.update, "a", {"status": "in_progress", "labels": ["ours"]})
    repo.store().apply(tasks.relabel, "b", ["ours"])
    other.store().apply(tasks.update, "a", {"title": "Theirs"})
    other.store().apply(tasks.relabel, "b", ["theirs"])
    repo.git("stash")
    pull(repo, other)
    board = shown(repo)
    assert (board["a"]["title"], board["a"]["assignee"]) == ("Theirs", "aux")
    assert sorted(board["b"]["labels"]) == ["ours", "theirs"]


def test_a_pulled_deletion_holds_unless_oa_changed_the_task_later(repo):
    repo.store().apply(tasks.relabel, "b", ["committed"])
    repo.commit()
    other = clone(repo, "other")
    repo.store().apply(tasks.relabel, "z", ["earlier"])
    for key in "az":
        other.store().apply(removal.delete, key)
    repo.store("aux").apply(tasks.start, "a")
    repo.git("reset", "--hard")
    pull(repo, other)
    assert sorted(shown(repo)) == ["a", "b"]


def test_a_deletion_by_hand_holds_once_it_is_committed(repo):
    work(repo)
    repo.commit()
    repo.store().apply(tasks.comment, "a", "Last")
    file = records(repo.data)
    del file["a"]
    save(repo, file)
    repo.commit()
    assert ("a" in shown(repo), notices(repo)) == (False, [])


def test_lines_that_are_pruned_from_the_archive_by_hand_stay_out(board):
    for key in "ab":
        board.store().apply(tasks.close, key)
    board.store().apply(removal.archive, 0)
    board.project.archive.write_bytes(board.project.archive.read_bytes().splitlines()[0])
    assert (board.store().board().archived, notices(board)) == ({"a"}, [])


def test_a_copied_project_has_its_own_safe_copy(repo, tmp_path):
    work(repo)
    copied = Scratch(shutil.copytree(repo.root, tmp_path / "copied"))
    copied.store().apply(removal.delete, "z")
    for each in (repo, copied):
        each.git("stash")
    assert shown(repo).keys() - shown(copied).keys() == {"z"}


def test_a_task_whose_line_was_damaged_keeps_its_claim_when_an_older_copy_mends_it(board):
    old = board.data
    work(board)
    board.write_bytes(board.data.replace(b'"Task a"', b'"Task a'))
    for label in "xy":
        board.store().apply(tasks.relabel, "z", [label])
    board.write_bytes(old)
    assert shown(board)["a"]["assignee"] == "aux"


@pytest.mark.parametrize("who", ["we", "another clone"])
def test_an_older_copy_that_is_committed_removes_no_task(repo, who):
    old = repo.data
    work(repo)
    repo.commit()
    expected = shown(repo)
    if who == "we":
        repo.write_bytes(old)
        repo.commit()
    else:
        (other := clone(repo, "other")).write_bytes(old)
        pull(repo, other)
    assert (shown(repo), notices(repo)) == (expected, ["board_behind"])


@pytest.mark.parametrize("way", ["stash carried over", "cherry-pick", "partial staging"])
def test_a_later_change_that_git_applies_by_itself_removes_no_earlier_task(repo, way):
    repo.git("switch", "-c", "feature")
    made = repo.store().apply(tasks.create, {"title": "Earlier"}).id
    repo.store().apply(removal.delete, "z")
    if way != "partial staging":
        repo.commit()
    repo.store("aux").apply(tasks.start, "a")
    if way == "stash carried over":
        repo.git("stash")
        repo.git("switch", "main")
        repo.git("stash", "pop")
    elif way == "cherry-pick":
        commit = repo.commit()
        repo.git("switch", "main")
        repo.git("cherry-pick", commit)
    else:
        whole = repo.data
        save(repo, {"a": records(whole)["a"], "b": task("b"), "z": task("z", priority=4)})
        repo.git("add", ".")
        repo.write_bytes(whole)
        repo.git("commit", "-m", "One hunk")
        repo.git("reset", "--hard")
    assert sorted(shown(repo)) == sorted(["a", "b", made])


def test_a_task_that_was_never_committed_can_be_deleted_by_hand_before_a_commit(repo):
    third = work(repo)
    repo.store().apply(tasks.comment, "a", "Last")
    save(repo, {key: record for key, record in records(repo.data).items() if key != third})
    repo.commit()
    assert (third in shown(repo), notices(repo)) == (False, [])


def test_a_pulled_release_holds_although_a_squash_hid_the_claim(repo):
    repo.git("switch", "-c", "feature")
    repo.store("aux").apply(tasks.start, "a")
    repo.commit()
    other = clone(repo, "other")
    other.store().apply(tasks.release, "a")
    other.commit()
    other.git("switch", "main")
    other.git("merge", "--squash", "feature")
    repo.git("switch", "main")
    pull(repo, other)
    assert (shown(repo)["a"]["status"], notices(repo)) == ("open", [])


def test_a_colleagues_first_tasks_are_not_another_board(scratch):
    scratch.git("init")
    driver.register(scratch.project)
    scratch.commit()
    other = clone(scratch, "other")
    other.store().apply(tasks.create, {"title": "Theirs"})
    scratch.store().apply(tasks.create, {"title": "Ours"})
    scratch.git("stash")
    pull(scratch, other)
    scratch.store().apply(tasks.create, {"title": "Meanwhile"})
    scratch.git("stash", "pop")
    assert sorted(t["title"] for t in shown(scratch).values()) == ["Meanwhile", "Ours", "Theirs"]
