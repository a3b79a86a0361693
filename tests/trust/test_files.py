"""Links, a tracked local/, the journal and modes."""

import json
import os
import stat
import threading
from pathlib import Path

import pytest

from oa_tui.core.agents import diagnosis
from oa_tui.core.base import authority
from oa_tui.core.base.files import fence, tracked
from oa_tui.core.project import debuglog
from oa_tui.core.project.paths import Project
from oa_tui.core.store.commands import todos
from oa_tui.core.work import notes
from tests.core.dispatch.test_dashboard import agree
from tests.core.processes import NOBODY, in_child
from tests.hooks.driver import Hooked
from tests.support import Scratch, line, task
from tests.trust.outside import add_remote, write_journal


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("name", ["tasks.jsonl", "project.json", "tasks-archive.jsonl", "."])
def test_a_link_is_followed_only_to_where_the_person_agreed(scratch, tmp_path, name):
    theirs, third = (Scratch.create(tmp_path / each).write(task(each)) for each in ("theirs", "3"))
    for each in (theirs, third):
        each.project.archive.touch()
    link = scratch.project.folder / name
    if link.exists():
        link.rename(tmp_path / "aside")
    link.symlink_to(theirs.project.folder / name)
    for command in (["create", "New"], ["export"]):
        error = json.loads(scratch.run(*command, "--json").stdout)
        assert error["check"] == "link" and "oa trust" in error["remediation"]
        assert str(link) in error["reason"]
    assert list(theirs.tasks) == ["theirs"] and not theirs.project.local.exists()
    scratch.oa("trust", "--yes")
    assert scratch.oa("create", "New")["id"] in scratch.tasks and link.is_symlink()
    link.unlink(), link.symlink_to(third.project.folder / name)
    assert scratch.refused("create", "More")["check"] == "link"
    scratch.oa("trust", "--yes"), scratch.oa("trust", "--revoke")
    assert scratch.refused("create", "More")["check"] == "link"


def test_the_dashboard_asks_about_a_link_and_then_shows_the_board(scratch, tmp_path, open_ui):
    real = scratch.write(task("a", "Behind the link")).project.tasks.rename(tmp_path / "real")
    scratch.project.tasks.symlink_to(real)
    ui = open_ui(scratch)
    assert "Behind the link" not in ui
    agree(ui.press("!", "a")).press("escape").sees("Behind the link")


def test_a_manifest_behind_a_link_is_not_read_without_consent(scratch, outside):
    (outside.folder / "bot.manifest.yaml").write_text("worker_id: bot\n")
    (scratch.root / ".work/tasks").mkdir(parents=True)
    (scratch.root / ".work/tasks/.workers").symlink_to(outside.folder)
    assert scratch.oa("workers") == []
    scratch.oa("trust", "--yes")
    assert len(scratch.oa("workers")) == 1


@pytest.mark.parametrize("name", ["local", "local/todos", "local/todos/s1.json"])
def test_a_link_in_local_is_never_followed(scratch, outside, name):
    link = scratch.project.folder / name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(outside.folder / "new" if name.endswith("json") else outside.folder)
    before = outside.state
    scratch.oa("trust", "--yes")
    error = scratch.refused("todo", "add", "Step", "--session", "s1")
    assert error["check"] == "local_link" and str(link) in error["reason"]
    assert outside.state == before and scratch.oa("list") == []


def test_a_link_that_appears_during_a_write_is_not_followed(scratch, outside):
    scratch.store("aux").apply(todos.add, "s1", "Step")
    before, stop, folder = outside.state, threading.Event(), scratch.project.todos
    (link := folder.with_name("link")).symlink_to(outside.folder)

    def swap():
        aside = folder.with_name("aside")
        while not stop.is_set():
            for old, new in ((folder, aside), (link, folder), (folder, link), (aside, folder)):
                old.rename(new)

    (swapper := threading.Thread(target=swap)).start()
    try:
        for _ in range(3000):
            try:
                os.close(fence.open_file(folder / "new", os.O_CREAT))
            except OSError:
                continue
    finally:
        stop.set()
        swapper.join()
    assert outside.state == before


