"""Keeping agents busy with no one there: tasks that come back, limits, bounds, and the report."""

import json
import time

import pytest

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.dispatch import launchers, restarting
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.observation import Observation
from oa_tui.ui.pages.worktree.keys import task_to_try
from tests.core.dispatch.shop import heard, set_agents, task
from tests.core.dispatch.test_dashboard import on
from tests.core.dispatch.test_keeping import hears, keeping
from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in
from tests.support import OA
from tests.tmux import eventually
from tests.ui.driver import NARROW


def job(name, *commands, **fields):
    return task(name, description="\n".join(f"RUN: {each}" for each in commands), **fields)


def test_a_task_that_comes_back_is_launched_once_until_a_person_says_so(shop, tmux, home, open_ui):
    script = f"echo $1 >> {home}/launches; touch work; $0 release $1"
    set_agents(quitter=["sh", "-c", script, OA, "{task}"])
    with keeping(shop, 1, "quitter") as keeper:
        hears(keeper, "Idle: 2 handed back")
        assert (home / "launches").read_text().split() == ["a", "c"]
        assert [need["kind"] for need in shop.oa("needs")] == ["handed_back"] * 2
        on(open_ui(shop, NARROW), "a").sees("quitter handed it back").press("a")
        hears(keeper, "Gave a")
        hears(keeper, "Idle: 2 handed back")
    assert (home / "launches").read_text().split() == ["a", "c", "a"]


@pytest.mark.parametrize("has_hooks", [True, False])
def test_an_agent_that_handed_its_task_back_is_still_known_by_it(shop, open_ui, has_hooks):
    tree = shop.prepare("a")
    if has_hooks:
        Hooked(shop, "opencode", cwd=str(tree)).prompt()
    session = shop.oa("sessions")[0]["sessionId"]
    shop.oa("release", "a", "--as", "plain", "--session", session)
    ui = open_ui(shop, NARROW)
    snapshot = ui.nav.scene.snapshot
    assert snapshot.name_of(snapshot.sessions[session]) == "Was on: Gadget a"
    ui.press("@").until(lambda: ui.nav.session)
    assert task_to_try(ui.nav).id == "a"


def test_an_edit_of_the_file_hands_a_task_back_and_a_persons_release_does_not(shop):
    shop.write(task("a"), task("c", dispatch={"agent": "codex"}))
    shop.prepare("a")
    shop.oa("release", "a")
    assert [(need["kind"], need["taskId"]) for need in shop.oa("needs")] == [("handed_back", "c")]
    shop.prepare("c")
    assert shop.oa("needs") == []


def test_it_gives_a_task_to_its_assignee_and_says_why_it_is_idle(shop, tmux):
    set_agents(big=["sh", "-c", "cat"])
    pushed = {"status": "commit_pending", "review": {"pushedAt": "2026-01-01T00:00:00Z"}}
    shop.write(
        *(task("urgent", priority=0), task("hers", assignee="ann"), task("a", assignee="big")),
        *(task("read", status="commit_pending", review={}), task("b", blocks=["read"])),
        *(task("pushed", **pushed), task("c", blocks=["pushed"])),
    )
    with keeping(shop, 3, "plain,big") as keeper:
        hears(keeper, '"Gadget a" to big')
        why = next(line for line in keeper.stderr if line.startswith("Idle"))
    for words in ("at P0", "assigned to another", "waiting on reviews", "waiting on pull requests"):
        assert f"1 {words}" in why


def test_the_board_cannot_have_it_start_an_agent_that_was_not_named(shop, tmux):
    set_agents(unsandboxed=["sh", "-c", "cat"])
    shop.write(task("a", assignee="unsandboxed"))
    with keeping(shop, 1) as keeper:
        news = next(line for line in keeper.stderr if line.startswith(("Idle", "Gave")))
    assert "1 assigned to unsandboxed, which was not named" in news
    assert shop.status("a") == "open" and shop.traces == []


def test_a_task_whose_handing_back_is_erased_is_not_launched_for_ever(shop, tmux, home):
    shop.write(task("a"))
    set_agents(quitter=["sh", "-c", f"echo >> {home}/launches; touch work; $0 release a", OA])
    with keeping(shop, 1, "quitter", "--max-tasks", "2") as keeper:
        for _ in range(3):
            hears(keeper, "1 handed back")
            shop.store().apply(lambda draft: draft.set("a", {"handedBack": ABSENT}))
        assert "given out 3 times already" in next(
            line for line in keeper.stderr if "Gave" in line or "times" in line
        )
    assert (home / "launches").read_text() == "\n" * 3


