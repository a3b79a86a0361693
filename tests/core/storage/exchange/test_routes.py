"""A change that goes back to an earlier value, or removes a task, stands on every route."""

import json
import shutil

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.storage import tombstones
from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import removal, repair, tasks, undo
from oa_tui.core.store.sync import rounds, settings
from tests.core.storage.safecopy.repos import clone, committed, records, save, shown
from tests.core.store.sync.fleet import Clone, Fleet, settle
from tests.support import Scratch, line, task


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    monkeypatch.setenv("OA_SYNC_TIMEOUT", "100")
    return Fleet(tmp_path, *map(task, ("aa", "bb", "cc")))


@pytest.fixture(params=["with the driver", "by repair"])
def repo(request, scratch):
    committed(scratch)
    if request.param == "with the driver":
        driver.register(scratch.project)
        scratch.commit()
    return scratch


def push(sender):
    sender.commit()
    sender.git("push", "-q", "origin", "main")


def merge(repo, branch):
    """Merges, and returns what a new clone then has."""
    repo.git("merge", branch, check=False)
    repo.store().apply(repair.repair)
    repo.commit()
    return shown(clone(repo, "fresh"))


def test_what_went_back_by_sync_stands_although_git_brought_the_step_between(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    a.do(tasks.close, "aa")
    a.edit("bb", priority=0)
    made = a.do(tasks.create, {"title": "New"}).id
    push(a)
    b.git("pull", "-q", "origin", "main")
    b.sync()
    a.do(tasks.reopen, "aa")
    a.edit("bb", priority=2)
    a.do(removal.delete, made)
    settle(a, b)
    assert (b.board["aa"]["status"], b.board["bb"]["priority"]) == ("open", 2)
    assert made not in b.board


def test_a_pulled_reopening_stands_beside_a_change_that_was_restored_away(fleet):
    a, b = (fleet.clone(name, enable=False) for name in "ab")
    a.do(tasks.close, "aa")
    push(a)
    b.git("pull", "-q", "origin", "main")
    made = b.do(tasks.create, {"title": "X"}).id
    a.do(tasks.reopen, "aa")
    push(a)
    b.git("restore", ".openagents")
    b.git("pull", "-q", "origin", "main")
    assert (b.board["aa"]["status"], made in b.board) == ("open", True)


@pytest.mark.parametrize(
    ("there", "back"), [(tasks.start, tasks.release), (tasks.close, tasks.reopen)]
)
def test_what_main_took_back_stays_so_when_the_branch_is_merged(repo, there, back):
    repo.git("switch", "-c", "side")
    repo.store("aux").apply(there, "a")
    repo.commit()
    repo.git("switch", "main")
    repo.store("aux").apply(back, "a")
    repo.store().apply(repair.repair)
    repo.commit()
    a = merge(repo, "side")["a"]
    assert (a["status"], a["comments"]) == ("open", [])


@pytest.mark.parametrize("last", ["deletion", "edit"])
def test_of_a_deletion_and_an_edit_the_later_one_stands(repo, last):
    other = clone(repo, "other")
    steps = [
        lambda: other.store().apply(tasks.update, "a", {"title": "Edited"}),
        lambda: repo.store().apply(removal.delete, "a"),
    ]
    for step in steps if last == "deletion" else reversed(steps):
        step()
    other.commit()
    repo.commit()
    repo.git("fetch", str(other.root), "main:side")
    title = merge(repo, "side").get("a", {}).get("title")
    assert title == (None if last == "deletion" else "Edited")


def test_a_task_stays_archived_although_the_line_beside_it_was_edited(repo):
    repo.store().apply(tasks.close, "a")
    repo.commit()
    other = clone(repo, "other")
    other.store().apply(removal.archive_these, ["a"])
    repo.store().apply(tasks.update, "b", {"title": "Edited"})
    other.commit()
    repo.commit()
    repo.git("fetch", str(other.root), "main:side")
    assert sorted(merge(repo, "side")) == ["b", "z"]


def test_a_second_archiving_outlasts_git_like_the_first(repo):
    repo.store().apply(tasks.close, "a")
    closed = repo.tasks
    repo.store().apply(removal.archive_these, ["a"])
    repo.commit()
    save(
        repo, closed | {"a": closed["a"] | {"title": "Later", "updatedAt": "2999-01-01T00:00:00Z"}}
    )
    repo.commit()
    repo.store().apply(removal.archive_these, ["a"])
    repo.git("restore", ".")
    assert "a" not in shown(repo)
    assert [each["title"] for each in repo.oa("export")["archive"]][-1] == "Later"


def test_a_task_beside_its_tombstone_in_a_conflict_has_not_been_put_back(repo):
    other = clone(repo, "other")
    repo.store().apply(tasks.update, "a", {"title": "Edited"})
    repo.commit()
    repo.store().apply(tasks.update, "a", {"priority": 0})
    other.store().apply(removal.delete, "a")
    other.commit()
    repo.git("restore", ".")
    repo.git("fetch", str(other.root), "main:side")
    assert "a" not in merge(repo, "side")


def test_a_task_that_comes_back_is_waited_for_again(repo):
    repo.store().apply(tasks.add_dependency, "z", "a")
    repo.commit()
    other = clone(repo, "other")
    repo.store().apply(removal.delete, "a")
    other.store().apply(tasks.update, "a", {"title": "Later"})
    other.commit()
    repo.commit()
    repo.git("fetch", str(other.root), "main:side")
    assert merge(repo, "side")["z"]["deps"] == [{"id": "a", "type": "blocks"}]


def test_an_edit_by_hand_stands_beside_a_later_one_of_another_field(repo):
    repo.store().apply(tasks.update, "a", {"priority": 1})
    repo.commit()
    other = clone(repo, "other")
    save(repo, (file := records(repo.data)) | {"a": file["a"] | {"description": "By hand"}})
    other.store().apply(tasks.update, "a", {"priority": 0})
    other.commit()
    repo.commit()
    repo.git("fetch", str(other.root), "main:side")
    a = merge(repo, "side")["a"]
    assert (a["description"], a["priority"]) == ("By hand", 0)


def test_an_edit_by_hand_takes_back_what_a_sync_brought(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    a.do(tasks.close, "aa")
    a.do(tasks.relabel, "aa", ["synced"])
    settle(a, b)
    file = records(b.data)
    save(b, file | {"aa": file["aa"] | {"status": "open", "closedAt": None, "labels": []}})
    settle(b, a)
    assert [a.board["aa"][key] for key in ("status", "labels", "comments")] == ["open", [], []]


def test_the_archive_counts_no_tombstone_and_no_task_that_is_back_on_the_board(scratch):
    scratch.write(task("back"))
    archived = (task(key, status="closed") for key in ("back", "deleted:gone", "old"))
    scratch.project.archive.write_text("".join(line(each) + "\n" for each in archived))
    assert scratch.oa("stats")["archived"] == 1


def test_a_synced_deletion_hides_no_later_edit(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    a.do(removal.delete, "aa")
    a.sync()
    b.edit("aa", title="Later")
    settle(b, a)
    assert a.board["aa"]["title"] == "Later"


def test_archiving_hides_no_edit_that_it_had_not_seen(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    b.do(tasks.comment, "aa", "Earlier")
    a.do(tasks.close, "aa")
    a.do(removal.archive_these, ["aa"])
    settle(b, a)
    assert (a.board["aa"]["status"], a.comments("aa")) == ("closed", ["Earlier"])


def test_a_task_that_outlived_a_deletion_and_was_archived_stays_archived(fleet):
    a, b = (fleet.clone(name, enable=False) for name in "ab")
    b.do(removal.delete, "aa")
    a.do(tasks.close, "aa")
    closed = a.data
    a.do(removal.archive_these, ["aa"])
    b.project.archive.write_bytes(a.project.archive.read_bytes())
    b.write_bytes(closed)
    assert "aa" not in b.board


def test_a_deletion_reaches_a_clone_by_a_new_remote(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    a.do(removal.delete, "aa")
    a.sync()
    a.git("init", "-q", "--bare", str(new := fleet.folder / "new.git"))
    for each in (b, a):
        rounds.enable(each.store(), str(new))
    settle(a, b)
    assert sorted(b.board) == ["bb", "cc"]


def test_a_deletion_that_is_undone_stays_undone(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    before = a.board["aa"]
    person = a.store("dev", person=True)
    person.apply(removal.delete, "aa")
    settle(a, b)
    person.apply(undo.undo)
    settle(b, a)
    assert b.board["aa"] == before
    assert b"deleted:" not in a.data + b.data


def test_a_claim_that_waits_for_review_does_not_lose_to_a_later_one(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    a.do(tasks.start, "aa", by="first")
    in_review = {"status": "commit_pending", "review": {"round": 1}}
    a.do(lambda draft: draft.set("aa", in_review), by="first")
    a.sync()
    store = b.store("second")
    store.offline = True
    store.apply(tasks.start, "aa")
    settle(b, a)
    task = b.store().board().task("aa")
    assert (task.in_review, task.assignee) == (True, "first")


def test_a_slow_clock_still_dates_a_change_after_all_that_its_task_has(scratch):
    scratch.write(task("a", changedAt={"title": "2999-01-01T00:00:00.000Z"}))
    scratch.store().apply(tasks.update, "a", {"title": "Later"})
    assert json.loads(scratch.data)["changedAt"]["title"] > "2999-01-01T00:00:00.000Z"


def test_a_deletion_changes_one_line_and_keeps_none_of_the_text(scratch):
    scratch.write(task("a"), task("b", "Secret", description="Secret"), task("c"))
    before = scratch.data.splitlines()
    scratch.store().apply(removal.delete, "b")
    first, stone, last = scratch.data.splitlines()
    assert [first, last] == before[::2]
    assert b"Secret" not in stone
    assert json.loads(stone).keys() >= task("a").keys()
    assert [each["id"] for each in scratch.oa("list")] == ["a", "c"]


def test_past_the_bound_the_oldest_deletions_are_forgotten(scratch, monkeypatch):
    monkeypatch.setattr(tombstones, "MOST", 2)
    scratch.write(*(task(key, updatedAt=f"299{n}-01-01T00:00:00Z") for n, key in enumerate("cab")))
    for key in "cab":
        scratch.store().apply(removal.delete, key)
    assert list(records(scratch.data)) == ["deleted:a", "deleted:b"]


def test_a_task_that_is_typed_back_in_beside_its_tombstone_stays(fleet):
    a, b = fleet.clone("a"), fleet.clone("b")
    a.do(removal.delete, "aa")
    settle(a, b)
    save(a, records(a.data) | {"aa": task("aa")})
    assert "aa" in a.board
    settle(a, b)
    assert "aa" in b.board


def test_sync_keeps_its_remote_and_name_while_it_is_off(fleet):
    a = fleet.clone("a", enable=False)
    a.git("init", "-q", "--bare", private := str(fleet.folder / "private.git"))
    a.oa("sync", "--enable", private, "--machine", "desk")
    a.oa("sync", "--disable")
    assert settings.load(a.project) is None
    now = a.oa("sync", "--enable")
    assert (now["remote"], now["machine"]) == (private, "desk")
    assert not fleet.remote.git("for-each-ref", "refs/oa")


def test_a_copy_of_a_clone_is_another_machine_and_a_moved_one_is_not(fleet):
    a = fleet.clone("a")
    copy = Clone(shutil.copytree(a.root, fleet.folder / "copy", symlinks=True))
    moved = Clone(a.root.rename(fleet.folder / "moved"))
    assert moved.do(tasks.start, "aa").machine == "a"
    with pytest.raises(OaError, match="aa"):
        copy.do(tasks.start, "aa")
    name = settings.require(copy.project).machine
    renamed = Clone(copy.root.rename(fleet.folder / "renamed"))
    assert settings.require(renamed.project).machine == name != "a"


def test_a_project_that_moves_within_its_repository_keeps_its_safe_copy(tmp_path):
    top, old = Scratch(tmp_path), Scratch.create(tmp_path / "old").write(task("a"))
    stranger = Scratch.create(tmp_path / "other").write(task("b"))
    top.commit()
    old.store().apply(tasks.close, "a")
    top.git("mv", "old", "new")
    top.git("commit", "-m", "Move it")
    top.git("restore", ".")
    old.project.local.mkdir(parents=True)  # A move that is pulled leaves what git ignores.
    assert list(shown(stranger)) == ["b"] and not stranger.store().reader.live().copy
    new = Scratch(tmp_path / "new")
    assert shown(new)["a"]["status"] == "closed"
    new.store().apply(tasks.relabel, "a", ["moved"])
    assert shown(new)["a"]["status"] == "closed"
    assert shown(old) == {}
