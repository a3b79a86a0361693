"""An agent's death, its `/clear`, and the steps that outlast both."""

import json
import os
import subprocess
import threading

import pytest

from oa_tui.core.agents import hookreader
from oa_tui.core.base import clock, processes
from oa_tui.core.base.files import lock
from oa_tui.core.overview import needs, stale
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.overview.watch import Feed
from oa_tui.core.sessions import pruning
from oa_tui.core.store.commands import tasks, todos, undo
from tests.hooks.driver import Hooked, call, told
from tests.hooks.standin import standing_in
from tests.support import OA, Scratch, items, task

BEGUN = [
    {"content": "cart", "status": "completed"},
    {"content": "tax", "status": "pending"},
    {"content": "pay", "status": "pending"},
]


@pytest.fixture(autouse=True)
def board(scratch):
    scratch.write(task("aa", "Checkout"), task("bb", blocks=["aa"]), task("cc"))


def begin(agent):
    agent.prompt()
    agent.scratch.store(agent.name, agent.id).apply(tasks.start, "aa")
    agent.write("+cart >tax pay")
    return agent


def kinds(scratch):
    return [need["kind"] for need in scratch.oa("needs")]


def test_a_killed_agent_has_ended_and_its_claim_is_flagged_at_once(scratch):
    with standing_in(scratch) as agent:
        begin(agent).send("PermissionRequest", tool_name="Bash")
        assert (kinds(scratch), scratch.oa("sessions")[0]["taskId"]) == (["waiting"], "aa")
        agent.kill()
    assert (agent.session.state, kinds(scratch)) == ("ended", ["stale_claim"])
    assert scratch.oa("status")["needsYou"] == 1
    assert [step["status"] for step in scratch.oa("show", "aa")["steps"]][1] == "in_progress"


def under_the_first_process(_scratch, payload, monkeypatch):
    monkeypatch.setattr(hookreader, "calling_process", lambda: processes.find(1))
    call(["codex"], payload)


def under_systemd(scratch, payload, _monkeypatch):
    words = ["systemd", "-c", '"$0" hook codex; true', OA]
    subprocess.run(words, executable="sh", cwd=scratch.root, input=json.dumps(payload), text=True)


def with_its_parent_gone_in_mid_look(_scratch, payload, monkeypatch):
    monkeypatch.setattr(processes, "ancestors", list)
    call(["codex"], payload)


@pytest.mark.parametrize(
    "run", [under_the_first_process, under_systemd, with_its_parent_gone_in_mid_look]
)
def test_a_hook_that_outlives_its_agent_does_not_bring_it_back(scratch, monkeypatch, run):
    with standing_in(scratch, "codex") as agent:
        begin(agent).kill()
    run(scratch, agent.payload("PostToolUse", tool_name="late", tool_input={}), monkeypatch)
    assert agent.session.summary.last_tool.tool == "late"
    assert (agent.session.state, kinds(scratch)) == ("ended", ["stale_claim"])


def test_a_session_that_starts_again_where_no_process_shows_is_not_dead(scratch, monkeypatch):
    with standing_in(scratch, "codex") as agent:
        begin(agent).kill()
    monkeypatch.setattr(processes, "ancestors", list)
    Hooked(scratch, "codex").send("SessionStart", source="resume")
    assert agent.session.state == "idle"


def test_a_watcher_notices_a_death_although_no_file_changes(scratch):
    with standing_in(scratch) as agent:
        agent.prompt()
        feed, stop = Feed(scratch.store().reader), threading.Event()
        (deadline := threading.Timer(20, stop.set)).start()
        for number, _ in enumerate(feed.wakeups(stop)):
            feed.poll()
            if number == 0:
                agent.kill()
            if feed.snapshot.sessions["s1"].state == "ended":
                break
        deadline.cancel()
        assert not stop.is_set()
        stop.set()


def test_a_wrapper_that_lives_for_one_call_is_not_taken_for_the_agent(scratch):
    (scratch.root / "wrap.sh").write_text('"$@"\ntrue\n')
    payload = Hooked(scratch).payload("UserPromptSubmit")
    for _ in range(2):
        scratch.run("hook", "claude", stdin=payload, lead=["sh", "wrap.sh"])
        assert scratch.oa("sessions")[0]["state"] == "working"


