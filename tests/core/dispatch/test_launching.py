"""`oa dispatch`, with real git and tmux and a stand-in agent."""

import json
import os
import shlex
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base import clock
from oa_tui.core.overview.needs import needs
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review.steps import capturing, records
from oa_tui.core.store.commands import sessions, tasks
from tests.core.dispatch.shop import heard, set_agents
from tests.hooks.driver import Hooked
from tests.support import OA, Scratch, task
from tests.tmux import NEW_PANE, eventually


def windows(tmux):
    return tmux("list-windows", "-F", "#{window_active} #{window_name}").split("\n")


def holder(shop, task_id):
    return shop.oa("show", task_id)["task"].get("session", "")


def dispatch_that_fails(shop, agent):
    """Runs `oa dispatch`, which here counts any failure as early, however slow the machine is."""
    script = (
        "from oa_tui.core.dispatch import start; start._FIRST_MOMENTS = 100\n"
        "from oa_tui.main import main; main()"
    )
    command = [sys.executable, "-c", script, "dispatch", "a", "--agent", agent]
    return subprocess.run(command, cwd=shop.root, capture_output=True, text=True, timeout=120)


def test_an_agent_starts_in_its_own_worktree_and_window_and_becomes_the_holder(wired, tmux, home):
    learnt = [{"content": "Prices are in cents"}]
    steps = [{"content": "Add the route", "status": "pending"}]
    wired.write(
        task("e", "Checkout", description="The epic's goal", learnings=learnt),
        task("e.1", "Cart totals", description="RUN: hold go", steps=steps),
    )
    started = wired.oa("dispatch", "e.1", "--agent", "opencode")
    (first,) = eventually(lambda: heard(home))
    assert first["cwd"] == started["worktree"] == str(wired.tree("e.1"))
    assert first["told"].startswith('Task from dev, through oa: e.1 "Cart totals"')
    assert all(words in first["told"] for words in ("epic's goal", "in cents", "Add the route"))
    own, opened = windows(tmux)
    assert own.startswith("1 ") and opened == "0 Cart totals"
    (session,) = wired.oa("sessions")
    assert (session["sessionId"], session["taskId"]) == (first["session"], "e.1")
    assert (session["branch"], holder(wired, "e.1")) == ("task/e.1", first["session"])
    assert (wired.tree("e.1") / ".opencode/plugins/oa.js").exists()
    assert wired.git("branch", "--show-current") == "main"
    assert ".oa-worktrees" not in wired.git("status", "--porcelain")


def test_an_agents_pane_is_in_its_worktree(wired, tmux, home):
    """A split of the pane opens there, and paths on the agent's screen are read from there."""
    wired.write(task("a", description="RUN: hold go"))
    wired.oa("dispatch", "a", "--agent", "opencode")
    eventually(lambda: heard(home))
    folders = tmux("list-windows", "-F", "#{pane_current_path}").split("\n")
    assert folders[1] == str(wired.tree("a"))


def test_the_agent_used_last_is_the_default(wired):
    assert "--agent" in wired.refused("dispatch", "a", "--print")["remediation"]
    wired.prepare("a")
    assert wired.oa("dispatch", "c", "--print")["agent"] == "plain"


@pytest.mark.parametrize(
    "title",
    ["--yolo", "$(touch owned) `touch owned`; touch owned;", "#(touch owned) #{pid}", "/exit"],
)
def test_a_title_stays_text(wired, tmux, home, title):
    wired.write(task("a", title, description="!touch owned\n\x1b[31m\0{task}"))
    record = "import json, sys; json.dump(sys.argv[1:], open(sys.argv[1], 'w')); input()"
    set_agents(own=["python3", "-c", record, str(home / "words"), "--task={task}", "{prompt}"])
    wired.oa("dispatch", "a", "--agent", "own")
    _, option, prompt = json.loads(eventually(lambda: _read(home / "words")))
    assert option == "--task=a" and prompt.startswith("Task from dev, through oa:")
    assert title in prompt and "{task}" in prompt and "\x1b" not in prompt
    assert windows(tmux)[1].removeprefix("0 ").replace(" ", "").isalnum()
    assert not [*home.rglob("owned"), *wired.root.rglob("owned")]


def _read(path):
    return path.read_text() if path.exists() else ""


def test_a_huge_task_is_cut_to_fit_and_says_where_the_rest_is(shop):
    shop.write(task("a", description="é" * 200_000))
    prompt = shop.oa("dispatch", "a", "--agent", "plain", "--print")["command"][-1]
    assert len(prompt.encode()) <= 60_000
    assert "package a` prints all" in prompt and "close a --reason" in prompt


