"""Each limit, and each of the contract's five errors."""

import pytest

from tests.core.workers.crew import WRITES, eventually, is_running, refusal
from tests.support import task

FILES = "for n in range({}): Path(f'f{{n}}').write_text('x')"


def fields(report, *names):
    return tuple(report[name] for name in ("error", "task_id", *names))


def over(report):
    assert fields(report) == ("resource_limit_exceeded", "a")
    return report["limit_type"], report["limit_value"], report["actual_value"]


def test_too_many_files_are_refused_and_the_next_try_starts_clean(shop):
    shop.hire(execute=FILES.format(4), limits={"max_files_per_task": 3})
    assert over(shop.execute()) == ("max_files_per_task", 3, 4)
    assert shop.pending == []
    shop.hire(execute=FILES.format(3), limits={"max_files_per_task": 3})
    assert shop.work()["errors"] == []
    assert shop.requests[-1]["last_error"]["limit_type"] == "max_files_per_task"


def test_files_that_the_worker_commits_itself_count(shop):
    commit = "os.system('git add -A && git commit -qm mine')"
    shop.hire(execute=f"{FILES.format(4)}\n{commit}", limits={"max_files_per_task": 3})
    assert over(shop.execute()) == ("max_files_per_task", 3, 4)


def test_a_file_over_the_size_limit_is_never_committed(shop):
    shop.hire(execute="Path('big').write_bytes(bytes(2**21))", limits={"max_file_size_mb": 1})
    assert over(shop.execute()) == ("max_file_size_mb", 1, 2)
    assert shop.scratch.git("rev-parse", "task/a") == shop.scratch.git("rev-parse", "main")


def test_a_timeout_ends_the_whole_group(shop):
    code = """
        child = subprocess.Popen(['sh', '-c', 'trap "" TERM; sleep 60'])
        print(os.getpid(), child.pid, file=sys.stderr, flush=True)
        time.sleep(60)"""
    shop.hire(plan=code, limits={"max_execution_time_minutes": 0.04})
    got = fields(shop.work(), "operation", "time_limit_minutes")
    assert got == ("timeout", "a", "plan", 0.04)
    eventually(lambda: not any(map(is_running, map(int, shop.log[-1].split()))))


def test_a_test_that_hangs_times_out(shop):
    shop.configure(testCommands=["sleep 60"])
    shop.hire(limits={"max_execution_time_minutes": 0.04})
    assert fields(shop.execute(), "operation") == ("timeout", "a", "test")


def test_a_flood_of_progress_is_cut_short(shop):
    shop.hire(plan="sys.stderr.write('y\\n' * 4_000_000 + 'last\\n')")
    assert shop.work()["errors"] == []
    assert shop.log[-1] == "last" and len(shop.log) < 400_000


def test_endless_output_is_a_limit(shop):
    shop.hire(plan="for _ in range(40): print('x' * 2**20)")
    assert over(shop.work())[0] == "output_bytes"


def test_max_runtime_ends_a_worker_and_the_run(shop):
    shop.configure(maxRuntimeMinutes=0.04)
    shop.hire(plan="time.sleep(60)")
    report = shop.work(once=False)
    assert (report["error"], report["stopped"]) == ("timeout", "maxRuntimeMinutes")


def test_max_runtime_ends_the_wait_for_a_person(shop):
    shop.hire()
    shop.work()
    shop.configure(maxRuntimeMinutes=0.02)
    report = shop.work(once=False)
    assert (report["waiting"], report["stopped"], report["errors"]) == (
        "a",
        "maxRuntimeMinutes",
        [],
    )


def test_max_tasks_per_run_leaves_the_rest(shop):
    shop.scratch.write(task("a"), task("b"), task("c"))
    shop.configure(maxTasksPerRun=2)
    shop.hire(plan="sys.exit(3)")
    report = shop.work(once=False)
    assert [error["task_id"] for error in report["errors"]] == ["a", "b"]
    assert report["stopped"] == "maxTasksPerRun"


def test_failing_tests_overrule_the_worker_and_go_back_to_it(shop):
    shop.configure(testCommands=["true"], e2eCommands=["echo no login; false"])
    shop.hire(execute=f"{WRITES}\nanswer['tests_passed'] = True")
    got = fields(shop.execute(), "failing_tests", "error_message")
    assert got == ("test_failed", "a", ["echo no login; false"], "no login")
    assert shop.pending == [] and shop.scratch.session("worker-bot")["state"] == "stalled"
    shop.work()
    assert shop.requests[-1]["last_error"]["error_message"] == "no login"


def test_a_plan_for_a_task_that_waits_is_dependency_unmet(crew):
    crew.scratch.write(task("a", blocks=["b"]), task("b"))
    error = refusal(crew.approve, crew.propose("plan", steps=["Go"]))
    assert fields(error, "blocked_by") == ("dependency_unmet", "a", ["b"])
    assert crew.story == [("plan", "pending")]


@pytest.mark.parametrize(
    ("code", "kind", "said"),
    [
        ("print('chatter')", "validation_failed", "output"),
        ("answer = {'steps': [{'step': 1}]}", "validation_failed", "steps.0.action"),
        ("answer = []", "validation_failed", "object"),
        ("sys.exit('broken')", "io_error", "broken"),
    ],
)
def test_a_bad_answer_fails_with_its_cause(shop, code, kind, said):
    shop.hire(plan=code)
    report = shop.work()
    assert fields(report) == (kind, "a") and said in report["reason"]
    assert shop.events == ["work.failed"]


def test_a_missing_program_is_named(shop):
    shop.register(capabilities=["plan", "execute"], command=["./no-such-worker"])
    assert "no-such-worker" in shop.work()["reason"]


@pytest.mark.parametrize(
    "error",
    [
        {"error": "validation_failed", "check": "clarity", "reason": "Vague", "remediation": "Say"},
        {"error": "dependency_unmet", "missing_dependency": "b", "reason": "Needs keys"},
        {"error": "test_failed", "failing_tests": ["test_cart"], "error_message": "2 != 3"},
        {"error": "timeout", "operation": "plan", "time_limit_minutes": 1, "elapsed_minutes": 2},
        {
            "error": "resource_limit_exceeded",
            "limit_type": "x",
            "limit_value": 1,
            "actual_value": 2,
        },
    ],
    ids=lambda error: error["error"],
)
def test_an_error_that_the_worker_reports_keeps_its_fields(shop, error):
    shop.hire(plan=f"answer = {error}")
    assert shop.work().items() >= error.items()
    assert shop.scratch.ledger[-1]["error"].items() >= error.items()
    assert shop.task["status"] == "open"
