from oa_tui.core.agents import catalog
from tests.real_agents.harness import RealAgent
from tests.real_agents.model import todos


def test_codex_accepts_every_event_that_set_up_registers(scratch, home):
    agent = RealAgent("codex", scratch, home)
    agent.setup(trust=False)
    listed = agent.codex_hooks()
    assert (listed["warnings"], listed["errors"]) == ([], [])
    assert {hook["eventName"].lower() for hook in listed["hooks"]} == {
        event.lower() for event in catalog.load("codex").events
    }
    assert {hook["trustStatus"] for hook in listed["hooks"]} == {"untrusted"}


def test_untrusted_hooks_do_not_run_and_doctor_says_so(scratch, home):
    agent = RealAgent("codex", scratch, home)
    agent.setup(trust=False)
    agent.run(todos("in_progress"))
    assert scratch.oa("sessions") == []
    (reason,) = scratch.oa("doctor", env=agent.env)["agents"]["codex"]["obstacles"]
    assert "not trusted" in reason
