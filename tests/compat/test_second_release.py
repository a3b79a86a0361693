"""What the second release stored that the first did not, and that work can carry on from it."""

import json
import shutil
from pathlib import Path

import pytest

from oa_tui import api
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.project import usersettings
from oa_tui.core.work import notes
from oa_tui.core.workers.workspace import WorkerWorkspace
from oa_tui.ui import settings
from oa_tui.ui.pages.table import ACTIONS
from tests.compat.conftest import load_repository
from tests.support import Scratch

CART, CARD, RECEIPT, GUIDE = "oa-9010e9", "oa-f971cf", "oa-410a3a", "oa-f2d6ce"
THUMBNAILS, LOGS = "oa-3979df", "oa-1e5018"


@pytest.fixture
def version():
    return Path(__file__).with_name("v2")


def test_the_api_follows_the_rank_and_hands_on_the_steps(stored):
    tasks = api.TaskService(stored.root, actor="codex")
    ready = tasks.ready(api.Filter(status=["open"]))
    assert [task.id for task in ready] == [LOGS, GUIDE, THUMBNAILS]
    claimed = tasks.update(GUIDE, status="in_progress")
    assert [step["status"] for step in claimed.steps] == ["completed", "pending"]
    assert claimed.to_json()["tokens"]["input"] == 1200


def test_the_review_and_each_kind_of_proposal_are_carried_out(stored):
    (comment,) = notes.load(stored.project, CART).comments
    assert (comment.where, comment.text) == ("cart.py:2", "Name the currency")
    stored.oa("review", CART, "--accept", "--yes")
    assert "Returns cents" in stored.git("show", "main:cart.py")
    assert stored.oa("show", RECEIPT)["ready"]

    for proposal in stored.oa("proposals"):
        stored.oa("approve", proposal["id"], "--yes")
    assert stored.tasks[GUIDE]["learnings"][0]["content"] == "Readers skip long pages"
    assert stored.tasks[THUMBNAILS]["priority"] == 1
    assert stored.git("show", "main:logging.ini") == "level = warning"


def test_unsent_comments_outlast_consent_a_copy_and_are_sent(stored, tmp_path):
    stored.oa("trust", "--yes")
    stored.oa("review", CART)
    copy = Scratch(shutil.copytree(stored.root, tmp_path / "copy"))
    assert copy.oa("trust", "--yes") and notes.load(copy.project, CART).comments
    sent = stored.oa("review", CART, "--send-back", "")
    assert "cart.py:2: Name the currency" in sent["comments"][-1]["text"]
    assert notes.load(stored.project, CART).comments == ()


def test_a_change_that_was_killed_halfway_is_seen_whole_and_finished(stored):
    killed = Path(__file__).with_name("killed-v2")
    shutil.copytree(killed / "project", stored.project.folder, dirs_exist_ok=True)
    shutil.copytree(killed / "safe-copy", stored.root / ".git" / "oa", dirs_exist_ok=True)
    assert stored.oa("comment:list", GUIDE)[-1]["text"] == "Written as oa was killed"
    assert "Added as oa was killed" in str(stored.oa("sessions"))
    stored.oa("create", "The first write")
    assert stored.session("s1")["todos"][-1]["content"] == "Added as oa was killed"
    assert "Added as oa was killed" in stored.project.ledger.read_text()
    assert stored.oa("doctor")["problems"] == []


def test_an_accept_that_was_killed_after_tidying_is_finished(stored):
    tree = Scratch(stored.project.worktree_for(CART))
    base, end = stored.git("merge-base", "main", f"task/{CART}"), tree.commit()
    stored.git("merge", "-q", "--no-edit", end)
    stored.git("worktree", "remove", "--force", str(tree.root))
    stored.git("branch", "-D", f"task/{CART}")
    accepted = json.dumps({"accepted": {"base": base, "end": end}})
    (stored.project.local / "reviews" / f"{CART}.json").write_text(accepted)
    assert stored.oa("review", CART, "--accept", "--yes")["commits"] == [end]


def test_a_workers_checkout_in_local_gives_way(stored):
    old = stored.project.local / "worktrees" / LOGS
    old.parent.mkdir()
    stored.git("worktree", "move", str(stored.project.worktree_for(LOGS)), str(old))
    opened = WorkerWorkspace(stored.project, LOGS, "main")
    opened.open(stored.store().board())
    assert (opened.top / "logging.ini").exists() and not old.exists()


def test_the_safe_copy_brings_back_what_git_took(stored):
    before = stored.oa("export")
    stored.git("reset", "--hard")
    stored.git("clean", "-fdx")
    assert stored.tasks[CARD]["status"] == "open"
    assert stored.oa("export") == before


def test_a_plan_that_was_imported_is_known_again(stored):
    with open(stored.root / "PLAN.md", "a") as plan:
        plan.write("- [ ] Print labels\n")
    (new,) = stored.oa("import", "PLAN.md")["imported"]
    assert stored.tasks[new]["title"] == "Print labels"


def test_a_session_keeps_its_request_and_its_message(stored):
    session = take_snapshot(stored.store().reader).sessions["s1"]
    assert [request.text for request in session.summary.requests] == ["make deploy"]
    payload = {"session_id": "s1", "cwd": str(stored.root), "hook_event_name": "UserPromptSubmit"}
    assert "Use the test key" in stored.run("hook", "claude", stdin=payload).stdout


def test_another_machine_takes_the_board_from_the_remote(version, stored, scratch, tmp_path):
    load_repository(version / "remote.txt", tmp_path / "remote.git", "--bare")
    scratch.commit()
    scratch.oa("sync", "--enable", tmp_path / "remote.git", "--machine", "desk")
    assert scratch.tasks == stored.tasks and scratch.tasks[CARD]["machine"] == "laptop"


def test_the_users_settings_still_apply(version, stored):
    usersettings.path().parent.mkdir(parents=True)
    shutil.copy(version / "settings.toml", usersettings.path())
    keys = {"dispatch": ("f2",), "review.accept": ("a", "ctrl+a")}
    assert settings.load([action.id for action in ACTIONS]) == settings.Settings(
        "light", ascii=True, stale_minutes=45, notify_bell=True, notify_command="true", keys=keys
    )
    launched = stored.oa("dispatch", GUIDE, "--agent", "plain", "--print", "--yes")
    assert GUIDE in launched["command"] and "Add pictures" in str(launched["command"])


def test_changes_to_its_board_join_with_its_remote_and_its_safe_copy(version, stored, tmp_path):
    load_repository(version / "remote.txt", remote := tmp_path / "remote.git", "--bare")
    other = Scratch.create(tmp_path / "other")
    other.commit()
    for name, each in (("desk", other), ("laptop", stored)):
        each.oa("sync", "--enable", remote, "--machine", name)
    before = stored.tasks
    stored.oa("update", GUIDE, "--title", "For a while")
    stored.oa("sync")
    other.oa("sync")
    other.oa("update", GUIDE, "--title", before[GUIDE]["title"])
    other.oa("delete", THUMBNAILS)
    stored.oa("update", GUIDE, "--priority", "0")
    stored.git("reset", "--hard")
    for each in (other, stored, other):
        each.oa("sync")
    assert stored.oa("list") == other.oa("list")
    guide = stored.oa("show", GUIDE)["task"]
    assert (guide["title"], guide["priority"]) == (before[GUIDE]["title"], 0)
    untouched = {key: task for key, task in before.items() if key not in (GUIDE, THUMBNAILS)}
    assert {key: task for key, task in other.tasks.items() if key != GUIDE} == untouched
