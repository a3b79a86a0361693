"""An agent of the user's own, which the settings name by its path."""

import pytest

from tests.core.dispatch.shop import set_agents
from tests.tmux import eventually


@pytest.mark.parametrize("folder", ["{home}", "~"])
def test_a_program_that_is_named_by_its_path_starts(shop, home, tmux, folder):
    (home / "agent").write_text('#!/bin/sh\necho "$1" > started\nexec cat\n')
    (home / "agent").chmod(0o755)
    set_agents(mine=[f"{folder.format(home=home)}/agent", "{task}"])
    assert shop.oa("dispatch", "c", "--agent", "mine", "--print")["command"]
    shop.oa("dispatch", "a", "--agent", "mine")
    started = shop.tree("a") / "started"
    eventually(lambda: started.exists() and started.read_text() == "a\n")


@pytest.mark.parametrize("program", ["~no-such-user/agent", "./cat"])
def test_a_path_that_leads_nowhere_is_refused(shop, program):
    set_agents(mine=[program])
    assert shop.refused("dispatch", "a", "--agent", "mine", "--print")["check"] == "agent_missing"
