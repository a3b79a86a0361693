from tests.support import task


def test_next_skips_what_is_held_assigned_or_a_container(scratch):
    scratch.write(
        task("a", status="in_progress"),
        task("b", assignee="bot"),
        task("c"),
        task("c.1", priority=3),
    )
    taken = scratch.oa("next", "--as", "aux", "--session", "s1")
    assert (taken["id"], taken["assignee"], taken["session"]) == ("c.1", "aux", "s1")
    error = scratch.refused("next", "--as", "bot", "--session", "s1")
    assert error["check"] == "single_in_progress"


def test_a_second_session_of_one_agent_cannot_start_the_first_ones_task(scratch):
    scratch.write(task("t1", status="in_progress", assignee="aux", session="s1"))
    error = scratch.refused("update", "t1", "--status=in_progress", "--as=aux", "--session=s2")
    assert (error["error"], error["holder"]) == ("conflict", "s1")


def test_a_closed_task_cannot_start(scratch):
    scratch.write(task("t1", status="closed"))
    assert scratch.refused("update", "t1", "--status", "in_progress")["check"] == "start_from_open"


def test_a_former_holder_cannot_close_what_another_has_taken(scratch):
    scratch.write(task("t1"))
    scratch.oa("next", "--as", "aux")
    scratch.oa("release", "t1")
    scratch.oa("next", "--as", "bot")
    assert scratch.refused("close", "t1", "--as", "aux")["check"] == "claim_lost"


def test_a_container_cannot_depend_on_its_child(scratch):
    scratch.write(task("box"), task("box.1"))
    error = scratch.refused("update", "box", "--add-dep", "box.1")
    assert "box → box.1" in error["reason"]


def test_wont_do_closes_with_a_resolution_and_no_commit(scratch):
    scratch.write(task("t1")).commit()
    closed = scratch.oa("close", "t1", "--wont-do", "--reason", "Out of scope")
    assert (closed["status"], closed["resolution"], closed["commits"]) == ("closed", "wont_do", [])
    assert closed["closeReason"] == "Out of scope"
