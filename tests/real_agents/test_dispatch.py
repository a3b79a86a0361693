"""Real agents take a plan from ready to merged, driven only by keys in a narrow dashboard."""

import os
import re
import signal
import time

import pytest

from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import held, say, script_with_permission, shell, todos
from tests.real_agents.terminal import Terminal, comes_true
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

TEAMS = (("opencode1", "codex", "gemini"), ("copilot", "pi"))
VARIANTS = [variant for team in TEAMS for variant in team]
PLAN = {"a": "", "b": "a", "c": "a", "d": "a", "e": "bcd", "f": "e"}
JOBS = {
    # It writes its own file only if its branch holds those of its blockers.
    "work": 'name=$1; shift; cat "$@" < work.empty > seen && mv seen $name && echo $name >> $name\n'
    'case $name in b|c) echo $name >> shared;; esac; oa close $name --reason "Wrote $name"\n',
    "mend": "echo mended >> $1; oa close $1\n",
    "resolve": "git add -A; git commit -qm work; git merge main\n"
    "sed -i '/^[<=>]\\{7\\}/d' shared; git commit -qam merged; oa close $1\n",
}
HEADING = re.compile(r"(Needs you|Working|Ready|Later|Done) \d+ ─")
NO_TMP = {"sandbox_workspace_write": {"exclude_slash_tmp": True}}
"""Or Codex could write the board only because the test's project is under /tmp."""


def team_of(variants, scratch, home):
    """Returns the first agent. All are on PATH, and their set-up is uncommitted."""
    for name, text in JOBS.items():
        (scratch.root / f"{name}.sh").write_text(text)
    (scratch.root / "shared").write_text("start\n")
    (scratch.root / "work.empty").touch()
    agents = []
    for variant in variants:
        agents.append(RealAgent(variant, scratch, home, beside=agents[0] if agents else None))
    for agent in agents:
        agent.put_on_path()
        agent.setup(**NO_TMP)
    return agents[0]


def open_dashboard(terminal, root):
    pane = terminal.open(root)
    terminal.tmux("resize-window", "-t", pane.id, "-x", 42, "-y", 50)
    terminal.tmux("set-option", "-t", pane.id, "default-size", "120x50")
    pane.type("oa --as pat")
    pane.press("Enter")
    pane.wait_for("Part a")
    return pane


class Person:
    """Deals with whatever is first under Needs you."""

    def __init__(self, pane, scratch):
        self.pane, self.scratch, self.did = pane, scratch, []

    def attend(self):
        pane = self.pane
        pane.press("!")
        if not comes_true(lambda: "enter answer" in pane.text or "enter review" in pane.text, 1):
            return
        pane.press("Enter")
        signs = ("esc later", "Merges cleanly", "Conflicts with main")
        if not comes_true(lambda: any(sign in pane.text for sign in signs), 10):
            return
        if "esc later" in pane.text:
            self.allow()
        else:
            self.review(re.search(r"^.Part (\w)", pane.text, re.MULTILINE)[1])

    def allow(self):
        time.sleep(1)  # An answer does not count until the keyboard has been still.
        self.pane.press("a")
        time.sleep(1)
        if "esc later" in self.pane.text:  # The next request, which is taken in its turn.
            self.leave()

    def leave(self):
        self.pane.press("Escape")
        self.pane.wait_for_no("esc later")

    def review(self, name):
        pane = self.pane
        if name == "d" and "commented on d" not in self.did:
            pane.press("]", "j", "c")
            pane.wait_for("Comment on d:1")
            pane.type("Say that it is mended")
            pane.press("Enter")
            pane.wait_for("you: Say that")
            pane.press("r")
            self.did.append("commented on d")
        else:
            has_conflict = "Conflicts with main" in pane.text
            pane.press("a")
            if has_conflict:
                pane.wait_for("Not merged: conflicts")
                pane.press("r")
            self.did.append(f"{'returned' if has_conflict else 'accepted'} {name}")
        pane.wait_until(lambda: HEADING.search(pane.text), "the list")


