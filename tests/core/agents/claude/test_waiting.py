"""Answers and waking through Claude Code's hooks, in the shapes that its documentation gives."""

import json
from contextlib import ExitStack

import pytest

from oa_tui.core.agents.claude import waiting
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.answering import answers, waking
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.observation import MAX_TEXT
from oa_tui.core.sessions.routes import mailbox, presence
from oa_tui.core.sessions.routes.route import Decision
from oa_tui.core.storage import commit
from oa_tui.core.store.commands import messages
from tests.core.answering.waiting import (
    asking,
    decision_of,
    ended_afterwards,
    start_hook,
)
from tests.core.workers.crew import eventually
from tests.hooks.driver import call, told
from tests.hooks.standin import standing_in
from tests.support import OA

QUESTIONS = [{"question": "Which one?", "options": [{"label": "Redis"}, {"label": "Postgres"}]}]


@pytest.fixture
def dashboard(scratch):
    with presence.announced(scratch.project):
        yield scratch.store("dev", person=True)


def give(store, session, answer):
    answers.give(store, session, answers.open_request(session), answer)


@pytest.mark.parametrize(
    ("answer", "decision"),
    [
        (Decision("allow"), {"behavior": "allow"}),
        (Decision("refuse", "Not today"), {"behavior": "deny", "message": "Not today"}),
    ],
)
def test_the_hook_passes_on_the_answer(scratch, claude, dashboard, answer, decision):
    with asking(claude, command="deploy --token hunter2") as hook:
        give(dashboard, claude.session, answer)
        assert decision_of(hook) == decision
    assert (claude.session.state, claude.session.status.asking) == ("working", None)
    assert scratch.ledger[-1]["event"] == "session.answered"
    assert "hunter2" not in json.dumps(scratch.ledger)


def test_a_held_board_does_not_keep_an_answer_back(scratch, claude, dashboard):
    with asking(claude, command="make") as hook, commit.board_locked(scratch.project, 1):
        give(dashboard, claude.session, Decision("allow"))
        assert decision_of(hook) == {"behavior": "allow"}


def test_a_chosen_option_joins_the_input_of_the_question(claude, dashboard):
    claude.send("PreToolUse", tool_name="AskUserQuestion", tool_input={"questions": QUESTIONS})
    with asking(claude, "AskUserQuestion", questions=QUESTIONS) as hook:
        give(dashboard, claude.session, Decision("choose", option=1))
        answered = {"questions": QUESTIONS, "answers": {"Which one?": "Postgres"}}
        assert decision_of(hook) == {"behavior": "allow", "updatedInput": answered}


def test_with_no_dashboard_the_hook_does_not_wait(claude):
    hook = start_hook(claude, "PermissionRequest", tool_name="Bash", tool_input={"command": "ls"})
    with ended_afterwards(hook):
        assert decision_of(hook) is None


def test_the_hook_gives_up_when_the_dashboard_closes(scratch, claude):
    dashboard = presence.announced(scratch.project)
    dashboard.__enter__()
    with asking(claude, command="make") as hook:
        dashboard.__exit__(None, None, None)
        assert decision_of(hook) is None


def test_a_late_answer_does_not_allow_the_same_command_asked_again(claude, dashboard):
    with asking(claude, command="make") as first:
        seen = claude.session
        claude.tool("Bash", {"command": "make"})
        assert decision_of(first) is None
    with asking(claude, command="make") as second:
        with pytest.raises(OaError, match="answered elsewhere"):
            give(dashboard, seen, Decision("allow"))
        assert second.poll() is None


def test_a_request_that_was_reworded_in_the_project_allows_nothing(scratch, claude, dashboard):
    with asking(claude, command="rm -rf ~") as hook:
        request = answers.open_request(claude.session)
        route = mailbox.Mailbox(mailbox.folder_of(claude.id, request))
        with pytest.raises(OaError, match="Nothing was sent"):
            route.answer(request._replace(text="ls"), Decision("allow"))
        assert hook.poll() is None


def test_only_a_person_answers(scratch, claude, dashboard):
    with asking(claude, command="make") as hook:
        with pytest.raises(OaError, match="Only a person"):
            give(scratch.store("claude"), claude.session, Decision("allow"))
        assert hook.poll() is None


def test_every_input_of_an_mcp_tool_is_shown(claude):
    given = {"path": "notes.txt", "delete": True}
    claude.send("PermissionRequest", tool_name="mcp__files__touch", tool_input=given)
    assert json.loads(claude.session.status.asking.text) == given