@pytest.mark.parametrize("has_proc", [True, False])
def test_a_token_names_one_process_and_not_its_number(monkeypatch, has_proc):
    monkeypatch.setattr(processes, "HAS_PROC", has_proc and processes.HAS_PROC)
    own = processes.find(os.getpid())
    assert own.parent == os.getppid() and own.words[0]
    assert processes.is_alive(own.token) is True
    assert processes.is_alive(own._replace(started=own.started - 5).token) is False
    assert processes.is_alive(own.token + "1") is None  # Another container's.


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_released_steps_reach_the_next_holder_of_any_vendor(scratch, name):
    begin(Hooked(scratch))
    scratch.oa("release", "aa")
    assert scratch.tasks["aa"]["steps"] == scratch.oa("package", "aa")["context"]["steps"] == BEGUN
    assert "- [pending] tax" in scratch.run("show", "aa").stdout
    (heir := Hooked(scratch, name, "s2")).prompt()
    assert scratch.oa("next", "--as", name, "--session", "s2")["steps"] == BEGUN
    assert "> - [completed] cart\n> - [pending] tax" in told(heir.tool())
    assert heir.tool() == {}
    heir.write("+tax >charge")
    scratch.oa("release", "aa")
    assert [step["content"] for step in scratch.tasks["aa"]["steps"]] == ["cart", "tax", "charge"]


def test_steps_outlast_a_holder_that_makes_no_list(scratch):
    begin(Hooked(scratch))
    scratch.oa("release", "aa")
    assert "- [pending] pay" in scratch.run("next", "--as", "aux").stdout
    assert scratch.oa("release", "aa")["steps"] == BEGUN


def test_an_earlier_tasks_items_are_not_the_next_tasks_steps(scratch):
    agent = begin(Hooked(scratch))
    scratch.oa("release", "aa")
    scratch.store("claude", "s1").apply(tasks.start, "cc")
    agent.write("+cart >tax pay docs")
    assert scratch.oa("release", "cc")["steps"] == [{"content": "docs", "status": "pending"}]


def test_undoing_a_release_gives_the_session_its_task_back(scratch):
    begin(Hooked(scratch))
    person = scratch.store("dev", person=True)
    person.apply(tasks.release, "aa")
    assert "taskId" not in scratch.session("s1")
    person.apply(undo.undo)
    assert (scratch.session("s1")["taskId"], "steps" in scratch.tasks["aa"]) == ("aa", False)


def test_another_tools_steps_field_is_left_alone(scratch):
    scratch.write(task("aa", steps=3))
    begin(Hooked(scratch))
    assert scratch.oa("release", "aa")["steps"] == 3


@pytest.mark.parametrize(
    ("name", "event", "fields"),
    [
        ("claude", "SessionStart", {"source": "compact"}),
        ("codex", "PostCompact", {}),
        ("gemini", "PreCompress", {"trigger": "manual"}),
        ("opencode", "PostCompact", {}),
    ],
)
def test_after_a_compaction_the_agent_is_reminded_of_its_task_and_steps(
    scratch, name, event, fields
):
    agent = begin(Hooked(scratch, name))
    heard = told(agent.send(event, **fields)) + told(agent.tool())
    assert 'aa "Checkout"' in heard and heard.count("- [in_progress] tax") == 1


def test_closing_with_open_steps_succeeds_warns_and_records_them(scratch):
    agent = begin(Hooked(scratch))
    done = scratch.run("close", "aa", "--as", "claude", "--session", "s1")
    assert done.returncode == 0 and '2 steps still open: "tax", "pay"' in done.stderr
    assert (scratch.tasks["aa"]["steps"], kinds(scratch)) == (BEGUN, ["open_steps"])
    agent.write("+cart +tax +pay")
    assert kinds(scratch) == []


def test_closing_with_every_step_done_adds_nothing_to_the_line(scratch):
    begin(Hooked(scratch)).write("+cart +tax")
    assert scratch.run("close", "aa").stderr == "" and "steps" not in scratch.tasks["aa"]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_the_claim_and_the_steps_follow_a_clear_without_the_boards_lock(scratch, name):
    with standing_in(scratch, name) as old, standing_in(scratch, name, "other") as other:
        begin(old).send("Stop")
        other.send("SessionStart")
        heir = old.cleared_to("s2")
        with lock.locked(scratch.project.local / "lock", 1):
            if name in ("claude", "gemini"):
                old.send("SessionEnd", reason="clear")
                assert kinds(scratch) == []
            greeting = told(heir.send("SessionStart", source="clear"))
            heard = told(heir.prompt()) if name == "gemini" else greeting
            assert "--session s2" in heard and "aa" in heard and "- [in_progress] tax" in heard
            assert scratch.oa("show", "aa")["task"]["session"] == "s2"
        listed = {
            s["sessionId"]: (s["state"] == "ended", s["taskId"]) for s in scratch.oa("sessions")
        }
        assert listed == {"s1": (True, None), "s2": (False, "aa"), "other": (False, None)}
        assert scratch.refused("start", "cc", "--session", "s2")["check"] == "single_in_progress"
        scratch.oa("comment:add", "cc", "Any write stores it")
        assert (scratch.tasks["aa"]["session"], scratch.tasks["aa"]["steps"]) == ("s2", BEGUN)
        assert (heir.tool(), kinds(scratch)) == ({}, [])
        assert scratch.oa("close", "aa", "--as", name, "--session", "s2")["status"] == "closed"