@pytest.mark.parametrize("team", TEAMS, ids="-".join)
def test_a_diamond_is_merged_with_three_agents_kept_busy(team, scratch, home):
    names = [variant.rstrip("1") for variant in team]
    scratch.write(*(task(name, f"Part {name}", blocks=after) for name, after in PLAN.items()))
    agent, script = team_of(team, scratch, home), {}
    for name, after in PLAN.items():
        work = shell(f"sh work.sh {name} {' '.join(after)}")
        again = (
            shell("sh mend.sh d") if name == "d" else script_with_permission(f"resolve.sh {name}")
        )
        first = [todos("in_progress"), held(work) if after == "a" else work, todos("completed")]
        script[f"through oa: {name} "] = [*first, say("Done."), again, say("Done again.")]
    agent.script_each(script)

    def holders():
        sessions = scratch.oa("sessions", env=agent.env)
        return {
            s["agent"] for s in sessions if s["taskId"] and s["todos"] and s["state"] != "ended"
        }

    with Terminal(agent) as terminal:
        pane = open_dashboard(terminal, scratch.root)
        pane.press("&")
        pane.wait_for("Keep agents busy")
        pane.press("Tab", "C-u")
        pane.type(",".join(names))
        pane.press("Enter")
        pane.wait_for("KEEP 3")
        person, give_up = Person(pane, scratch), time.monotonic() + 300
        try:
            while any(stored["status"] != "closed" for stored in scratch.tasks.values()):
                assert time.monotonic() < give_up
                if not (home / "released").exists() and holders() == set(names):
                    agent.release()
                person.attend()
                time.sleep(0.5)
        except AssertionError as failure:
            panes = terminal.tmux("list-panes", "-a", "-F", "#{pane_id}").split()
            screens = [terminal.tmux("capture-pane", "-p", "-t", each).strip() for each in panes]
            raise AssertionError("\n=====\n".join([str(person.did), *screens])) from failure
        assert len(terminal.tmux("list-windows", "-a").splitlines()) == 1

    files = {name: scratch.git("show", f"main:{name}").split() for name in (*PLAN, "shared")}
    assert files["f"] == [*"abacad", "mended", "e", "f"]
    assert sorted(files["shared"]) == ["b", "c", "start"]
    assert sum(step.startswith("returned") for step in person.did) == 1
    heard = (home / "requests.jsonl").read_text()
    assert "Review of d:1: Say that it is mended" in heard
    assert not scratch.git("branch", "--list", "task/*")
    assert len(scratch.git("worktree", "list").splitlines()) == 1
    assert not {".codex", ".gemini", ".opencode", ".github", ".pi"} & set(
        scratch.git("ls-tree", "--name-only", "main").split()
    )


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_killed_agent_is_resumed_with_its_conversation(variant, scratch, home):
    scratch.write(task("a", "Part a"))
    agent = team_of([variant], scratch, home)
    agent.script(todos("in_progress"), say("The word is quince."), say("Carrying on."))

    def session():
        (found,) = [s for s in scratch.oa("sessions", env=agent.env) if s["taskId"]] or [{}]
        return found

    with Terminal(agent) as terminal:
        pane = open_dashboard(terminal, scratch.root)
        pane.press("S")
        pane.wait_for("Who gets")
        pane.type(agent.name)
        pane.press("Enter")
        pane.wait_until(lambda: session().get("lastMessage"), "the first turn")
        first = session()["sessionId"]
        windows = terminal.tmux("list-windows", "-a", "-F", "#{pane_pid}").split()
        os.killpg(int(windows[-1]), signal.SIGKILL)
        pane.wait_for("resume it")
        pane.press("S")
        pane.wait_for(f"Resume {agent.name}")
        pane.press("Enter")
        pane.wait_until(lambda: len(agent.requests) == 3, "the resumed turn")
        assert "quince" in agent.heard(2) and "Carry on with a" in agent.heard(2)
        pane.wait_until(
            lambda: session().get("lastMessage") == "Carrying on.", "the resumed turn to end"
        )
        assert session()["sessionId"] == first
