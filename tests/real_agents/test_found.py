"""The databases that the real OpenCode writes, read with no set-up."""

import pytest

from tests.real_agents.harness import OPENCODES, RealAgent
from tests.real_agents.model import todos
from tests.support import Scratch


@pytest.mark.parametrize("variant", OPENCODES)
def test_a_session_is_found_in_a_project_with_no_board(variant, tmp_path, home):
    (tmp_path / "shop").mkdir()
    shop = Scratch(tmp_path / "shop")
    if variant == "opencode2":  # It has no TODO tool until its user turns that on.
        (shop.root / "opencode.json").write_text('{"experimental": {"todo": true}}')
    RealAgent(variant, shop, home).run(todos("completed", "in_progress"))
    (session,) = shop.oa("sessions")
    assert [(t["content"], t["status"]) for t in session["todos"]] == [
        ("Step 1", "completed"),
        ("Step 2", "in_progress"),
    ]
    assert (session["agent"], session["readOnly"]) == ("opencode", True)
    assert shop.git("status", "--porcelain") == ""
    assert Scratch.create(tmp_path / "other").oa("sessions") == []