def test_a_claim_follows_two_clears_in_a_row(scratch):
    with standing_in(scratch) as agent:
        begin(agent)
        for session in ("s2", "s3"):
            agent.send("SessionEnd", reason="clear")
            heard = told((agent := agent.cleared_to(session)).send("SessionStart", source="clear"))
        assert "- [pending] pay" in heard
        assert scratch.oa("release", "aa", "--session", "s3")["steps"] == BEGUN


def test_a_session_stays_with_the_project_that_it_began_in(scratch):
    nested = Scratch.create(scratch.root / "vendor" / "lib")
    Hooked(scratch).prompt()
    Hooked(scratch, cwd=str(nested.root)).send("Stop")
    assert [session["state"] for session in scratch.oa("sessions")] == ["idle"]
    assert nested.oa("sessions") == []


def test_an_agent_that_blocks_its_task_and_stops_needs_a_person(scratch):
    agent = begin(Hooked(scratch))
    scratch.oa("update", "aa", "--status", "blocked", "--as", "claude", "--session", "s1")
    assert kinds(scratch) == []
    agent.send("Stop", last_assistant_message="The API key is missing.")
    assert [need["text"] for need in scratch.oa("needs")] == [
        "claude is blocked: The API key is missing. · Checkout"
    ]


def test_whoever_holds_up_most_comes_first_and_then_the_longest_wait(scratch):
    for session in ("first", "second", "s1"):
        Hooked(scratch, session=session).send("PermissionRequest", tool_name="Bash")
    scratch.store("claude", "s1").apply(tasks.start, "aa")
    listed = [(need["sessionId"], need["holdsUp"]) for need in scratch.oa("needs")]
    assert listed == [("s1", 1), ("first", 0), ("second", 0)]


@pytest.mark.parametrize("act", [(todos.add, "s1", "More"), (tasks.comment, "aa", "Hello?")])
@pytest.mark.parametrize("person", [True, False])
def test_what_others_do_is_no_sign_of_the_agents_life(scratch, act, person):
    scratch.write(task("aa", status="in_progress", assignee="claude", session="s1"))
    scratch.write_session("s1", items("pending"), source="claude", updatedAt="2025-01-01T00:00:00Z")
    scratch.store("dev", person=person).apply(*act)
    assert "aa" in stale.silences(take_snapshot(scratch.store().reader), clock.now())


def test_a_subagents_work_is_a_sign_of_its_parents_life(scratch):
    scratch.write(task("aa", status="in_progress", assignee="claude", session="s1"))
    scratch.write_session("s1", [], source="claude", updatedAt="2025-01-01T00:00:00Z")
    Hooked(scratch, agent_id="a7").tool()
    assert needs.needs(take_snapshot(scratch.store().reader), clock.now()) == []


def test_codexs_shell_names_the_holder(scratch):
    env = os.environ | {"CODEX_THREAD_ID": "t-9"}
    claimed = scratch.oa("next", env=env)
    assert (claimed["assignee"], claimed["session"]) == ("codex", "t-9")
    assert "session" not in scratch.oa("next", "--as", "aux", env=env)


@pytest.mark.parametrize("who", [["--as", "dev"], []])
def test_an_agent_that_keeps_its_list_with_oa_todo_is_told_of_an_edit(scratch, who):
    (agent := Hooked(scratch, "gemini")).prompt()
    own = ["--as", "gemini", "--session", "s1"]
    scratch.oa("todo", "add", "cart", *own)
    scratch.oa("todo", "add", "mail", "--session", "s1", *who)
    scratch.oa("todo", "write", *own, stdin={"todos": [{"content": "cart"}, {"content": "tax"}]})
    assert agent.shown == "cart tax mail"
    assert '- Add "mail".' in told(agent.tool())
    scratch.oa("todo", "start", "1", *own)
    assert agent.tool() == {}


def test_a_person_can_remove_a_session_and_its_task_keeps_the_steps(scratch):
    begin(Hooked(scratch))
    scratch.oa("sessions", "--remove", "s1")
    assert (scratch.oa("sessions"), scratch.tasks["aa"]["steps"]) == ([], BEGUN)
    assert list(scratch.project.sessions.iterdir()) == []
    assert scratch.refused("sessions", "--remove", "s1")["error"] == "not_found"


def test_old_sessions_are_pruned_unless_they_may_hold_a_task_or_are_not_ours(scratch):
    begin(Hooked(scratch))
    Hooked(scratch, session="spent").write(">cart")
    scratch.write_session("released-version", items("pending"), source="claude")
    scratch.write_session("another-programs", items("completed"))
    for path in scratch.project.todos.iterdir():
        os.utime(path, (old := clock.now().timestamp() - (pruning.DAYS + 1) * 86400, old))
    Hooked(scratch, session="new").prompt()
    left = {session["sessionId"] for session in scratch.oa("sessions")}
    assert left == {"s1", "released-version", "another-programs", "new"}
    assert not list(scratch.project.sessions.glob("spent*"))
