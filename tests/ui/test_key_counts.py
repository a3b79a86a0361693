"""The commonest jobs, each from the first screen, and how few keys they take."""

import pytest

from tests.core.dispatch import shop as shops
from tests.support import needs_samples, task
from tests.ui.boards import linked
from tests.ui.driver import NARROW, WIDE

pytestmark = pytest.mark.parametrize("size", [WIDE, NARROW], ids=["wide", "narrow"])


def boards(*samples):
    named = [pytest.param(name, marks=needs_samples) for name in samples]
    return pytest.mark.parametrize("name", ["small", "linked", *named])


def ready_on(scratch, name):
    """Put the board in place, and return its open ready tasks in order."""
    if name != "small":
        ready = linked(scratch) if name == "linked" else scratch.use_sample(name)
        tasks = scratch.tasks
        return [key for key in ready if tasks[key]["status"] == "open"]
    scratch.write(
        *(task(f"oa-{n}") for n in range(6)),
        task("oa-mid", priority=3, blocks=["oa-4"]),
        task("oa-end", priority=1, blocks=["oa-mid"]),
        task("oa-held", status="in_progress", assignee="codex"),
    )
    return [f"oa-{n}" for n in range(6)]


def changed(before, after):
    return {key for key in after if after[key] != before[key]}


@boards("large", "epics")
def test_one_key_starts_the_top_ready_task(scratch, open_ui, name, size):
    top = ready_on(scratch, name)[0]
    before = scratch.tasks
    open_ui(scratch, size).press("s")
    assert changed(before, scratch.tasks) == {top}
    assert scratch.tasks[top]["status"] == "in_progress"


@boards("epics", "blockers")
def test_one_key_shows_why_a_task_waits_and_lands_on_what_can_start(scratch, open_ui, name, size):
    ready, tasks = ready_on(scratch, name), scratch.tasks

    def startable(key):
        deps = (d["id"] for d in tasks[key]["deps"] if d["type"] in ("blocks", "parent-child"))
        blockers = [other for other in deps if tasks[other]["status"] != "closed"]
        return {first for b in blockers for first in ({b} if b in ready else startable(b))}

    waiting = next(k for k in reversed(tasks) if tasks[k]["status"] == "open" and startable(k))
    ui = open_ui(scratch, size).select(waiting).press("w")
    assert "Waits on" in ui and "can start" in ui
    assert ui.nav.task.id in startable(waiting)


@boards("large", "epics")
def test_six_keys_raise_five_tasks_and_one_takes_that_back(scratch, open_ui, name, size):
    five, before = ready_on(scratch, name)[:5], scratch.tasks
    ui = open_ui(scratch, size).press(*["space"] * 5, "0")
    after = scratch.tasks
    assert changed(before, after) == set(five)
    assert [after[key]["priority"] for key in five] == [0] * 5
    ui.press("u")
    untimed = {"updatedAt": None}
    assert [t | untimed for t in scratch.tasks.values()] == [t | untimed for t in before.values()]


@boards("large")
def test_two_keys_release_a_stale_claim(scratch, open_ui, name, size):
    ready_on(scratch, name)
    before = scratch.tasks
    open_ui(scratch, size).press("!", "a")
    (released,) = changed(before, scratch.tasks)
    assert before[released]["status"] == "in_progress"
    assert scratch.tasks[released]["status"] == "open"


def test_under_ten_keys_comment_on_a_line_in_the_second_file(tmp_path, open_ui, size):
    shop, old = shops.create(tmp_path / "shop"), "".join(f"n{n} = {n}\n" for n in range(1, 99))
    for name in ("first.py", "second.py"):
        (shop.root / name).write_text(old)
    shop.commit()
    new = old.replace("= 20\n", "= 0\n").replace("= 70\n", "= 0\n")
    shop.hand_in("a", **{"first.py": new, "second.py": new})
    keys = ["!", "enter", "l", "l", "l", "l", "j", "c"]
    ui = open_ui(shop, size).press(*keys).type("Why 0?").press("enter")
    assert len([*keys, "enter"]) < 10
    assert [comment.as_todo for comment in ui.nav.review.comments] == [
        "Review of second.py:70: Why 0?"
    ]
