"""A merge takes an older copy's own edits, and none of the values that it merely still has."""

import pytest

from oa_tui.core.storage import taskfile
from oa_tui.core.storage.exchange import merge
from oa_tui.core.storage.safecopy import filehistory
from oa_tui.core.store.commands import tasks
from tests.core.storage.safecopy.handedits import clone_at_work, edit, fields, pull, started
from tests.core.storage.safecopy.repos import clone, shown

WAYS = ["--rebase", "--no-rebase"]
LATER = "2090-01-01T00:00:00.000Z"


@pytest.fixture
def repo(scratch):
    return started(scratch)


def commit_by_hand(repo, **changes):
    """Edits `a` by hand, and commits that with a write of oa's. Returns the file."""
    edit(repo, "a", **changes)
    repo.store().apply(tasks.comment, "b", str(changes))
    repo.commit()
    return repo.data


def exchange(first, second, way):
    pull(first, second, way)
    pull(second, first)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("merger", ["author", "heir"])
@pytest.mark.parametrize("is_commented", [False, True], ids=["by hand only", "oa wrote it too"])
def test_a_value_that_was_restored_by_hand_stays(repo, is_commented, merger, way):
    old = commit_by_hand(repo, title="For a while")
    if is_commented:
        repo.store().apply(tasks.comment, "a", "Better before")
    commit_by_hand(repo, title="Task a")
    other = clone_at_work(repo)
    edit(repo, "a", old, priority=0)
    repo.commit()
    exchange(*((repo, other) if merger == "author" else (other, repo)), way)
    assert fields(repo, "a") == fields(other, "a") == ("Task a", [], 0)
    assert len(shown(other)["a"].get("comments", [])) == is_commented


@pytest.mark.parametrize("way", WAYS)
def test_a_new_value_in_one_field_does_not_bring_back_anothers_old_one(repo, way):
    old = repo.data
    commit_by_hand(repo, title="By hand", labels=["mine"])
    other = clone_at_work(repo)
    edit(repo, "a", old, title="Again")
    repo.commit()
    pull(other, repo, way)
    assert fields(other, "a") == ("Again", ["mine"], 2)


@pytest.mark.parametrize("way", WAYS)
def test_a_value_from_the_copys_own_earlier_commit_is_no_old_one(repo, way):
    old = repo.data
    commit_by_hand(repo, title="By hand")
    other, stale = clone_at_work(repo), clone(repo, "stale")
    for changes in ({"title": "Again"}, {"title": "Again", "priority": 0}):
        edit(stale, "a", old, **changes)
        stale.commit()
    pull(stale, other, way)
    assert fields(stale, "a") == ("Again", [], 0)


def test_a_rebase_finds_the_past_of_a_version_that_only_the_branch_has(repo):
    old = repo.data
    commit_by_hand(repo, title="By hand")
    heir = clone(repo, "heir")
    repo.store().apply(tasks.comment, "a", "Upstream")
    repo.commit()
    commit_by_hand(heir, labels=["mine"])
    edit(heir, "a", old, priority=0)
    heir.commit()
    pull(heir, repo, "--rebase")
    assert fields(heir, "a") == ("By hand", ["mine"], 0)


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_keeps_its_own_edit_beside_a_later_one_by_another_tool(repo, way):
    old = repo.data
    commit_by_hand(repo, title="By a script", updatedAt=LATER)
    other = clone_at_work(repo)
    edit(repo, "a", old, priority=0)
    repo.commit()
    pull(other, repo, way)
    assert fields(other, "a") == ("By a script", [], 0)


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_that_had_an_edit_by_hand_can_take_it_back(repo, way):
    old = commit_by_hand(repo, title="By hand")
    repo.store().apply(tasks.close, "b")
    other = clone_at_work(repo)
    edit(repo, "a", old, title="Task a")
    repo.commit()
    assert shown(repo)["a"]["title"] == "Task a"
    exchange(repo, other, way)
    assert shown(repo)["a"]["title"] == shown(other)["a"]["title"] == "Task a"


def test_so_can_one_whose_task_oa_has_written_since_even_in_another_clone(repo):
    commit_by_hand(repo, priority=0)
    repo.store().apply(tasks.relabel, "a", ["mine"])
    old = commit_by_hand(repo, title="By hand")
    repo.store().apply(tasks.close, "b")
    other = clone_at_work(repo)
    edit(repo, "a", old, priority=2)
    repo.commit()
    pull(other, repo)
    assert fields(other, "a") == ("By hand", ["mine"], 2)


