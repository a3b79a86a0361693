"""Edits made apart meet, alongside git's own ways of moving the board."""

import json

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.storage.exchange import merge
from oa_tui.core.store.commands import recovery, removal, tasks
from oa_tui.core.store.sync import rounds, timedgit
from tests.core.store.sync.fleet import REF, Fleet, settle
from tests.support import items, line, task


def test_edits_merge_by_field_and_a_comment_keeps_the_value_that_lost(desk, laptop):
    desk.edit("aa", title="First", priority=0, labels=["one"])
    laptop.edit("aa", title="Second", description="Why", labels=["two"])
    settle(desk, laptop)
    merged = desk.board["aa"]
    assert (merged["title"], merged["priority"], merged["description"]) == ("Second", 0, "Why")
    assert sorted(merged["labels"]) == ["one", "two"]
    assert [text.endswith("had: First") for text in desk.comments("aa")] == [True]


def test_two_new_children_with_one_id_both_stay(desk, laptop):
    for clone in (desk, laptop):
        assert clone.do(tasks.create, {"title": clone.root.name, "parentId": "aa"}).id == "aa.1"
    settle(laptop, desk)
    assert [desk.board[key]["title"] for key in ("aa.1", "aa.2")] == ["desk", "laptop"]


def test_a_deletion_travels_unless_the_task_was_edited(desk, laptop):
    desk.do(removal.delete, "aa")
    desk.do(removal.delete, "bb")
    laptop.edit("bb", priority=0)
    settle(desk, laptop)
    assert sorted(desk.board) == ["bb", "cc", "dd", "ee"]


def test_an_archived_task_still_counts_as_closed_everywhere(fleet, desk, laptop):
    desk.edit("bb", deps=["aa"])
    desk.do(tasks.close, "aa")
    desk.do(removal.archive, 0)
    late = fleet.clone("late")
    settle(desk, laptop, late)
    assert "aa" not in late.board
    assert laptop.project.archive.read_bytes() == desk.project.archive.read_bytes()
    assert laptop.do(tasks.claim_next).id == "bb"


def test_a_join_of_two_valid_boards_that_breaks_a_rule_still_syncs(desk, laptop):
    desk.edit("aa", deps=["bb"])
    laptop.edit("bb", deps=["aa"])
    settle(desk, laptop)
    assert "cycle" in desk.run("validate", "--json").stdout
    assert desk.do(tasks.claim_next).id == "cc"


def test_a_new_clone_of_an_old_commit_takes_the_remotes_board_as_it_is(fleet, desk):
    desk.edit("aa", title="Newer", labels=["x"])
    desk.do(removal.delete, "bb")
    desk.sync()
    late = fleet.clone("late", enable=False)
    late.edit("aa", priority=0)
    rounds.enable(late.store())
    settle(desk, late)
    merged = late.board["aa"]
    assert (merged["title"], merged["priority"], merged["comments"]) == ("Newer", 0, [])
    assert "bb" not in late.board


def test_pulling_a_committed_board_brings_back_no_old_claim_or_label(fleet, desk, laptop):
    desk.edit("aa", labels=["old"])
    gone = desk.do(tasks.create, {"title": "Short-lived"}).id
    desk.do(tasks.start, "aa")
    desk.commit()
    desk.git("push", "-q")
    desk.do(tasks.release, "aa")
    desk.edit("aa", labels=[])
    desk.do(removal.delete, gone)
    desk.sync()
    laptop.git("pull", "-q")
    assert laptop.board["aa"]["status"] == "in_progress"
    settle(laptop, desk)
    assert (desk.board["aa"]["status"], desk.board["aa"]["labels"]) == ("open", [])
    assert gone not in desk.board


def test_both_clones_can_commit_a_synced_board_and_pull_with_the_driver(desk, laptop):
    for clone in (desk, laptop):
        clone.oa("init", "--merge-driver")
        clone.do(tasks.comment, "aa", clone.root.name)
    settle(desk, laptop)
    desk.edit("aa", priority=0)
    laptop.edit("aa", title="Later")
    desk.commit("One")
    laptop.commit("Two")
    desk.git("push", "-q")
    laptop.git("pull", "-q", "--no-rebase")
    settle(laptop, desk)
    assert (desk.board["aa"]["priority"], desk.board["aa"]["title"]) == (0, "Later")
    assert desk.comments("aa") == ["desk", "laptop"]


