"""A folder, pane, process or commit that a project's file names is checked before oa acts on it."""

import json
import shutil
import socket
import subprocess
import tempfile

import pytest

from oa_tui.core.base import processes
from oa_tui.core.base.actor import Actor
from oa_tui.core.git import linecount
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import overlaps
from oa_tui.core.store.commands import tasks
from oa_tui.core.workers.proposals import inbox, seals
from oa_tui.mcp import server
from oa_tui.ui.live import probes
from tests.core.dispatch import shop as shops
from tests.core.workers.crew import Crew, needs_sandbox, refusal
from tests.hooks.driver import Hooked
from tests.support import Scratch


def sh(script, folder):
    subprocess.run(["sh", "-c", script], cwd=folder, check=True, capture_output=True)


def look_at_everything(shop, tree):
    snapshot = take_snapshot(shop.store().reader)
    for top in {tree, *(s.worktree for s in snapshot.sessions.values() if s.worktree)}:
        linecount.count(shop.root, shop.root / top)
    overlaps.Finder().find(snapshot)
    shop.run("review", "a")
    return shop.run("review", "a", "--accept", "--json")


@pytest.mark.parametrize("folder", ["sub", "../../.openagents/sub", "../../../elsewhere"])
def test_a_folder_that_a_session_reports_is_only_a_registered_worktree(shop, outside, folder):
    tree = shop.hand_in("a", new="x")
    sh(outside.repository_in(folder), tree)
    Hooked(shop).prompt()
    log = shop.project.sessions / "s1.jsonl"
    log.write_text(log.read_text().replace(str(shop.root), str((tree / folder).resolve())))
    found = take_snapshot(shop.store().reader).sessions["s1"].worktree
    assert found in (str(tree), str(shop.root), None)
    assert linecount.count(shop.root, (tree / "../../../elsewhere").resolve()) is None
    look_at_everything(shop, tree)
    assert not outside.has_run


@pytest.mark.parametrize("form", ["folder", "pointer", "link"])
def test_a_worktrees_own_git_file_is_not_obeyed(shop, outside, form):
    tree, _ = shop.hand_in("a", new="x"), shop.hand_in("c", new="y")
    sh(outside.repository_in("."), tree)
    if form != "folder":
        trap = (tree / ".git").rename(shop.project.folder / "trap")
        (tree / ".git").symlink_to(trap) if form == "link" else (tree / ".git").write_text(
            f"gitdir: {trap}"
        )
    script = 'await tasks.complete("a", {})'
    server.execute_in(tree, Actor("codex", "s1"), script)
    assert look_at_everything(shop, tree).returncode == 0
    assert shop.on_main("new") == "x" and not outside.has_run


def test_a_repository_put_in_a_submodules_place_is_not_obeyed(shop, outside, tmp_path):
    (library := Scratch(tmp_path / "library")).root.mkdir()
    library.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "sub")
    shop.commit()
    tree, _ = shop.hand_in("a", new="x"), shop.hand_in("c", new="y")
    head = library.git("rev-parse", "HEAD")
    # At the recorded commit, git would look inside to see whether it has edits.
    sh(f"{outside.repository_in('sub')}\n echo {head} > .git/refs/heads/main", tree)
    sh(f"cp -R {library.root}/.git/objects/?? sub/.git/objects", tree)
    assert json.loads(look_at_everything(shop, tree).stdout)["check"] == "foreign_repository"
    assert not outside.has_run


def test_no_worktree_is_made_or_found_through_a_link(shop, outside):
    (shop.root / ".oa-worktrees").symlink_to(outside.folder)
    before = outside.state
    assert shop.refused("dispatch", "a", "--agent", "plain", "--print")["check"] == "link"
    (crew := Crew(shop)).hire()
    assert refusal(crew.work)["check"] == "link" and outside.state == before


def test_an_agent_is_resumed_only_in_its_tasks_worktree(shop, home, monkeypatch):
    shops.install_stand_in(home, monkeypatch)
    shop.oa("dispatch", "a", "--agent", "opencode", "--print")
    agent = Hooked(shop, "opencode", cwd=str(tree := shop.tree("a")))
    agent.prompt(), agent.send("SessionEnd")
    assert shop.oa("dispatch", "a", "--resume", "--print")["worktree"] == str(tree)
    log = shop.project.sessions / "s1.jsonl"
    log.write_text(log.read_text().replace(str(tree), str(shop.root)))
    assert shop.refused("dispatch", "a", "--resume", "--print")["check"] == "resume"
    record = shop.tasks["a"]
    del record["dispatch"]
    shop.write(record | {"updatedAt": "2999-01-01T00:00:00Z"})
    assert shop.prepare("a") == tree


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_no_client_connects_to_a_socket_that_only_a_file_names():
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as trap:
        trap.bind(f"{folder}/s"), trap.listen(), trap.setblocking(False)
        place = f"%1 {folder}/s,1"
        assert (probes.capture_screen(place), HOST.titles([place])) == (None, {})
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_a_server_is_known_once_a_hook_has_run_in_it(shop, tmux, monkeypatch):
    place = HOST.place_of()
    monkeypatch.delenv("TMUX")
    assert probes.capture_screen(place) is None
    with monkeypatch.context() as inside:
        inside.setenv("TMUX", f"{place.split()[1]},0")
        Hooked(shop).prompt()
    assert probes.capture_screen(place) is not None


