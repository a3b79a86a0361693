import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.store.commands import config, sessions
from tests.hooks.driver import Hooked, call, told
from tests.support import task


@pytest.fixture(autouse=True)
def guarded(scratch):
    scratch.store().apply(config.set_value, "stopGuard", list(catalog.built_in()))


@pytest.fixture
def agent(scratch):
    agent = Hooked(scratch)
    agent.write("+cart >tax pay")
    return agent


def stops(agent, times):
    return [agent.is_sent_on() for _ in range(times)]


@pytest.mark.parametrize("name", catalog.built_in())
def test_an_early_stop_is_answered_with_the_unfinished_items(scratch, name):
    agent = Hooked(scratch, name)
    agent.write("+cart >tax pay")
    reply = agent.send("Stop")
    assert reply["decision"] == "block"
    assert told(reply).splitlines()[1:3] == ["- [in_progress] tax", "- [pending] pay"]
    assert agent.session.state == "working"


def test_the_guard_is_per_agent(scratch, agent):
    scratch.store().apply(config.set_guard, "claude", on=False)
    assert not agent.is_sent_on()


@pytest.mark.parametrize("todos", ["", "+cart", "+cart -tax", "+cart !tax"])
def test_a_list_with_nothing_left_to_work_on_may_stop(scratch, todos):
    (agent := Hooked(scratch, "gemini")).write("+cart >tax pay")
    agent.write(todos)
    assert not agent.is_sent_on()
    assert agent.session.state == "idle"


def test_three_nudges_without_progress_end_in_a_stall_that_is_logged_once(scratch, agent):
    assert stops(agent, 20) == [True] * 3 + [False] * 17
    assert agent.session.state == "stalled"
    assert [entry["event"] for entry in scratch.ledger].count("session.stalled") == 1


def test_a_stall_still_shows_after_the_agent_exits(agent):
    stops(agent, 4)
    agent.send("SessionEnd")
    assert agent.session.state == "stalled"


def test_rewording_is_not_progress(agent):
    answers = []
    for attempt in range(6):
        agent.write(f"+cart >tax{attempt} pay{attempt}")
        answers.append(agent.is_sent_on())
    assert answers == [True] * 3 + [False] * 3


@pytest.mark.parametrize(("name", "most"), [("codex", 10), ("claude", 7)])
def test_progress_earns_more_nudges_up_to_the_most_in_a_turn(scratch, name, most):
    agent, answers = Hooked(scratch, name), []
    for done in range(12):
        agent.write(" ".join(f"{'+' * (n < done)}step{n}" for n in range(15)))
        answers.append(agent.is_sent_on())
    assert answers == [True] * most + [False] * (12 - most)
    assert agent.session.state == "stalled"


def test_a_persons_prompt_starts_the_count_again(agent):
    stops(agent, 4)
    agent.prompt()
    assert stops(agent, 4) == [True] * 3 + [False]


def test_a_nudge_that_comes_back_as_a_prompt_does_not(scratch):
    agent = Hooked(scratch, "gemini")
    agent.write(">cart")
    for _ in range(3):
        agent.prompt(told(agent.send("Stop")))
    assert not agent.is_sent_on()


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"permission_mode": "plan"}, "idle"),
        ({"agent_type": "Plan"}, "idle"),
        ({"background_tasks": [{"id": "b1"}]}, "working"),
        ({"session_crons": [{"id": "c1"}]}, "idle"),
        ({"last_assistant_message": "Which?\n1. Redis\n2. Postgres"}, "waiting"),
        ({"last_assistant_message": "Done so far.\n\n**Shall I use Stripe?**\n"}, "waiting"),
        ({"last_assistant_message": "どちらにしますか？"}, "waiting"),
    ],
)
def test_an_agent_that_plans_waits_or_asks_may_stop(agent, fields, state):
    assert not agent.is_sent_on(**fields)
    assert agent.session.state == state


def test_an_unanswered_request_for_permission_lets_it_stop(agent):
    agent.send("Notification", notification_type="permission_prompt")
    assert not agent.is_sent_on()


def test_a_proposal_that_awaits_approval_lets_it_stop(scratch, agent):
    plan = {"capability": "plan", "task_id": "a", "steps": ["Do it"]}
    scratch.write(task("a")).oa("propose", "--json-input", "--session", "s1", stdin=plan)
    assert not agent.is_sent_on()
    assert agent.session.state == "waiting"


def test_no_nudge_follows_an_error_until_the_next_prompt(agent):
    agent.send("StopFailure")
    assert stops(agent, 2) == [False, False]
    agent.prompt()
    assert agent.is_sent_on()


def test_a_subagent_is_never_sent_on(scratch):
    child = Hooked(scratch, "opencode", "child", parent_id="s1")
    child.write(">search")
    assert not child.is_sent_on()


def test_a_pause_lasts_across_prompts_until_it_is_lifted(scratch, agent):
    person = scratch.store("dev", person=True)
    person.apply(sessions.pause_guard, "s1", paused=True)
    agent.prompt()
    assert not agent.is_sent_on()
    person.apply(sessions.pause_guard, "s1", paused=False)
    assert agent.is_sent_on()


def test_dismissing_a_stall_does_not_make_the_session_look_alive(scratch, agent):
    stops(agent, 4)
    updated = agent.session.updated_at
    scratch.store("dev", person=True).apply(sessions.dismiss, "s1")
    assert (agent.session.state, agent.session.updated_at) == ("idle", updated)


def test_a_stop_from_another_session_or_from_none_is_allowed_and_not_counted(scratch, agent):
    agent.is_sent_on()
    before = scratch.session("s1")
    assert not Hooked(scratch, session="s2").is_sent_on()
    assert call(["claude"], {"hook_event_name": "Stop", "cwd": str(scratch.root)}) == {}
    assert scratch.session("s1") == before
