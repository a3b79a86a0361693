"""A safe copy that is damaged says so, and none of the damage reaches the board."""

import json

import pytest

from oa_tui.core.store.commands import removal, tasks
from tests.core.storage.safecopy.repos import committed, notices, shown, work


@pytest.fixture
def repo(scratch):
    return committed(scratch)


def garble(repo, name, old, new):
    path = next(repo.root.glob(f".git/oa/*/{name}"))
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tasks-*", b'"priority":4', b'"priority":0'),
        ("tasks-*", b'{"id":"z"', b'#"id":"z"'),
        ("state.json", b'"written": 3', b'"written": 1'),
    ],
)
def test_a_changed_byte_is_named_and_never_written_in(repo, name, old, new):
    work(repo)
    garble(repo, name, old, new)
    repo.git("checkout", ".openagents")
    assert shown(repo)["z"]["priority"] == 4
    said = repo.run("doctor")
    assert said.returncode == 1 and "damaged" in said.stdout
    repo.oa("doctor", "--fix")
    assert (repo.tasks["z"]["priority"], notices(repo)) == (4, [])
    assert list(repo.root.glob(".git/oa/*/backups/damaged-tasks-*"))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("changes-*", b"open", b"oops"), ("removed-*", b'"z"', b'"a"'), ("project-*", b"sh", b"ch")],
)
def test_damage_beside_the_tasks_costs_no_change(repo, name, old, new):
    work(repo)
    repo.store().apply(removal.delete, "z")
    expected = shown(repo)
    garble(repo, name, old, new)
    repo.git("checkout", ".openagents")
    assert (shown(repo), notices(repo)) == (expected, ["board_behind", "safe_copy_damaged"])
    repo.oa("doctor", "--fix")
    assert (shown(repo), notices(repo)) == (expected, [])


def test_a_damaged_archive_costs_no_task(repo):
    made = work(repo)
    repo.store().apply(removal.archive_these, ["b"])
    garble(repo, "archive-*", b"Done", b"Gone")
    repo.git("stash", "--include-untracked")
    assert sorted(shown(repo)) == sorted(["a", "b", "z", made])
    repo.oa("doctor", "--fix")
    assert sorted(repo.tasks) == sorted(["a", "b", "z", made])
    assert list(repo.root.glob(".git/oa/*/backups/damaged-archive-*"))


def test_a_state_that_format_2_wrote_on_is_not_taken_for_damage(repo):
    work(repo)
    path = next(repo.root.glob(".git/oa/*/state.json"))
    state = json.loads(path.read_text())
    for part in state["parts"].values():
        del part["crc"]
    path.write_text(json.dumps(state | {"change": state["change"] + 1}))
    repo.store().apply(tasks.relabel, "z", ["next"])
    assert notices(repo) == []
