import json
import sys

import pytest

from oa_tui.core.base.files import lock
from oa_tui.core.store.commands import tasks
from tests.core.workers.crew import WRITES, Crew, eventually, is_running, refusal
from tests.support import OA, task


def test_the_runner_measures_the_work_instead_of_believing_it(shop):
    code = f"""
        {WRITES}
        os.remove('README.md')
        answer |= {{'artifacts': ['made-up'], 'tests_passed': True, 'diff': 'made up'}}"""
    shop.hire(execute=code)
    shop.execute()
    result = shop.pending[0]["result"]
    changes = [(file["path"], file["change_type"]) for file in result["artifacts"]]
    assert changes == [("README.md", "deleted"), ("login.py", "created")]
    assert "+first" in result["diff"] and "tests_passed" not in result
    assert result["commit"] == shop.scratch.git("rev-parse", "task/a")
    assert (shop.root / "README.md").exists() and not (shop.root / "login.py").exists()


def test_progress_goes_to_its_own_log_and_moves_the_todos(shop):
    session = shop.scratch.project.todos / "worker-bot.json"
    code = f"""
        print('step 2: writing', file=sys.stderr, flush=True)
        while json.load(open('{session}'))['todos'][1]['status'] != 'in_progress':
            time.sleep(0.02)"""
    shop.hire(execute=code, limits={"max_execution_time_minutes": 1})
    assert shop.execute()["errors"] == []
    assert "step 2: writing" in shop.log and "writing" not in json.dumps(shop.scratch.ledger)
    shown = shop.scratch.session("worker-bot")
    assert (shown["agent"], shown["taskId"]) == ("bot", "a")
    todos = [(todo["content"], todo["status"]) for todo in shown["todos"]]
    assert todos == [("Read", "completed"), ("Write", "completed")]


def test_a_rejected_plan_is_made_again_with_the_feedback(shop):
    shop.hire()
    shop.work()
    shop.reject("Smaller")
    shop.work()
    assert [request["feedback"] for request in shop.requests] == [None, "Smaller"]
    assert shop.story == [("plan", "rejected"), ("plan", "pending")]


def test_running_again_while_it_waits_asks_the_worker_nothing(shop):
    shop.hire()
    assert [shop.work()["waiting"], shop.work()["waiting"]] == ["a", "a"]
    assert len(shop.requests) == 1


def test_a_worker_that_cannot_plan_gets_a_plan_of_one_step(shop):
    shop.hire(fields={"capabilities": []})
    assert shop.execute()["errors"] == []
    assert shop.requests[0]["plan"]["steps"] == [{"step": 1, "action": "Add login"}]


def test_work_that_changes_no_file_is_closed_with_no_merge(shop):
    shop.hire(execute="pass")
    moves = [shop.step() for _ in range(3)]
    assert moves[-1].result["to_stage"] == "closed"
    assert (shop.task["status"], shop.task["closeReason"]) == ("closed", "Done")


def test_the_next_run_removes_a_finished_tasks_workspace_and_keeps_its_branch(shop):
    shop.hire()
    shop.execute()
    shop.person.apply(tasks.close, "a")
    shop.work()
    assert not shop.workspace.exists()
    assert shop.scratch.git("show", "task/a:login.py") == "first"


def test_after_a_split_it_goes_on_to_the_subtasks(shop):
    shop.hire(plan="if request['task_id'] == 'a': answer = {'subtasks': ['Form', 'Route']}")
    shop.step()
    assert shop.work()["waiting"] == "a.1"
    for child in ("a.1", "a.2"):
        shop.person.apply(tasks.close, child)
    assert shop.work()["waiting"] == "a"


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        (None, "usual"),
        ({"default": "small"}, "small"),
        ({"default": "small", "plan": "deep"}, "deep"),
        ({"default": "small", "workers": {"bot": "own"}}, "own"),
        ({"workers": {"bot": {"execute": "own"}, "other": "x"}}, "usual"),
    ],
)
def test_the_request_names_the_model(shop, models, expected):
    shop.configure(defaultModel="usual")
    if models:
        (shop.scratch.project.folder / "models.json").write_text(json.dumps(models))
    shop.hire()
    shop.work()
    assert shop.requests[0]["model"] == expected


