"""Each member of a team, one at a time."""

import pytest

from oa_tui.core.store.commands import tasks
from oa_tui.core.workers import package
from tests.core.workers.crew import WRITES, refusal
from tests.support import task

PLANS = "answer = {'steps': ['As planned']}"
EXECUTES = {"capabilities": ["execute"]}


def called(shop):
    return [(request["worker_id"], request["capability"]) for request in shop.requests]


@pytest.mark.parametrize("asker", ["planner", "bot"])
def test_a_planners_steps_go_to_the_executor(shop, asker):
    shop.hire_as("planner", "planning", plan=PLANS)
    shop.hire(fields=EXECUTES)
    shop.work(asker)
    shop.approve()
    assert (shop.task["assignee"], shop.task["session"]) == ("bot", "worker-bot")
    assert shop.work("planner")["errors"] == shop.work()["errors"] == []
    assert called(shop) == [("planner", "plan"), ("bot", "execute")]
    assert shop.requests[-1]["plan"]["steps"] == [{"action": "As planned"}]


def test_a_planner_plans_for_an_executor_that_could_only_when_asked(shop):
    shop.hire_as("planner", "planning", plan=PLANS)
    shop.hire()
    assert shop.work("planner")["stopped"] == "nothing to do"
    shop.work("planner", only="a")
    shop.approve()
    shop.work()
    assert called(shop) == [("planner", "plan"), ("bot", "execute")]


def test_with_no_executor_the_steps_stay_on_the_open_task(shop):
    shop.scratch.write(task("a", type="epic", assignee="planner"))
    shop.hire_as("planner", "planning", plan=PLANS)
    shop.work("planner")
    shop.approve()
    assert (shop.task["status"], shop.task.get("assignee")) == ("open", None)
    assert shop.task["steps"] == [{"content": "As planned", "status": "pending"}]
    assert shop.work("planner")["stopped"] == "nothing to do"


def test_a_plan_for_a_busy_executor_waits_its_turn_with_no_second_approval(shop):
    shop.scratch.write(task("b"), task("a"))
    shop.hire_as("planner", "planning", plan=PLANS)
    shop.hire(fields=EXECUTES)
    for name in "ba":
        shop.work("planner", only=name)
        shop.approve()
    assert (shop.task["status"], shop.task["assignee"]) == ("open", "bot")
    shop.person.apply(tasks.close, "b")
    assert shop.work()["waiting"] == "a"
    assert (shop.task["status"], shop.story[-1]) == ("in_progress", ("execute", "pending"))


@pytest.mark.parametrize(("edit", "then"), [({}, "execute"), ({"description": "New"}, "plan")])
def test_a_plan_that_needs_another_task_links_it_and_waits_for_it(shop, edit, then):
    shop.scratch.write(task("a"), task("b", assignee="dev"))
    shop.hire(plan="answer['dependencies_needed'] = ['b', 'nowhere', 'a']", execute=WRITES)
    plan = shop.step()
    assert sum(check.check == "dependencies_needed" for check in plan.findings.checks) == 2
    assert (shop.task["status"], shop.task["deps"]) == ("open", [{"id": "b", "type": "blocks"}])
    assert shop.work()["stopped"] == "nothing to do"
    shop.person.apply(tasks.update, "a", edit)
    shop.person.apply(tasks.close, "b")
    shop.work()
    assert [proposal["capability"] for proposal in shop.pending] == [then]


def test_a_validator_sends_work_back_three_times_and_then_a_person_decides(shop):
    shop.configure(autoApprove=["execute"])
    shop.hire()
    shop.hire_as("lint", "validation", validate="answer = dict(result='fail', recommendation='No')")
    assert shop.step().findings.checks[0].status == "fail"
    shop.work()
    feedback = [r["feedback"] for r in shop.requests if r["capability"] == "execute"]
    assert feedback == [None, "No", "No", "No"]
    (work,) = shop.pending
    assert work["findings"]["checks"] == [{"check": "lint", "status": "fail", "reason": "No"}]