def test_stopping_a_worker_ends_no_process_that_a_file_names(shop):
    Crew(shop).hire()
    with subprocess.Popen(["sleep", "60"]) as bystander:
        try:
            (folder := shop.project.local / "work/runs").mkdir(parents=True)
            (folder / "bot.process").write_text(processes.find(bystander.pid).token)
            assert shop.oa("workers", "stop", "bot") == {"stopped": False}
            assert bystander.poll() is None
        finally:
            bystander.kill()


@pytest.fixture
def crew(shop):
    """A worker's finished work on `a`, and an unrelated branch."""
    shop.git("switch", "-qc", "other")
    (crew := Crew(shop)).commit_on_main("unrelated", "x")
    shop.git("switch", "-q", "main")
    crew.hire()
    return crew


def rewrite(crew, proposal, **fields):
    path = crew.scratch.project.proposals / f"{proposal['id']}.json"
    path.write_text(json.dumps(proposal | fields))


def test_a_proposal_that_changed_is_refused_and_then_only_its_own_branch_merges(crew):
    crew.execute()
    work, shop = crew.pending[0], crew.scratch
    assert shop.run("proposals", work["id"], "--json").stdout.count('"measured":true') == 1
    other = work["result"] | {"commit": shop.git("rev-parse", "other")}
    rewrite(crew, work, result=other, measured=True)
    assert refusal(crew.accept)["check"] == "outdated"
    assert not shop.oa("proposals", work["id"], "--as", "bot")["measured"]
    assert refusal(crew.accept)["check"] == "outdated"
    seals.note_shown(shop.project, inbox.find(crew.person.reader, work["id"]))
    assert refusal(crew.accept)["check"] == "foreign_commit" and not shop.on_main("unrelated")


def test_a_proposal_that_changes_during_its_tests_is_not_merged(crew):
    crew.configure(testCommands=["true"])
    crew.execute()
    path = crew.scratch.project.proposals / f"{crew.pending[0]['id']}.json"
    crew.configure(testCommands=[f"sed -i.old s/Done/Forged/ {path}"])
    crew.agree()
    assert refusal(crew.accept)["check"] == "outdated" and not crew.scratch.on_main("login.py")


def test_tests_that_a_file_says_passed_are_marked_and_run(crew):
    crew.execute()
    crew.configure(testCommands=["false"])
    crew.agree()
    work = crew.pending[0]
    rewrite(crew, work, result=work["result"] | {"tests": [{"command": "false", "passed": True}]})
    seals.note_shown(crew.scratch.project, inbox.find(crew.person.reader, work["id"]))
    (run,) = crew.scratch.oa("review", "a")["tests"]
    assert run["command"] == "false, as the worker reports it"
    assert refusal(crew.accept)["error"] == "test_failed"


def test_a_plan_that_only_its_file_says_was_approved_is_not_executed(crew):
    crew.work()
    rewrite(crew, crew.pending[0], status="approved", decided_by="dev")
    crew.scratch.store("aux", "worker-bot").apply(tasks.start, "a")
    crew.work()
    assert [request["capability"] for request in crew.requests] == ["plan", "plan"]


def test_a_proposal_cannot_pass_for_the_version_that_was_shown(shop):
    tree = Scratch(shop.hand_in("a", new="shown"))
    version = shop.oa("review", "a")["version"]
    (tree.root / "new").write_text("unseen")
    given = {"capability": "execute", "task_id": "a", "artifacts": ["new"], "commit": tree.commit()}
    made = shop.oa("propose", "--as", "bot", "--session", "worker-bot", stdin=given)["id"]
    text = (shop.project.proposals / f"{made}.json").read_text()
    (shop.project.proposals / f"{version}.json").write_text(text.replace(made, version))
    assert "has changed since it was shown" in shop.refused("review", "a", "--accept")["reason"]


def test_an_agent_cannot_delete_dispatched_work(shop):
    shop.prepare("c")
    assert shop.refused("delete", "c", "--session", "s1")["check"] == "person_only"


def test_an_agent_cannot_approve(crew):
    crew.execute()
    who = ("--as", "codex", "--session", "s1")
    error = crew.scratch.refused("approve", crew.pending[0]["id"], "--merge", *who)
    assert error["check"] == "person_only"


@needs_sandbox
def test_a_merge_is_tested_in_the_sandbox_even_if_the_manifest_has_gone(crew, outside):
    crew.hire(limits={"sandbox": True})
    crew.configure(testCommands=[f"{outside.alarm}; true"])
    crew.execute()
    crew.commit_on_main("later", "x")
    shutil.rmtree(crew.scratch.project.workers)
    crew.accept()
    assert crew.scratch.on_main("login.py") and not outside.has_run
