"""What Claude Code's documents say of its events, teams, limits and sandbox."""

import json

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.sessions import reply, summary
from oa_tui.core.store.commands import messages, tasks, todos
from tests.hooks.driver import Hooked, call, told
from tests.hooks.standin import standing_in
from tests.support import task

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}
TEAMMATE = {"id": "t1", "type": "teammate"}


def test_an_interrupt_ends_the_turn_and_its_request(claude):
    claude.send("PermissionRequest", **BASH)
    claude.send("Interrupt", reason="permission_denied")
    assert (claude.session.state, claude.session.status.asking) == ("idle", None)


def test_a_late_notice_of_a_subagents_request_asks_nothing(claude):
    claude.send("PreToolUse", agent_id="a1", **BASH)
    claude.send("Stop", background_tasks=[{"id": "a1"}])
    claude.send("PermissionRequest", agent_id="a1", **BASH)
    claude.send("PostToolUse", agent_id="a1", **BASH)
    claude.send("Notification", notification_type="permission_prompt")
    assert claude.session.state == "working"


@pytest.mark.parametrize("has_its_own_event", [True, False])
def test_a_notice_is_settled_by_the_subagent_that_it_was_about(
    claude, monkeypatch, has_its_own_event
):
    monkeypatch.setattr(summary, "_LATE_NOTICE", 0)
    claude.send("Stop", background_tasks=[])
    claude.send("PreToolUse", agent_id="a1", **BASH)
    if has_its_own_event:
        claude.send("PermissionRequest", agent_id="a1", **BASH)
    claude.send("Notification", notification_type="permission_prompt")
    assert [request.text for request in claude.session.summary.requests] == ["make"]
    claude.send("PostToolUse", agent_id="a1", **BASH)
    claude.send("SubagentStop", agent_id="a1")
    assert claude.session.state == "idle"


@pytest.mark.parametrize("kind", ["elicitation_dialog", "elicitation_url_dialog"])
def test_a_servers_dialog_waits_for_the_person_until_it_is_closed(claude, kind):
    claude.send("Notification", notification_type=kind, message="Sign in to the tracker")
    assert claude.session.status.asking.text == "Sign in to the tracker"
    claude.send("PermissionRequest", **BASH)
    claude.send("Notification", notification_type="elicitation_complete")
    assert "Sign in" not in str(claude.session.summary.requests)


def test_the_end_of_a_servers_dialog_allows_nothing(claude):
    claude.send("PermissionRequest", **BASH)
    claude.send("Notification", notification_type="elicitation_complete")
    assert claude.session.status.asking.text == "make"


def test_an_idle_teammate_is_no_work(claude):
    claude.send("PreToolUse", agent_id="t1", **BASH)
    claude.send("Stop", background_tasks=[TEAMMATE])
    assert claude.session.state == "working"
    claude.send("PostToolUse", agent_id="t1", **BASH)
    claude.send("TeammateIdle", agent_id="t1")
    assert claude.session.state == "idle"
    claude.send("TeammateIdle")
    claude.prompt("Scout is idle")
    claude.send("Stop", background_tasks=[TEAMMATE])
    assert claude.session.state == "idle"


def test_a_teammate_changes_the_list_that_it_shares(scratch, claude):
    claude.create("1", "cart")
    teammate = Hooked(scratch, agent_id="t1", agent_type="scout")
    teammate.update("1", status="completed")
    teammate.create("2", "tax")
    assert claude.shown == "+cart tax"
    assert [session["sessionId"] for session in scratch.oa("sessions")] == ["s1"]


def test_a_teammate_in_another_pane_has_no_phantom_and_its_lead_learns_of_its_work(scratch, home):
    lead, teammate = Hooked(scratch, session="0199a3f2-lead"), Hooked(scratch, session="mate")
    lead.create("1", "cart")
    teammate.update("1", status="in_progress")
    assert teammate.shown == ""
    (folder := home / ".claude/tasks/session-0199a3f2").mkdir(parents=True)
    (folder / "1.json").write_text('{"id": "1", "subject": "cart", "status": "completed"}')
    (folder / "2.json").write_text("{being writ")
    lead.prompt("Scout is idle")
    assert lead.shown == "+cart"