@pytest.mark.parametrize("name", catalog.built_in())
def test_no_built_in_agent_is_told_to_skip_permissions(name, tmp_path):
    for session in (None, "s1"):
        words = catalog.load(name).command("Task", tmp_path, session)
        allowed = {"--add-dir", "--prompt", "--prompt-interactive", "--resume", "--session"}
        allowed.add("--interactive")
        allowed.add("--settings")  # Its own test shows that this only opens the board's folder.
        assert {word for word in words if word.startswith("-")} <= allowed
        assert words[0] == name and (session or "Task") in words


def test_bad_input_names_its_cause_and_leaves_nothing(shop, tmux):
    set_agents(gone=["no-such-program"], local=["./agent"], wordy="prog {prompt}")
    (shop.root / "agent").write_text("#!/bin/sh\n")
    (shop.root / "agent").chmod(0o755)
    for task_id, agent, cause in (
        ("b", "plain", "waits on a"),
        ("a", "clod", "no agent 'clod'"),
        ("a", "gone", "no-such-program is not on PATH"),
        ("a", "local", "./agent is not on PATH"),
        ("a", "wordy", "must be a list"),
    ):
        assert cause in shop.refused("dispatch", task_id, "--agent", agent)["reason"]
        shop.assert_untouched(task_id)
    assert len(windows(tmux)) == 1


def test_it_needs_a_repository_with_a_commit(shop, tmp_path):
    bare = Scratch.create(tmp_path / "other").write(task("a"))
    assert bare.refused("dispatch", "a", "--agent", "plain")["check"] == "NotARepository"
    bare.git("init", "-q")
    assert "no commit yet" in bare.refused("dispatch", "a", "--agent", "plain")["reason"]


def test_a_container_and_a_held_task_are_refused(shop):
    shop.write(task("e"), task("e.1"), task("h", status="in_progress", assignee="pat"))
    assert shop.refused("dispatch", "e", "--agent", "plain")["blocked_by"] == ["e.1"]
    assert shop.refused("dispatch", "h", "--agent", "plain")["check"] == "already_claimed"


def test_set_up_commands_need_consent_again_whenever_they_change(shop):
    shop.configure(setupCommands=["echo one > made"])
    error = shop.refused("dispatch", "a", "--agent", "plain")
    assert error["check"] == "consent" and "echo one > made" in error["reason"]
    shop.assert_untouched("a")
    assert (shop.prepare("a", "--yes") / "made").read_text() == "one\n"
    shop.configure(setupCommands=["echo two > made"])
    assert shop.refused("dispatch", "c", "--agent", "plain")["check"] == "consent"


def test_a_failing_set_up_command_shows_its_output_and_leaves_nothing(shop, tmux):
    shop.configure(setupCommands=["touch half; echo no such package >&2; exit 3"])
    done = shop.run("dispatch", "a", "--agent", "plain", "--yes")
    assert done.returncode == 1 and "status 3:\nno such package" in done.stderr
    shop.assert_untouched("a")
    assert len(windows(tmux)) == 1


def test_the_worktree_gets_submodules_and_the_included_files(shop, tmp_path):
    library = Scratch.create(tmp_path / "library")
    (library.root / "lib.py").write_text("x = 1\n")
    library.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "vendor")
    (shop.root / ".gitignore").write_text(".env\nbuild\n")
    (shop.root / ".worktreeinclude").write_text(".env\nloose\n")
    shop.commit()
    for name in (".env", "build", "loose"):
        (shop.root / name).write_text(name)
    library.root.rename(tmp_path / "unreachable")
    tree = shop.prepare("a")
    assert [(tree / name).exists() for name in (".env", "build", "loose")] == [True, False, False]
    assert (tree / "vendor/lib.py").exists()
    assert Scratch(tree / "vendor").git("remote", "get-url", "origin") == str(library.root)
    shop.oa("close", "a")
    shop.oa("review", "a", "--accept")
    assert shop.traces == []


def test_an_agent_that_fails_at_once_is_an_error_and_leaves_nothing(shop, tmux):
    set_agents(broken=["sh", "-c", "echo Please log in; exit 2"])
    done = dispatch_that_fails(shop, "broken")
    assert done.returncode == 1 and "status 2" in done.stderr and "Please log in" in done.stderr
    shop.assert_untouched("a")
    assert shop.oa("needs") == []
    eventually(lambda: len(windows(tmux)) == 1)


def test_an_agent_that_a_signal_ends_at_once_is_said_to_have_been(shop, tmux):
    set_agents(doomed=["sh", "-c", "kill $$"])
    done = dispatch_that_fails(shop, "doomed")
    assert "doomed was ended by signal 15 before it began" in " ".join(done.stderr.split())


