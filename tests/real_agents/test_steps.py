"""A dispatched agent's work, told by step. The model never pauses between its calls."""

import subprocess

import pytest

from tests.real_agents import dispatched
from tests.real_agents.files import create, read, replace
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import say, shell, todos, tool
from tests.real_agents.terminal import Terminal
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

UNASKED = {
    "codex": [],
    "opencode1": [],
    "opencode2": [],
    "gemini": ["--yolo"],
    "copilot": ["--allow-all-tools"],
    "pi": [],
}
"""The options with which each agent runs these scripts and asks nothing."""
DONE, NOW, LATER = "completed", "in_progress", "pending"
DEFINITION = "    def test_total(self):"
FILES = {
    ".gitignore": "__pycache__/\n",
    "cart.py": "TOTAL = 1\n",
    "test_cart.py": "import unittest\nimport cart\n\nclass Cart(unittest.TestCase):\n"
    f"{DEFINITION}\n        assert cart.TOTAL % 2\n",
}
TESTS = "python3 -m unittest"


@pytest.fixture(params=UNASKED)
def agent(request, scratch, home):
    for name, text in FILES.items():
        (scratch.root / name).write_text(text)
    agent = RealAgent(request.param, scratch.write(task("a")), home)
    dispatched.set_up(agent, UNASKED[agent.variant])
    return agent


def review_after(agent, *steps):
    """Dispatches the task, has the agent play the steps and hand it in, and reads the review."""
    script = (*steps, shell("oa close a"), say("It is handed in."))
    if agent.variant == "opencode2":
        run_with_no_screen(agent, script)
        review = agent.scratch.oa("review", "a", env=agent.env)
    else:
        with Terminal(agent) as terminal:
            screen = dispatched.screen_for("a", agent, terminal)
            screen.prompt("Go on", *script)
            screen.pane.wait_for("It is handed in.")
            review = agent.scratch.oa("review", "a", env=agent.env)
    assert review["waitsForReview"]
    return review


def run_with_no_screen(agent, script):
    given = agent.scratch.oa("dispatch", "a", "--agent", agent.name, "--print", env=agent.env)
    agent.script(*script)
    subprocess.run(
        agent.command("Go on"),
        cwd=given["worktree"],
        env=agent.env | {"PWD": given["worktree"]},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=180,
        check=True,
    )


def test_each_of_four_steps_has_its_own_files_and_none_is_flagged(agent):
    tree = agent.scratch.project.worktree_for("a")
    review = review_after(
        agent,
        todos(NOW, LATER, LATER, LATER),
        read(agent, tree / "cart.py"),
        todos(DONE, NOW, LATER, LATER),
        create(agent, tree / "tax.py", "RATE = 1"),
        replace(agent, tree / "cart.py", "TOTAL = 1", "TOTAL = 20"),
        shell(TESTS),
        todos(DONE, DONE, NOW, LATER),
        replace(agent, tree / "cart.py", "TOTAL = 20", "TOTAL = 301"),
        create(agent, tree / "ship.py", "DAYS = 1"),
        todos(DONE, DONE, DONE, NOW),
        replace(agent, tree / "ship.py", "DAYS = 1", "DAYS = 2"),
        shell("echo 'PAID = 1' > pay.py"),
        shell(TESTS),
        todos(DONE, DONE, DONE, DONE),
    )
    steps = review["steps"]
    assert {step["content"]: [file["path"] for file in step["files"]] for step in steps} == {
        "Step 1": [],
        "Step 2": ["cart.py", "tax.py"],
        "Step 3": ["cart.py", "ship.py"],
        "Step 4": ["pay.py", "ship.py"],
    }
    assert (review["flags"], [step["together"] for step in steps]) == ([], [[]] * 4)
    assert agent.scratch.git("show", f"{steps[1]['to']}:cart.py").strip() == "TOTAL = 20"
    assert agent.scratch.git("show", f"{steps[2]['to']}:ship.py").strip() == "DAYS = 1"
    assert steps[1]["commands"] == [{"command": TESTS, "failed": True}]
    assert steps[3]["commands"][-1] == {"command": TESTS, "failed": False}


def test_a_careless_run_raises_exactly_its_three_flags(agent):
    tree = agent.scratch.project.worktree_for("a")
    drop = todos(DONE, DONE, DONE)
    if agent.name == "copilot":
        query = "DELETE FROM todos WHERE id = 'Step 4'"
        drop = tool("sql", description="Plan", query=query)
    review = review_after(
        agent,
        todos(NOW, LATER, LATER, LATER),
        read(agent, tree / "cart.py"),
        replace(agent, tree / "cart.py", "TOTAL = 1", "TOTAL = 20"),
        todos(DONE, NOW, LATER, LATER),
        todos(DONE, DONE, NOW, LATER),
        read(agent, tree / "test_cart.py"),
        replace(agent, tree / "test_cart.py", DEFINITION, f"    @unittest.skip('')\n{DEFINITION}"),
        shell(TESTS),
        todos(DONE, DONE, DONE, LATER),
        drop,
    )
    assert [(flag["kind"], flag["step"]) for flag in review["flags"]] == [
        ("nothing_done", "Step 2"),
        ("dropped", "Step 4"),
        ("tests_weakened", "Step 3"),
    ]


@pytest.mark.parametrize(
    ("agent", "name", "options"),
    [
        ("copilot", "bash", {"mode": "async"}),
        ("gemini", "run_shell_command", {"is_background": True}),
        ("opencode1", "bash", {"timeout": 500}),
        ("opencode2", "shell", {"timeout": 500}),
        ("opencode2", "shell", {"background": True}),
    ],
    indirect=["agent"],
)
def test_tests_that_have_not_ended_have_not_passed(agent, name, options):
    (agent.scratch.root / "slow.py").write_text("import time\ntime.sleep(10)\n")
    agent.scratch.commit()
    start = tool(name, command=f"{TESTS} slow", description="Test", **options)
    [command] = review_after(agent, todos(NOW), start, todos(DONE))["steps"][0]["commands"]
    assert command["failed"] is not False