@pytest.mark.parametrize("words", [["stash", "-q"], ["reset", "-q", "--hard"], ["clean", "-fdxq"]])
def test_what_arrived_outlives_git_and_sync_stays_on(fleet, desk, laptop, words):
    desk.do(tasks.start, "aa", by="first")
    new = desk.do(tasks.create, {"title": "New"}).id
    desk.do(removal.delete, "ee")
    settle(desk, laptop)
    laptop.git(*words)
    assert laptop.board == desk.board
    assert laptop.do(tasks.claim_next, by="second").id == "bb"
    assert sorted(fleet.board) == ["aa", "bb", "cc", "dd", new]
    assert [fleet.board[key]["assignee"] for key in ("aa", "bb")] == ["first", "second"]


@pytest.mark.parametrize("how", ["an older file", "another board"])
def test_giving_up_the_board_here_undoes_nothing_elsewhere(desk, laptop, how):
    desk.do(tasks.start, "aa")
    desk.do(tasks.create, {"title": "New"})
    settle(desk, laptop)
    before = desk.board
    if how == "an older file":
        laptop.git("checkout", "--", ".openagents")
        laptop.do(recovery.accept_file)
    else:
        laptop.write(task("zz"))
    assert laptop.board.get("aa") != before["aa"]
    settle(laptop, desk)
    assert {key: desk.board[key] for key in before} == before


def test_a_damaged_line_here_is_not_sent_as_a_deletion(fleet, desk):
    desk.write_bytes(desk.data.replace(b'{"id":"bb"', b"{"))
    with pytest.raises(OaError, match="line 2"):
        desk.sync()
    assert "bb" in fleet.board


def test_a_damaged_line_there_deletes_nothing_and_is_mended(fleet, desk):
    fleet.put({"tasks.jsonl": f"{line(task('aa'))}\n{{broken\n", "tasks-archive.jsonl": "<<<<\n"})
    desk.sync()
    assert len(desk.board) == len(fleet.board) == 5
    assert not desk.project.archive.exists()


@pytest.mark.parametrize("how", ["deleted", "rewound"])
def test_a_ref_that_was_deleted_or_rewound_loses_nothing(fleet, desk, how):
    first = fleet.remote.git("rev-parse", REF)
    new = desk.do(tasks.create, {"title": "New"}).id
    desk.sync()
    fleet.remote.git("update-ref", *(["-d", REF] if how == "deleted" else [REF, first]))
    desk.sync()
    assert new in desk.board and new in fleet.board


