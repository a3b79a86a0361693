"""Edits by hand from before a clone's first write, which its safe copy has not seen happen."""

import pytest

from oa_tui.core.store.commands import repair, tasks
from tests.core.storage.safecopy.handedits import REMOVALS, WRITES, edit, fields, pull, started
from tests.core.storage.safecopy.repos import clone, notices, shown


@pytest.fixture
def repo(scratch):
    return started(scratch)


@pytest.fixture
def heir(repo):
    """A clone that has pulled an edit by hand to the title of `a`, and has not yet written."""
    other = clone(repo, "heir")
    hand_down(repo, other, title="By hand")
    return other


def hand_down(repo, heir, **edited):
    edit(repo, "a", **edited)
    repo.commit()
    pull(heir, repo)


def before_the_pull(heir):
    return heir.git("show", "HEAD~:.openagents/tasks.jsonl").encode() + b"\n"


def title(repo):
    return shown(repo)["a"]["title"]


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("is_committed", [False, True], ids=["saved", "committed"])
def test_it_outlasts_an_editors_older_copy(heir, write, is_committed):
    old = before_the_pull(heir)
    WRITES[write](heir)
    edit(heir, "a", old, priority=0)
    if is_committed:
        heir.commit()
    assert fields(heir, "a") == ("By hand", [], 0)
    heir.store().apply(tasks.comment, "z", "Later")
    assert fields(heir, "a") == ("By hand", [], 0)


@pytest.mark.parametrize("way", ["editor", "reset", "checkout"])
def test_it_outlasts_an_older_copy_even_if_it_restored_a_value(repo, heir, way):
    hand_down(repo, heir, title="Task a")
    heir.store().apply(tasks.close, "b")
    if way == "editor":
        edit(heir, "z", before_the_pull(heir), priority=0)
    elif way == "reset":
        heir.git("reset", "--hard", "HEAD~")
    else:
        heir.git("checkout", "HEAD~", "--", ".openagents")
    assert title(heir) == "Task a"


@pytest.mark.parametrize("writer", ["oa", "another tool"])
def test_a_copy_from_before_a_pulled_change_to_the_same_task_keeps_its_own_edit(repo, heir, writer):
    old = heir.data
    if writer == "oa":
        repo.store().apply(tasks.update, "a", {"title": "Pulled"})
        hand_down(repo, heir, labels=["theirs"])
    else:
        later = "2090-01-01T00:00:00.000Z"
        hand_down(repo, heir, title="Pulled", labels=["theirs"], updatedAt=later)
    heir.store().apply(tasks.close, "b")
    edit(heir, "a", old, priority=0)
    assert fields(heir, "a") == ("Pulled", ["theirs"], 0)


def test_it_outlasts_a_task_that_is_older_than_any_that_the_checkout_has_had(repo):
    old = repo.data
    repo.store().apply(tasks.comment, "a", "Newer than the copy")
    edit(repo, "a", title="By hand")
    repo.commit()
    (fresh := clone(repo, "fresh")).store().apply(tasks.close, "b")
    edit(fresh, "z", old, priority=0)
    assert title(fresh) == "By hand"


def test_it_outlasts_an_older_copy_that_is_saved_after_git_has_moved(heir):
    old = before_the_pull(heir)
    heir.store().apply(tasks.close, "b")
    heir.commit()
    heir.git("switch", "--create", "feature")
    edit(heir, "a", old, priority=0)
    assert fields(heir, "a") == ("By hand", [], 0)


def test_it_outlasts_a_file_that_is_checked_out_from_before_the_clone(heir):
    (fresh := clone(heir, "fresh")).store().apply(tasks.close, "b")
    fresh.commit()
    fresh.git("checkout", "HEAD~2", "--", ".openagents")
    assert title(fresh) == "By hand"


