"""Copilot CLI's hooks, beside the files that it keeps for a session."""

import itertools
import json
import sqlite3
from contextlib import closing

import pytest

from oa_tui.core.agents import catalog, records
from oa_tui.core.agents.copilot import state
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.overview.sessions import usage_of
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.sessions import handover
from oa_tui.core.store.commands import messages
from oa_tui.core.store.reader import Reader
from tests.hooks import copilotfiles
from tests.hooks.driver import Hooked, call, told
from tests.support import task

SUBAGENT = {"session_id": "sub", "agent_id": "sub", "parent_agent_id": "s1"}


def minute(number):
    return f"2026-01-01T00:0{number}:00.000Z"


class Copilot(Hooked):
    def __init__(self, scratch, session="s1"):
        super().__init__(scratch, "copilot", session)
        self.folder = copilotfiles.folder_of(session)

    def log(self, kind, by=None, **data):
        copilotfiles.log(self.id, kind, by, **data)

    def store(self, **statuses):
        copilotfiles.store(self.id, [(name, name, status) for name, status in statuses.items()])

    def plan(self, **statuses):
        self.store(**statuses)
        self.tool("sql", {"query": "…"})

    def wants(self, command, request_id="r1", by=None):
        asked = {"kind": "shell", "fullCommandText": command}
        self.log("permission.requested", by, requestId=request_id, permissionRequest=asked)

    def notify(self, message):
        fields = {"session_id": None, "sessionId": self.id, "message": message}
        self.send("Notification", notification_type="permission_prompt", **fields)

    def hold_open(self):
        """Leaves the signs that the process which runs the hooks has this session open.

        Session sN was opened at N minutes past midnight.
        """
        (self.folder / f"inuse.{calling_process().pid}.lock").touch()
        listed = {
            folder.name: {"openedAt": minute(folder.name[1:])}
            for folder in self.folder.parent.iterdir()
        }
        (state.home() / "open-sessions-state.json").write_text(json.dumps(listed))


@pytest.fixture
def agent(scratch):
    scratch.oa("setup", "copilot", "--guard")
    copilot = Copilot(scratch)
    copilot.prompt()
    return copilot


def test_the_greeting_is_in_the_form_that_it_reads(scratch):
    reply = Copilot(scratch).send("SessionStart", source="new")
    assert "--as copilot --session s1" in reply["additionalContext"]


def test_its_hooks_succeed_without_oa_since_a_failure_would_deny_every_call(agent):
    hooks = json.loads((agent.scratch.root / ".github/hooks/oa.json").read_text())["hooks"]
    assert hooks["PreToolUse"][0]["hooks"][0]["command"].endswith("hook copilot || true")


def test_the_list_is_read_from_its_table(agent):
    agent.plan(cart="done", tax="in_progress", pay="blocked")
    assert agent.shown == "+cart >tax !pay"


def test_a_dropped_table_leaves_the_list(agent):
    agent.plan(cart="pending")
    with closing(sqlite3.connect(agent.folder / "session.db")) as database:
        database.execute("DROP TABLE todos")
    agent.tool("sql")
    assert agent.shown == "cart"


def test_what_a_subagent_adds_to_the_table_is_its_parents(agent):
    agent.store(cart="pending")
    agent.send("PostToolUse", tool_name="sql", tool_input={}, **SUBAGENT)
    agent.tool("Agent")
    assert agent.shown == "cart"
    assert list(take_snapshot(Reader(agent.scratch.project)).sessions) == ["s1"]


def test_it_works_until_its_subagents_have_ended(agent):
    for subagent in ("sub", "broken"):
        agent.log("subagent.started", subagent)
    agent.log("subagent.failed", "broken")
    agent.send("Stop")
    assert agent.session.state == "working"
    agent.send("Stop", **SUBAGENT)
    assert agent.session.state == "idle"


def test_its_last_message_comes_from_the_transcript(agent):
    agent.log("assistant.message", content="Shall I add tax?")
    agent.log("assistant.message", "sub", content="Found it.")
    agent.send("Stop")
    assert agent.session.status.asking.text == "Shall I add tax?"


@pytest.mark.parametrize("stamp", [1_700_000_000_000, "2023-11-14T22:13:20.000Z"])
def test_a_hook_waits_for_the_transcript_to_get_as_far_as_it(agent, monkeypatch, stamp):
    def write_meanwhile(_seconds):
        agent.log("assistant.message", content="Late.")
        agent.log("hook.start")

    with monkeypatch.context() as patch:
        patch.setattr("time.sleep", write_meanwhile)
        agent.send("Stop", timestamp=stamp)
    assert agent.session.summary.message == "Late."


