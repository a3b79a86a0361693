"""A claim is exclusive across clones, whichever way it is made."""

import json
import shlex
from datetime import timedelta

import pytest

from oa_tui import api
from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.dispatch import workload
from oa_tui.core.overview import stale
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks, undo
from oa_tui.core.store.sync import rounds, status
from oa_tui.core.workers.proposals import decisions, submitting
from oa_tui.ui.live.syncer import Syncer
from tests.core.dispatch.shop import set_agents
from tests.core.store.sync.fleet import settle
from tests.mcp.client import connected
from tests.support import OA, items
from tests.ui.driver import Driver

ROUTES = {
    "start": ["start", "aa"],
    "update": ["update", "aa", "--status", "in_progress"],
    "dispatch": ["dispatch", "aa", "--agent", "plain", "--print"],
}


@pytest.fixture(autouse=True)
def _agent(home):
    set_agents(plain=["true"])


@pytest.fixture
def behind(desk, laptop):
    """The laptop, which has not heard that the desk holds aa."""
    desk.do(tasks.start, "aa", by="first")
    assert laptop.board["aa"]["status"] == "open"
    return laptop


def holder(board, task_id="aa"):
    return board[task_id].get("assignee"), board[task_id].get("machine")


@pytest.mark.parametrize("route", ROUTES)
def test_a_command_cannot_claim_what_another_clone_has(fleet, behind, route):
    done = behind.run(*ROUTES[route], "--as", "second", "--json")
    assert json.loads(done.stdout)["check"] == "already_claimed", done.stdout
    assert holder(behind.board) == holder(fleet.board) == ("first", "desk")
    assert behind.git("branch", "--format=%(refname:short)") == "main"
    assert not list(behind.project.todos.glob("*"))


@pytest.mark.parametrize("route", ROUTES)
def test_a_command_has_its_claim_on_the_remote_when_it_answers(fleet, desk, route):
    desk.oa(*ROUTES[route], "--as", "plain")
    assert holder(fleet.board) == holder(desk.board) == ("plain", "desk")
    assert desk.sync() == ([], False)


def test_the_python_api_takes_the_next_free_task(fleet, behind):
    assert api.TaskService(behind.root, actor="second").claim_next().id == "bb"
    assert holder(fleet.board, "bb") == ("second", "laptop")


def test_mcp_takes_the_next_free_task(fleet, behind, tmp_path_factory):
    with connected(tmp_path_factory.mktemp("mcp")) as agent:
        assert agent.visit(behind.root).run("return (await tasks.claimNext()).id") == "bb"
    assert holder(fleet.board, "bb") == ("claude", "laptop")


def test_a_key_cannot_claim_what_another_clone_has(fleet, behind):
    ui = Driver(behind.store("dev", person=True))
    try:
        ui.select("aa")
        ui.press("s")
        ui.sees("held by first")
        ui.press("escape", "left")
        ui.select("bb")
        ui.press("s")
    finally:
        ui.close()
    assert holder(fleet.board) == ("first", "desk")
    assert holder(fleet.board, "bb") == ("dev", "laptop")


def test_an_approved_proposal_cannot_claim_what_another_clone_has(fleet, behind):
    behind.project.workers.mkdir()
    manifest = {"worker_id": "bot", "capabilities": ["plan", "propose_move"]}
    (behind.project.workers / "bot.manifest.yaml").write_text(json.dumps(manifest))
    move = {"capability": "propose_move", "from_stage": "open", "to_stage": "in_progress"}
    late, free = (
        submitting.submit(behind.store("bot"), move | {"task_id": k}) for k in ("aa", "bb")
    )
    person = behind.store("dev", person=True)
    with pytest.raises(OaError):
        decisions.approve(person, late.id)
    assert decisions.approve(person, free.id).status == "approved"
    assert holder(fleet.board) == ("first", "desk")
    assert holder(fleet.board, "bb") == holder(behind.board, "bb") == ("bot", "laptop")


def test_undoing_a_release_cannot_take_back_what_another_clone_has_claimed_since(desk, laptop):
    person = desk.store("dev", person=True)
    person.apply(tasks.start, "aa")
    person.apply(tasks.release, "aa")
    assert "machine" not in desk.board["aa"]
    settle(desk, laptop)
    laptop.do(tasks.start, "aa", by="second")
    with pytest.raises(OaError, match="changed since"):
        person.apply(undo.undo)
    assert holder(desk.board) == ("second", "laptop")


def test_the_board_can_be_edited_during_a_push_and_shows_no_claim_yet(fleet, desk):
    seen, oa = fleet.folder / "seen", f"cd {shlex.quote(str(desk.root))} && {shlex.quote(OA)}"
    run = f"{oa} comment:add aa --text Meanwhile && {oa} list --json >{shlex.quote(str(seen))}"
    claimed = desk.oa("next", "--as", "first", env=fleet.fault("meanwhile", "push", run=run))
    assert {task["status"] for task in json.loads(seen.read_text())} == {"open"}
    assert (claimed["id"], desk.comments("aa")) == ("aa", ["Meanwhile"])
    assert holder(fleet.board) == holder(desk.board) == ("first", "desk")