def test_a_killed_run_takes_its_worker_along_and_the_next_resumes(shop):
    hang = "Path('half').touch(); print('pid', os.getpid(), file=sys.stderr); time.sleep(60)"
    shop.hire(execute=hang)
    shop.step()
    with shop.working() as runner:
        said = eventually(lambda: [line for line in shop.log if line.startswith("pid")])
        assert refusal(shop.work)["error"] == "conflict"
        runner.kill()
    eventually(lambda: not is_running(said[0].split()[1]))
    (next(shop.root.glob(".git/worktrees/*")) / "index.lock").touch()
    shop.hire()
    assert shop.work()["errors"] == []
    assert shop.story == [("plan", "approved"), ("execute", "pending")]
    assert [file["path"] for file in shop.pending[0]["result"]["artifacts"]] == ["login.py"]
    assert list(shop.root.glob(".git/oa/kept/*/a/half"))


def test_work_on_a_task_that_was_closed_meanwhile_is_not_proposed(shop):
    shop.hire(execute=f"os.system('OA_WORKER= {OA} close a --as dev >&2')")
    assert shop.execute()["errors"] == []
    assert shop.story == [("plan", "approved")]


def test_a_worker_that_deletes_its_git_file_costs_the_main_checkout_nothing(shop):
    (shop.root / "README.md").write_text("unsaved\n")
    shop.hire(plan="os.remove('.git')")
    assert ".git" in shop.work()["reason"]
    assert (shop.root / "README.md").read_text() == "unsaved\n"
    shop.hire()
    assert shop.execute()["errors"] == []


def test_a_worker_cannot_rewrite_the_script_that_is_run(shop):
    shop.hire(execute="Path('bot.py').write_text('raise SystemExit(9)')")
    (shop.root / ".tools" / "bot.py").rename(shop.root / "bot.py")
    shop.register(capabilities=["plan", "execute"], command=[sys.executable, "-S", "bot.py"])
    shop.scratch.commit()
    shop.execute()
    shop.reject("Again")
    assert shop.work()["errors"] == []


def test_equal_workers_share_the_tasks(shop):
    shop.scratch.write(task("a"), task("b"))
    shop.hire("bot")
    shop.hire("twin")
    assert [shop.work("twin")["waiting"], shop.work("bot")["waiting"]] == ["a", "b"]


def test_a_task_that_another_runner_has_is_passed_over(shop):
    shop.scratch.write(task("a"), task("b"))
    shop.hire()
    (folder := shop.scratch.project.local / "work").mkdir(parents=True)
    with lock.locked(folder / "a.task-lock", 0):
        assert shop.work()["waiting"] == "b"


def test_a_p0_task_is_not_taken_even_when_assigned(shop):
    shop.scratch.write(task("a", priority=0, assignee="bot"))
    shop.hire()
    assert shop.work()["stopped"] == "nothing to do"
    assert "P0" in refusal(shop.work, only="a")["remediation"]


def test_a_project_below_the_top_of_its_repository_works(scratch):
    scratch.git("-C", "..", "init", "-q")
    scratch.write(task("a")).git("add", "-A")
    scratch.git("commit", "-qm", "first")
    crew = Crew(scratch)
    crew.hire()
    for _ in range(3):
        crew.step()
    assert (scratch.root / "login.py").read_text() == "first"


def test_without_a_repository_the_runner_says_so(crew):
    crew.hire()
    assert refusal(crew.work)["check"] == "NotARepository"


def test_a_worker_that_can_propose_its_own_move_is_asked_for_it(shop):
    move = "answer = {'move_proposal': {'to_stage': 'integration', 'reason': 'Mine'}}"
    fields = {"capabilities": ["plan", "execute", "propose_move"]}
    shop.hire(execute=WRITES, propose_move=move, fields=fields)
    shop.step(), shop.step(), shop.step()
    assert (shop.task["closeReason"], (shop.root / "login.py").exists()) == ("Mine", True)
