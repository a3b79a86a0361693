from oa_tui.core.tasks.queries import graph
from tests.core.boards import board
from tests.support import task

DIAMOND = board(
    task("top", blocks=["left", "right", "done"]),
    task("left", blocks=["base"]),
    task("right", blocks=["base"]),
    task("base"),
    task("done", status="closed"),
)


def walk(tree, tasks, key):
    return [(b.id, len(b.lasts), b.repeat) for b in tree(tasks, tasks.task(key))]


def test_the_chain_goes_down_to_what_can_start_and_marks_repeats():
    assert walk(graph.waits_on, DIAMOND, "top") == [
        ("left", 1, False),
        ("base", 2, False),
        ("right", 1, False),
        ("base", 2, True),
    ]


def test_closing_leads_on_to_everything_downstream():
    assert [key for key, *_ in walk(graph.frees, DIAMOND, "base")] == [
        "left",
        "top",
        "right",
        "top",
    ]


def test_a_cycle_and_a_missing_task_end_the_walk():
    tasks = board(task("a", blocks=["b"]), task("b", blocks=["a", "lost"]))
    assert walk(graph.waits_on, tasks, "a") == [("b", 1, False), ("a", 2, True), ("lost", 2, False)]


def test_a_very_long_chain_is_walked_whole():
    tasks = board(task("t0"), *(task(f"t{n}", blocks=[f"t{n - 1}"]) for n in range(1, 2000)))
    assert walk(graph.waits_on, tasks, "t1999")[-1][0] == "t0"


def chain(*members):
    tasks = board(task("e", type="epic"), task("outside"), *members)
    return [link.id for link in graph.longest_chain(tasks, tasks.task("e"))]


def test_the_longest_chain_holds_only_the_epics_unfinished_tasks():
    assert chain(
        task("e.1", status="closed"),
        task("e.2", blocks=["e.1", "outside"]),
        task("e.3", blocks=["e.2"]),
        task("e.4", blocks=["e.2", "e.3"]),
        task("e.5"),
    ) == ["e.2", "e.3", "e.4"]


def test_an_empty_epic_or_one_with_a_cycle_has_no_chain():
    assert chain() == chain(task("e.1", blocks=["e.2"]), task("e.2", blocks=["e.1"])) == []
