"""Three real agents take a plan to review by themselves, through all that a night can bring."""

import time

import pytest

from tests import tmux as servers
from tests.real_agents import dispatched
from tests.real_agents.desk import Desk
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import (
    INPUT_TOKENS,
    held,
    say,
    script_with_permission,
    todos,
    usage_limit,
)
from tests.real_agents.screens import new_screen
from tests.real_agents.terminal import Terminal, comes_true
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

PLAN = "abcdefghi"
COMES_BACK, MEETS_THE_LIMIT, ARE_CUT_OFF = "z", "d", "bcd"
JOBS = {
    "work.sh": 'echo worked >> "$(basename "$PWD").txt"\n',
    "finish.sh": 'name=$(basename "$PWD")\n'
    f"if [ $name = {COMES_BACK} ]; then oa release $name; else oa close $name --reason Done; fi\n",
}


def script_of(name):
    work, finish = map(script_with_permission, JOBS)
    steps = [todos("in_progress", "pending")]
    if name in ARE_CUT_OFF:
        steps.append(held(say("No one waits for this any more.")))
    steps.append(work)
    if name == MEETS_THE_LIMIT:
        steps += [todos("completed", "in_progress"), usage_limit(7200), work]
    return [*steps, todos("completed", "completed"), finish, say("Done.")]


def team_for(scratch, home):
    order = [*PLAN[:5], COMES_BACK, *PLAN[5:]]
    days = (f"2026-01-{day:02}T00:00:00Z" for day in range(1, 11))
    scratch.write(*(task(name, createdAt=day) for name, day in zip(order, days, strict=True)))
    for name, text in JOBS.items():
        (scratch.root / name).write_text(text)
    agents = []
    for variant in ("codex", "opencode1", "copilot"):
        agents.append(RealAgent(variant, scratch, home, beside=agents[0] if agents else None))
    for agent in agents:
        dispatched.set_up(agent, ())
    agents[0].script_each({f"through oa: {name} ": script_of(name) for name in order})
    return agents[0]


def test_nine_tasks_reach_review_with_no_key_but_one_after_a_crash(scratch, home):
    agent = team_for(scratch, home)

    def sessions():
        return {s["taskId"]: s for s in scratch.oa("sessions", env=agent.env) if s["taskId"]}

    def requests_about(name):
        return [text for text in map(str, agent.requests) if f"through oa: {name} " in text]

    def expect(condition, what):
        if not comes_true(lambda: time.sleep(0.5) or condition(), 300):
            panes = servers.background("list-panes", "-a", "-F", "#{pane_id}").split()
            screens = [servers.background("capture-pane", "-p", "-t", each) for each in panes]
            raise AssertionError("\n=====\n".join([what, desk.pane.text, *screens]))

    with Terminal(agent) as terminal:
        # To the dashboard this is a bare terminal, so its agents run on a server of oa's own.
        desk = Desk(new_screen(agent, terminal), terminal, scratch.root, "env -u TMUX oa")
        desk.pane.press("&")
        desk.pane.wait_for("Keep agents busy")
        desk.pane.press("Tab", "C-u", *"codex,opencode,copilot", "Tab", *"10", "Enter")
        desk.pane.wait_for("KEEP 3")
        for name in JOBS:
            desk.open_request(f"sh {name}")
            desk.answer("A", until_gone="A always allow")
            time.sleep(0.5)
            desk.answer("2", until_gone="in this project")

        expect(lambda: all(len(requests_about(n)) == 2 for n in ARE_CUT_OFF), "all three at work")
        before = {name: sessions()[name]["sessionId"] for name in ARE_CUT_OFF}
        vendors = {name: sessions()[name]["agent"] for name in ARE_CUT_OFF}
        assert vendors == {"b": "opencode", "c": "copilot", "d": "codex"}
        servers.background("kill-server")
        desk.pane.wait_for("3 agents have ended")
        desk.pane.press("B")
        expect(lambda: "The run has ended" in desk.pane.text, "the end of the run")
        desk.pane.press("H")
        desk.pane.wait_for("Waiting for review (9)")

    tasks, report = scratch.tasks, scratch.oa("report", env=agent.env)
    assert {tasks[name]["status"] for name in PLAN} == {"commit_pending"}
    assert all((scratch.project.worktree_for(n) / f"{n}.txt").exists() for n in PLAN)
    assert [tasks[name]["session"] for name in "bc"] == [before["b"], before["c"]]

    relief = tasks[MEETS_THE_LIMIT]["assignee"]
    told = requests_about(MEETS_THE_LIMIT)[5]
    assert relief != "codex" and "[completed] Step 1" in told and "[pending] Step 2" in told
    assert (scratch.project.worktree_for("d") / "d.txt").read_text() == "worked\n" * 2
    assert set(tasks[MEETS_THE_LIMIT]["tokens"]["by"]) == {"codex", relief}

    needs = {need["taskId"]: need["kind"] for need in scratch.oa("needs", env=agent.env)}
    assert needs == dict.fromkeys(PLAN, "review") | {COMES_BACK: "handed_back"}
    assert len(requests_about(COMES_BACK)) == len(script_of(COMES_BACK))

    assert sum(each["text"].startswith("resumed") for each in report["incidents"]) == 3
    assert sum(each["requests"] for each in report["allowed"]) >= 19
    spent = report["tokens"]
    assert set(spent["byAgent"]) == {"codex", "opencode", "copilot"}
    assert sum(each["input"] for each in spent["byAgent"].values()) == spent["input"]
    assert all(spent["byTask"][name]["input"] >= 3 * INPUT_TOKENS for name in PLAN)
