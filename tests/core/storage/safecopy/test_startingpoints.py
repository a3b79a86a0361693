"""An edit by hand has no time, and still outlasts an older copy, saved or merged."""

import pytest

from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import removal, tasks
from tests.core.storage.safecopy.repos import clone, committed, notices, records, save, shown
from tests.support import task

WRITES = {
    "an edit": lambda repo: repo.store().apply(tasks.close, "b"),
    "a new task": lambda repo: repo.store().apply(tasks.create, {"title": "New"}),
}


@pytest.fixture
def repo(scratch):
    driver.register(committed(scratch).project)
    scratch.store().apply(tasks.comment, "b", "First")
    scratch.commit()
    return scratch


def edit(repo, key, starting_from=None, **fields):
    file = records(starting_from or repo.data)
    file[key].update(fields)
    save(repo, file)


def clone_at_work(repo):
    """Commits, and returns a new clone with a commit of its own."""
    repo.commit()
    (other := clone(repo, "other")).store().apply(tasks.relabel, "z", ["theirs"])
    other.commit()
    return other


def pull(repo, other, way="--no-rebase"):
    repo.git("pull", way, "--autostash", str(other.root), "main")


def fields(repo, key):
    found = shown(repo)[key]
    return found["title"], found["labels"], found["priority"]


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


REMOVALS = {
    "no removal": lambda repo: None,
    "an archiving": lambda repo: repo.store().apply(removal.archive, 0),
    "a deletion": lambda repo: repo.store().apply(removal.delete, "b"),
}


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


# Edits from before a clone's first write, which its safe copy has not seen happen


def heir_of(repo, **edited):
    """Commits an edit by hand to `a`, and returns a new clone that has not yet written."""
    edit(repo, "a", **edited)
    repo.commit()
    return clone(repo, "heir")


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("is_committed", [False, True], ids=["saved", "committed"])
def test_an_inherited_edit_outlasts_an_editors_older_copy(repo, write, is_committed):
    old = repo.data
    heir = heir_of(repo, title="By hand", labels=["mine"])
    WRITES[write](heir)
    edit(heir, "a", old, priority=0)
    if is_committed:
        heir.commit()
    assert fields(heir, "a") == ("By hand", ["mine"], 0)
    heir.store().apply(tasks.comment, "z", "Later")
    assert fields(heir, "a") == ("By hand", ["mine"], 0)


def test_an_inherited_edit_outlasts_work_on_an_older_branch(repo):
    heir = heir_of(repo, title="By hand")
    heir.store().apply(tasks.close, "b")
    heir.commit()
    heir.git("switch", "old")
    heir.store().apply(tasks.comment, "z", "On the way")
    assert shown(heir)["a"]["title"] == "By hand"
    heir.git("switch", "main")
    assert shown(heir)["a"]["title"] == "By hand"


@pytest.mark.parametrize("by_git", [False, True], ids=["editor", "reset"])
def test_an_uncommitted_edit_before_the_first_write_outlasts_an_older_copy(repo, by_git):
    edit(heir := clone(repo, "heir"), "a", title="By hand")
    heir.store().apply(tasks.close, "b")
    if by_git:
        heir.git("reset", "--hard")
    else:
        edit(heir, "a", repo.data, priority=0)
    assert shown(heir)["a"]["title"] == "By hand"


@pytest.mark.parametrize("removes", REMOVALS)
@pytest.mark.parametrize("has_later_write", [False, True])
def test_an_inherited_edit_can_be_taken_back(repo, has_later_write, removes):
    heir = heir_of(repo, title="By hand")
    heir.store().apply(tasks.close, "b")
    REMOVALS[removes](heir)
    opened = heir.data
    if has_later_write:
        heir.store().apply(tasks.comment, "z", "Meanwhile")
    edit(heir, "a", opened, title="Task a")
    assert shown(heir)["a"]["title"] == "Task a"


def test_an_inherited_edit_can_be_taken_back_after_the_file_was_accepted(repo):
    heir = heir_of(repo, title="By hand")
    heir.store().apply(tasks.close, "b")
    heir.git("stash")
    heir.oa("doctor", "--accept-file")
    edit(heir, "a", title="Task a")
    assert shown(heir)["a"]["title"] == "Task a" and notices(heir) == []


def test_a_pull_can_take_an_inherited_edit_back(repo):
    heir = heir_of(repo, title="By hand")
    heir.store().apply(tasks.close, "b")
    edit(repo, "a", title="Task a")
    repo.commit()
    heir.git("stash")
    pull(heir, repo)
    assert (shown(heir)["a"]["title"], shown(heir)["b"]["status"]) == ("Task a", "closed")


def test_an_older_copy_can_take_back_what_it_shows_oa_to_have_changed(repo):
    repo.store().apply(tasks.update, "a", {"title": "Through oa"})
    repo.commit()
    opened = (heir := clone(repo, "heir")).data
    heir.store().apply(tasks.close, "b")
    edit(heir, "a", opened, title="Task a")
    assert shown(heir)["a"]["title"] == "Task a"


def test_an_older_copy_can_take_back_an_edit_that_it_has_long_had(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2025-02-01T00:00:00Z")
        edit(repo, "a", title="By hand")
        repo.commit()
    repo.store().apply(tasks.comment, "z", "Long after")
    repo.commit()
    opened = (heir := clone(repo, "heir")).data
    heir.store().apply(tasks.close, "b")
    edit(heir, "a", opened, title="Task a")
    assert shown(heir)["a"]["title"] == "Task a"


def test_an_older_copys_own_edit_counts_when_git_first_meets_the_task_in_it(repo):
    heir = clone(repo, "heir")
    save(heir, records(heir.data) | {"n": task("n")})
    opened = heir.data
    heir.store().apply(tasks.close, "b")
    edit(heir, "n", opened, priority=0)
    heir.commit()
    assert shown(heir)["n"]["priority"] == 0
