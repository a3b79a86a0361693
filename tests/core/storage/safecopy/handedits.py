"""Edits a board by hand, between writes of oa's and pulls."""

from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import removal, tasks
from tests.core.storage.safecopy.repos import clone, committed, records, save, shown

WRITES = {
    "an edit": lambda repo: repo.store().apply(tasks.close, "b"),
    "a new task": lambda repo: repo.store().apply(tasks.create, {"title": "New"}),
}
REMOVALS = {
    "no removal": lambda repo: None,
    "an archiving": lambda repo: repo.store().apply(removal.archive, 0),
    "a deletion": lambda repo: repo.store().apply(removal.delete, "b"),
}


def started(scratch):
    driver.register(committed(scratch).project)
    scratch.store().apply(tasks.comment, "b", "First")
    scratch.commit()
    return scratch


def clone_at_work(repo):
    """Commits, and returns a new clone with a commit of its own."""
    repo.commit()
    (other := clone(repo, "other")).store().apply(tasks.relabel, "z", ["theirs"])
    other.commit()
    return other


def edit(repo, key, starting_from=None, **fields):
    file = records(starting_from or repo.data)
    file[key].update(fields)
    save(repo, file)


def pull(repo, other, way="--no-rebase"):
    repo.git("pull", way, "--autostash", str(other.root), "main")


def fields(repo, key):
    found = shown(repo)[key]
    return found["title"], found["labels"], found["priority"]