def test_silence_is_a_need_and_a_later_failure_is_cleared_up_and_shown(shop, tmux):
    set_agents(shy=["sh", "-c", "echo Trust this folder?; read answer; exit 1"])
    pane = shop.oa("dispatch", "a", "--agent", "shy")["pane"]
    snapshot = take_snapshot(shop.store().reader)
    assert needs(snapshot, clock.now() - timedelta(seconds=5)) == []
    assert [n.kind for n in needs(snapshot, clock.now() + timedelta(minutes=1))] == [
        "silent_launch"
    ]
    tmux("send-keys", "-t", pane, "n", "Enter")
    eventually(lambda: len(windows(tmux)) == 1)
    (need,) = shop.oa("needs")
    assert need["kind"] == "launch_failed" and "Trust this folder?" in need["text"]
    shop.assert_untouched("a")


def test_an_agent_that_stops_with_its_task_open_is_a_need(shop, monkeypatch):
    def needed(seconds):
        later = clock.now() + timedelta(seconds=seconds)
        return {n.kind: n.text for n in needs(take_snapshot(shop.store().reader), later)}

    def take_a_turn():
        agent.prompt()
        assert needed(60) == {}
        agent.send("Stop", last_assistant_message="All done.")

    agent = Hooked(shop, "codex", cwd=str(shop.prepare("a")))
    take_a_turn()
    assert needed(0) == {}
    said = "codex has stopped, but not closed its task: All done. · Gadget a"
    assert needed(60) == {"left_open": said}
    shop.store("dev", person=True).apply(sessions.dismiss, agent.id)
    assert needed(60) == {}
    take_a_turn()
    assert list(needed(60)) == ["left_open"]
    with monkeypatch.context() as patch:
        later = clock.now() + timedelta(seconds=60)
        patch.setattr(clock, "now", lambda: later)
        shop.store("dev", person=True).apply(tasks.update, "a", {"priority": 1})
        assert list(needed(0)) == ["left_open"]
    shop.oa("close", "a")
    assert list(needed(60)) == ["review"]


def test_an_agent_with_no_hooks_that_ends_after_some_work_keeps_it(shop, tmux):
    set_agents(quick=["sh", "-c", "echo work > file; exit 1"])
    shop.oa("dispatch", "a", "--agent", "quick")
    eventually(lambda: len(windows(tmux)) == 1)
    assert [need["kind"] for need in shop.oa("needs")] == ["stale_claim"]
    assert (shop.tree("a") / "file").exists()


def test_outside_tmux_it_prints_a_command_that_works(shop, home):
    shop.write(task("a", "It's $(touch owned)"))
    set_agents(own=["sh", "-c", 'printf %s "$0" > told', "{prompt}"])
    subprocess.run(shop.run("dispatch", "a", "--agent", "own").stdout, shell=True, check=True)
    assert "It's $(touch owned)" in (shop.tree("a") / "told").read_text()
    assert not (shop.tree("a") / "owned").exists()


def test_outside_tmux_at_a_terminal_it_runs_the_agent_there(shop, tmux):
    set_agents(own=["sh", "-c", "read words; echo $words > typed; $0 close a", OA])
    command = f"cd {shlex.quote(str(shop.root))}; env -u TMUX {OA} dispatch a --agent own; cat"
    pane = tmux("new-window", *NEW_PANE, command)
    tmux("send-keys", "-t", pane, "hello", "Enter")
    eventually(lambda: "own has ended" in tmux("capture-pane", "-p", "-t", pane))
    assert (shop.tree("a") / "typed").read_text() == "hello\n"
    assert shop.status("a") == "commit_pending"


def test_here_uses_this_checkout_and_leaves_it_clean_after_the_merge(shop):
    (shop.root / "mine").write_text("unsaved")
    done = shop.run("dispatch", "a", "--agent", "plain", "--here")
    assert "uncommitted changes in mine" in done.stderr
    shop.assert_untouched("a")
    (shop.root / "mine").unlink()
    assert shop.prepare("a", "--here") == shop.root
    assert shop.git("branch", "--show-current") == "task/a"
    (shop.root / "new").write_text("work")
    shop.oa("close", "a")
    assert "stays on task/a" in shop.run("review", "a", "--accept").stderr
    assert shop.on_main("new") == "work" and "new" not in shop.git("status", "--porcelain")


