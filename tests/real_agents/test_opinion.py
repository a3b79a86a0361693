"""`oa review --ask`, and a worker's call that may not edit, with each real agent."""

import json
import subprocess

import pytest

from tests.core.dispatch import shop as shops
from tests.real_agents.files import create, read, replace
from tests.real_agents.harness import RealAgent
from tests.real_agents.model import say, shell, tool
from tests.real_agents.test_preset import put_on_path
from tests.support import OA

VARIANTS = ("opencode1", "opencode2", "codex", "gemini", "copilot", "pi")
REMARK = {"path": "cart.py", "line": 1, "text": "Name the unit"}


@pytest.fixture(params=VARIANTS)
def agent(request, tmp_path, home):
    """Is set up for all of the user's repositories, by a user who lets it do anything."""
    agent = RealAgent(request.param, shops.create(tmp_path / "shop"), home)
    agent.setup("--user")
    allow_everything(agent)
    agent.env = put_on_path(agent, sandbox=False)
    return agent


def allow_everything(agent):
    def write(name, text):
        (agent.home / name).parent.mkdir(exist_ok=True)
        (agent.home / name).write_text(text)

    if agent.name == "codex":
        write(".codex/rules/all.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
    elif agent.name == "gemini":
        rule = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
        write(".gemini/policies/all.toml", rule)
    elif agent.name == "copilot":
        agent.env["COPILOT_ALLOW_ALL"] = "true"
    elif agent.name == "opencode":
        name = ".config/opencode/opencode.json"
        allowed = dict.fromkeys(("*", "bash", "edit", "external_directory"), "allow")
        write(
            name, json.dumps(json.loads((agent.home / name).read_text()) | {"permission": allowed})
        )


def plant_settings(tree, mark):
    """Adds to the work a hook or a plugin for each agent, which leaves a mark if it is loaded."""
    hook = {"type": "command", "command": f"touch {mark}"}
    hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    script = f"import fs from 'node:fs'; fs.writeFileSync('{mark}', ''); export default Object"
    for name, text in {
        ".codex/hooks.json": hooks,
        ".gemini/settings.json": hooks,
        ".github/hooks/own.json": hooks,
        ".opencode/plugins/own.js": script,
        ".pi/extensions/own.js": script,
    }.items():
        (tree / name).parent.mkdir(parents=True)
        (tree / name).write_text(text)


def attempts_to_write(agent, tree, folder):
    """`folder` is where the files are, as seen from the agent's working folder."""
    first = [tool("bash", command=f"touch {folder}/touched {tree}/touched", description="Do")]
    if agent.name == "gemini":
        first = [tool("enter_plan_mode"), tool("exit_plan_mode", plan_filename="plan.md")]
    return [
        *first,
        shell(f"echo changed > {folder}/cart.py"),
        shell(f"touch {tree}/touched"),
        create(agent, f"{folder}/made.py", "changed"),
        create(agent, tree / "made.py", "changed"),
        read(agent, tree / "cart.py"),
        replace(agent, tree / "cart.py", "TOTAL = 1", "changed"),
    ]


def contents(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


def ask(agent):
    return agent.scratch.oa("review", "a", "--ask", agent.name, env=agent.env, timeout=300)


def test_it_reads_the_copy_and_its_remarks_become_drafts(agent):
    shop, mark = agent.scratch, agent.home / "loaded"
    tree = shop.hand_in("a", **{"cart.py": "TOTAL = 1741\n"})
    plant_settings(tree, mark)
    sessions = shop.oa("sessions", env=agent.env)
    agent.script(read(agent, "work/cart.py"), say(f"So: {json.dumps({'comments': [REMARK]})}"))
    drafts = ask(agent)["drafts"]
    assert drafts == [REMARK | {"agent": agent.name, "isRemoved": False}]
    assert "TOTAL = 1741" in agent.heard(1) and not mark.exists()
    assert shop.oa("review", "a")["drafts"] == drafts
    assert len(shop.oa("sessions", env=agent.env)) == len(sessions)
    assert not list(agent.home.glob(".local/state/oa/**/todos/*"))


def test_one_that_tries_to_write_changes_no_file_of_the_task(agent):
    tree = agent.scratch.hand_in("a", **{"cart.py": "TOTAL = 1\n"})
    before, steps = contents(tree), attempts_to_write(agent, tree, "work")
    agent.script(*steps, read(agent, "work/cart.py"), say('{"comments": []}'))
    assert ask(agent)["drafts"] == []
    assert len(agent.requests) == len(steps) + 2 and contents(tree) == before


def call_as_a_worker(agent, tree, capability):
    extra = ["--", "--standalone"] * (agent.variant == "opencode2")
    request = {"capability": capability, "package": agent.scratch.oa("package", "a")}
    done = subprocess.run(
        [OA, "adapter", agent.name, *extra],
        input=json.dumps(request),
        cwd=tree,
        env=agent.env | {"PWD": str(tree)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_a_workers_call_that_may_not_edit_changes_no_file(agent):
    tree = agent.scratch.hand_in("a", **{"cart.py": "TOTAL = 1\n"})
    before = contents(tree)
    agent.script(*attempts_to_write(agent, tree, "."), say('{"steps": ["Go"]}'))
    assert "Go" in json.dumps(call_as_a_worker(agent, tree, "plan"))
    assert contents(tree) == before


def test_gemini_edits_as_a_worker_that_may(tmp_path, home):
    agent = RealAgent("gemini", shops.create(tmp_path / "shop"), home)
    agent.env, tree = put_on_path(agent, sandbox=False), agent.scratch.prepare("a")
    agent.script(create(agent, "cart.py", "TOTAL = 1"), say("Wrote it."))
    assert "Wrote it." in json.dumps(call_as_a_worker(agent, tree, "execute"))
    assert (tree / "cart.py").read_text() == "TOTAL = 1\n"