def test_an_offline_claim_during_a_push_keeps_its_task(fleet, desk):
    run = f"cd {shlex.quote(str(desk.root))} && {shlex.quote(OA)} next --as quick --offline"
    assert (
        desk.oa("next", "--as", "slow", env=fleet.fault("meanwhile", "push", run=run))["id"] == "bb"
    )
    assert [holder(fleet.board, key)[0] for key in ("aa", "bb")] == ["quick", "slow"]


@pytest.mark.parametrize("route", [["next"], *ROUTES.values()], ids=lambda words: words[0])
def test_offline_a_claim_is_refused_unless_asked_for(fleet, desk, route):
    desk.unplug()
    error = desk.refused(*route, "--as", "plain")
    assert error["check"] == "sync_unreachable" and "--offline" in error["remediation"]
    done = desk.run(*route, "--as", "plain", "--offline")
    assert done.returncode == 0 and "this machine alone" in done.stderr
    desk.plug_in()
    desk.sync()
    assert holder(fleet.board) == ("plain", "desk")


def test_an_offline_claim_gives_way_to_one_that_the_remote_took(desk, behind, monkeypatch):
    behind.write_session("s1", items("in_progress"), source="claude", state="working")
    monkeypatch.setenv("OA_OFFLINE", "1")
    behind.store("second", "s1").apply(tasks.start, "aa")
    settle(behind, desk)
    assert holder(desk.board) == ("first", "desk") and "session" not in desk.board["aa"]
    assert ["second" in text for text in desk.comments("aa")] == [True]
    assert "no longer yours" in behind.session("s1")["messages"][0]["text"]


def test_a_release_of_an_earlier_claim_does_not_end_a_later_one(desk, laptop):
    desk.do(tasks.start, "aa", by="first")
    laptop.sync()
    desk.do(tasks.release, "aa")
    desk.do(tasks.start, "aa", by="second")
    laptop.do(tasks.release, "aa")
    settle(laptop, desk)
    assert holder(laptop.board) == ("second", "desk")
    assert laptop.board["aa"]["status"] == "in_progress"


def test_a_failed_launch_leaves_no_claim_on_the_remote(fleet, desk):
    desk.oa("config:set", "setupCommands", '["false"]')
    assert desk.run(*ROUTES["dispatch"], "--yes").returncode == 1
    assert "Claim a task" in fleet.remote.git("log", "--format=%s", "refs/oa/board")
    assert (fleet.board["aa"]["status"], holder(fleet.board)) == ("open", (None, None))


def test_a_claim_elsewhere_is_not_stale_resumed_taken_over_or_counted_here(desk, laptop):
    desk.oa(*ROUTES["dispatch"])
    laptop.sync()
    later = clock.now() + timedelta(hours=3)
    here, there = (take_snapshot(clone.store().reader) for clone in (desk, laptop))
    assert (list(stale.silences(here, later)), stale.silences(there, later)) == (["aa"], {})
    assert (workload.busy_agents(here).total(), workload.busy_agents(there).total()) == (1, 0)
    task = there.board.task("aa")
    assert [status.held_elsewhere(c.project, task) for c in (desk, laptop)] == [None, "desk"]
    for words in (ROUTES["dispatch"], ["dispatch", "aa", "--resume"]):
        assert laptop.refused(*words)["check"] == "already_claimed"


def test_a_session_here_is_not_bound_to_a_claim_of_its_namesake(desk, laptop):
    laptop.write_session("s1", items("pending"))
    desk.store("first", "s1").apply(tasks.start, "aa")
    laptop.sync()
    assert "taskId" not in laptop.session("s1")


def test_claims_from_before_get_the_machines_name_and_follow_a_new_one(fleet, desk):
    late = fleet.clone("late", enable=False)
    assert "machine" not in late.do(tasks.start, "aa", by="early").to_json()
    desk.do(tasks.start, "bb", by="other")
    for name in ("late", "renamed"):
        rounds.enable(late.store(), machine=name)
        assert [holder(fleet.board, key)[1] for key in ("aa", "bb")] == [name, "desk"]


@pytest.mark.parametrize("route", ["start", "dispatch"])
def test_a_task_that_was_released_elsewhere_can_be_claimed_at_once(fleet, desk, behind, route):
    behind.sync()
    desk.do(tasks.release, "aa")
    desk.sync()
    behind.oa(*ROUTES[route], "--as", "plain")
    assert holder(fleet.board) == ("plain", "laptop")


@pytest.fixture
def unblocked(desk, laptop):
    """The laptop, which has not heard that the task that bb waits on is closed."""
    desk.edit("bb", deps=["aa"])
    settle(desk, laptop)
    desk.do(tasks.close, "aa")
    desk.sync()
    laptop.commit()
    return laptop


def test_mcp_starts_a_task_that_turned_ready_elsewhere(fleet, unblocked, tmp_path_factory):
    with connected(tmp_path_factory.mktemp("mcp")) as agent:
        agent.visit(unblocked.root).run("return await tasks.start('bb')")
    assert holder(fleet.board, "bb") == ("claude", "laptop")


def test_a_key_offers_agents_for_a_task_that_turned_ready_elsewhere(unblocked, monkeypatch):
    monkeypatch.setattr(Syncer, "start", lambda _: None)  # As between two of its rounds.
    ui = Driver(unblocked.store("dev", person=True))
    try:
        ui.select("bb").press("S").sees("plain")
    finally:
        ui.close()
