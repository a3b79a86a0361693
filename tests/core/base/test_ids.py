import re

import pytest

from oa_tui.core.base import ids
from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.queries.resolve import resolve
from tests.core.boards import board
from tests.support import line, task


def test_a_new_id_is_the_projects_prefix_and_six_hex_digits(scratch):
    scratch.project.config.write_text('{"idPrefix": "web"}')
    assert re.fullmatch("web-[0-9a-f]{6}", scratch.store().apply(tasks.create, {"title": "x"}).id)


def test_an_id_grows_on_a_clash():
    class AllShortOnes:
        def __contains__(self, id):
            return len(id) < len("oa-") + 8

    assert re.fullmatch("oa-[0-9a-f]{8}", ids.generate_short_id(taken=AllShortOnes()))


def test_a_child_never_takes_the_id_of_an_archived_or_unreadable_task(scratch):
    scratch.write(task("a"), '{"id":"a.3","tit', task("a.1"))
    scratch.project.archive.write_text(line(task("a.2", status="closed")) + "\n")
    assert scratch.store().apply(tasks.create, {"title": "x", "parentId": "a"}).id == "a.4"


@pytest.mark.parametrize(
    ("id", "parent", "depth"),
    [("a", None, 0), ("a.1", "a", 1), ("a.1.12", "a.1", 2), ("a.x", None, 0), (".1", None, 0)],
)
def test_a_dotted_id_names_its_parent(id, parent, depth):
    assert (ids.get_parent_id(id), ids.get_depth(id)) == (parent, depth)


def test_descent_is_by_whole_parts():
    assert ids.is_child_of("a", "a.1.2")
    assert not any(ids.is_child_of("a.1", other) for other in ("a", "a.1", "a.10", "a.10.1"))


BOARD = board(*map(task, ("oa-12ab", "oa-12ab.1", "oa-12cd", "x", "xy")))


@pytest.mark.parametrize(("part", "id"), [("2AB", "oa-12ab"), ("ab.1", "oa-12ab.1"), ("x", "x")])
def test_a_unique_part_of_an_id_is_enough(part, id):
    assert resolve(BOARD, part, lambda _: False, to_change=True) == id


@pytest.mark.parametrize(
    ("part", "reason"), [("12", "oa-12ab, oa-12cd"), ("zz", "no task"), ("", "no task")]
)
def test_a_part_that_names_no_one_task_is_refused(part, reason):
    with pytest.raises(OaError, match=reason):
        resolve(BOARD, part, lambda _: False, to_change=True)