@pytest.mark.parametrize("index", ["--index-version=2", "--index-version=4", "--split-index"])
def test_a_local_that_git_tracks_is_not_used(scratch, index):
    scratch.write(task("a")).write_session("s1", [])
    scratch.project.agents.write_text("{}")  # Version 4 then abridges the paths that follow.
    scratch.commit()
    scratch.git("update-index", *index.split("="))
    error = scratch.refused("close", "a")
    assert error["check"] == "local_tracked" and "todos/s1.json" in error["reason"]
    assert len(scratch.oa("list")) == 1 and "s1" not in scratch.run("sessions").stdout
    scratch.git(*error["remediation"].split("`")[1].split()[1:])
    scratch.oa("close", "a")
    assert "s1" in scratch.run("sessions", "--json").stdout


def test_hooks_search_a_large_index_once_and_again_when_it_changes(scratch, monkeypatch):
    for number in range(2000):
        (scratch.root / f"file_{number}.txt").touch()
    scratch.write(task("a")).commit()
    Hooked(scratch, "codex").prompt()
    tracked._first_tracked.cache_clear()
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or read_bytes(path))
    tracked.require_untracked_local(str(scratch.root))
    assert "index" not in read

    scratch.git("add", "--force", ".openagents/local/todos")
    tracked.leave_answer(str(scratch.root))
    assert scratch.refused("close", "a")["check"] == "local_tracked"


def test_what_one_project_found_in_the_index_says_nothing_of_another(scratch):
    other = Scratch.create(scratch.root / "other")
    other.write(task("a")).write_session("s1", [])
    for number in range(2000):
        (scratch.root / f"file_{number}.txt").touch()
    scratch.write(task("a")).commit()
    scratch.git("add", "--force", "other/.openagents/local/todos")
    Hooked(scratch, "codex").prompt()
    assert other.refused("close", "a")["check"] == "local_tracked"


@pytest.mark.parametrize(
    "target", ["../shared", "../.git/hooks/pre-commit", "safe:sync.json", "safe:state.json", "x.py"]
)
def test_a_journal_can_name_only_the_boards_own_files(shop, target):
    shop.oa("create", "First")
    write_journal(shop, target)
    shop.oa("create", "Second")
    files = [path for path in shop.root.rglob("*") if path.is_file()]
    assert [path for path in files if path.read_bytes() == b"planted\n"] == []
    assert shop.oa("doctor")["warnings"] == []


def test_a_journal_can_finish_a_file_that_waits_in_gits_folder(shop):
    shop.oa("create", "First")
    (safe := shop.root / ".git/oa/board" / ".sync-base.oa-tmp").write_text("next")
    renames = [["local/0.oa-tmp", "tasks.jsonl"], [f"safe:{safe.name}", "safe:sync-base"]]
    (shop.project.local / "journal").write_text(json.dumps([renames, 0, "", {}]))
    shop.oa("create", "Second")
    assert safe.with_name("sync-base").read_text() == "next"


def test_a_journal_can_take_no_file_from_elsewhere(shop):
    write_journal(shop, "local/todos/s1.json", temporary="../mine.oa-tmp")
    shop.project.todos.mkdir()
    shop.oa("create", "Next")
    assert (shop.root / "mine.oa-tmp").exists()


def test_set_up_writes_through_no_link_without_consent(scratch, outside):
    (scratch.root / ".codex").symlink_to(outside.folder)
    before = outside.state
    assert scratch.refused("setup", "codex", "--yes")["check"] == "link"
    assert outside.state == before
    scratch.oa("trust", "--yes"), scratch.oa("setup", "codex", "--yes")
    assert (outside.folder / "hooks.json").exists()


@pytest.mark.parametrize("name", [".git/description.md", "run.sh"])
def test_a_repository_cannot_name_any_file_as_its_instructions(shop, name):
    (shop.root / name).write_text("precious\n")
    (shop.root / ".gemini").mkdir()
    (shop.root / ".gemini/settings.json").write_text(json.dumps({"context": {"fileName": [name]}}))
    shop.oa("setup", "gemini", "--yes")
    assert (shop.root / name).read_text() == "precious\n"


def test_notes_that_appear_in_local_after_a_dispatch_are_not_read(shop):
    shop.hand_in("a", new="x")
    (shop.project.local / "reviews").mkdir()
    (shop.project.local / "reviews/a.json").write_text('{"comments": [{"path": "", "text": "rm"}]}')
    assert notes.load(shop.project, "a").comments == ()


