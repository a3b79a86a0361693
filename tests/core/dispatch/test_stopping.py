"""`oa stop`, and the keys that interrupt and stop an agent."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.tmuxcommands import own_server
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation, Place
from oa_tui.core.sessions.summary import Summary
from tests.core.dispatch.shop import heard, task
from tests.core.dispatch.test_dashboard import on
from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in
from tests.support import OA
from tests.tmux import NEW_PANE, eventually
from tests.ui.driver import NARROW


def at_work(shop, *commands):
    """Dispatches `a`, and returns its session once it has begun the last command."""
    steps = ("plan Read Write", "echo work > begun", *commands)
    shop.write(task("a", description="\n".join(f"RUN: {step}" for step in steps)))
    shop.oa("dispatch", "a", "--agent", "opencode")
    eventually((shop.tree("a") / "begun").exists)
    return shop.oa("sessions")[0]["sessionId"]


def test_an_interrupt_ends_the_turn_and_a_message_begins_the_next(wired, home):
    session = at_work(wired, "hold never")
    assert wired.oa("stop", "a", "--interrupt")["sessionId"] == session
    assert wired.oa("sessions")[0]["state"] == "idle"
    assert wired.refused("stop", session, "--interrupt")["check"] == "no_turn"
    wired.oa("send", session, "RUN: touch instead")
    eventually((wired.tree("a") / "instead").exists)
    assert "You hold the oa task a" in heard(home)[-1]["told"]


def test_an_agent_that_asks_is_not_interrupted(shop):
    with standing_in(shop) as agent:
        agent.prompt()
        agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
        assert shop.refused("stop", "s1", "--interrupt")["check"] == "is_asking"


@pytest.mark.parametrize(
    ("name", "title", "screen", "is_pressed"),
    [
        ("claude", "", "* Thinking (esc to interrupt)\n> ", True),
        ("claude", "", "> ", False),
        ("claude", "", "echo esc to interrupt\nDo you want to proceed?\n❯ 1. Yes", False),
        ("gemini", "✦ Working", "Thinking (esc to cancel, 2s)", True),
        ("gemini", "✋ Action Required", "echo (esc to cancel", False),
        ("codex", "[ ! ] Action Required", "esc to interrupt", False),
        ("copilot", "", "──\n❯\n──\n╭─╮\n│ esc esc interrupt │\n╰─╯", False),
    ],
)
def test_escape_is_pressed_only_where_a_turn_shows(tmux, home, name, title, screen, is_pressed):
    script = 'stty raw -echo opost; printf "\\033]2;%s\\007%s\\n" "$0" "$1"; exec cat > "$2"'
    pane = tmux("new-window", *NEW_PANE, "sh", "-c", script, title, screen, str(home / "keys"))
    eventually((home / "keys").exists)
    own = (processes.own_token(),)
    place = Place(pane=f"{pane} {own_server()}", processes=own, runner=own[0])
    with suppress(OaError):
        catalog.load(name).interrupt(LiveSession(sessionId="s1", summary=Summary(place=place)))
    tmux("send-keys", "-t", pane, ".")
    eventually(lambda: "." in (home / "keys").read_text())
    assert (home / "keys").read_text() == ("\x1b." if is_pressed else ".")


def test_stopping_a_hung_agent_ends_its_commands_and_keeps_its_work(wired, tmux):
    session = at_work(wired, "trap '' TERM HUP; touch asleep; sleep 600")
    eventually((wired.tree("a") / "asleep").exists)
    agent = processes.find(int(session.removeprefix("ses_")))
    family = [each.token for each in (agent, *processes.descendants(agent))]
    os.kill(agent.pid, signal.SIGSTOP)
    with subprocess.Popen(["cat"], cwd=wired.tree("a"), stdin=subprocess.PIPE) as persons_own:
        wired.oa("stop", session)
        assert persons_own.poll() is None
    assert len(family) > 1 and not any(map(processes.is_alive, family))
    eventually(lambda: len(tmux("list-windows").split("\n")) == 1)
    assert (wired.tree("a") / "begun").exists() and wired.status("a") == "in_progress"
    assert len(wired.oa("sessions")[0]["todos"]) == 2
    assert wired.oa("dispatch", "--resume", "--all") == {"tasks": []}
    assert wired.refused("stop", "a")["check"] == "ended"


def test_stopping_an_agent_that_has_not_reported_is_no_failed_launch(shop, tmux):
    shop.oa("dispatch", "a", "--agent", "plain")
    shop.oa("stop", "a")
    eventually(lambda: len(tmux("list-windows").split("\n")) == 1)
    assert [need["kind"] for need in shop.oa("needs")] == ["stale_claim"]
    assert shop.tree("a").is_dir()


def test_an_agent_that_was_started_by_hand_is_stopped(shop):
    with standing_in(shop) as agent:
        agent.prompt()
        shop.oa("stop", "s1")
        assert agent.process.wait() == -signal.SIGTERM


def test_a_process_that_only_a_sessions_file_names_is_left_alone(shop):
    (forged := Hooked(shop)).prompt()
    with standing_in(shop, session="unhooked") as victim:
        token = processes.find(victim.process.pid).token
        place = forged.session.summary.place._replace(processes=(token,), is_certain=True)
        log = activity.path_of(shop.project, forged.id)
        activity.append(log, activity.read(log), Observation("prompt", 1.0), place)
        assert shop.refused("stop", forged.id)["check"] == "process_unknown"
        assert victim.process.poll() is None


@pytest.mark.parametrize("options", [(), ("serve",)])
def test_a_process_that_serves_other_sessions_is_left_alone(shop, options):
    with standing_in(shop, "opencode", options=options) as agent:
        agent.prompt()
        if not options:
            agent.cleared_to("s2").prompt()
        assert shop.refused("stop", "s1")["check"] == "process_shared"
        assert agent.process.poll() is None


def test_a_server_that_the_agent_started_for_all_outlives_it(shop, tmp_path):
    (program := tmp_path / "codex-server.py").write_text(
        "import time; print(flush=True); time.sleep(600)"
    )
    with standing_in(shop, "codex") as agent:
        agent.prompt()
        agent.run(sys.executable, str(program), "app-server", stdin=None)
        (server,) = processes.descendants(processes.find(agent.process.pid))
        try:
            shop.oa("stop", "s1")
            assert agent.process.wait() and processes.is_alive(server.token)
        finally:
            os.kill(server.pid, signal.SIGKILL)


def test_only_a_person_stops_or_interrupts(shop):
    with standing_in(shop) as agent:
        agent.prompt()
        for options in ((), ("--interrupt",)):
            assert agent.run(OA, "stop", "s1", "--json", *options)["check"] == "person_only"


def test_what_names_no_agent_is_a_clear_error(shop):
    assert "no session or task 'nobody'" in shop.refused("stop", "nobody")["reason"]
    assert 'No agent has a "Gadget a"' in shop.refused("stop", "a")["reason"]


def test_keys_interrupt_say_something_and_stop(wired, open_ui):
    at_work(wired, "hold never")
    ui = on(open_ui(wired, NARROW), "a").press("C").sees("Message to opencode")
    ui.press(*"RUN: touch instead", "enter")
    ui.until((wired.tree("a") / "instead").exists)
    ui.press("Q").sees("Stop opencode?").press("y").sees("stopped with its task unfinished")


def test_an_agent_that_cannot_be_interrupted_is_offered_to_be_stopped(shop, open_ui):
    with standing_in(shop, "opencode") as agent:  # Like version 2, it has no mailbox.
        agent.prompt()
        shop.oa("update", "a", "--status", "in_progress", "--as", "opencode", "--session", "s1")
        error = shop.refused("stop", "s1", "--interrupt")
        assert "Version 2 never does" in error["reason"] and "stop it" in error["remediation"]
        ui = on(open_ui(shop, NARROW), "a").press("C").sees("was not interrupted").press("escape")
        ui.sees("Q stop it instead").press("Q").sees("Stop opencode?").press("y")
        ui.until(lambda: agent.process.poll() is not None)


def test_what_can_be_neither_stopped_nor_interrupted_is_left_to_its_own_screen(shop, open_ui):
    with standing_in(shop, "opencode", options=("serve",)) as agent:
        agent.prompt()
        shop.oa("update", "a", "--status", "in_progress", "--as", "opencode", "--session", "s1")
        assert (
            shop.refused("stop", "s1")["remediation"] == "Interrupt or quit it in its own screen."
        )
        error = shop.refused("stop", "s1", "--interrupt")
        assert error["remediation"] == "Interrupt or quit it in its own screen."
        ui = on(open_ui(shop, NARROW), "a").press("C").sees("was not interrupted").press("escape")
        assert "stop it instead" not in ui.sees("its own screen")


def test_the_report_names_the_task_of_an_agent_that_is_stopped_after_it_handed_in(wired):
    session = at_work(wired, "hold never")
    wired.oa("close", "a", "--reason", "Did it", "--session", session)
    wired.oa("stop", "a")
    assert [each["id"] for each in wired.oa("report")["incidents"]] == ["a"]
