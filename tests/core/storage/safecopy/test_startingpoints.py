"""An edit by hand has no time, and still outlasts an older copy that git merges."""

import pytest

from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import removal, tasks
from tests.core.storage.safecopy.repos import clone, committed, records, save, shown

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


@pytest.mark.parametrize("archives", [False, True])
def test_one_that_is_taken_back_in_the_current_file_stays_taken_back(repo, archives):
    edit(repo, "a", labels=["mine"])
    repo.store().apply(tasks.close, "b")
    other = clone_at_work(repo)
    if archives:
        repo.store().apply(removal.archive, 0)
    edit(repo, "a", labels=[])
    repo.commit()
    pull(other, repo)
    assert shown(other)["a"]["labels"] == []
