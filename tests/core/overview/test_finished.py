"""`oa needs` and `oa status` do not read finished sessions again, and miss nothing by that."""

import pytest

from oa_tui.core.overview import finished
from oa_tui.core.store.reader import Reader
from tests.hooks.driver import Hooked
from tests.hooks.test_requests import ask_permission
from tests.support import task


@pytest.fixture
def agent(scratch, monkeypatch):
    """The session `s1`, which has ended and is no longer read."""
    monkeypatch.setattr(finished, "_ALWAYS_READ", 0)
    (agent := Hooked(scratch)).write(">cart")
    agent.send("SessionEnd")
    assert read(scratch) == ["s1"] and read(scratch) == []
    return agent


def read(scratch):
    return list(finished.snapshot_without_them(Reader(scratch.project)).sessions)


def test_one_that_is_resumed_is_read_again(scratch, agent):
    agent.send("SessionStart", source="resume")
    ask_permission(agent)
    assert [need["kind"] for need in scratch.oa("needs")] == ["waiting"]


def test_so_is_one_that_a_task_comes_to_name(scratch, agent):
    scratch.write(task("a", status="in_progress", session="s1", assignee="claude"))
    assert "has ended" in scratch.oa("needs")[0]["text"]