def test_a_request_is_the_one_on_show_and_ends_with_its_decision(agent):
    agent.wants("make lint", "r1")
    agent.wants("make test", "r2", by="sub")
    agent.notify("Run command: make test")
    (request,) = agent.session.summary.requests
    assert (request.tool, request.text, request.by) == ("Bash", "make test", "s1.sub")
    agent.log("permission.completed", requestId="r1")
    assert agent.session.state == "waiting"
    agent.log("permission.completed", requestId="r2")
    assert agent.session.state == "working"


@pytest.mark.parametrize("end", ["permission.completed", "session.resume"])
def test_a_notification_that_comes_too_late_is_no_request(agent, end):
    agent.wants("make test")
    agent.log(end, requestId="r1")
    agent.send("Stop")
    agent.notify("Run command: make test")
    assert agent.session.state == "idle"


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ([{"enum": ["a", "b"]}], ("a", "b")),
        ([{"enum": ["a", "b"], "enumNames": ["A", "B"]}], ("A", "B")),
        ([{"oneOf": [{"const": "a", "title": "A"}]}], ("A",)),
        ([{"enum": ["a"]}, {"enum": ["b"]}], ()),
        ([{"type": "array", "items": {"enum": ["a"]}}], ()),
    ],
)
def test_a_form_has_options_only_if_it_is_one_choice(agent, fields, options):
    form = {"properties": {f"field{n}": field for n, field in enumerate(fields)}}
    given = {"message": "Which one?", "requestedSchema": form}
    agent.send("PreToolUse", tool_name="AskUserQuestion", tool_input=given)
    assert agent.session.status.asking[:3] == ("question", "Which one?", options)


@pytest.mark.parametrize(
    ("kind", "by", "data", "expected"),
    [
        ("abort", None, {}, ("idle", None)),
        ("session.error", None, {"message": "400 No"}, ("idle", "400 No")),
        ("session.error", "sub", {"message": "400 No"}, ("working", None)),
        ("session.usage_checkpoint", None, {"promptCacheBreakState": ["rewind"]}, ("idle", None)),
        ("session.usage_checkpoint", None, {}, ("working", None)),
    ],
)
def test_an_ending_that_fires_no_hook(agent, kind, by, data, expected):
    agent.log(kind, by, **data)
    assert (agent.session.state, agent.session.status.error) == expected


