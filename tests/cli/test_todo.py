import json

import pytest

from tests.support import items


@pytest.fixture(autouse=True)
def session(monkeypatch):
    monkeypatch.setenv("OA_SESSION", "s1")


def test_items_go_step_by_step_and_check_follows_them(scratch):
    assert scratch.oa("todo", "read") == []
    scratch.oa("todo", "add", "Write", "it", "--priority", "high")
    first, _ = scratch.oa("todo", "add", "Ship it")
    assert first == {"id": "1", "content": "Write it", "status": "pending", "priority": "high"}
    scratch.refused("todo", "done", "1")
    scratch.oa("todo", "start", "1")
    assert scratch.refused("todo", "start", "2")["check"] == "single_in_progress"
    scratch.oa("todo", "done", "--id", "1")
    assert [todo["id"] for todo in scratch.refused("todo", "check")["unfinished"]] == ["2"]
    scratch.oa("todo", "cancel", "2")
    assert scratch.oa("todo", "check") == {"ok": True, "unfinished": []}
    assert scratch.statuses("s1") == ["completed", "cancelled"]


def test_a_write_replaces_the_list_and_names_what_it_dropped(scratch):
    scratch.write_session("s1", items("completed", "pending"))
    done = scratch.run("todo", "write", "--json", stdin={"todos": [{"content": "Other"}]})
    assert [todo["content"] for todo in json.loads(done.stdout)] == ["Other"]
    assert "Step 2" in done.stderr and "Step 1" not in done.stderr


@pytest.mark.parametrize(
    "given",
    [
        {"todos": items("in_progress", "in_progress")},
        {"todos": [{"content": "x", "status": "someday"}]},
        {"todos": [{"contnet": "x"}]},
        {"todos": [], "title": ["x"]},
        {},
    ],
)
def test_a_bad_list_leaves_the_old_one(scratch, given):
    scratch.write_session("s1", items("pending"))
    scratch.refused("todo", "write", stdin=given)
    assert scratch.statuses("s1") == ["pending"]


def test_the_plan_agent_may_only_read_until_it_is_granted_more(scratch):
    scratch.write_session("s1", items("pending"))
    assert scratch.oa("todo", "read", "--as", "plan") == items("pending")
    assert scratch.refused("todo", "add", "x", "--as", "plan")["error"] == "permission_denied"
    scratch.project.agents.write_text('{"agents": {"plan": {"permissions": ["todowrite"]}}}')
    scratch.oa("todo", "add", "x", "--as", "plan")
    assert scratch.refused("todo", "read", "--as", "plan")["error"] == "permission_denied"
