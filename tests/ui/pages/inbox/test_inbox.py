"""Reading and deciding proposals."""

import pytest

from oa_tui.core.store.commands import tasks
from oa_tui.core.workers.proposals import decisions, submitting
from oa_tui.core.workers.proposals.model import Execution, Findings
from tests.ui.driver import proposal, propose, unchanged


@pytest.fixture
def plan(shop):
    return propose(shop, "plan", "oa-page", steps=["Add a cursor", "Test it"], risks=["Slow"])


def test_a_proposal_is_counted_and_takes_no_focus(shop, pane):
    propose(shop, "plan", "oa-page", steps=["Do it"])
    assert "▲ 1" in pane.catch_up().lines[0]
    assert (pane.view, pane.selected, pane.dialog) == ("board", "oa-cart", None)


def test_an_empty_inbox_says_so(pane):
    assert "No proposals wait for you." in pane.press("i")


def test_approving_a_plan_starts_the_task_for_its_worker(shop, plan, pane):
    assert "1. Add a cursor" in pane.press("i") and "▲ Slow" in pane
    assert pane.press("a").view == "board"
    record = shop.tasks["oa-page"]
    assert (record["status"], record["assignee"]) == ("in_progress", "codex")
    pane.select("oa-page").press("enter")
    assert "dev started, as codex proposed" in pane and "now codex proposed" in pane


def test_rejecting_keeps_the_feedback(shop, plan, pane):
    pane.press("i", "r", *"Too big", "enter")
    assert (proposal(shop, plan)["status"], shop.tasks["oa-page"]["status"]) == ("rejected", "open")
    assert proposal(shop, plan)["feedback"] == "Too big"


def test_a_plan_is_edited_and_then_approved(shop, plan, pane):
    pane.press("i", "e", *"Ask", "enter", "ctrl+s")
    decided = proposal(shop, plan)
    assert decided["status"] == "approved"
    assert [s["action"] for s in decided["result"]["steps"]] == ["Ask", "Add a cursor", "Test it"]


def test_approved_subtasks_are_created(shop, open_ui):
    propose(shop, "plan", "oa-page", subtasks=["Query", "Buttons"])
    open_ui(shop).press("i", "a")
    assert [shop.tasks[f"oa-page.{n}"]["title"] for n in (1, 2)] == ["Query", "Buttons"]
    assert shop.tasks["oa-page"]["status"] == "open"


@pytest.mark.parametrize(
    ("capability", "result", "shown"),
    [
        (
            "execute",
            {
                "artifacts": [{"path": "a.py", "change_type": "created", "lines_added": 1}],
                "tests": [{"command": "pytest", "passed": False}],
                "diff": "+rows = [page]\x1b",
            },
            ["✗ Tests fail: pytest", "+rows = [page]"],
        ),
        (
            "review",
            {"result": "reject", "acceptance_criteria": [{"criterion": "Fast", "met": False}]},
            ["review: reject", "✗ Fast"],
        ),
        (
            "propose_move",
            {"to_stage": "closed", "checklist": [{"item": "Tested", "checked": True}]},
            ["open → closed", "✓ Tested", "Validation: pass"],
        ),
        ("validate", {}, ["Validation: pass", "✓ dependencies ready"]),
        ("summarize", {"one_line": "Half way", "blockers": ["No key"]}, ["Half way", "▲ No key"]),
        ("propose_change", {"fields": {"priority": 0}}, ["priority: 0"]),
        ("document_learnings", {"learnings": ["Use a cursor"]}, ["Learnings", "Use a cursor"]),
        ("propose_change", {"delete": True}, ["Deletes", "▲ this task"]),
    ],
)
def test_each_kind_is_laid_out_and_approved(shop, pane, capability, result, shown):
    key = propose(shop, capability, "oa-page", **result)
    pane.catch_up().press("i")
    assert [text for text in shown if text not in pane] == []
    assert "\x1b" not in pane
    pane.press("a")
    assert (proposal(shop, key)["status"], proposal(shop, key)["decided_by"]) == ("approved", "dev")


def test_only_the_one_being_read_is_approved_even_by_a_double_press(shop, plan, pane):
    pane.press("i")
    late = propose(shop, "propose_move", "oa-docs", to_stage="closed")
    pane.catch_up().press("a", "a")
    assert [proposal(shop, key)["status"] for key in (plan, late)] == ["approved", "pending"]


def test_the_inbox_key_goes_round_the_proposals(shop, plan, pane):
    late = propose(shop, "propose_move", "oa-docs", to_stage="closed")
    pane.catch_up()
    assert [pane.press("i").nav.proposal.id for _ in range(3)] == [plan, late, plan]


def test_when_the_one_being_read_vanishes_none_is_approved(shop, plan, pane):
    other = propose(shop, "propose_move", "oa-docs", to_stage="closed")
    pane.catch_up().press("i")
    (shop.project.proposals / f"{plan}.json").unlink()
    with unchanged(shop):
        assert "This proposal is gone." in pane.catch_up().press("a")
    assert proposal(shop, other)["status"] == "pending"


def test_the_second_person_to_decide_is_told(shop, plan, pane):
    pane.press("i", "r", *"No")
    decisions.approve(shop.store("lead", person=True), plan)
    with unchanged(shop):
        assert "already approved by lead" in pane.press("enter").dialog
    assert "Already approved by lead." in pane.press("escape").catch_up()


def test_an_outdated_proposal_says_so_and_is_not_applied(shop, plan, pane):
    shop.store("claude").apply(tasks.close, "oa-page")
    with unchanged(shop):
        assert "▲ Outdated" in pane.catch_up().press("i")
        assert "is outdated" in pane.press("a").dialog


def test_what_the_team_found_is_shown_with_a_review_of_the_work(shop, pane):
    found = Findings(
        checks=[{"check": "lint", "status": "fail", "reason": "Too long"}],
        learnings=["Offsets are slow"],
        learner="owl",
    )
    work = Execution(tests=[{"command": "pytest", "passed": True}], tests_passed=False)
    work, store = work.model_copy(update={"commit": "0" * 40}), shop.store("codex", "worker-codex")
    submitting.propose_result(store, "execute", "oa-page", work, findings=found)
    propose(shop, "review", "oa-page", "critic", result="approve")
    pane.catch_up().press("i", "i")
    shown = ["✗ lint: Too long", "Offsets are slow", "✗ codex says that tests fail", "Closes the"]
    assert [text for text in shown if text not in pane] == []