def test_work_that_a_validator_could_not_check_waits_for_a_person(shop):
    shop.configure(autoApprove=["execute"])
    shop.hire()
    shop.hire_as("lint", "validation", validate="sys.exit('broken')")
    assert shop.execute()["errors"] == []
    assert "broken" in shop.pending[0]["findings"]["checks"][0]["reason"]
    assert shop.story[-1] == ("execute", "pending")


def test_an_executor_that_can_review_reviews_the_work_of_others_only(shop):
    both = {"capabilities": ["plan", "execute", "review"]}
    for name in ("bot", "twin"):
        shop.hire(name, fields=both, execute=WRITES, review="answer = {'result': 'approve'}")
    shop.execute()
    assert called(shop)[1:] == [("bot", "execute"), ("twin", "review")]


def test_capabilities_that_are_declared_and_not_implemented_stop_nothing(shop):
    every = ["plan", "validate", "execute", "review", "summarize", "extract_patterns"]
    for name in ("bot", "twin"):
        shop.hire(name, fields={"capabilities": every})
    shop.step(), shop.step(), shop.step()
    assert (shop.task["status"], shop.task["closeReason"]) == ("closed", "Done")


def test_the_summary_is_what_the_inbox_lists(shop):
    fields = {"capabilities": ["execute", "summarize"]}
    shop.hire(fields=fields, execute=WRITES, summarize="answer = {'one_line': 'Logs in'}")
    shop.execute()
    assert "Logs in" in shop.scratch.run("proposals").stdout


@pytest.fixture
def conflicted(shop):
    """The integration worker has proposed a merge, which main then came to conflict with."""
    shop.hire()
    code = "if request['conflicts'] or request['feedback']: " + WRITES.replace("first", "both")
    shop.hire_as("joiner", "integration", merge=code)
    shop.step(), shop.step(), shop.work()
    shop.commit_on_main("login.py", "ours")
    error = refusal(shop.approve)
    assert error["check"] == "merge" and "joiner" in error["remediation"]
    return shop


def test_a_move_that_conflicts_goes_to_the_integration_worker(conflicted):
    assert conflicted.pending == []
    conflicted.work()
    assert conflicted.pending[0]["result"]["resolved"] == ["login.py"]
    conflicted.reject("better")
    conflicted.step()
    assert called(conflicted).count(("bot", "execute")) == 1
    assert (conflicted.root / "login.py").read_text() == "better"


def test_markers_that_the_integration_worker_leaves_are_a_failure(conflicted):
    conflicted.hire_as("joiner", "integration", merge="pass")
    assert conflicted.work()["check"] == "conflict_markers"


def test_a_conflict_that_leaves_no_markers_is_named_too(shop):
    shop.hire(execute="Path('README.md').write_text('theirs')")
    shop.execute()
    shop.scratch.git("rm", "-q", "README.md")
    shop.scratch.git("commit", "-qm", "Gone")
    assert refusal(shop.accept)["conflicts"] == ["README.md"]
    shop.reject("Again")
    assert shop.work()["errors"] == []
    assert shop.requests[-1]["conflicts"] == ["README.md"]


@pytest.mark.parametrize("capability", ["document_learnings", "extract_patterns"])
def test_proposed_learnings_reach_siblings_and_dependants_once_approved(crew, capability):
    crew.scratch.write(task("e"), task("e.1"), task("e.2"), task("z", blocks=["e.1"]))
    crew.register("owl", worker_type="learning_worker")

    def known(name):
        return [x["content"] for x in package.build(crew.person, name)["context"]["learnings"]]

    proposal = crew.propose(capability, "owl", "e.1", learnings=["Use cents"])
    assert known("e.2") == []
    crew.approve(proposal)
    assert known("e.2") == known("z") == ["Use cents"]
    assert (
        refusal(crew.propose, capability, "bot", "z", learnings=["Mine"])["check"] == "capability"
    )


def test_an_integration_worker_may_propose_a_merge_by_itself(shop):
    shop.hire()
    shop.execute()
    shop.register("joiner", worker_type="integration_worker")
    shop.approve(shop.propose("merge", "joiner"))
    assert (shop.task["status"], (shop.root / "login.py").exists()) == ("closed", True)