def test_gits_history_does_not_overrule_the_log(repo):
    old = repo.data
    edit(repo, "a", labels=["mine"])
    repo.commit()
    (fresh := clone(repo, "fresh")).git("reset", "--hard", "HEAD~")
    fresh.store().apply(tasks.close, "b")
    fresh.git("reset", "--hard", "origin/main")
    fresh.store().apply(repair.repair)
    fresh.git("stash")
    edit(fresh, "a", old, labels=["new"])
    assert sorted(shown(fresh)["a"]["labels"]) == ["mine", "new"]


def test_it_outlasts_work_on_an_older_branch(heir):
    heir.store().apply(tasks.close, "b")
    heir.commit()
    heir.git("switch", "old")
    heir.store().apply(tasks.comment, "z", "On the way")
    assert title(heir) == "By hand"
    heir.git("switch", "main")
    assert title(heir) == "By hand"


@pytest.mark.parametrize("by_git", [False, True], ids=["editor", "reset"])
def test_one_that_was_never_committed_outlasts_an_older_copy(repo, heir, by_git):
    edit(heir, "a", title="Mine")
    heir.store().apply(tasks.close, "b")
    if by_git:
        heir.git("reset", "--hard")
    else:
        edit(heir, "a", repo.data, priority=0)
    assert title(heir) == "Mine"


@pytest.mark.parametrize("removes", REMOVALS)
@pytest.mark.parametrize("has_later_write", [False, True])
def test_it_can_be_taken_back_in_a_file_that_shows_a_write(heir, has_later_write, removes):
    heir.store().apply(tasks.close, "b")
    REMOVALS[removes](heir)
    opened = heir.data
    if has_later_write:
        heir.store().apply(tasks.comment, "z", "Meanwhile")
    edit(heir, "a", opened, title="Task a")
    assert title(heir) == "Task a"


def test_it_can_be_taken_back_after_the_file_was_accepted(heir):
    heir.store().apply(tasks.close, "b")
    heir.git("stash")
    heir.oa("doctor", "--accept-file")
    edit(heir, "a", title="Task a")
    assert title(heir) == "Task a" and notices(heir) == []


def test_it_can_be_taken_back_after_a_stash(heir):
    heir.store().apply(tasks.close, "b")
    heir.git("stash")
    edit(heir, "a", title="Task a", priority=0)
    assert title(heir) == "Task a"


@pytest.mark.parametrize("is_pruned", [False, True], ids=["whole reflog", "pruned reflog"])
def test_a_pull_can_take_it_back(repo, heir, is_pruned):
    heir.store().apply(tasks.close, "b")
    heir.git("stash")
    hand_down(repo, heir, title="Task a")
    if is_pruned:
        heir.git("reflog", "delete", "HEAD@{3}", "HEAD@{2}", "HEAD@{1}")
    assert (title(heir), shown(heir)["b"]["status"]) == ("Task a", "closed")


def test_a_pull_that_takes_it_back_leaves_the_clones_own_edit(repo, heir):
    edit(heir, "a", priority=1)
    heir.store().apply(tasks.close, "b")
    heir.git("stash")
    hand_down(repo, heir, title="Task a")
    assert fields(heir, "a") == ("Task a", [], 1)


def take_back_in_an_older_copy(repo):
    opened = repo.data
    repo.store().apply(tasks.close, "b")
    edit(repo, "a", opened, title="Task a", priority=0)


def test_a_value_that_the_checkout_never_had_is_an_older_copys_own_edit(heir):
    take_back_in_an_older_copy(fresh := clone(heir, "fresh"))
    assert title(fresh) == "Task a"


def test_so_is_one_that_oa_had_replaced_in_that_copy(repo):
    heir = clone(repo, "heir")
    repo.store().apply(tasks.update, "a", {"title": "Through oa"})
    repo.commit()
    pull(heir, repo)
    take_back_in_an_older_copy(heir)
    assert title(heir) == "Task a"


def test_so_is_one_that_was_replaced_long_before_the_copys_last_edit(repo, monkeypatch):
    heir = clone(repo, "heir")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2025-02-01T00:00:00Z")
        hand_down(repo, heir, title="By hand")
    take_back_in_an_older_copy(heir)
    assert title(heir) == "Task a"
