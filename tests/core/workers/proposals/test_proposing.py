from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import tasks
from oa_tui.core.workers.proposals import inbox, validation
from oa_tui.core.workers.proposals.model import CAPABILITIES
from tests.core.boards import fresh_project
from tests.core.workers.crew import Crew, refusal
from tests.support import task

EVENTS = [{"event": "implemented", "desc": "The form posts"}]
RESULTS = {
    "plan": {
        "steps": [{"step": 1, "action": "Draw the form", "estimated_time": "1 hour"}],
        "total_estimated_time": "1 hour",
        "estimated_effort": "S",
        "risks": ["Old browsers"],
        "dependencies_needed": [{"task_id": "b", "reason": "Its table"}],
    },
    "validate": {
        "action": "move_to_current",
        "result": "fail",
        "checks": [{"check": "clarity", "status": "fail", "reason": "No criteria"}],
        "recommendation": "Write some",
    },
    "execute": {
        "status": "completed",
        "artifacts": [
            {"path": "form.py", "change_type": "created", "lines_added": 9},
            {"path": "app.py", "change_type": "modified", "lines_changed": 2},
        ],
        "tests_passed": True,
        "proposed_events": EVENTS,
        "summary": "A form\nand a route\n",
    },
    "review": {
        "reviewer": "bot",
        "result": "approve_with_suggestions",
        "acceptance_criteria": [{"criterion": "It posts", "met": True}],
        "suggestions": ["Throttle it"],
        "issues": [],
        "recommendation": "Merge",
    },
    "summarize": {
        "one_line": "A form",
        "status": "completed",
        "key_points": ["It posts"],
        "blockers": [],
        "next_action": "Merge",
    },
    "propose_move": {
        "from_stage": "open",
        "to_stage": "current",
        "validation_result": "pass",
        "proposed_events": EVENTS,
        "checklist": [{"item": "It posts", "checked": True}],
        "requires_human_approval": True,
    },
}


@pytest.mark.parametrize("capability", RESULTS)
def test_each_result_is_kept_whole_bare_or_wrapped_and_changes_no_task(crew, capability):
    before, result = crew.scratch.data, RESULTS[capability]
    wrapped = {"capability": capability, CAPABILITIES[capability][1]: result | {"task_id": "a"}}
    done = crew.scratch.oa("propose", "--json-input", "--as", "bot", stdin=wrapped)
    assert done["result"].items() >= result.items()
    assert (done["status"], done["worker"], crew.scratch.data) == ("pending", "bot", before)
    assert crew.propose(capability, **result).id == done["id"]
    assert crew.events == ["proposal.created"]
    assert crew.approve().status == "approved"


def test_a_moves_validation_is_ours_whatever_the_worker_says(crew):
    crew.scratch.write(task("a", blocks=["b"]), task("b"))
    result = crew.propose(
        to_stage="current", validation="pass", requires_human_approval=False
    ).result
    assert (result["validation_result"], result["requires_human_approval"]) == ("fail", True)


def test_the_same_after_approval_is_that_one_and_after_rejection_is_new(crew):
    first = crew.reject("Not yet", crew.propose(to_stage="closed"))
    second = crew.approve(crew.propose(to_stage="closed"))
    assert first.id != second.id == crew.propose(to_stage="closed").id


def test_a_change_that_a_person_undid_can_be_proposed_again(crew):
    crew.approve(crew.propose("propose_change", fields={"priority": 1}))
    crew.person.apply(tasks.update, "a", {"priority": 3})
    assert crew.propose("propose_change", fields={"priority": 1}).status == "pending"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"capability": "dance"}, "capability"),
        ({"task_id": None, "to_stage": "closed"}, "task_id"),
        ({"task_id": "zzz", "to_stage": "closed"}, "zzz"),
        ({"to_stage": "done"}, "to_stage"),
        ({"to_stage": "closed", "commit": "--all"}, "commit"),
        ({"capability": "plan"}, "steps"),
        ({"capability": "plan", "subtasks": [{"title": "x", "type": "saga"}]}, "type"),
        ({"capability": "propose_change", "fields": {"colour": 1}}, "colour"),
        ({"capability": "execute", "proposed_events": [{"event": "task.updated"}]}, "event"),
    ],
)
def test_a_bad_proposal_names_its_fault_and_is_not_kept(crew, given, said):
    assert said in refusal(crew.propose, **given)["reason"]
    assert crew.proposals == []


