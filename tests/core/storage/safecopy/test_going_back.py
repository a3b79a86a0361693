"""An older copy lands on tasks.jsonl, and no acknowledged change goes with it."""

import shutil
import subprocess
from pathlib import Path

import pytest

from oa_tui import api
from oa_tui.core.storage.exchange import driver
from oa_tui.core.storage.safecopy import log
from oa_tui.core.store.commands import config, recovery, removal, tasks
from tests.core.boards import contents, fresh_project, refusal
from tests.core.processes import as_ordinary_user, in_child
from tests.core.storage.safecopy.repos import committed, let_time_pass, notices, shown, work
from tests.support import Scratch, task

WAYS_BACK = {
    "stash": ["stash"],
    "reset": ["reset", "--hard"],
    "restore": ["restore", "."],
    "switch": ["switch", "--force", "old"],
}


@pytest.fixture
def repo(scratch):
    return committed(scratch)


@pytest.mark.parametrize("way", WAYS_BACK)
def test_readers_and_rules_see_what_the_file_lacks(repo, way):
    work(repo)
    before = shown(repo)
    repo.git(*WAYS_BACK[way])
    files = contents(repo.root)
    assert shown(repo) == before
    assert {t["id"]: t for t in repo.oa("list")} == before
    with pytest.warns(api.OaWarning, match="older copy"):
        assert api.TaskService(repo.root).get("b").close_reason == "Done"
    report = repo.refused("doctor")
    assert [problem["kind"] for problem in report["problems"]] == ["board_behind"]
    assert "changes to 3 tasks" in report["reason"]
    assert repo.oa("validate")["ok"]
    assert contents(repo.root) == files
    assert refusal(repo.store("bot"), tasks.start, "a").check == "already_claimed"


def test_writes_during_a_stash_are_kept_and_the_pop_still_works(repo):
    third = work(repo)
    repo.git("stash")
    stashed_over = repo.data
    done = repo.run("next", "--as", "bot")
    assert third in done.stdout and "not yet in tasks.jsonl" in done.stderr
    let_time_pass(repo)
    repo.store().apply(tasks.comment, "a", "Meanwhile")
    assert repo.data == stashed_over
    expected = shown(repo)
    repo.git("stash", "pop")
    assert shown(repo) == expected
    assert repo.store().apply(recovery.write_in_if_safe)
    assert (repo.tasks[third]["assignee"], notices(repo)) == ("bot", [])
    assert [comment["text"] for comment in repo.tasks["a"]["comments"]] == ["Meanwhile"]


def test_writes_on_another_branch_do_not_block_the_way_back(repo):
    work(repo)
    repo.commit()
    repo.git("switch", "old")
    let_time_pass(repo)
    fourth = repo.store().apply(tasks.create, {"title": "Fourth"}).id
    assert not repo.store().apply(recovery.write_in_if_safe)
    repo.git("switch", "main")
    repo.store().apply(tasks.relabel, "z", ["next"])
    assert fourth in repo.tasks and notices(repo) == []


def test_an_edit_that_a_write_met_on_another_branch_is_not_undone_by_the_way_back(repo):
    repo.git("switch", "old")
    repo.write(task("a"), task("b", "Reworded there", updatedAt="2025-02-01T00:00:00.000Z"))
    repo.commit()
    repo.git("switch", "main")
    repo.store("aux").apply(tasks.start, "a")
    repo.commit()
    repo.git("switch", "old")
    repo.store().apply(tasks.comment, "a", "Meanwhile")
    repo.git("switch", "main")
    board = shown(repo)
    assert (list(board), board["b"]["title"]) == (["a", "b", "z"], "Reworded there")
    assert len(board["a"]["comments"]) == 1


@pytest.mark.parametrize("ending", ["reset", "dropped stash", "deleted branch"])
def test_changes_are_written_in_by_themselves_once_the_file_plainly_will_not_come_back(
    repo, ending
):
    work(repo)
    latest = repo.data
    if ending == "reset":
        repo.git("reset", "--hard")
    elif ending == "dropped stash":
        repo.git("stash")
        repo.git("stash", "drop")
    else:
        repo.commit()
        repo.git("switch", "old")
        repo.git("branch", "-D", "main")
    assert not repo.store().apply(recovery.write_in_if_safe)
    let_time_pass(repo)
    assert repo.store().apply(recovery.write_in_if_safe)
    assert repo.data == latest


def test_doctor_writes_the_changes_in_at_once(repo):
    work(repo)
    latest = repo.data
    repo.git("stash")
    assert repo.oa("doctor", "--fix")["ok"]
    assert repo.data == latest