@pytest.mark.parametrize("merger", ["author", "heir"])
def test_a_tool_that_edits_an_older_copy_undoes_no_write_of_oas(repo, merger):
    old = repo.data
    repo.store().apply(tasks.relabel, "a", ["mine"])
    repo.store().apply(tasks.close, "b")
    other = clone_at_work(repo)
    edit(repo, "a", old, title="By a script", updatedAt=LATER)
    assert fields(repo, "a") == ("By a script", ["mine"], 2)
    repo.commit()
    exchange(*((repo, other) if merger == "author" else (other, repo)), "--no-rebase")
    assert fields(repo, "a") == fields(other, "a") == ("By a script", ["mine"], 2)


def test_a_tools_later_edit_wins_over_the_copys_and_a_comment_keeps_that(repo):
    old = repo.data
    commit_by_hand(repo, title="By a script", updatedAt=LATER)
    other = clone_at_work(repo)
    edit(repo, "a", old, title="Mine")
    repo.commit()
    pull(other, repo)
    (comment,) = shown(other)["a"]["comments"]
    assert shown(other)["a"]["title"] == "By a script" and comment["text"].endswith("had: Mine")


def test_labels_that_were_added_by_hand_before_and_in_the_copy_both_stay(repo):
    old = repo.data
    commit_by_hand(repo, labels=["mine"])
    other = clone_at_work(repo)
    edit(repo, "a", old, labels=["new"])
    repo.commit()
    pull(other, repo)
    assert sorted(shown(other)["a"]["labels"]) == ["mine", "new"]


@pytest.mark.parametrize("has_written_it", [False, True])
def test_picking_an_older_copy_from_a_remote_branch_undoes_nothing(repo, has_written_it):
    old = repo.data
    commit_by_hand(repo, title="By hand")
    other = clone_at_work(repo)
    if has_written_it:
        other.store().apply(tasks.comment, "a", "Here")
        other.commit()
    commit_by_hand(repo, labels=["mine"])
    edit(repo, "a", old, priority=0)
    repo.commit()
    other.git("fetch")
    other.git("cherry-pick", "main..origin/main" if has_written_it else "origin/main")
    assert fields(other, "a") == ("By hand", ["mine"], 0)


def test_the_copys_own_commits_do_not_count_where_the_bases_are_too_far_back(repo, monkeypatch):
    old = repo.data
    repo.store().apply(tasks.close, "b")
    repo.commit()
    stale = clone(repo, "stale")
    base = taskfile.parse("base", repo.data)
    for changes in ({"title": "Again"}, {"title": "Again", "priority": 0}):
        edit(stale, "a", old, **changes)
        stale.commit()
    monkeypatch.setattr(filehistory, "_MOST_COMMITS", 2)
    history = filehistory.FileHistory(stale.root, stale.project.tasks)
    assert history.versions_before(list(merge.versions(base, {"a"}).values())) == []


def test_an_edit_by_hand_that_loses_is_kept_in_a_comment_if_the_winner_has_one_too(repo):
    other = clone(repo, "other")
    other.store().apply(tasks.update, "a", {"title": "Through oa"})
    commit_by_hand(other, labels=["theirs"])
    commit_by_hand(repo, title="Mine")
    pull(other, repo)
    (comment,) = shown(other)["a"]["comments"]
    assert shown(other)["a"]["title"] == "Through oa" and comment["text"].endswith("had: Mine")


def test_a_field_that_was_added_by_hand_stays(repo):
    old = repo.data
    commit_by_hand(repo, assignee="dev", ticket="T-1")
    other = clone_at_work(repo)
    edit(repo, "a", old, priority=0)
    repo.commit()
    pull(other, repo)
    merged = shown(other)["a"]
    assert (merged["assignee"], merged["ticket"], merged["priority"]) == ("dev", "T-1", 0)


def test_a_log_that_began_after_the_merges_base_undoes_nothing(repo):
    key = repo.store().apply(tasks.create, {"title": "Fresh"}).id
    old = repo.data
    repo.store().apply(tasks.comment, key, "Before its first commit")
    repo.commit()
    (other := clone(repo, "other")).store().apply(tasks.comment, key, "Theirs")
    edit(other, key, title="By hand")
    other.commit()
    (heir := clone(other, "heir")).store().apply(tasks.relabel, key, ["mine"])
    heir.commit()
    edit(repo, key, old, priority=0)
    repo.commit()
    pull(heir, repo)
    assert fields(heir, key) == ("By hand", ["mine"], 0)