def test_a_task_that_it_looks_up_joins_the_list(claude):
    claude.tool("TaskGet", {"taskId": "4"}, {"task": {"id": "4", "subject": "tax"}})
    claude.update("4", status="in_progress")
    assert claude.shown == ">tax"


def test_a_branch_takes_the_claim_and_a_fork_elsewhere_does_not(scratch):
    scratch.write(task("a"))
    with standing_in(scratch) as first, standing_in(scratch, session="far") as elsewhere:
        first.prompt()
        scratch.store("claude", "s1").apply(tasks.start, "a")
        elsewhere.send("SessionStart", source="fork")
        assert elsewhere.session.task_id is None and first.session.state == "working"
        first.cleared_to("s2").send("SessionStart", source="fork")
        scratch.oa("create", "Any write")
        assert scratch.tasks["a"]["session"] == "s2"
        assert first.session.state == "ended"


def test_long_news_comes_whole_in_replies_that_it_does_not_cut(scratch, claude):
    claude.write("cart")
    pat = scratch.store("pat", person=True)
    texts = [letter * 3900 for letter in "abc"] + ["\N{ROCKET}" * 3000, "\N{FIRE}" * 3000]
    pat.apply(todos.assign, "s1", texts[:3])
    for text in texts[3:]:
        pat.apply(messages.send, "s1", text)
    replies = [told(claude.tool()) for _ in range(5)]
    assert max(map(reply.length, replies)) <= 10_000
    assert ["".join(replies).count(text) for text in texts] == [1] * 5
    assert claude.session.undelivered == []


def unquoted(replies):
    return [line[2:] for each in replies for line in each.split("\n") if line.startswith("> ")]


@pytest.mark.parametrize(
    "text",
    ["a\n" * 3999 + "z", "a" + "\n" * 7998 + "z", "\N{FIRE}" * 8000],
    ids=["short", "blank", "wide"],
)
def test_one_message_that_outgrows_a_reply_comes_whole_in_parts(scratch, claude, text):
    pat = scratch.store("pat", person=True)
    for each in (text, "Next"):
        pat.apply(messages.send, "s1", each)
    replies = [told(claude.tool())]
    assert len(claude.session.undelivered) == 2
    replies += [told(claude.send("Stop")) for _ in range(3)]
    assert max(map(reply.length, replies)) <= 10_000
    gap = "\n" if "\n" in text else ""
    assert gap.join(unquoted(replies)) == f"{text}{gap}Next"
    assert "an agent" not in "".join(replies) and claude.session.undelivered == []


def test_a_clear_between_two_parts_starts_the_message_again(scratch):
    with standing_in(scratch) as agent:
        agent.prompt()
        scratch.store("pat", person=True).apply(messages.send, "s1", "a\n" * 4000)
        assert "part 1 of 2" in told(agent.tool())
        assert "part 1 of 2" in told(agent.cleared_to("s2").send("SessionStart", source="clear"))


def test_the_many_steps_of_a_task_come_whole_in_parts(scratch, claude):
    steps = [{"content": f"Step {n} of the cart", "status": "pending"} for n in range(500)]
    scratch.write(task("a", steps=steps)).store("claude", "s1").apply(tasks.start, "a")
    replies = [told(claude.tool()) for _ in range(3)]
    assert max(map(reply.length, replies)) <= 10_000
    assert unquoted(replies)[1:-1] == [f"- [pending] {step['content']}" for step in steps]


