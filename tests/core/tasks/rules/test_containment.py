from oa_tui.core.store.commands import tasks
from tests.core.boards import gate, refusal
from tests.support import task


def test_a_container_cannot_close_before_its_children(scratch):
    store = scratch.write(task("a"), task("a.1"), task("b", parentId="a")).store()
    for command in ((tasks.close, "a"), (tasks.update, "a", {"status": "closed"})):
        error = refusal(store, *command)
        assert (error.check, error.details["blocked_by"]) == ("pending_children", ["a.1", "b"])
    for id in ("a.1", "b", "a"):
        assert store.apply(tasks.close, id).closed


def test_a_gate_closes_before_the_tasks_behind_it(scratch):
    store = scratch.write(task("a"), task("b", deps=gate("a"))).store()
    store.apply(tasks.close, "a")
    assert store.apply(tasks.claim_next).id == "b"


def test_a_closed_container_takes_no_unfinished_task(scratch):
    store = scratch.write(task("a", status="closed"), task("b")).store()
    assert refusal(store, tasks.update, "b", {"parentId": "a"}).check == "closed_container"
    assert refusal(store, tasks.create, {"title": "x", "parentId": "a"}).check == "closed_container"


def test_reopening_a_task_reopens_the_containers_above_it(scratch):
    scratch.write(*(task(id, status="closed") for id in ("a", "a.1", "a.1.1", "a.2")))
    scratch.store().apply(tasks.reopen, "a.1.1")
    assert [record["status"] for record in scratch.tasks.values()] == [*["open"] * 3, "closed"]


def test_tasks_nest_three_levels_down_at_most(scratch):
    store = scratch.write(*map(task, ("a", "a.1", "a.1.1", "b", "b.1"))).store()
    assert store.apply(tasks.create, {"title": "x", "parentId": "a.1.1"}).id == "a.1.1.1"
    assert refusal(store, tasks.create, {"title": "x", "parentId": "a.1.1.1"}).check == "max_depth"
    assert refusal(store, tasks.update, "b", {"parentId": "a.1.1"}).check == "max_depth"
