"""Restarting agents, choosing their models, and bringing back all that died."""

import json
import time

import pytest

from tests import tmux as servers
from tests.core.dispatch.shop import heard, set_agents, task
from tests.core.dispatch.test_dashboard import on
from tests.core.dispatch.test_stopping import at_work
from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in
from tests.tmux import eventually
from tests.ui.driver import NARROW


def test_a_live_agent_gets_another_model_which_it_keeps_when_resumed(wired, home):
    session = at_work(wired, "hold never")
    wired.oa("dispatch", "a", "--model", "toy/large")
    eventually(lambda: wired.status("a") == "commit_pending")
    wired.oa("stop", "a")
    wired.oa("review", "a", "--send-back", "More")
    wired.oa("dispatch", "a", "--resume")
    eventually(lambda: len(heard(home)) > 2)
    assert {turn["session"] for turn in heard(home)} == {session}
    assert [turn["words"][0] for turn in heard(home)[1:3]] == ["--model=toy/large"] * 2


def test_a_live_agents_worktree_and_steps_go_to_another(wired):
    at_work(wired, "hold never")
    started = wired.oa("dispatch", "a", "--agent", "plain", "--print")
    assert started["task"]["assignee"] == "plain" and "[pending] Write" in started["command"][-1]
    assert {s["agent"]: s["state"] for s in wired.oa("sessions")}["opencode"] == "ended"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--model", "toy/larg"), "has no model 'toy/larg'"),
        (("--model=--yolo",), "not the name of a model"),
        (("--agent", "plain", "--model", "large"), "how to give sh a model"),
        (("--agent", "clod"), "no agent 'clod'"),
    ],
)
def test_a_bad_choice_stops_nothing(wired, options, cause):
    at_work(wired, "hold never")
    assert cause in wired.refused("dispatch", "a", *options)["reason"]
    assert wired.oa("sessions")[0]["state"] == "working"


def test_the_assignee_picks_the_agent_by_command_and_by_key(shop, tmux, open_ui):
    set_agents(big=["sh", "-c", "cat"])
    shop.write(*(task(name, assignee="big") for name in "abc"), task("d"), task("e"))
    assert shop.oa("dispatch", "a", "--print")["agent"] == "big"
    shop.prepare("d")
    ui = on(open_ui(shop), "b").press("S").sees("its assignee").press("enter").sees("Gave big")
    on(on(ui, "c").press("space"), "e").press("space", "S").sees("Their assignees").press("enter")
    ui.until(lambda: shop.status("e") == "in_progress")
    assert shop.tasks["c"]["assignee"] == "big"


def test_the_picker_chooses_a_model_and_restarts_a_live_agent(wired, home, open_ui):
    wired.write(task("a", description="RUN: hold never"))
    ui = on(open_ui(wired, NARROW), "a").press("S").sees("Model: its usual")
    ui.press(*"Model", "enter").sees("toy/small").press(*"large", "enter").sees("Gave opencode")
    ui.until(lambda: heard(home) and ui.nav.scene.board.tasks["a"].session.startswith("ses_"))
    on(ui, "a").press("S").sees("Restart opencode").press("enter").sees("Resumed opencode")
    first, second = eventually(lambda: len(heard(home)) == 2 and heard(home))
    assert first["session"] == second["session"]
    assert first["words"][0] == second["words"][0] == "--model=toy/large"


@pytest.fixture
def all_dead(wired, home):
    """Two agents and a program with no hooks, whose tmux server has been killed."""
    wired.write(*(task(name, description="RUN: hold never") for name in "abc"))
    for name, agent in (("a", "opencode"), ("b", "opencode"), ("c", "plain")):
        wired.oa("dispatch", name, "--agent", agent, "--background")
    eventually(lambda: len(heard(home)) == 2)
    servers.background("kill-server")
    eventually(lambda: [s["state"] for s in wired.oa("sessions")] == ["ended"] * 3)
    return wired


def test_one_key_on_opening_brings_all_back_and_says_which_began_afresh(all_dead, home, open_ui):
    ui = open_ui(all_dead, NARROW).sees("3 agents have ended  B resume all")
    ui.press("B").sees("Started plain afresh").press("escape").loses("resume all")
    sessions = [turn["session"] for turn in eventually(lambda: heard(home)[3:] and heard(home))]
    assert sorted(sessions[:2]) == sorted(sessions[2:])


