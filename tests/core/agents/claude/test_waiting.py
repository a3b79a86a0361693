"""Answers and waking through Claude Code's hooks, in the shapes that its documentation gives."""

import json
from contextlib import ExitStack

import pytest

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
from tests.hooks.driver import Hooked

QUESTIONS = [{"question": "Which one?", "options": [{"label": "Redis"}, {"label": "Postgres"}]}]


@pytest.fixture
def claude(scratch):
    agent = Hooked(scratch)
    agent.prompt()
    return agent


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
    call = {"tool_name": "Edit", "tool_input": {"file_path": "a.py"}}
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


def test_the_waking_hook_ends_when_a_turn_begins(claude):
    with ended_afterwards(start_hook(claude, "Stop")) as hook:
        eventually(mailbox.folder_of(claude.id).is_dir)
        claude.prompt("Next")
        assert hook.wait(60) == 0
    assert not mailbox.folder_of(claude.id).exists()


def test_set_up_adds_the_waiting_hooks_only_when_asked(scratch):
    settings = scratch.root / ".claude/settings.json"
    scratch.oa("setup", "claude")
    plain = settings.read_text()
    assert "--wait" not in plain
    scratch.oa("setup", "claude", "--answers")
    assert settings.read_text().count("hook claude --wait") == 2
    assert scratch.oa("setup", "claude")["changes"] == []
    scratch.oa("setup", "claude", "--no-answers")
    assert json.loads(settings.read_text()) == json.loads(plain)
    scratch.oa("setup", "claude", "--answers")
    scratch.oa("setup", "claude", "--remove")
    assert not settings.exists()