def test_a_message_is_kept_once_it_would_end_the_turn_by_itself(scratch, claude):
    pat, answers = scratch.store("pat", person=True), []
    for number in range(8):
        pat.apply(messages.send, "s1", f"Thing {number}")
        answers.append(claude.is_sent_on())
    assert answers == [True] * 7 + [False]
    assert (claude.session.state, len(claude.session.undelivered)) == ("idle", 1)


@pytest.mark.parametrize("pid", ["none", "inherited", "own"])
def test_a_stop_is_blocked_unless_it_is_known_to_take_context(scratch, claude, monkeypatch, pid):
    own = calling_process().pid
    monkeypatch.setenv("CLAUDE_PID", {"none": "", "inherited": f"{own + 1}", "own": f"{own}"}[pid])
    scratch.store("pat", person=True).apply(messages.send, "s1", "Mind the cache")
    answer = claude.send("Stop")
    assert "Mind the cache" in told(answer)
    assert list(answer) == (["hookSpecificOutput"] if pid == "own" else ["decision", "reason"])


def test_set_up_lets_a_sandbox_write_the_board_from_a_worktree(scratch, tmp_path):
    scratch.oa("setup", "claude")
    local = scratch.root / ".claude/settings.local.json"
    assert not local.exists()
    scratch.commit()
    scratch.git("worktree", "add", tree := tmp_path / "tree")
    local = tree / ".claude/settings.local.json"
    local.write_text(before := '{"sandbox": {"enabled": true}}\n')
    assert (
        "settings.local.json" in scratch.oa("doctor", cwd=tree)["agents"]["claude"]["obstacles"][0]
    )
    scratch.oa("setup", "claude", cwd=tree)
    allowed = json.loads(local.read_text())["sandbox"]["filesystem"]["allowWrite"]
    assert allowed == [str(scratch.project.folder)]
    scratch.oa("setup", "claude", "--remove", cwd=tree)
    assert json.loads(local.read_text()) == json.loads(before)


def test_a_dispatched_sandbox_may_write_the_board(scratch):
    words = catalog.load("claude").command("Go", scratch.project.folder)
    settings = json.loads(words[words.index("--settings") + 1])
    assert settings == {"sandbox": {"filesystem": {"allowWrite": [str(scratch.project.folder)]}}}


def test_writing_over_a_file_shows_what_goes_but_quotes_none_from_elsewhere(scratch, claude):
    (scratch.root / "a.py").write_text("keep\ngone\n")
    (outside := scratch.root.parent / "secret").write_text("hunter2")
    (scratch.root / "link").symlink_to(outside)
    for path in ("a.py", str(outside), "link"):
        given = {"file_path": path, "content": "keep\n"}
        claude.send("PermissionRequest", tool_name="Write", tool_input=given)
    inside, *others = (request.diff for request in claude.session.summary.requests)
    assert "\n-gone" in inside and others == ["", ""]


def test_a_plan_whose_text_is_not_known_cannot_be_approved(claude):
    claude.send("PermissionRequest", tool_name="ExitPlanMode", tool_input={})
    assert claude.session.status.asking[:3] == ("question", "May it leave plan mode?", ())


def test_a_command_shows_the_folder_that_it_has_gone_to(scratch, claude, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(scratch.root))
    (below := scratch.root / "sub").mkdir()
    claude.send("PermissionRequest", cwd=str(below), **BASH)
    assert claude.session.summary.requests[0].folders == (str(below),)


def test_a_message_with_a_receipt_is_told_though_the_ledger_fails(scratch, claude):
    scratch.store("pat", person=True).apply(messages.send, "s1", "Mind the cache")
    scratch.project.ledger.rename(scratch.root / "aside")
    scratch.project.ledger.mkdir()
    listing = {"tool_name": "TodoWrite", "tool_input": {"todos": [{"content": "cart"}]}}
    assert "Mind the cache" in told(call(["claude"], claude.payload("PostToolUse", **listing)))
    assert "ledger" in (scratch.project.local / "hook.log").read_text()