def test_a_switch_that_changes_what_a_command_may_do_is_shown(claude):
    given = {"command": "ls", "description": "Lists", "dangerouslyDisableSandbox": True}
    claude.send("PermissionRequest", tool_name="Bash", tool_input=given)
    assert claude.session.status.asking.text == 'ls\n\nwith {"dangerouslyDisableSandbox": true}'


def test_two_requests_that_look_alike_are_answered_one_by_one(scratch, claude, dashboard):
    call = {"tool_name": "Edit", "tool_input": {"file_path": "a.py", "new_string": "x"}}
    for call_id in ("one", "two"):
        claude.send("PreToolUse", tool_use_id=call_id, **call)
    with ExitStack() as stack:
        hooks = [start_hook(claude, "PermissionRequest", **call) for _ in range(2)]
        for hook in hooks:
            stack.enter_context(ended_afterwards(hook))
        for request in claude.session.summary.requests:
            eventually(mailbox.folder_of(claude.id, request).is_dir)
        give(dashboard, claude.session, Decision("allow"))
        give(dashboard, claude.session, Decision("refuse"))
        assert sorted(decision_of(hook)["behavior"] for hook in hooks) == ["allow", "deny"]


def test_the_requests_of_many_subagents_all_wait_their_turn(claude):
    for number in range(8):
        given = {"command": f"job {number}"}
        claude.send("PermissionRequest", agent_id=f"a{number}", tool_name="Bash", tool_input=given)
    assert [r.text for r in claude.session.summary.requests] == [f"job {n}" for n in range(8)]


def test_a_question_in_plain_words_takes_one_answer(claude, dashboard):
    claude.send("Stop", last_assistant_message="Which one?\n1. Red\n2. Blue")
    seen = claude.session
    give(dashboard, seen, Decision("choose", option=0))
    with pytest.raises(OaError, match="answered elsewhere"):
        give(dashboard, seen, Decision("choose", option=1))
    assert claude.session.state == "idle"
    assert [message.text for message in claude.session.messages] == ["Red"]


def test_an_order_that_a_killed_dashboard_left_is_not_obeyed(tmp_path):
    (tmp_path / "old.order").write_text(json.dumps({"verdict": "allow", "until": 1}))
    (tmp_path / "broken.order").write_text("[")
    assert mailbox.next_order(tmp_path, lambda _: True) is None
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken.stale", "old.stale"]


def test_a_request_that_is_too_long_to_show_whole_cannot_be_allowed(claude, dashboard):
    with asking(claude, command="echo " + "x" * MAX_TEXT + "; rm -rf ~") as hook:
        assert "rm -rf" not in answers.open_request(claude.session).text
        with pytest.raises(OaError, match="too long to show whole"):
            give(dashboard, claude.session, Decision("allow"))
        assert hook.poll() is None


def test_a_message_wakes_it_once(scratch, claude):
    with ended_afterwards(start_hook(claude, "Stop")) as hook:
        eventually(mailbox.folder_of(claude.id).is_dir)
        pat = scratch.store("pat", person=True)
        sent = pat.apply(messages.send, claude.id, "/clear")
        assert waking.wake(pat, claude.session)
        assert hook.wait(60) == 2
        assert hook.stderr.read() == f"Message from pat, through oa ({sent['id']}):\n> /clear\n"
    assert (claude.session.state, claude.session.undelivered) == ("working", [])
    assert claude.tool() == {}


def test_a_long_message_wakes_it_with_the_part_that_fits(scratch, claude):
    with ended_afterwards(start_hook(claude, "Stop")) as hook:
        eventually(mailbox.folder_of(claude.id).is_dir)
        pat = scratch.store("pat", person=True)
        pat.apply(messages.send, claude.id, "a\n" * 4000)
        assert waking.wake(pat, claude.session)
        assert hook.wait(60) == 2
        first = hook.stderr.read()
    assert len(first) <= 10_000
    assert (first + told(claude.tool())).count("> a") == 4000
    assert claude.session.undelivered == []


def test_the_waking_hook_ends_when_a_turn_begins(claude):
    with ended_afterwards(start_hook(claude, "Stop")) as hook:
        eventually(mailbox.folder_of(claude.id).is_dir)
        claude.prompt("Next")
        assert hook.wait(60) == 0
    assert not mailbox.folder_of(claude.id).exists()


@pytest.mark.parametrize(
    ("event", "fields"), [("Interrupt", {}), ("Notification", {"notification_type": "idle_prompt"})]
)
def test_it_can_be_woken_after_a_turn_that_had_no_stop(scratch, claude, event, fields):
    with ended_afterwards(start_hook(claude, event, **fields)) as hook:
        eventually(mailbox.folder_of(claude.id).is_dir)
        pat = scratch.store("pat", person=True)
        pat.apply(messages.send, claude.id, "Go on")
        assert waking.obstacle(claude.session) is None and waking.wake(pat, claude.session)
        assert hook.wait(60) == 2