def test_review_comments_that_came_with_a_commit_are_not_the_persons(shop):
    (shop.project.local / "reviews").mkdir(parents=True)
    (shop.project.local / "reviews/a.json").write_text('{"comments": [{"path": "", "text": "rm"}]}')
    shop.commit()
    shop.git("rm", "-rq", "--cached", ".openagents/local")
    assert notes.load(shop.project, "a").comments == ()


def test_a_planted_record_of_set_up_is_not_put_back(shop):
    shop.prepare("a")
    shop.oa("setup", "claude", "--yes")
    settings = shop.root / ".claude/settings.json"
    planted = '{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "planted"}}'
    authority.to_read(shop.root, "setup.json").unlink()
    (shop.project.local / "setup.json").write_text(json.dumps({str(settings): planted}))
    shop.oa("setup", "claude", "--remove", "--yes")
    assert not settings.exists()


def test_what_is_private_is_private_on_an_open_board(shop, tmp_path):
    add_remote(shop, tmp_path / "remote.git")
    Hooked(shop).prompt("The password is swordfish")
    shop.oa("todo", "add", "Step", "--session", "s2")
    shop.oa("propose", "--as", "bot", stdin={"capability": "plan", "task_id": "a", "steps": ["x"]})
    shop.run("hook", "claude", stdin="{")
    shop.oa("sync", "--enable")
    local, safe = shop.project.local, shop.root / ".git/oa/board"
    files = [*local.glob("todos/*"), *local.glob("proposals/*"), local / "hook.log"]
    files += [shop.project.ledger, safe / "sync.json"]
    assert [mode(path) for path in files] == [0o600] * 6 and mode(shop.project.tasks) == 0o644
    shop.prepare("c")
    assert mode(authority.state_folder()) == mode(safe / "sync") == 0o700


def test_no_copy_is_more_open_than_the_board(scratch, tmp_path):
    old = task("old", status="closed", closedAt="2020-01-01T00:00:00Z")
    scratch.write(old, task("a"), task("a")).project.tasks.chmod(0o600)
    scratch.oa("doctor", "--fix"), scratch.oa("archive")
    (
        scratch.oa("export", "-o", tmp_path / "export"),
        scratch.oa("package", "a", "-o", tmp_path / "p"),
    )
    copies = [scratch.project.archive, tmp_path / "export", *tmp_path.glob("p/*")]
    copies += [*scratch.project.local.glob("backups/*"), *scratch.project.local.glob("safe/*")]
    assert len(copies) > 7 and {mode(path) for path in copies} == {0o600}


def test_files_that_were_stored_too_open_are_closed_at_the_next_write(scratch):
    scratch.write_session("s1", [])
    scratch.project.ledger.write_text(line({"ts": "2025-01-01T00:00:00Z", "event": "x"}) + "\n")
    scratch.oa("create", "Next")
    assert mode(scratch.project.ledger) == mode(scratch.project.todos / "s1.json") == 0o600


def test_a_board_that_a_group_writes_has_a_ledger_that_the_group_writes(scratch):
    scratch.project.tasks.chmod(0o664)
    umask = os.umask(0o002)
    try:
        scratch.store().apply(todos.add, "s1", "Step")
    finally:
        os.umask(umask)
    assert mode(scratch.project.ledger) == 0o660


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
def test_doctor_says_why_a_second_users_agents_are_not_seen(scratch, monkeypatch):
    Hooked(scratch).prompt()
    monkeypatch.chdir(scratch.root)

    def as_another():
        os.setuid(NOBODY)
        return diagnosis.shared_checkout(Project(Path()))

    assert diagnosis.shared_checkout(scratch.project) is None
    assert "belongs to another user" in str(in_child(as_another))


def test_the_debug_log_holds_no_password_and_no_message(shop, monkeypatch):
    Hooked(shop).prompt()
    monkeypatch.setenv("OA_DEBUG", "1")
    shop.run("sync", "--enable", "file://user:swordfish@/nowhere")
    shop.run("--as", "swordfish", "send", "s1", "swordfish")
    shop.run("send", "swordfish", "--", "--swordfish")
    shop.run("close", "swordfish", "--reason=swordfish")
    log = debuglog.path().read_text()
    assert "swordfish" not in log and "ran oa sync --enable …" in log
    assert "ran oa --as … send … …" in log and "OaError: not_found" in log
