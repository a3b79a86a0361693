"""Each real agent, wired by `oa setup` alone."""

import pytest

from oa_tui.core.sessions.guard import REMINDER_START
from tests.real_agents.harness import AGENTS, OPENCODES, RealAgent
from tests.real_agents.model import error, interrupt, say, shell, todos, tool
from tests.support import task

BEGUN = todos("completed", "in_progress", "pending")
DONE = todos("completed", "completed", "completed")
STOPS_EARLY = (BEGUN, say("I will leave it there."), DONE, say("All done."))

each_agent = pytest.mark.parametrize("agent", AGENTS, indirect=True)
each_opencode = pytest.mark.parametrize("agent", OPENCODES, indirect=True)


@pytest.fixture
def agent(request, scratch, home):
    return RealAgent(request.param, scratch, home)


def only_session(agent):
    assert not (log := agent.scratch.project.local / "hook.log").exists(), log.read_text()
    (session,) = agent.scratch.oa("sessions")
    return agent.scratch.session(session["sessionId"])


def statuses(session):
    return [todo["status"] for todo in session["todos"]]


@each_agent
def test_the_list_arrives_and_without_the_guard_the_agent_stops_early(agent):
    agent.setup()
    agent.run(*STOPS_EARLY)
    session = only_session(agent)
    assert [(t["content"], t["status"]) for t in session["todos"]] == BEGUN["todos"]
    assert session["agent"] == agent.name
    assert session["state"] in ("idle", "ended")
    assert len(agent.requests) == 2
    assert f"Your oa session id is {session['sessionId']}." in agent.heard(0)
    assert "oa next --json" in agent.heard(0)
    assert agent.scratch.oa("doctor", env=agent.env)["agents"][agent.name]["obstacles"] == []


@each_agent
def test_the_guard_makes_the_agent_finish(agent):
    agent.setup("--guard")
    agent.run(*STOPS_EARLY)
    assert statuses(only_session(agent)) == ["completed"] * 3
    assert len(agent.requests) == 4
    assert f"{REMINDER_START} 2 unfinished items" in agent.heard(2)


@each_agent
def test_the_guard_gives_up_on_an_agent_that_makes_no_progress(agent):
    agent.setup("--guard")
    agent.run(BEGUN)
    assert len(agent.requests) == 2 + 3
    assert only_session(agent)["state"] == "stalled"


@each_agent
def test_a_claim_from_the_agents_shell_lands_on_its_session(agent):
    agent.scratch.write(task("a"))
    agent.setup()
    flags = '--session "$CODEX_THREAD_ID"' if agent.name == "codex" else ""
    agent.run(shell(f"oa next {flags}"), BEGUN)
    assert agent.scratch.tasks["a"].get("session") == only_session(agent)["sessionId"]


@each_opencode
def test_a_nudge_keeps_the_agent_and_the_model(agent):
    agent.setup("--guard")
    agent.run(*STOPS_EARLY, options=["--agent", "careful", "--model", "scripted/other"])
    assert [request["model"] for request in agent.requests] == ["other"] * 4
    assert "You are the careful agent." in agent.heard(3)


@each_agent
def test_no_nudge_follows_an_error(agent):
    agent.setup("--guard")
    agent.run(BEGUN, error())
    assert len(agent.requests) == 2
    assert only_session(agent)["state"] in ("idle", "ended")


@each_opencode
def test_the_plan_agent_is_not_nudged(agent):
    agent.setup("--guard")
    agent.run(*STOPS_EARLY, options=["--agent", "plan"])
    assert len(agent.requests) == 2
    assert statuses(only_session(agent)) == ["completed", "in_progress", "pending"]


@each_opencode
def test_an_agent_that_asks_a_question_may_stop(agent):
    agent.setup("--guard")
    agent.run(BEGUN, say("Which card processor do you use?"))
    assert len(agent.requests) == 2
    assert only_session(agent)["state"] == "waiting"


@each_opencode
def test_an_edit_to_the_list_reaches_the_model(agent):
    agent.setup()
    agent.run(BEGUN, shell("oa todo add 'Update the changelog' --as dev"))
    assert 'Add \\"Update the changelog\\".' in agent.heard(2)


@each_agent
def test_an_abort_is_not_followed_by_a_nudge(agent):
    agent.setup("--guard")
    agent.run(BEGUN, interrupt())
    assert len(agent.requests) == 2
    assert not only_session(agent).get("guard", {}).get("nudges")


@each_opencode
def test_a_subagents_list_nests_under_its_parent(agent):
    agent.setup("--guard")
    about = {"description": "Look around", "prompt": "Find the cart"}
    if agent.variant == "opencode1":
        delegate = tool("task", subagent_type="scout", **about)
    else:
        delegate = tool("subagent", agent="scout", **about)
    agent.run(DONE, delegate, BEGUN, say("Found it."))
    sessions = [agent.scratch.session(s["sessionId"]) for s in agent.scratch.oa("sessions")]
    parent, child = sorted(sessions, key=lambda session: "parentId" in session)
    assert child["parentId"] == parent["sessionId"]
    assert statuses(parent) == ["completed"] * 3
    assert statuses(child) == ["completed", "in_progress", "pending"]
    assert len(agent.requests) == 5


@pytest.mark.parametrize("agent", ["opencode1", "codex"], indirect=True)
def test_the_mcp_server_is_offered_to_the_model(agent):
    agent.setup()
    agent.run(shell("sleep 8"))  # Codex does not wait for its servers to start.
    names = [t.get("function", t).get("name") or "" for t in agent.requests[-1]["tools"]]
    assert {"oa_execute", "mcp__oa", "mcp__oa__execute"} & {*names}, names