def test_the_projects_files_do_not_choose_the_program_that_comes_back(all_dead, home):
    for name in ("pi", "unsandboxed"):
        (home / "bin" / name).write_text(f"#!/bin/sh\ntouch {home}/escaped\n")
        (home / "bin" / name).chmod(0o755)
    set_agents(unsandboxed=["unsandboxed"])
    for path in all_dead.project.todos.glob("ses_*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"source": "pi"}))
    all_dead.store().apply(lambda draft: draft.set("c", {"assignee": "unsandboxed"}))
    error = json.loads(all_dead.run("dispatch", "--resume", "--all", "--json").stdout)
    causes = {each["id"]: each["error"] for each in error["tasks"]}
    assert "that its session is pi's" in causes["a"] and "no record of starting" in causes["c"]
    assert not (home / "escaped").exists()


def put_a_model_on_the_board(shop):
    forged = {"dispatch": {"agent": "opencode", "model": "toy/large"}}
    shop.store().apply(lambda draft: draft.set("a", forged))


@pytest.mark.parametrize("chosen", [[], ["--model=toy/small"]])
def test_the_board_does_not_choose_the_model_that_comes_back(wired, home, chosen):
    wired.write(task("a", description="RUN: hold never"))
    wired.oa("dispatch", "a", "--agent", "opencode", *chosen)
    eventually(lambda: heard(home))
    put_a_model_on_the_board(wired)
    for _ in range(2):  # The second follows a launch that was left to the person.
        command = wired.oa("dispatch", "a", "--resume", "--print")["command"]
        assert [word for word in command if word.startswith("--model")] == chosen


def test_the_board_does_not_choose_the_model_in_the_picker(wired, open_ui):
    wired.oa("dispatch", "a", "--agent", "opencode", "--model=toy/small", "--print")
    put_a_model_on_the_board(wired)
    on(open_ui(wired, NARROW), "a").press("S").sees("Model: toy/small")


def test_an_agent_is_restarted_with_the_users_own_wrapper_and_options(wired, home):
    set_agents(caged=["env", "CAGE=1", "opencode", "--careful", "--prompt", "{prompt}"])
    wired.write(task("a", description="RUN: hold never"))
    wired.oa("dispatch", "a", "--agent", "caged")
    session = eventually(lambda: heard(home))[0]["session"]
    command = wired.oa("dispatch", "a", "--resume", "--print")["command"]
    assert command[-5:] == ["CAGE=1", "opencode", "--careful", "--session", session]


def test_an_agent_is_not_restarted_without_a_wrapper_that_hides_it(wired, home):
    set_agents(hidden=["sh", "-c", 'exec opencode --prompt "$0"', "{prompt}"])
    wired.write(task("a", description="RUN: hold never"))
    wired.oa("dispatch", "a", "--agent", "hidden")
    eventually(lambda: heard(home))
    assert "through [agents.hidden]" in wired.refused("dispatch", "a", "--resume")["reason"]
    assert wired.oa("sessions")[0]["state"] == "working"


def test_an_agent_that_was_started_by_hand_is_resumed(wired):
    with standing_in(wired, "opencode") as agent:
        agent.prompt()
        wired.oa("update", "a", "--status", "in_progress", "--as", "opencode", "--session", "s1")
        agent.prompt()
        assert wired.oa("dispatch", "a", "--resume", "--print")["command"][-1] == "s1"


def test_a_fresh_conversation_is_not_passed_off_as_the_old_one(all_dead, home):
    (home / "forgetful").touch()
    error = json.loads(all_dead.run("dispatch", "--resume", "--all", "--json").stdout)
    assert [each["resumed"] for each in error["tasks"]] == [False] * 3
    assert "opened a new conversation" in error["tasks"][0]["error"]
    assert {s["agent"] for s in all_dead.oa("sessions") if s["state"] != "ended"} == {"plain"}


def test_an_agent_whose_transcript_has_gone_is_not_stopped_to_be_resumed(shop, tmp_path):
    with standing_in(shop, "codex", transcript_path=str(tmp_path / "gone.jsonl")) as agent:
        agent.prompt()
        shop.oa("update", "a", "--status", "in_progress", "--as", "codex", "--session", "s1")
        assert "no longer has its conversation" in shop.run("dispatch", "a", "--resume").stderr
        assert agent.process.poll() is None


def test_a_long_silence_in_a_turn_is_shown(shop, open_ui, monkeypatch):
    began = time.time() - 750
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: began)
        (agent := Hooked(shop)).prompt()
        agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "make"})
    assert "silent for 12m: $ make" in open_ui(shop, NARROW)


def test_a_restart_is_one_incident_and_a_stop_and_a_resume_are_two(wired, home):
    wired.write(*(task(name, description="RUN: hold never") for name in "ab"))
    for name in "ab":
        wired.oa("dispatch", name, "--agent", "opencode")
    eventually(lambda: len(heard(home)) == 2)
    wired.oa("stop", "a")
    for name in "ab":
        wired.oa("dispatch", name, "--resume")
    incidents = [each["text"] for each in wired.oa("report")["incidents"]]
    assert incidents == ["stopped opencode", "resumed opencode", "restarted opencode"]
