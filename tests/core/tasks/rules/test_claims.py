import pytest

from oa_tui.core.store.commands import tasks
from tests.core.boards import refusal
from tests.core.processes import spawn
from tests.support import task


@pytest.mark.parametrize(
    ("fields", "check"),
    [
        ({"status": "closed"}, "start_from_open"),
        ({"status": "blocked"}, "start_from_open"),
        ({"status": "parked"}, "start_from_open"),
        ({"blocks": ["gone"]}, "dependencies_ready"),
        ({"status": "in_progress", "assignee": "bot"}, "already_claimed"),
    ],
)
def test_only_a_ready_open_task_can_start(scratch, fields, check):
    store = scratch.write(task("a", **fields)).store("aux")
    assert refusal(store, tasks.start, "a").check == check
    assert refusal(store, tasks.update, "a", {"status": "in_progress"}).check == check


def test_a_task_cannot_be_created_in_progress_to_get_round_the_rules(scratch):
    store = scratch.write(task("a")).store("aux")
    fields = {"title": "New", "status": "in_progress"}
    assert refusal(store, tasks.create, fields | {"deps": ["a"]}).error == "dependency_unmet"
    store.apply(tasks.start, "a")
    assert refusal(store, tasks.create, fields).check == "single_in_progress"


def test_starting_again_what_you_hold_changes_nothing(scratch):
    store = scratch.write(task("a")).store("aux")
    store.apply(tasks.start, "a")
    before = scratch.data, scratch.ledger
    store.apply(tasks.start, "a")
    assert (scratch.data, scratch.ledger) == before


def test_two_sessions_of_one_agent_are_two_holders(scratch):
    scratch.write(task("a"), task("b"), task("c")).store("cy", "s1").apply(tasks.start, "a")
    second = scratch.store("cy", "s2")
    assert "cy (session s1)" in refusal(second, tasks.start, "a").reason
    second.apply(tasks.start, "b")
    assert refusal(second, tasks.start, "c").details["in_progress"] == ["b"]


def test_an_agents_own_limit_overrides_the_general_one(scratch):
    scratch.write(*map(task, "abcd"))
    scratch.project.agents.write_text('{"agents": {"aux": {"wipLimit": 2}}}')
    for name in ("aux", "aux", "bot"):
        scratch.store(name).apply(tasks.claim_next)
    for name in ("aux", "bot"):
        assert refusal(scratch.store(name), tasks.start, "d").check == "single_in_progress"


def test_handing_over_a_claim_obeys_the_limit(scratch):
    scratch.write(*(task(name, status="in_progress", assignee=name) for name in ("aux", "bot")))
    error = refusal(scratch.store("dev", person=True), tasks.update, "aux", {"assignee": "bot"})
    assert error.check == "single_in_progress"


def test_a_holder_already_over_the_limit_can_edit_but_not_take_more(scratch):
    held = [task(id, status="in_progress", assignee="aux") for id in "ab"]
    store = scratch.write(*held, task("c")).store("aux")
    assert store.apply(tasks.update, "a", {"priority": 0}).priority == 0
    assert refusal(store, tasks.start, "c").check == "single_in_progress"


@pytest.mark.parametrize("claimed", ["here", "elsewhere"])
@pytest.mark.parametrize("how", ["released", "blocked", "closed"])
def test_a_late_close_by_the_former_holder_is_refused(scratch, claimed, how):
    if claimed == "here":
        scratch.write(task("a")).store("aux").apply(tasks.start, "a")
    else:
        scratch.write(task("a", status="in_progress", assignee="aux"))
    person = scratch.store("dev", person=True)
    if how == "released":
        person.apply(tasks.release, "a")
    else:
        person.apply(tasks.move, "a", how)
        person.apply(tasks.reopen, "a")
    scratch.store("bot").apply(tasks.start, "a")
    error = refusal(scratch.store("aux"), tasks.close, "a")
    assert (error.check, error.details["holder"]) == ("claim_lost", "bot")


def test_sixteen_processes_racing_for_five_tasks_get_one_each(scratch):
    def claim(name):
        return getattr(scratch.store(name).apply(tasks.claim_next), "id", None)

    scratch.write(*map(task, "abcde"))
    racers = {f"w{n}": spawn(lambda n=n: claim(f"w{n}")) for n in range(16)}
    won = [(id, name) for name, wait in racers.items() if (id := wait()["result"])]
    assert sorted(won) == [(id, record["assignee"]) for id, record in scratch.tasks.items()]
