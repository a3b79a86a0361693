"""One task through all five phases, with a person deciding by key on the plan and on the work."""

import json

import pytest

from tests.core.workers.crew import eventually
from tests.ui.driver import NARROW, Driver

PLAN = """
answer = {'plan': {
    'task_id': 'a',
    'steps': [{'step': 1, 'action': 'Write the flow'}, {'step': 2, 'action': 'Write its test'}],
    'estimated_effort': 'M',
    'risks': ['Tokens expire'],
}}"""
EXECUTE = """
os.makedirs('src', exist_ok=True)
Path('src/login.sh').write_text('echo in\\n' + 'echo refreshed\\n' * bool(request['feedback']))
Path('test_login.sh').write_text('sh src/login.sh | grep in\\n')
events = [{'event': 'implemented', 'desc': 'Login works'}]
answer = {'execution': {'summary': 'Added login', 'proposed_events': events}}"""


@pytest.fixture
def ui(shop):
    driver = Driver(shop.person, NARROW)
    yield driver.until(lambda: driver.app.dashboard.context).settle()
    driver.close()


def read_next(ui, shop, text):
    """Open the inbox on the one proposal, once the dashboard has it."""
    waiting = eventually(lambda: shop.pending)[0]["id"]
    ui.until(lambda: f"{waiting}.json" in ui.nav.scene.snapshot.proposal_files)
    return ui.press("escape", "i").sees(text)


def test_a_task_goes_from_assignment_to_integration_with_one_rejection(shop, ui):
    capabilities = {"capabilities": ["plan", "execute"], "labels": ["other"]}
    shop.hire(plan=PLAN, execute=EXECUTE, fields=capabilities)
    shop.configure(testCommands=["sh test_login.sh"], maxTasksPerRun=1)
    shop.scratch.oa("workers", "assign", "a", "--worker", "bot")

    with shop.working() as runner:
        read_next(ui, shop, "Tokens expire")
        assert shop.task["status"] == "open"
        ui.press("a")
        assert (shop.task["status"], shop.task["assignee"]) == ("in_progress", "bot")
        read_next(ui, shop, "src/login.sh").press("r").type("Refresh tokens").press("enter")
        read_next(ui, shop, "echo refreshed")
        assert not (shop.root / "src").exists()
        ui.press("a")
        report = json.loads(runner.communicate(timeout=60)[0])

    assert (report["finished"], runner.returncode) == (["a"], 0)
    assert shop.story == [
        ("plan", "approved"),
        ("execute", "rejected"),
        ("execute", "approved"),
    ]
    assert [request.get("feedback") for request in shop.requests[1:3]] == [
        None,
        "Review: Refresh tokens",
    ]
    assert shop.scratch.git("show", "main:src/login.sh") == "echo in\necho refreshed"
    assert (shop.task["status"], shop.task["closeReason"]) == ("closed", "Added login")
    (entry,) = (entry for entry in shop.scratch.ledger if entry["event"] == "implemented")
    assert (entry["user"], entry["proposedBy"], entry["desc"]) == ("dev", "bot", "Login works")
    assert not shop.workspace.exists()
