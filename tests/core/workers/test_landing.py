"""One approval of the work tests the merged result, merges it and closes the task."""

import pytest

from oa_tui.core.work import integration
from oa_tui.core.workers.proposals import decisions
from tests.core.processes import die, in_child
from tests.core.workers.crew import WRITES, needs_sandbox, refusal

CLASH = "echo tried; ! test -f clash.txt"


def is_merged(shop):
    return (shop.root / "login.py").exists()


def test_two_decisions_take_a_task_to_main(shop):
    shop.hire()
    shop.execute()
    shop.accept()
    assert shop.story == [("plan", "approved"), ("execute", "approved")]
    assert is_merged(shop) and shop.task["commits"] == [shop.scratch.git("rev-parse", "main")]
    assert (shop.task["status"], shop.task["closeReason"]) == ("closed", "Done")
    assert shop.work()["stopped"] == "nothing to do" and not shop.workspace.exists()


def test_a_script_that_approves_three_times_merges_on_the_third(shop):
    shop.hire()
    seen = []
    for _ in range(3):
        shop.scratch.oa("work", "--once", "--yes")
        (proposal,) = shop.scratch.oa("proposals")
        shop.scratch.oa("approve", proposal["id"])
        seen.append((proposal["capability"], is_merged(shop)))
    assert seen == [("plan", False), ("execute", False), ("propose_move", True)]


def test_work_that_changes_no_file_is_closed(shop):
    shop.hire(execute="pass")
    shop.execute()
    shop.accept()
    assert shop.task["status"] == "closed"


def test_approving_a_favourable_review_lands_the_work(shop):
    shop.hire()
    shop.hire_reviewer("answer = {'result': 'approve'}")
    shop.execute()
    assert shop.accept().capability == "review"
    assert is_merged(shop) and (shop.task["status"], shop.pending) == ("closed", [])


def test_a_commit_that_a_worker_merely_names_is_not_merged(shop):
    shop.hire()
    shop.execute()
    shop.propose("execute", commit=shop.pending[0]["result"]["commit"], artifacts=["other.py"])
    shop.accept()
    assert not is_merged(shop) and shop.task["status"] == "in_progress"


@pytest.mark.parametrize("as_a_move", [False, True])
def test_a_merged_result_that_fails_lands_nothing_and_can_be_sent_back(shop, as_a_move):
    shop.configure(testCommands=[CLASH])
    shop.hire(execute=f"{WRITES}\nPath('clash.txt').unlink(missing_ok=True)")
    shop.execute()
    if as_a_move:
        shop.approve(), shop.work()
    shop.commit_on_main("clash.txt", "x")
    error = refusal(shop.accept)
    assert (error["error"], error["command"], error["output"]) == ("test_failed", CLASH, "tried")
    assert not is_merged(shop) and shop.task["status"] == "in_progress"
    shop.reject("")
    shop.work()
    assert shop.requests[-1]["last_error"]["output"] == "tried"
    shop.accept()
    assert is_merged(shop)


@needs_sandbox
def test_the_merged_result_is_set_up_and_tested_in_the_workers_sandbox(shop, tmp_path):
    shop.commit_on_main(".gitignore", "made\n")
    confined = f"! touch {tmp_path}/out"
    shop.configure(setupCommands=[f"{confined} && touch made"])
    shop.configure(testCommands=[f"{confined} && test -f made && echo set up && {CLASH}"])
    shop.hire(limits={"sandbox": True})
    assert shop.execute()["errors"] == []
    shop.commit_on_main("clash.txt", "x")
    assert refusal(shop.accept)["output"].endswith("set up\ntried")
    assert not (tmp_path / "out").exists()


def test_commands_that_changed_since_the_run_need_consent_again(shop, tmp_path):
    shop.hire()
    shop.execute()
    shop.configure(testCommands=[f"touch {tmp_path}/ran"])
    assert refusal(shop.accept)["check"] == "trust"
    assert not (tmp_path / "ran").exists() and not is_merged(shop)
    shop.agree()
    shop.accept()
    assert (tmp_path / "ran").exists() and is_merged(shop)


def test_a_merge_for_a_worker_that_was_never_run_here_waits_for_consent_to_its_tests(
    shop, tmp_path
):
    shop.scratch.git("switch", "-qc", "task/a")
    shop.commit_on_main("login.py", "x")
    shop.scratch.git("switch", "-q", "main")
    shop.configure(testCommands=[f"touch {tmp_path}/ran"])
    shop.register()
    move = shop.propose(to_stage="integration").id
    assert shop.scratch.refused("approve", move)["check"] == "trust"
    assert not is_merged(shop) and not (tmp_path / "ran").exists()
    shop.scratch.oa("approve", move, "--yes")
    assert is_merged(shop) and (tmp_path / "ran").exists()


def test_a_kill_after_the_merge_is_finished_by_accepting_again(shop):
    def killed():
        merge = integration.run
        integration.run = lambda *given: (merge(*given), die())
        shop.accept()

    shop.hire()
    shop.execute()
    assert in_child(killed) == {"killed": True}
    assert is_merged(shop) and shop.task["status"] == "in_progress"
    shop.accept()
    assert shop.task["status"] == "closed"


def test_another_task_can_be_decided_while_a_merge_is_tested(shop, monkeypatch):
    shop.hire()
    shop.execute()
    (work,) = shop.pending
    other = shop.scratch.oa("create", "Other")["id"]
    move, merge = shop.propose(task_id=other, to_stage="closed"), integration.run
    monkeypatch.setenv("OA_LOCK_TIMEOUT", "0")
    monkeypatch.setattr(integration, "run", lambda *a: shop.approve(move) and merge(*a))
    decisions.approve(shop.person, work["id"])
    assert {each["status"] for each in shop.scratch.tasks.values()} == {"closed"}


@pytest.mark.parametrize("commands", [[], ["true"]])
@pytest.mark.parametrize(
    "report", [{"tests_passed": False}, {"tests": [{"command": "mine", "passed": False}]}]
)
def test_a_workers_report_of_failed_tests_is_kept_and_waits_for_a_person(shop, commands, report):
    shop.configure(autoApprove=["execute"], testCommands=commands)
    shop.hire(execute=f"{WRITES}\nanswer |= {report}")
    shop.execute()
    (work,) = shop.pending
    assert (work["capability"], work["result"]["tests_passed"]) == ("execute", False)
    assert len(work["result"]["tests"]) == len(commands) + len(report.get("tests", ()))