def test_accepting_the_file_drops_the_changes_and_keeps_a_backup(repo):
    third = work(repo)
    latest = repo.data
    repo.git("reset", "--hard")
    report = repo.oa("doctor", "--accept-file")
    assert report["ok"] and Path(report["backup"]).read_bytes() == latest
    assert repo.git("status", "--porcelain") == ""
    assert repo.oa("next", "--as", "bot")["id"] == "a"
    assert "no longer" in repo.refused("show", third)["reason"]
    assert repo.oa("doctor", "--accept-file")["backup"] is None


def test_deleting_and_archiving_outlast_a_reset_and_a_clean(repo):
    repo.store().apply(tasks.close, "b")
    repo.store().apply(removal.archive, 0)
    repo.store().apply(removal.delete, "z")
    archive = repo.project.archive.read_bytes()
    repo.git("reset", "--hard")
    repo.git("clean", "-fdx")
    board = repo.store().board()
    assert (list(board.tasks), board.archived) == (["a"], {"b"})
    assert [record["id"] for record in repo.oa("export")["archive"]] == ["b"]
    repo.oa("doctor", "--fix")
    assert (list(repo.tasks), repo.project.archive.read_bytes()) == (["a"], archive)


def test_an_aborted_rebase_keeps_what_was_written_during_it(repo):
    repo.git("switch", "old")
    (repo.root / "code.txt").write_text("theirs\n")
    repo.commit()
    repo.git("switch", "main")
    (repo.root / "code.txt").write_text("ours\n")
    repo.commit()
    work(repo)
    repo.git("rebase", "--autostash", "old", check=False)
    let_time_pass(repo)
    assert repo.oa("next", "--as", "bot")["title"] == "Third"
    expected = shown(repo)
    repo.git("rebase", "--abort")
    assert (shown(repo), repo.git("stash", "list")) == (expected, "")


def test_a_file_is_left_alone_while_a_commit_hook_runs(repo):
    hook = repo.root / ".git" / "hooks" / "pre-commit"
    hook.write_text("#!/bin/sh\necho running\nread word < .git/go\n")
    hook.chmod(0o755)
    subprocess.run(["mkfifo", repo.root / ".git" / "go"], check=True)
    before, pipe = repo.data, subprocess.PIPE
    command = ["git", "commit", "--allow-empty", "-m", "slow"]
    with subprocess.Popen(command, cwd=repo.root, stdout=pipe, stderr=pipe) as commit:
        commit.stderr.readline()
        try:
            third = work(repo)
            assert repo.data == before and third in shown(repo)
        finally:
            (repo.root / ".git" / "go").write_text("go\n")
    assert repo.store().apply(recovery.write_in_if_safe)
    assert third in repo.tasks


def test_a_branch_from_before_the_board_leaves_every_worktree_its_board(tmp_path):
    (tmp_path / "shop").mkdir()
    (repo := Scratch(tmp_path / "shop")).commit("before")
    repo.git("branch", "before")
    committed(Scratch.create(repo.root)).store().apply(config.set_value, "idPrefix", "shop")
    repo.commit()
    repo.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    work(repo)
    repo.commit()
    expected, linked = shown(repo), Scratch(tmp_path / "linked")
    repo.git("switch", "before")
    repo.git("clean", "-fdx")
    assert not repo.project.folder.exists()
    assert {t["id"]: t for t in linked.oa("list")} == expected
    let_time_pass(repo)
    created = linked.oa("create", "Meanwhile")["id"]
    repo.oa("init")
    assert "board_behind" in repo.run("config:set", "idPrefix", "x", "--json").stdout
    repo.git("switch", "main")
    assert created.startswith("shop-") and created in shown(repo)


def test_a_clean_costs_no_task_of_a_board_that_was_never_committed(scratch):
    scratch.git("init")
    scratch.write(task("a"), task("b"))
    work(scratch)
    latest, settings = scratch.data, scratch.project.config.read_bytes()
    scratch.git("clean", "-fdx")
    assert len(scratch.oa("list")) == 3
    assert notices(scratch) == ["board_behind", "local_state_lost"]
    assert "puts back the history" in " ".join(scratch.run("doctor").stdout.split())
    scratch.oa("doctor", "--fix")
    assert (scratch.data, scratch.project.config.read_bytes()) == (latest, settings)
    assert notices(scratch) == []


def test_a_board_that_was_deleted_on_purpose_can_stay_deleted(repo):
    work(repo)
    shutil.rmtree(repo.project.folder)
    assert Path(repo.oa("doctor", "--accept-file")["backup"]).exists()
    shutil.rmtree(repo.project.folder)
    assert "oa init" in repo.run("list").stderr
    repo.oa("init")
    assert not any(entry.get("task") == "a" for entry in repo.ledger)


