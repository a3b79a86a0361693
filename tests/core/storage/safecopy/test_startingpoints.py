"""An edit by hand has no time, and still outlasts an older copy, saved or merged."""

import pytest

from oa_tui.core.store.commands import removal, tasks
from tests.core.storage.safecopy.handedits import (
    REMOVALS,
    WRITES,
    clone_at_work,
    edit,
    fields,
    pull,
    started,
)
from tests.core.storage.safecopy.repos import clone, notices, records, save, shown


@pytest.fixture
def repo(scratch):
    return started(scratch)


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("is_committed", [False, True], ids=["stashed", "committed"])
@pytest.mark.parametrize("way", ["--rebase", "--no-rebase"])
def test_it_stays_even_if_git_never_had_the_task_without_it(repo, way, is_committed, write):
    key = repo.store().apply(tasks.create, {"title": "Fresh"}).id
    old = repo.data
    edit(repo, key, title="By hand", labels=["mine"])
    WRITES[write](repo)
    other = clone_at_work(repo)
    edit(repo, key, old, priority=0)
    if is_committed:
        repo.commit()
    pull(repo, other, way)
    assert fields(repo, key) == ("By hand", ["mine"], 0)
    assert shown(repo)["z"]["labels"] == ["theirs"]


@pytest.mark.parametrize("write", WRITES)
def test_it_stays_when_a_clone_that_only_inherited_it_does_the_merge(repo, write):
    old = repo.data
    edit(repo, "a", title="By hand", labels=["mine"])
    WRITES[write](repo)
    other = clone_at_work(repo)
    edit(repo, "a", old, priority=0)
    repo.commit()
    pull(other, repo)
    pull(repo, other)
    assert fields(repo, "a") == fields(other, "a") == ("By hand", ["mine"], 0)


def test_an_older_copys_own_new_value_wins_in_that_clone(repo):
    old = repo.data
    edit(repo, "a", title="By hand")
    repo.store().apply(tasks.close, "b")
    other = clone_at_work(repo)
    edit(repo, "a", old, title="Again")
    repo.commit()
    pull(other, repo)
    assert shown(other)["a"]["title"] == "Again"


@pytest.mark.parametrize("removes", REMOVALS)
def test_one_that_is_taken_back_in_the_current_file_stays_taken_back(repo, removes):
    edit(repo, "a", labels=["mine"])
    repo.store().apply(tasks.close, "b")
    other = clone_at_work(repo)
    REMOVALS[removes](repo)
    edit(repo, "a", labels=[])
    assert shown(repo)["a"]["labels"] == [] and notices(repo) == []
    repo.commit()
    pull(other, repo)
    pull(repo, other)
    assert shown(other)["a"]["labels"] == shown(repo)["a"]["labels"] == []


def test_a_copy_from_before_an_archived_task_was_made_does_not_pass_for_the_current_file(repo):
    old = repo.data
    edit(repo, "a", labels=["mine"])
    repo.store().apply(tasks.close, repo.store().apply(tasks.create, {"title": "Brief"}).id)
    repo.store().apply(removal.archive, 0)
    edit(repo, "a", old, priority=0)
    assert fields(repo, "a") == ("Task a", ["mine"], 0)


def test_a_file_in_which_another_clone_archived_the_same_task_undoes_nothing(repo):
    repo.store().apply(tasks.comment, "z", "Both have this")
    repo.store().apply(tasks.close, "b")
    repo.commit()
    (other := clone(repo, "other")).store().apply(removal.archive, 0)
    other.commit()
    edit(repo, "a", labels=["mine"])
    repo.store().apply(removal.archive, 0)
    repo.git("stash", "--include-untracked")
    pull(repo, other)
    assert shown(repo)["a"]["labels"] == ["mine"]


def test_an_older_copy_from_which_the_archived_task_was_cut_undoes_nothing(repo):
    repo.store().apply(tasks.comment, "z", "Before")
    old = records(repo.data)
    edit(repo, "a", labels=["mine"])
    repo.store().apply(tasks.close, "z")
    repo.store().apply(tasks.close, "b")
    repo.store().apply(removal.archive_these, ["b"])
    del old["b"]
    save(repo, old)
    assert shown(repo)["a"]["labels"] == ["mine"]


def test_a_copy_that_shows_a_pulled_deletion_may_still_be_older_than_the_edit(repo):
    (other := clone(repo, "other")).store().apply(removal.delete, "z")
    other.commit()
    pull(repo, other)
    old = repo.data
    edit(repo, "a", labels=["mine"])
    repo.store().apply(tasks.create, {"title": "New"})
    edit(repo, "a", old, priority=0)
    assert fields(repo, "a") == ("Task a", ["mine"], 0)
