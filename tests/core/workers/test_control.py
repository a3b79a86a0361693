"""Starting, stopping and retrying a real `oa work` in the background."""

import os
import subprocess
import sys

import pytest

from oa_tui.core.base import processes
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.sessions import failures
from oa_tui.core.workers import control, runs
from tests.core.workers.crew import WRITES, eventually, is_running, refusal
from tests.support import task

FAILS_WITHOUT_KEY = "if not Path('{}/key').exists(): sys.exit('no key')\n" + WRITES


@pytest.fixture
def shop(shop):
    yield shop
    control.stop(shop.scratch.project, "bot")


def session(shop):
    return take_snapshot(shop.scratch.store().reader).sessions["worker-bot"]


def test_only_those_that_plan_or_execute_are_offered(shop):
    shop.hire()
    shop.hire_as("planner", "planning")
    shop.hire_as("owl", "learning")
    shop.register("elsewhere")
    assert control.startable(shop.scratch.project) == ["bot", "planner"]


def test_nothing_starts_without_consent(shop):
    shop.hire()
    assert refusal(control.start, shop.person, "bot")["check"] == "trust"
    assert control.running(shop.scratch.project) == []
    shop.agree()
    control.start(shop.person, "bot")
    assert control.running(shop.scratch.project) == ["bot"]


def test_a_run_outlives_its_starter_logs_and_stops_with_its_worker(shop):
    shop.hire(plan="print('pid', os.getpid(), file=sys.stderr, flush=True); time.sleep(60)")
    shop.agree()
    starter = (
        "from pathlib import Path; from oa_tui.core.workers import control;"
        "from oa_tui.core.base.actor import Actor; from oa_tui.core.project.paths import Project;"
        "control.start(control.Store(Project(Path.cwd()), Actor()), 'bot')"
    )
    subprocess.run([sys.executable, "-c", starter], cwd=shop.root, check=True)
    run = runs.process_of(shop.scratch.project, "bot")
    worker = eventually(lambda: [line for line in shop.log if line.startswith("pid")])[0]
    assert os.getsid(run.pid) == run.pid and session(shop).state == "working"
    assert refusal(control.start, shop.person, "bot")["error"] == "conflict"
    assert shop.scratch.oa("workers", "stop", "bot") == {"stopped": True}
    assert not is_running(run.pid) and not is_running(worker.split()[1])
    log = runs.log_of(shop.scratch.project, "bot").read_text()
    assert worker in log and "asked to stop" in log
    assert (session(shop).state, control.running(shop.scratch.project)) == ("ended", [])


def test_a_worker_with_nothing_to_do_shows_as_idle(shop):
    shop.hire(fields={"labels": ["other"]})
    shop.agree()
    control.start(shop.person, "bot")
    assert session(shop).state == "idle"


def test_a_run_that_is_refused_says_why(shop):
    shop.hire()
    shop.agree()
    with pytest.raises(control.OaError, match="nowhere"):
        control.start(shop.person, "bot", "nowhere")


def test_a_later_process_with_the_same_number_is_left_alone(shop):
    shop.hire()
    with subprocess.Popen(["sleep", "60"]) as other:
        found = processes.find(other.pid)
        record = runs.log_of(shop.scratch.project, "bot").with_suffix(".process")
        record.parent.mkdir(parents=True)
        record.write_text(found._replace(started=found.started - 1).token)
        assert not control.stop(shop.scratch.project, "bot")
        assert other.poll() is None
        other.kill()


@pytest.mark.parametrize("phase", ["plan", "execute"])
def test_a_failure_shows_its_command_and_output_and_can_be_retried(shop, tmp_path, phase):
    shop.hire(**{phase: FAILS_WITHOUT_KEY.format(tmp_path)})
    shop.agree()
    control.start(shop.person, "bot")
    first = runs.process_of(shop.scratch.project, "bot")
    if phase == "execute":
        eventually(lambda: shop.pending)
        shop.approve()
    (failure,) = eventually(lambda: failures.of(session(shop)))
    assert (failure.task_id, session(shop).state) == ("a", "stalled")
    assert failure.command.endswith("bot.py") and failure.output.endswith("no key")
    (tmp_path / "key").touch()
    control.retry(shop.person, "bot", "a")
    again = runs.process_of(shop.scratch.project, "bot")
    assert (again.pid == first.pid) is (phase == "plan")
    assert eventually(lambda: shop.pending)[0]["capability"] == phase
    assert failures.of(session(shop)) == []
    assert "no failure" in refusal(control.retry, shop.person, "bot", "a")["reason"]


def test_a_failing_test_is_the_command_that_is_shown(shop):
    shop.configure(testCommands=["echo 2 != 3; false"])
    shop.hire()
    shop.execute()
    (failure,) = failures.of(session(shop))
    assert (failure.command, failure.output) == ("echo 2 != 3; false", "2 != 3")


def test_a_run_tries_each_of_many_failing_tasks_once(shop):
    shop.scratch.write(*(task(f"t{number}") for number in range(12)))
    shop.configure(maxTasksPerRun=20)
    shop.hire(plan="sys.exit('no key')")
    assert len(shop.work()["errors"]) == len(failures.of(session(shop))) == 12
