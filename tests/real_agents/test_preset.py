"""`oa work` with a preset that wraps the real agent, from the plan to the merge."""

import os
import shlex
import subprocess
import sys

import pytest

from oa_tui.core.agents import catalog
from tests.core.workers.crew import Crew, needs_sandbox
from tests.real_agents import model
from tests.real_agents.harness import AGENTS, RealAgent
from tests.real_agents.model import say, shell, tool
from tests.support import task


def put_on_path(agent, sandbox):
    """The agent under its usual name, with the scripted model for as long as it runs.

    In a sandbox the model runs inside too, and both work from a copy of the settings.
    """
    command = agent.command()
    start = "exec " + shlex.join(command[: command.index(str(agent.program)) + 1])
    if sandbox:
        home, port = map(shlex.quote, command[command.index(model.__file__) + 1 :][:2])
        python, program = shlex.join([sys.executable, "-I", model.__file__]), str(agent.program)
        names = ".codex .config .copilot .pi script.json"
        start = f"for name in {names}; do cp -r {home}/$name ~; done\n"
        start += f"exec {python} ~ {port} shared {shlex.quote(program)}"
    (folder := agent.home / "programs").mkdir()
    (folder / agent.name).write_text(f'#!/bin/sh\n{start} "$@"\n')
    (folder / agent.name).chmod(0o755)
    return agent.env | {"PATH": f"{folder}{os.pathsep}{agent.env['PATH']}"}


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
@pytest.mark.parametrize("variant", AGENTS)
def test_a_preset_takes_a_task_from_plan_to_merge(scratch, home, variant, sandbox):
    agent = RealAgent(variant, scratch.write(task("a", "Add the checkout")), home)
    environment = put_on_path(agent, sandbox)
    extra = ["--", "--standalone"] * (variant == "opencode2")
    Crew(scratch).register(
        "coder",
        capabilities=["plan", "execute"],
        command=["oa", "adapter", agent.name, *extra],
        limits={"sandbox": sandbox},
        read_paths=[str(home)],
        env=sorted(agent.env.keys() - {"HOME", "TMPDIR"}),
    )
    scratch.oa(
        "config:set",
        "defaultModel",
        "other" if variant in ("codex", "copilot") else "scripted/other",
    )
    scratch.oa("config:set", "testCommands", '["test -f checkout.txt"]')

    def work(*steps):
        agent.script(*steps)
        scratch.oa("work", "--once", "--yes", env=environment, timeout=300)
        (proposal,) = scratch.oa("proposals")
        scratch.oa("approve", proposal["id"])
        return proposal["result"]

    plan = work(say('Here it is: {"steps": ["Write checkout.txt"], "risks": ["None"]}'))
    assert plan["steps"] == [{"action": "Write checkout.txt"}]
    if not sandbox:
        assert "Add the checkout" in agent.heard(0) and agent.requests[0]["model"] == "other"

    write = shell("echo paid > checkout.txt")
    if variant == "copilot" and not sandbox:  # It may then edit files, but not run commands.
        write = tool("create", path="checkout.txt", file_text="paid\n")
    done = work(write, say("Wrote the checkout."))
    assert sandbox or "Write checkout.txt" in agent.heard(0)
    assert [file["path"] for file in done["artifacts"]] == ["checkout.txt"]
    assert (done["summary"], done["tests_passed"]) == ("Wrote the checkout.", True)
    assert not (scratch.root / "checkout.txt").exists()

    assert work()["to_stage"] == "integration"
    assert (scratch.root / "checkout.txt").read_text() == "paid\n"
    assert scratch.tasks["a"]["status"] == "closed"


@pytest.mark.parametrize("variant", ["copilot", "pi"])
def test_a_run_that_may_not_edit_writes_nothing(scratch, home, variant):
    agent = RealAgent(variant, scratch, home)
    path = str(scratch.root / "written")
    writes = {
        "copilot": tool("create", path=path, file_text="x"),
        "pi": tool("write", path=path, content="x"),
    }
    agent.script(shell(f"touch {path}"), writes[variant], say("I could not."))
    _, *options = catalog.load(variant).headless_command(may_edit=False, is_sandboxed=False)
    command = agent.with_model(agent.program, *options)
    done = subprocess.run(
        command, cwd=scratch.root, env=agent.env, input=b"Plan", capture_output=True, timeout=180
    )
    assert b"I could not." in done.stdout
    assert not os.path.exists(path)