def test_the_loss_of_local_state_is_told_once_and_stays_in_doctor(repo):
    work(repo)
    repo.git("clean", "-fdx")
    assert "No task was lost" in repo.run("create", "One").stderr
    assert repo.run("create", "Two").stderr == ""
    assert [warning["kind"] for warning in repo.oa("doctor")["warnings"]] == ["local_state_lost"]


def test_a_former_holder_is_still_known_after_a_clean(repo):
    repo.store("aux").apply(tasks.start, "a")
    repo.store().apply(tasks.release, "a")
    repo.store("bot").apply(tasks.start, "a")
    repo.git("clean", "-fdx")
    shutil.rmtree(repo.root / ".git/oa/board/spares")
    assert refusal(repo.store("aux"), tasks.close, "a").check == "claim_lost"


def test_a_clean_during_a_write_lets_no_second_writer_in(repo):
    def close(draft):
        if not tried:
            repo.git("clean", "-fdx")
            tried.append(in_child(lambda: repo.store("bot", wait=0).apply(tasks.start, "b")))
        tasks.close(draft, "b")

    tried = []
    repo.store().apply(close)
    assert (tried[0]["check"], repo.tasks["b"]["status"]) == ("lock", "closed")


def test_changes_older_than_the_log_are_kept_too(repo, monkeypatch):
    monkeypatch.setattr(log, "MOST_BYTES", 2000)
    work(repo)
    for number in range(20):
        repo.store().apply(tasks.relabel, "z", [f"l{number}"])
    expected = shown(repo)
    assert max(path.stat().st_size for path in repo.root.glob(".git/oa/*/changes-*")) <= 2000
    repo.git("stash")
    assert shown(repo) == expected


@pytest.fixture
def shared_repo():
    """Outside pytest's own folder, which no other user may enter."""
    with fresh_project() as scratch:
        yield committed(scratch)


def test_a_writer_that_may_not_write_in_gits_folder_is_protected_too(shared_repo):
    repo = shared_repo

    def sandboxed():
        as_ordinary_user(repo.root)
        for folder in folders:
            folder.chmod(0o555)
        return repo.store("bot").apply(tasks.start, "z").status

    work(repo)
    folders = [repo.root / ".git", *repo.root.glob(".git/oa/*")]
    assert in_child(sandboxed) == {"result": "in_progress"}
    for folder in folders:
        folder.chmod(0o755)
    expected = shown(repo)
    repo.git("-c", "safe.directory=*", "config", "--global", "safe.directory", "*")
    repo.git("reset", "--hard")
    assert shown(repo) == expected
    repo.store().apply(tasks.relabel, "a", ["x"])
    repo.git("clean", "-fdx")
    assert shown(repo)["z"] == expected["z"]


def test_a_board_keeps_its_protection_when_git_arrives(scratch):
    scratch.write(task("a"), task("b"))
    old = scratch.data
    work(scratch)
    scratch.git("init")
    scratch.store().apply(tasks.relabel, "a", ["x"])
    expected = shown(scratch)
    shutil.rmtree(scratch.project.local)
    scratch.write_bytes(old)
    assert shown(scratch) == expected


@pytest.mark.parametrize("left", ["{", ""])
@pytest.mark.parametrize("name", ["state.json", "tasks-3", "changes-*"])
def test_a_damaged_safe_copy_costs_only_itself(repo, name, left):
    work(repo)
    expected = shown(repo)
    next(repo.root.glob(f".git/oa/*/{name}")).write_text(left)
    assert (shown(repo), notices(repo)) == (expected, ["safe_copy_damaged"])
    repo.oa("doctor", "--fix")
    repo.git("stash")
    assert (shown(repo), notices(repo)) == (expected, ["board_behind"])


def test_a_kept_task_and_a_pulled_one_with_its_id_both_stay(repo):
    driver.register(repo.project)
    repo.commit()
    ours = repo.store().apply(tasks.create, {"title": "Ours", "parentId": "a"})
    repo.git("stash")
    later = {"createdAt": "2099-01-01T00:00:00.000Z"}
    repo.write(task("a"), task("b"), task("z", priority=4), task(ours.id, "Theirs", **later))
    repo.commit()
    for _ in range(2):
        assert [shown(repo)[key]["title"] for key in ("a.1", "a.2")] == ["Ours", "Theirs"]
        repo.store().apply(tasks.relabel, "b", ["x"])
        repo.commit()