def test_an_agent_is_woken_when_its_limit_ends(wired, home):
    wired.write(job("a", "limit 2"))
    with keeping(wired, 1, "opencode") as keeper:
        hears(keeper, "Woke opencode")
    assert "limit should be over" in eventually(lambda: heard(home)[1:])[0]["told"]


def test_nothing_is_given_to_an_agent_at_its_limit(wired, home):
    wired.write(job("a", "limit 3600"))
    with keeping(wired, 2, "opencode") as keeper:
        hears(keeper, "opencode is at its usage limit until")
        wired.oa("create", "Later")
        hears(keeper, "1 waiting on a limit")
    assert len(heard(home)) == 1 and wired.oa("sessions")[0]["usageLimit"]["until"]
    assert "at its usage limit until" in wired.oa("needs")[0]["text"]


def test_another_named_agent_takes_the_worktree_and_steps_at_a_limit(wired, home):
    set_agents(relief=["sh", "-c", f'echo "$0" > {home}/told; cat', "{prompt}"])
    wired.write(job("a", "plan Read Write", "touch begun", "spend 700", "limit 3600"))
    with keeping(wired, 1, "opencode,relief") as keeper:
        hears(keeper, "so relief took over")
    assert "[pending] Write" in eventually(lambda: (home / "told").read_text())
    assert (wired.tree("a") / "begun").exists() and wired.tasks["a"]["assignee"] == "relief"
    report = wired.oa("report")
    assert report["tokens"]["byAgent"] == {"opencode": {"input": 700, "output": 10}}
    assert "relief took over" in report["incidents"][-1]["text"]


def test_an_assigned_task_stays_with_its_agent_whichever_run_gave_it_out(wired):
    wired.write(job("a", "limit 3600", assignee="opencode"))
    wired.oa("dispatch", "a")
    with keeping(wired, 1, "opencode,plain") as keeper:
        news = next(line for line in keeper.stderr if "usage limit" in line)
    assert "took over" not in news and wired.tasks["a"]["assignee"] == "opencode"


def test_it_ends_no_agent_of_the_persons_own_that_the_board_calls_dispatched(wired):
    with standing_in(wired, "opencode") as own:
        own.prompt()
        own.send("StopFailure", error="Usage limit reached")
        holder = {"assignee": "opencode", "session": "s1", "dispatch": {"agent": "opencode"}}
        wired.write(task("a", status="in_progress", **holder))
        with keeping(wired, 1, "opencode,plain") as keeper:
            news = next(line for line in keeper.stderr if not line.startswith("Keeping"))
        assert news == "opencode is at its usage limit\n"
        store, relief = wired.store(), launchers.find("plain")
        with pytest.raises(OaError, match="so it ends none"):
            restarting.make_way_for(store, store.board().task("a"), relief, is_unattended=True)
        assert own.process.poll() is None


@pytest.mark.parametrize("forged", ["nothing more", "no processes", "the launch's process"])
def test_it_wakes_no_agent_of_the_persons_own(wired, forged):
    wired.oa("dispatch", "a", "--agent", "plain")
    with standing_in(wired, "opencode") as own:
        own.prompt()
        own.send("StopFailure", error="Used up", retry_at=int(1000 * time.time()) + 500)
        log = activity.path_of(wired.project, "s1")
        place = activity.read(log).summary.place
        launched = (tickets.last_running(wired.project, "a").agent,)
        named = {"no processes": (), "the launch's process": launched}.get(forged, place.processes)
        seen = Observation("allowed", time.time())
        activity.append(log, activity.read(log), seen, place._replace(processes=named))
        holder = {"assignee": "opencode", "session": "s1"}
        wired.store().apply(lambda draft: draft.set("a", holder, force=True))
        with keeping(wired, 1, "opencode") as keeper:
            news = next(line for line in keeper.stderr if "wake" in line or "Woke" in line)
        assert "has not seen for itself that it started" in news
        assert not wired.store().dry_run(lambda draft: draft.session("s1")).messages


