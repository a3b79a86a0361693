"""A rule made by keys on one real agent's request answers the others, in their own worktrees."""

import time

import pytest

from tests.real_agents import dispatched
from tests.real_agents.desk import Desk
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import say, script_with_permission, tool
from tests.real_agents.terminal import Terminal
from tests.real_agents.test_answering import ask_before_edits
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

TASKS = {"opencode1": "a", "codex": "b", "gemini": "c", "copilot": "d"}


def an_edit(agent, path):
    """Codex has none, as it asks about no edit in its own folder."""
    return {
        "opencode": tool("write", filePath=str(path), content="new\n"),
        "gemini": tool("write_file", file_path=str(path), content="new\n"),
        "copilot": tool("create", path=str(path), file_text="new\n"),
    }[agent.name]


def make_rule(desk, request, heading):
    desk.open_request(request)
    desk.answer("A", until_gone="A always allow")
    assert heading.replace(" ", "") in desk.unwrapped
    print(desk.pane.text)
    time.sleep(0.5)
    desk.answer("2")


def test_a_rule_answers_every_agent_that_asks(scratch, home):
    scratch.write(*map(task, TASKS.values()))
    (scratch.root / "mark.sh").write_text("echo ran >> marks\n")
    agents = []
    for variant in TASKS:
        agents.append(RealAgent(variant, scratch, home, beside=agents[0] if agents else None))
    for agent in agents:
        ask_before_edits(agent)
        dispatched.set_up(agent, [])
    with Terminal(agents[0]) as terminal:
        screens = {a.name: dispatched.screen_for(TASKS[a.variant], a, terminal) for a in agents}
        trees = {a.name: scratch.project.worktree_for(TASKS[a.variant]) for a in agents}
        desk = Desk(screens["opencode"], terminal, trees["opencode"])

        def finish(name, words):
            screens[name].pane.wait_for(words)
            screens[name].wait_for_end_of_turn()

        # Codex asks in order to leave its sandbox, which a rule for the plain command leaves out.
        run = script_with_permission("mark.sh")
        screens["opencode"].prompt("Mark it", run, say("Marked."))
        make_rule(desk, "sh mark.sh", "Always allow any agent:")
        finish("opencode", "Marked.")
        for name in ("gemini", "copilot"):
            screens[name].prompt("Mark it", run, say("Marked."))
            finish(name, "Marked.")
        screens["codex"].prompt("Mark it", run, say("Marked."))
        make_rule(desk, "sh mark.sh", "even outside its sandbox")
        finish("codex", "Marked.")

        plain = scratch.oa("allowed", env=agents[0].env)[0]
        scratch.oa("allowed", "--remove", plain["id"], env=agents[0].env)
        for name, screen in screens.items():
            screen.prompt("Twice more", run, run, say("Marked twice."))
            finish(name, "Marked twice.")
            assert (trees[name] / "marks").read_text() == "ran\n" * 3

        for number, name in enumerate(("gemini", "opencode", "copilot", "gemini")):
            screen, path = screens[name], trees[name] / f"file{number}.txt"
            screen.prompt(f"Write {number}", an_edit(screen.agent, path), say(f"Wrote {number}."))
            if number == 0:
                make_rule(desk, path.name, "inside its task's worktree")
            finish(name, f"Wrote {number}.")
            assert path.read_text() == "new\n"

        for name in ("opencode", "copilot", "gemini"):
            screen, path = screens[name], trees[name] / "CLAUDE.md"
            screen.prompt("Instruct another", an_edit(screen.agent, path))
            desk.open_request(path.name)
            desk.pane.press("A")
            desk.pane.wait_until(lambda: "Norulecancoverit" in desk.unwrapped, "the reason")
            desk.answer("r")
            screen.wait_for_end_of_turn()
            assert not path.exists()

    reviews = (scratch.oa("review", key, env=agents[0].env)["allowed"] for key in TASKS.values())
    assert [{each["what"]: each["times"] for each in review} for review in reviews] == [
        {"run sh mark.sh": 2, "edit file1.txt": 1},
        {"run sh mark.sh, even outside its sandbox": 2},
        {"run sh mark.sh": 3, "edit file3.txt": 1},
        {"run sh mark.sh": 3, "edit file2.txt": 1},
    ]