@pytest.mark.parametrize(("code", "failures"), [(0, 0), (2, 1)])
def test_a_failed_command_is_told_by_its_result(agent, code, failures):
    result = {"text_result_for_llm": f"no\n<shellId: 0 completed with exit code {code}>"}
    agent.send("PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_result=result)
    assert agent.session.summary.failures == failures


def test_the_guard_lets_it_stop_in_plan_mode(agent):
    agent.plan(cart="pending")
    agent.log("user.message", agentMode="plan")
    assert not agent.is_sent_on()
    agent.log("session.mode_changed", newMode="interactive")
    assert agent.is_sent_on()


def test_the_guard_gives_up_before_a_nudge_would_be_ignored(agent):
    verdicts = []
    for number in range(9):
        agent.plan(cart="pending", **{f"step{number}": "done"})
        verdicts.append(agent.is_sent_on())
    assert verdicts == [True] * 8 + [False]
    assert agent.session.state == "stalled"


def test_a_request_to_leave_the_sandbox_says_so(agent):
    asked = {"kind": "shell", "fullCommandText": "make", "requestSandboxBypass": True}
    agent.log("permission.requested", requestId="r1", permissionRequest=asked)
    agent.notify("Run command: make")
    assert agent.session.status.asking.text == 'make\n\nwith {"requestSandboxBypass": true}'


def test_a_request_has_its_change_or_the_paths_that_it_needs(agent):
    asked = {"kind": "write", "fileName": "/etc/a", "diff": "--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y\n"}
    for request_id, dialog in (("r1", {"kind": "path", "paths": ["/etc"]}), ("r2", {})):
        fields = {"requestId": request_id, "permissionRequest": asked, "promptRequest": dialog}
        agent.log("permission.requested", **fields)
        agent.notify("Edit file: /etc/a")
        agent.log("permission.completed", requestId=request_id)
    shown = [(request.folders, request.diff) for request in agent.session.summary.requests]
    assert shown == [(("/etc",), ""), ((), "@@ -1 +1 @@\n-x\n+y")]


@pytest.mark.parametrize("is_blank", [True, False])
def test_only_a_blank_session_in_the_same_process_takes_the_task_over(agent, is_blank):
    agent.scratch.write(task("a")).oa("next", "--as", "copilot", "--session", "s1")
    other = Copilot(agent.scratch, "s2")
    other.hold_open()
    if not is_blank:
        other.log("user.message")
    agent.send("SessionEnd", reason="user_exit")
    assert agent.session.state == "ended"
    assert holders(agent.scratch) == ["s2" if is_blank else "s1"]


def holders(scratch):
    return [session["sessionId"] for session in scratch.oa("sessions") if session["taskId"]]


@pytest.fixture
def holder(agent):
    agent.log("user.message")
    agent.scratch.write(task("a")).oa("next", "--as", "copilot", "--session", "s1")
    return agent


def test_the_task_goes_to_the_last_of_two_quick_clears(scratch, holder):
    for session in ("s3", "s2"):
        Copilot(scratch, session).hold_open()
    holder.send("SessionEnd", reason="user_exit")
    assert holders(scratch) == ["s3"]


@pytest.mark.parametrize("first_event", ["SessionStart", "UserPromptSubmit"])
def test_the_task_leaves_a_blank_session_that_was_cleared_with_no_hook(
    scratch, holder, first_event
):
    Copilot(scratch, "s2").hold_open()
    holder.send("SessionEnd", reason="user_exit")
    assert "You hold the oa task a" in told(Copilot(scratch, "s3").send(first_event))
    assert holders(scratch) == ["s3"]


@pytest.mark.parametrize(
    "events", list(itertools.permutations(["SessionStart", "UserPromptSubmit"]))
)
def test_what_one_hook_inherits_is_kept_though_another_overtakes_it(
    scratch, holder, monkeypatch, events
):
    def take_over_slowly(project, signal):
        monkeypatch.setattr(handover, "take_over", take_over)
        inherited = take_over(project, signal)
        heir.send(events[1])
        return inherited

    Copilot(scratch, "s2").hold_open()
    holder.send("SessionEnd", reason="user_exit")
    scratch.store("pat", person=True).apply(messages.send, "s2", "Still wanted")
    heir, take_over = Copilot(scratch, "s3"), handover.take_over
    monkeypatch.setattr(handover, "take_over", take_over_slowly)
    heard = told(heir.send(events[0])) + told(heir.tool())
    assert "Still wanted" in heard and "You hold the oa task a" in heard


def test_the_task_follows_a_clear_whose_hook_is_slower_than_the_next_prompt(scratch, holder):
    (heir := Copilot(scratch, "s2")).hold_open()
    heir.prompt()
    heir.log("user.message")
    holder.send("SessionEnd", reason="user_exit", timestamp=minute(2))
    assert (holders(scratch), heir.session.state) == (["s2"], "working")
    assert "You hold the oa task a" in told(heir.tool())


def test_a_session_beside_the_holder_takes_nothing_and_nor_does_its_heir(scratch, holder):
    (beside := Copilot(scratch, "s2")).prompt()
    beside.log("user.message")
    holder.tool()
    for session in (holder, Copilot(scratch, "s3")):
        session.hold_open()
    beside.send("SessionEnd", reason="user_exit")
    assert (holders(scratch), scratch.session("s2")["heir"]) == (["s1"], "s3")


def test_a_session_whose_prompt_is_far_back_is_not_blank(holder):
    holder.log("assistant.message", content="x" * records.TAIL)
    assert not state.is_blank(holder.id)


def test_its_tokens_include_those_of_its_subagents(agent):
    usage = {"inputTokens": 900, "outputTokens": 20, "maxPromptTokens": 5000}
    agent.log("session.usage_record", "sub", usage=usage | {"inputTokens": 100})
    agent.log("session.usage_record", usage=usage)
    agent.log("session.usage_record", "sub", usage=usage | {"inputTokens": 200})
    assert usage_of(agent.session)[:4] == (1200, 60, 900, 5000)


def test_an_editor_that_loads_its_hooks_is_not_taken_for_it(scratch):
    payload = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(scratch.root)}
    assert call(["copilot"], payload | {"transcript_path": "/editor/chats/s1.jsonl"}) == {}
    assert scratch.oa("sessions") == []


def test_what_keeps_its_hooks_from_running(scratch):
    copilot, inner = catalog.load("copilot"), scratch.root / "web"
    scratch.commit()
    inner.mkdir()
    assert "not trusted" in copilot.obstacles(scratch.root)[0]
    state.home().mkdir()
    trusted = json.dumps({"trustedFolders": [str(scratch.root)]})
    (state.home() / "config.json").write_text(f"// Managed\n{trusted}")
    assert copilot.obstacles(scratch.root) == []
    assert "top of the repository" in copilot.obstacles(inner)[0]
    (state.home() / "settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in copilot.user_obstacles(scratch.root)[0]