def test_a_bound_on_tasks_ends_the_run_and_reviews_do_not_stall_it(wired, open_ui):
    wired.write(
        *(job(name, f"spend {size}") for name, size in zip("abc", (900, 300, 1), strict=True))
    )
    ui = open_ui(wired, NARROW).press("&", "1", "tab", "ctrl+u", *"opencode", "tab", "2", "enter")
    ui.sees("The run has ended").press("H").sees("Tokens by agent (1.2k in, 20 out)")
    assert [wired.status(name) for name in "abc"] == ["commit_pending", "commit_pending", "open"]
    wired.store().apply(lambda draft: draft.note("request.allowed", "allowed a command", "a"))
    report = wired.oa("report")
    assert report["allowed"] == [{"id": "a", "requests": 1}]
    assert [report["tokens"]["byTask"][name]["input"] for name in "ab"] == [900, 300]
    assert "- **opencode**: 1.2k in, 20 out" in wired.run("report").stdout


def test_the_report_has_whole_totals_and_only_of_tasks_worked_on_in_its_period(shop, open_ui):
    def held(name, since):
        spent = {"input": 700, "output": 10, "until": since}
        times = {"startedAt": since, "createdAt": since, "updatedAt": since}
        return task(name, status="in_progress", assignee="codex", tokens=spent, **times)

    shop.write(held("left", "2020-01-01T00:00:00Z"), held("today", clock.iso(clock.now())))
    assert list(shop.oa("report")["tokens"]["byTask"]) == ["today"]
    assert "even from before this period" in shop.run("report").stdout
    ui = open_ui(shop, NARROW).press("H").sees("Tokens by agent (700 in, 10 out)")
    ui.sees("before this period.")


def test_a_bound_on_tokens_interrupts_the_runs_agents(wired):
    wired.write(job("a", "spend 600"), job("b", "spend 600", "hold never"), job("c"))
    done = wired.run("dispatch", "--keep=1", "--agent=opencode", "--max-tokens=1k", "--json")
    assert json.loads(done.stdout)["tokens"] == 1220
    assert [wired.status(name) for name in "abc"] == ["commit_pending", "in_progress", "open"]
    assert {session["state"] for session in wired.oa("sessions")} == {"idle"}


@pytest.mark.parametrize("options", [(), ("--max-tasks=1",)])
def test_a_bound_on_tokens_holds_for_an_agent_that_has_let_go_of_its_task(wired, options):
    release = "oa release a --as opencode --session ses_$PPID"
    wired.write(job("a", "spend 200", release, "sleep 2", "spend 900", "hold never"))
    with keeping(wired, 1, "opencode", "--max-tokens=1k", *options) as keeper:
        eventually(lambda: keeper.poll() is not None)
    assert [session["state"] for session in wired.oa("sessions")] == ["idle"]
    report = wired.oa("report")
    assert report["incidents"][-1]["text"].endswith("at the bound of 1.0k tokens")
    assert report["tokens"]["byAgent"] == {"opencode": {"input": 1100, "output": 20}}


def test_a_bound_on_tokens_spares_a_session_that_only_its_file_calls_launched(wired, home):
    wired.write(job("a", "hold forged", "spend 2000"))
    with standing_in(wired, "opencode") as own:
        own.prompt()
        with keeping(wired, 2, "opencode", "--max-tokens=1k") as keeper:
            hears(keeper, "Gave a")
            wired.store().apply(lambda draft: draft.note_on_session("s1", {"launchedFor": "a"}))
            (home / "forged").touch()
            hears(keeper, "oa has no record of starting it")
        assert own.process.poll() is None


def test_a_bound_on_tokens_does_not_lift_the_pause_for_an_agent_that_tells_none(shop, tmux):
    set_agents(mute=["sh", "-c", "$0 close $1", OA, "{task}"])
    with keeping(shop, 1, "mute", "--max-tokens", "1M") as keeper:
        hears(keeper, "Paused, with 1 review")
    assert shop.status("c") == "open"


@pytest.mark.parametrize("amount", ["0", "many", "1.5", ""])
def test_a_bound_must_be_a_number(shop, amount):
    error = shop.refused("dispatch", "--keep", "1", "--agent", "plain", f"--max-tasks={amount}")
    assert "is not a number of tasks" in error["reason"]
