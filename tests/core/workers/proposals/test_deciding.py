import pytest

from oa_tui.core.store.commands import removal, tasks
from oa_tui.core.workers.proposals import decisions, inbox
from tests.core.workers.crew import refusal
from tests.support import task


def test_approving_a_plan_starts_the_task_for_the_worker_as_the_approvers_act(crew):
    plan = crew.approve(crew.propose("plan", steps=["Go"]))
    assert (crew.task["status"], crew.task["assignee"]) == ("in_progress", "bot")
    assert "heldByPerson" not in crew.task
    (entry,) = (e for e in crew.scratch.oa("log", "a") if e["event"] == "task.updated")
    assert (entry["user"], entry["proposal"]) == ("dev", plan.id)
    assert (entry["proposedBy"], entry["approvedBy"]) == ("bot", "dev")


def test_approving_subtasks_creates_them_and_leaves_the_parent_open(crew):
    crew.approve(crew.propose("plan", subtasks=["Form", {"title": "Route", "priority": 1}]))
    board = [(t["id"], t["title"], t["status"]) for t in crew.scratch.tasks.values()]
    assert board == [("a", "Add login", "open"), ("a.1", "Form", "open"), ("a.2", "Route", "open")]


def test_a_plan_can_be_edited_and_nothing_else_can(crew):
    plan = crew.propose("plan", steps=["Go"], risks=["Rain"])
    result = crew.scratch.oa("approve", plan.id, "--json-input", stdin={"steps": ["Stay"]})[
        "result"
    ]
    assert (result["steps"], result["risks"]) == ([{"action": "Stay"}], ["Rain"])
    move = crew.propose(to_stage="closed")
    error = crew.scratch.refused("approve", move.id, "--json-input", stdin={"steps": ["Stay"]})
    assert "Only a plan" in error["reason"]


def test_editing_by_lines_keeps_the_details_of_those_left_alone(crew):
    plan = crew.propose("plan", steps=[{"action": "Go", "estimated_time": "1h"}, "Drop"]).typed
    steps = decisions.with_lines(plan, "New\n\n Go \n").to_json()["steps"]
    assert steps == [
        {"step": 1, "action": "New"},
        {"step": 2, "action": "Go", "estimated_time": "1h"},
    ]


@pytest.mark.parametrize(
    ("stage", "status"),
    [
        ("current", "in_progress"),
        ("In Progress", "in_progress"),
        *[(s, s) for s in ("blocked", "closed")],
    ],
)
def test_a_stage_is_a_status(crew, stage, status):
    crew.approve(crew.propose(to_stage=stage))
    assert crew.task["status"] == status


def test_any_other_edit_is_a_proposed_change(crew):
    fields = {"status": "in_progress", "priority": 1}
    crew.approve(crew.propose("propose_change", fields=fields, comment="Urgent"))
    assert crew.task.items() >= (fields | {"assignee": "bot"}).items()
    assert crew.task["comments"][0]["author"] == "bot"
    crew.approve(crew.propose("propose_change", delete=True))
    assert crew.scratch.tasks == {}


def test_the_rules_are_checked_on_todays_board(crew):
    crew.scratch.write(task("a"), task("b"))
    first, second = (crew.propose(task_id=name, to_stage="current") for name in "ab")
    crew.approve(first)
    assert refusal(crew.approve, second)["check"] == "single_in_progress"
    crew.person.apply(tasks.close, "a")
    assert crew.approve(second).status == "approved"


def test_a_former_holder_can_approve_the_close(crew):
    crew.person.apply(tasks.start, "a")
    crew.person.apply(tasks.release, "a")
    crew.approve(crew.propose(to_stage="current"))
    crew.approve(crew.propose(to_stage="closed"))
    assert crew.task["status"] == "closed"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ((tasks.update, "a", {"description": "More"}), "description"),
        ((tasks.start, "a"), "status"),
        ((removal.delete, "a"), "no longer"),
    ],
)
def test_an_outdated_proposal_says_so_and_is_not_applied(crew, change, said):
    proposal = crew.propose(to_stage="closed")
    crew.person.apply(*change)
    error = crew.scratch.refused("approve", proposal.id)
    assert error["check"] == "outdated" and said in error["reason"]
    seen = inbox.shown(crew.person, inbox.wait(crew.person, proposal.id, 60))
    assert seen["status"] == "outdated" and said in seen["feedback"]
    assert crew.reject("", proposal).status == "rejected"


def test_triage_does_not_outdate_a_plan(crew):
    plan = crew.propose("plan", steps=["Go"])
    crew.person.apply(tasks.update, "a", {"priority": 1, "labels": ["web"]})
    assert crew.approve(plan).status == "approved"


def test_a_damaged_proposal_is_named_and_the_rest_are_listed(crew):
    good = crew.propose(to_stage="closed")
    (crew.scratch.project.proposals / "p-bad.json").write_text("{")
    assert [proposal["id"] for proposal in crew.scratch.oa("proposals")] == [good.id]
    assert "p-bad.json" in crew.scratch.refused("approve", "p-bad")["reason"]


EVERYTHING = [
    "plan",
    "validate",
    "execute",
    "review",
    "summarize",
    "propose_move",
    "propose_change",
]


@pytest.mark.parametrize(
    ("capability", "result", "status"),
    [
        ("validate", {}, "approved"),
        ("summarize", {"one_line": "Done"}, "approved"),
        ("execute", {"artifacts": ["new.py"]}, "approved"),
        ("execute", {"artifacts": [{"path": "old.py", "change_type": "deleted"}]}, "pending"),
        ("execute", {"tests_passed": False}, "pending"),
        ("plan", {"steps": ["Go"]}, "pending"),
        ("propose_move", {"to_stage": "closed"}, "pending"),
        ("propose_move", {"to_stage": "blocked"}, "pending"),
        ("propose_change", {"delete": True}, "pending"),
        ("propose_change", {"fields": {"deps": []}}, "pending"),
    ],
)
def test_auto_approve_covers_only_what_changes_no_task(crew, capability, result, status):
    crew.configure(autoApprove=EVERYTHING)
    crew.agree()
    before = crew.scratch.data
    assert crew.propose(capability, **result).status == status
    assert crew.scratch.data == before
    assert crew.scratch.ledger[-1].get("approvedBy") == ("auto" if status == "approved" else None)
