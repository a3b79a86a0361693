"""One name on two machines is two holders, and a claim never goes by an old board."""

import pytest

from oa_tui.core.store.commands import tasks
from tests.core.workers.crew import Crew


@pytest.mark.parametrize("route", [["start", "aa"], ["update", "aa", "--status", "in_progress"]])
@pytest.mark.parametrize("has_heard", [False, True])
def test_the_same_name_cannot_start_it_on_another_machine(desk, laptop, route, has_heard):
    desk.do(tasks.start, "aa", by="claude")
    if has_heard:
        laptop.sync()
    done = laptop.run(*route, "--as", "claude")
    assert done.returncode == 1 and "in progress on desk" in done.stderr


def test_starting_again_what_one_holds_here_needs_no_remote(desk):
    held = desk.do(tasks.start, "aa")
    desk.unplug()
    assert desk.do(tasks.start, "aa") == held


def test_next_finds_a_task_that_only_the_remote_has(desk, laptop):
    new = desk.do(tasks.create, {"title": "New", "labels": ["api"]})
    desk.sync()
    assert laptop.oa("next", "--labels", "api")["id"] == new.id


def test_a_worker_leaves_the_task_of_its_namesake_alone(desk, laptop):
    desk.store("bot", "worker-bot").apply(tasks.start, "aa")
    laptop.sync()
    crew = Crew(laptop)
    crew.hire()
    crew.work()
    assert [proposal["task_id"] for proposal in crew.proposals] == ["bb"]
