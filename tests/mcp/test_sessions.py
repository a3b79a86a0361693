import json

import pytest

from tests.support import items


def write(*statuses):
    return f"return todos.write({json.dumps(items(*statuses))})"


def test_todos_land_on_the_session_that_is_named(agent, scratch):
    written = agent.run("return todos.write([{ content: 'Read the code' }])", session="s1")
    assert written == [
        {"id": "1", "content": "Read the code", "status": "pending", "priority": "medium"}
    ]
    assert agent.run("return todos.read()", session="s1") == written
    assert scratch.oa("todo", "read", "--session", "s1") == written
    assert scratch.session("s1")["agent"] == "claude"
    assert agent.run("return todos.read()", session="s2") == []


def test_without_a_session_the_server_is_its_own(agent, shop):
    agent.run(write("pending"))
    agent.run("await tasks.claimNext()", session=" ")
    assert shop.statuses(shop.tasks["m.1.1"]["session"]) == ["pending"]


def test_two_items_in_progress_are_refused(agent, scratch):
    agent.run(write("in_progress", "pending"), session="s1")
    error = agent.fails(write("in_progress", "in_progress"), session="s1")
    assert error["check"] == "single_in_progress"
    assert scratch.statuses("s1") == ["in_progress", "pending"]


def test_a_skipped_step_is_stored_with_a_warning(agent, scratch):
    scratch.write_session("s1", items("pending"))
    assert "warning:" in agent.call(write("completed"), session="s1").content[1].text
    assert scratch.statuses("s1") == ["completed"]


@pytest.mark.parametrize(
    ("granted", "denied", "allowed"),
    [
        ("todoread", write("pending"), "await todos.read()"),
        ("todowrite", "await todos.read()", write("pending")),
    ],
)
def test_todo_permissions_apply(agent, scratch, granted, denied, allowed):
    scratch.project.agents.write_text(json.dumps({"claude": {"permissions": [granted]}}))
    assert agent.fails(denied)["error"] == "permission_denied"
    agent.run(allowed)


def test_each_session_holds_one_task_and_cannot_take_anothers(agent, shop):
    assert agent.run("return tasks.claimNext()", session="s1")["id"] == "m.1.1"
    assert shop.tasks["m.1.1"]["session"] == "s1"
    assert agent.fails("await tasks.start('m.2')", session="s1")["check"] == "single_in_progress"
    assert agent.fails("await tasks.start('m.1.1')", session="s2")["holder"] == "s1"
    assert agent.run("return tasks.nextReady()", session="s1")["id"] == "m.1.1"
    assert agent.run("return tasks.nextReady()", session="s2")["id"] == "m.2"
    assert shop.git("branch", "--format=%(refname:short)") == "main"


def test_remaining_steps_follow_the_holders_list_and_reach_the_next_holder(agent, shop):
    def remaining(call, session):
        steps = agent.run(f"return tasks.{call}", session=session)["remainingSteps"]
        return [step["content"] for step in steps]

    assert remaining("claimNext()", "s1") == []
    statuses = "completed", "in_progress", "cancelled", "pending"
    agent.run(write(*statuses), session="s1")
    left = [item["content"] for item in items(*statuses)[1::2]]
    assert remaining("get('m.1.1')", "s2") == remaining("nextReady()", "s1") == left
    agent.run("await tasks.release('m.1.1')", session="s1")
    assert remaining("claimNext()", "s2") == left


@pytest.mark.parametrize("session", ["../up", "a/b", "界" * 300])
def test_an_odd_session_id_keeps_its_list_in_the_todo_folder(agent, scratch, session):
    agent.run(write("pending"), session=session)
    assert len(agent.run("return todos.read()", session=session)) == 1
    assert len(list(scratch.project.todos.glob("*.json"))) == 1
