"""Who a command is logged under, when only its shell says which agent ran it."""

import os

from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in
from tests.support import OA, task


def test_geminis_shell_acts_as_the_session_that_is_open_in_it(scratch):
    scratch.write(task("a", status="in_progress", assignee="gemini-big", session="s2"))
    with standing_in(scratch, "gemini") as first, standing_in(scratch, "gemini", "s3") as other:
        first.prompt()
        (agent := first.cleared_to("s2")).prompt()
        other.prompt()
        agent.run("env", "GEMINI_CLI=1", OA, "close", "a", "--json")
    assert scratch.tasks["a"]["status"] == "closed"
    closing = next(entry for entry in scratch.ledger if entry["event"].startswith("task."))
    assert (closing["user"], closing["session"]) == ("gemini", "s2")


def test_with_no_session_of_its_own_it_has_only_its_name(scratch):
    scratch.write(task("a"), task("b"))
    Hooked(scratch, "claude").prompt()
    env = os.environ | {"GEMINI_CLI": "1"}
    claimed = scratch.oa("next", env=env)
    assert (claimed["assignee"], claimed.get("session")) == ("gemini", None)
    assert scratch.oa("next", "--as", "aux", env=env)["assignee"] == "aux"