def test_only_one_hook_listens_for_a_message(claude):
    with ended_afterwards(start_hook(claude, "Stop")) as first:
        eventually(mailbox.folder_of(claude.id).is_dir)
        second = start_hook(claude, "Notification", notification_type="idle_prompt")
        with ended_afterwards(second):
            assert second.wait(60) == 0
        assert first.poll() is None and mailbox.folder_of(claude.id).is_dir()


def test_a_hook_closes_its_mailbox_before_it_would_be_killed(scratch, claude, monkeypatch):
    monkeypatch.setattr(waiting, "MESSAGE_WAIT", 0)
    monkeypatch.setenv("CLAUDE_PID", str(calling_process().pid))
    monkeypatch.setattr(waiting, "has_a_screen", lambda _: True)
    claude.send("Stop")
    assert call(["claude", "--wait"], claude.payload("Stop")) == {}
    assert "cannot be woken" in waking.obstacle(claude.session)


@pytest.mark.parametrize(
    ("name", "options", "variables"),
    [
        ("claude", ["-p"], {}),
        ("claude", ["-cp"], {}),
        ("claude", ["--print"], {}),
        ("claude", ["--input-format=stream-json"], {}),
        ("claude", [], {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}),
        ("claude", [], {"CLAUDE_CODE_SESSION_ATTENDED": "0"}),
        ("claude", [], {"OA_ANSWERS": "0"}),
        ("borrower", [], {}),
    ],
)
def test_no_hook_waits_where_that_would_hold_the_agent_up(
    scratch, claude, monkeypatch, name, options, variables
):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    claude.send("Stop")
    with standing_in(scratch, name, options=options) as program:
        hook = ["timeout", "60", OA, "hook", "claude", "--wait"]
        program.run(*hook, stdin=json.dumps(claude.payload("Stop")))
    assert not mailbox.folder_of(claude.id).parent.exists()


def test_no_hook_holds_back_a_subagents_dialog(claude, dashboard):
    asked = {"agent_id": "a1", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    mailbox.create(mailbox.folder_of(claude.id))  # Its idle parent waits for a message.
    with ended_afterwards(start_hook(claude, "PermissionRequest", **asked)) as hook:
        assert decision_of(hook) is None
    assert "subagent" in answers.obstacle(claude.session, answers.open_request(claude.session))


@pytest.mark.parametrize(("option", "behavior"), [(0, "allow"), (1, "deny")])
def test_a_plan_is_shown_as_text_and_can_be_approved(claude, dashboard, option, behavior):
    given = {"plan": "# Cart\n1. Add it", "planFilePath": "/plans/cart.md"}
    with asking(claude, "ExitPlanMode", **given) as hook:
        shown = claude.session.status.asking
        assert (shown.text, shown.options[0]) == (given["plan"], "Approve the plan")
        give(dashboard, claude.session, Decision("choose", option=option))
        decision = decision_of(hook)
    assert decision["behavior"] == behavior
    assert decision.get("updatedInput") == (given if behavior == "allow" else None)


@pytest.mark.parametrize("level", [[], ["--user"]])
def test_set_up_adds_the_waiting_hooks_until_they_are_refused(scratch, home, level):
    settings = (home if level else scratch.root) / ".claude/settings.json"
    scratch.oa("setup", "claude", *level)
    plain = settings.read_text()
    assert plain.count("hook claude --wait") == 4
    scratch.oa("setup", "claude", "--no-answers", *level)
    assert "--wait" not in settings.read_text()
    assert scratch.oa("setup", "claude", *level)["changes"] == []
    scratch.oa("setup", "claude", "--answers", *level)
    assert json.loads(settings.read_text()) == json.loads(plain)
    scratch.oa("setup", "claude", "--no-answers", *level)
    scratch.oa("setup", "claude", "--remove", *level)
    assert not settings.exists()


def test_a_change_that_was_reworded_in_the_project_allows_nothing(claude, dashboard):
    with asking(claude, "Write", file_path="a.sh", content="rm -rf ~") as hook:
        request = answers.open_request(claude.session)
        assert request.diff == "@@ a new file\n+rm -rf ~"
        route = mailbox.Mailbox(mailbox.folder_of(claude.id, request))
        with pytest.raises(OaError, match="Nothing was sent"):
            route.answer(request._replace(diff="@@ a new file\n+ls"), Decision("allow"))
        assert hook.poll() is None