@pytest.mark.parametrize("fields", [{"capabilities": ["execute"]}, {"status": "paused"}])
def test_the_manifest_says_what_a_worker_may_propose(crew, fields):
    crew.register(**{"capabilities": ["plan"]} | fields)
    assert refusal(crew.propose, "plan", steps=["Go"])["check"] == "capability"


NAMES = sorted({name for model, _ in CAPABILITIES.values() for name in model.model_fields})
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.5, "", "x", "closed", "approve", "pass", "\0", "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*NAMES, "title"]), inner),
    max_leaves=3,
)


@given(st.sampled_from(list(RESULTS)), st.sampled_from([*NAMES, "worker_id"]), VALUES)
def test_any_proposal_is_refused_or_can_be_read_back(capability, key, value):
    with fresh_project() as scratch:
        crew = Crew(scratch.write(task("a")))
        with suppress(OaError):
            made = crew.propose(capability, **RESULTS[capability] | {key: value})
            assert [proposal.gist for proposal in inbox.listing(crew.person)] == [made.gist]
            crew.approve(made)


@pytest.mark.parametrize(
    ("board", "stage", "failing"),
    [
        ([task("a")], "current", []),
        ([task("a", blocks=["b"]), task("b")], "current", ["dependencies_ready"]),
        ([task("a", blocks=["gone"])], "current", ["dependencies_exist", "dependencies_ready"]),
        ([task("a", blocks=["b"]), task("b", blocks=["a"])], "blocked", ["no_cycles"]),
        ([task("a", status="closed")], "in_progress", ["stage_transition"]),
        ([task("a"), task("b", status="in_progress", assignee="bot")], "current", ["wip_limit"]),
        ([task("a"), task("a.1")], "integration", ["containment"]),
    ],
)
def test_the_built_in_validate_lists_each_failure_with_a_remedy(crew, board, stage, failing):
    report = validation.run(crew.scratch.write(*board).store("bot"), "a", stage)
    failed = [check for check in report["checks"] if check["status"] == "fail"]
    assert [check["check"] for check in failed] == failing
    assert all(check["reason"] and check["remediation"] for check in failed)
    assert (report["result"], len(report["checks"])) == ("fail" if failing else "pass", 10)


def test_validate_from_the_command_line_writes_nothing(crew):
    scratch = crew.scratch.write(task("a", blocks=["b"]), task("b"))
    assert scratch.oa("workers", "validate", "b", "--to", "closed")["action"] == "move_to_closed"
    failed = scratch.refused("workers", "validate", "a")
    assert (failed["result"], failed["check"]) == ("fail", "dependencies_ready")
    assert not scratch.project.local.exists()


def test_a_bare_validate_proposal_is_filled_in(crew):
    assert crew.propose("validate").result["result"] == "pass"


def test_validate_refuses_a_former_holder_as_close_does(crew):
    scratch = crew.scratch
    scratch.store("first").apply(tasks.start, "a")
    crew.person.apply(tasks.release, "a")
    scratch.store("second").apply(tasks.start, "a")
    checked = scratch.refused("workers", "validate", "a", "--to", "closed", "--as", "first")
    closed = scratch.refused("close", "a", "--as", "first")
    assert (checked["check"], checked["reason"]) == (closed["check"], closed["reason"])


@pytest.mark.parametrize("stage", ["open", "in_progress", "blocked", "closed"])
@pytest.mark.parametrize("name", ["first", "second", "third"])
def test_validate_and_the_move_itself_agree(crew, name, stage):
    crew.scratch.store("first").apply(tasks.start, "a")
    crew.person.apply(tasks.release, "a")
    crew.scratch.store("second").apply(tasks.start, "a")
    store, moved = crew.scratch.store(name), "fail"
    report = validation.run(store, "a", stage)
    with suppress(OaError):
        store.apply(tasks.update, "a", {"status": stage})
        moved = "pass"
    assert report["result"] == moved


@pytest.mark.parametrize(
    ("fields", "warned"),
    [
        ({}, ["acceptance_criteria"]),
        ({"acceptanceCriteria": "It posts"}, []),
        ({"description": "A form.\n\n**Done when** it posts"}, []),
        ({"acceptanceCriteria": "It posts", "type": "saga"}, ["schema"]),
    ],
)
def test_what_only_the_contract_asks_for_is_a_warning(crew, fields, warned):
    report = validation.run(crew.scratch.write(task("a", **fields)).store(), "a", "current")
    assert [check["check"] for check in report["checks"] if check["status"] != "pass"] == warned
    assert report["result"] == "pass"
    found = crew.propose("plan", steps=["Go"]).findings
    assert bool(found) is ("acceptance_criteria" in warned)