def test_only_the_board_travels_and_the_clone_is_untouched(fleet):
    desk = fleet.clone("desk", enable=False)
    marker = fleet.folder / "ran"
    for name in ("pre-push", "reference-transaction"):
        (hook := desk.root / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch '{marker}'\n")
        hook.chmod(0o755)

    def in_git():
        names = ("HEAD", "index", "config")
        files = [(desk.root / ".git" / name).read_bytes() for name in names]
        return files, desk.git("for-each-ref"), desk.git("count-objects")

    before = in_git()
    desk.write_session("s1", items("pending"), title="private")
    desk.oa("config:set", "testCommands", '["private"]')
    desk.oa("sync", "--enable")
    desk.oa("next", "--session", "s1")
    assert in_git() == before and not marker.exists()
    assert fleet.remote.git("ls-tree", "-r", "--name-only", REF).split() == [
        "tasks-archive.jsonl",
        "tasks.jsonl",
    ]
    history = fleet.remote.git("log", "--patch", "--format=raw", REF)
    assert "in_progress" in history
    assert not any(word in history for word in ("private", str(fleet.folder), "dev@example"))


def test_other_files_on_the_ref_never_arrive(fleet, desk):
    settings = desk.project.config.read_bytes()
    text = f"$(touch {fleet.folder}/ran)\x1b]0;x\x07"
    odd = task("zz", text, status="in_progress", session="../../ran", machine=text)
    board = "".join(line(record) + "\n" for record in [*fleet.board.values(), odd])
    files = {"tasks.jsonl": board, "tasks-archive.jsonl": "", "project.json": json.dumps({"a": 1})}
    fleet.put(files)
    assert desk.oa("sync")["received"] == ["zz"]
    assert desk.board["zz"]["title"] == text
    assert desk.project.config.read_bytes() == settings and not list(fleet.folder.rglob("ran*"))


def test_a_repository_with_sha256_names_syncs(tmp_path):
    fleet = Fleet(tmp_path, task("aa"), init=["--object-format=sha256"])
    desk, laptop = fleet.clone("desk"), fleet.clone("laptop")
    assert desk.do(tasks.claim_next, by="first").id == "aa"
    assert laptop.do(tasks.claim_next, by="second") is None


def test_two_boards_in_one_repository_stay_apart(fleet, desk):
    (inner := desk.root / "inner").mkdir()
    for words in (["init"], ["create", "Inner"], ["sync", "--enable"]):
        desk.oa(*words, cwd=inner)
    assert desk.sync() == ([], False) and len(fleet.board) == 5
    assert len(fleet.remote.git("for-each-ref", "refs/oa").splitlines()) == 2


def test_a_merge_judges_only_the_tasks_that_differ(tmp_path, monkeypatch):
    fleet = Fleet(tmp_path, *(task(f"t{number}") for number in range(30)))
    desk, laptop = fleet.clone("desk"), fleet.clone("laptop")
    desk.edit("t1", priority=0)
    desk.sync()
    laptop.edit("t2", priority=0)
    judged, merge_sides = set(), merge.merge_sides

    def noting(*arguments):
        judged.update(version.task.id for side in arguments[:3] for version in side.values())
        return merge_sides(*arguments)

    monkeypatch.setattr(merge, "merge_sides", noting)
    assert laptop.sync() == (["t1"], True) and judged == {"t1", "t2"}


def test_a_second_task_with_a_shared_id_is_renumbered_and_replaces_none(fleet, desk):
    twin = task("aa", "Twin", createdAt="2025-02-01T00:00:00.000Z")
    board = fleet.remote.git("show", f"{REF}:tasks.jsonl") + f"\n{line(twin)}\n"
    fleet.put({"tasks.jsonl": board, "tasks-archive.jsonl": ""})
    desk.sync()
    titles = {each["title"]: key for key, each in desk.board.items()}
    assert titles["Task aa"] == "aa" != titles["Twin"]


def test_a_claim_that_is_behind_fetches_once_and_pushes_once(desk, laptop, monkeypatch):
    desk.do(tasks.claim_next, by="first")
    laptop.edit("ee", priority=3)
    commands, run = [], timedgit.run

    def noting(words, *more):
        commands.append(next(word for word in words if word != "-c" and "=" not in word))
        return run(words, *more)

    monkeypatch.setattr(timedgit, "run", noting)
    assert laptop.do(tasks.claim_next, by="second").id == "bb"
    assert [word for word in commands if word in ("fetch", "push")] == ["fetch", "push"]


@pytest.mark.parametrize("is_packed", [False, True])
def test_commits_are_read_loose_or_packed_and_a_huge_one_is_refused(
    fleet, desk, laptop, is_packed, monkeypatch
):
    if is_packed:
        laptop.git("config", "fetch.unpackLimit", "1")
    desk.edit("aa", labels=["old"])
    desk.commit()
    desk.git("push", "-q")
    desk.sync()
    desk.edit("aa", labels=[])
    desk.sync()
    laptop.git("pull", "-q")
    laptop.sync()
    assert (laptop.board["aa"]["labels"], laptop.comments("aa")) == ([], [])
    assert bool(list(laptop.root.glob(".git/oa/board/sync/objects/pack/*.pack"))) == is_packed
    fleet.put({"tasks.jsonl": " " * 200_000, "tasks-archive.jsonl": ""})
    monkeypatch.setattr(disk, "MAX_FILE", 100_000)
    with pytest.raises(OaError, match="over the limit"):
        laptop.sync()