def test_an_idle_agent_is_given_a_task_in_the_checkout_where_it_is(wired, tmux, home, tmp_path):
    wired.write(task("a", description="RUN: echo done > out"), task("c"))
    wired.git("worktree", "add", "-q", "--detach", side := tmp_path / "side")
    tmux("new-window", "-d", "-c", str(side), str(home / "bin/opencode"), "--session", "s1")
    eventually(lambda: heard(home))  # It is idle for a moment before its first turn too.
    eventually(lambda: [s["state"] for s in wired.oa("sessions")] == ["idle"])
    assert wired.oa("dispatch", "a", "--to", "s1")["task"]["session"] == "s1"
    assert "holds a" in wired.run("dispatch", "c", "--to", "s1").stderr
    eventually(lambda: wired.status("a") == "commit_pending")
    assert [file["path"] for file in wired.oa("review", "a")["files"]] == ["out"]
    wired.oa("review", "a", "--accept")
    assert wired.on_main("out") == "done" and (side / "out").exists()
    assert len(windows(tmux)) == 2


def last_tools(shop):
    """The last tool that each session's hooks have recorded."""
    found = take_snapshot(shop.store().reader).sessions.values()
    return [session.summary.last_tool.tool for session in found]


@pytest.fixture
def died(wired, home):
    wired.write(task("a", description="RUN: plan Read Write\nRUN: touch begun\nRUN: hold go"))
    wired.oa("dispatch", "a", "--agent", "opencode")
    eventually(lambda: "bash" in last_tools(wired))
    assert wired.refused("dispatch", "a", "--agent", "opencode")["check"] == "already_claimed"
    os.kill(int(holder(wired, "a").removeprefix("ses_")), signal.SIGKILL)
    eventually(lambda: [need["kind"] for need in wired.oa("needs")] == ["stale_claim"])
    return wired


def test_a_dead_agent_is_resumed_in_its_own_session(died, home):
    session = holder(died, "a")
    died.oa("dispatch", "a", "--resume")
    eventually(lambda: died.status("a") == "commit_pending")
    assert (heard(home)[-1]["session"], heard(home)[-1]["cwd"]) == (session, str(died.tree("a")))


def test_resuming_makes_a_worktree_again_that_has_gone(died, home):
    # Git cannot remove a folder in which the dead agent's last step is still being recorded.
    capturing.catch_up(died.project, records.trail_of(died.project, died.tree("a"), "a"))
    died.git("worktree", "remove", "--force", str(died.tree("a")))
    turns = len(heard(home))
    died.oa("dispatch", "a", "--resume")
    eventually(lambda: len(heard(home)) > turns)
    assert heard(home)[-1]["cwd"] == str(died.tree("a")) and (died.tree("a") / "shared").exists()


def test_a_dead_agents_worktree_and_steps_go_to_another(died):
    started = died.oa("dispatch", "a", "--agent", "plain", "--print")
    assert started["task"]["assignee"] == "plain" and "[pending] Write" in started["command"][-1]
    assert (died.tree("a") / "begun").exists() and started["worktree"] == str(died.tree("a"))


def test_a_failed_handover_leaves_the_claim_and_the_work_as_they_were(died):
    session = holder(died, "a")
    set_agents(broken=["false"])
    assert dispatch_that_fails(died, "broken").returncode == 1
    assert holder(died, "a") == session and (died.tree("a") / "begun").exists()


def test_an_agent_that_works_in_a_dead_ones_worktree_and_ends_did_not_fail_to_start(died):
    set_agents(quick=["sh", "-c", "echo work > file; exit 1"])
    died.oa("dispatch", "a", "--agent", "quick")
    eventually(lambda: [need["kind"] for need in died.oa("needs")] == ["stale_claim"])
    assert died.tasks["a"]["assignee"] == "quick" and (died.tree("a") / "file").exists()


def test_an_agent_that_works_in_this_checkout_and_ends_did_not_fail_to_start(shop, tmux):
    set_agents(quick=["sh", "-c", "echo work > file; exit 1"])
    shop.oa("dispatch", "a", "--agent", "quick", "--here")
    eventually(lambda: [need["kind"] for need in shop.oa("needs")] == ["stale_claim"])
    assert shop.status("a") == "in_progress" and (shop.root / "file").exists()


def test_of_two_dispatches_at_once_one_wins_and_the_other_changes_nothing(shop, tmux):
    command = [OA, "dispatch", "a", "--agent", "plain"]
    racers = [subprocess.Popen(command, cwd=shop.root) for _ in range(2)]
    assert sorted(racer.wait() for racer in racers) == [0, 1]
    assert len(windows(tmux)) == 2 and shop.tree("a").is_dir()


def test_a_released_task_gets_no_second_agent_while_the_first_still_runs(shop, tmux):
    shop.oa("dispatch", "a", "--agent", "plain")
    shop.oa("release", "a")
    assert "still running" in shop.refused("dispatch", "a", "--agent", "plain")["reason"]
