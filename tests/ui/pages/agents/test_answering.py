"""Answering an agent's request, and sending it a message, by key."""

import threading

import pytest

from oa_tui.core.sessions.observation import MAX_TEXT
from oa_tui.core.sessions.routes import mailbox, presence
from oa_tui.ui.demo import askers as demo_askers
from oa_tui.ui.kit.dialogs import request
from oa_tui.ui.pages.agents import answering
from tests.core.answering.waiting import (
    asking,
    decision_of,
    ended_afterwards,
    start_hook,
)
from tests.core.dispatch import shop as shops
from tests.core.workers.crew import eventually
from tests.hooks.driver import Hooked, told
from tests.support import task
from tests.ui.driver import NARROW


@pytest.fixture
def ui(scratch, open_ui, monkeypatch):
    monkeypatch.setattr(answering, "FIRST_PAUSE", 0)
    monkeypatch.setattr(answering, "NEXT_PAUSE", 0)
    driver = open_ui(scratch.write(task("a")), NARROW)
    return driver.until(lambda: presence.is_watched(scratch.project))


def working(scratch, session="s1"):
    agent = Hooked(scratch, session=session)
    agent.prompt(f"Work of {session}")
    return agent


def test_three_keys_answer_a_request_and_one_more_the_next(scratch, ui):
    with (
        asking(working(scratch), command="make test") as first,
        asking(working(scratch, "s2"), command="make clean") as second,
    ):
        ui.catch_up().press("!", "enter")
        assert "make test" in ui.dialog
        ui.press("a")
        assert decision_of(first) == {"behavior": "allow"}
        assert "make clean" in ui.dialog
        ui.press("r")
        assert decision_of(second)["behavior"] == "deny"
    assert ui.dialog is None
    ui.loses("Needs you")


def test_a_narrow_card_says_that_its_agent_waits_and_enter_has_one_meaning(scratch, ui):
    agent = working(scratch)
    scratch.write(task("a"), task("oa-a-long-name", status="in_progress", session=agent.id))
    agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    assert "waits for you" in ui.catch_up().resize(144, 36).text
    assert ui.press("@").lines[-1].count("enter") == 1


def test_enter_on_finished_work_reviews_it_even_while_its_agent_asks(tmp_path, open_ui):
    shop = shops.create(tmp_path / "repository")
    agent = Hooked(shop, cwd=str(shop.prepare("a")))
    agent.prompt()
    shop.oa("close", "a")
    agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    ui = open_ui(shop).press("!", "G")
    assert "▌◆ " in ui and "wants to run" in ui
    assert ui.press("enter").dialog is None and ui.view == "review"
    ui = open_ui(shop, NARROW)
    assert "for review" in ui and "wants to run" in ui
    assert ui.press("f").dialog is None and ui.view == "review"


def test_a_refusal_takes_a_reason(scratch, ui):
    with asking(working(scratch), command="make") as hook:
        ui.catch_up().press("!", "enter").press("R").type("Use just").press("enter")
        assert decision_of(hook) == {"behavior": "deny", "message": "Use just"}


def test_a_key_that_comes_too_soon_answers_nothing(scratch, ui, monkeypatch):
    monkeypatch.setattr(answering, "NEXT_PAUSE", 3600)
    with (
        asking(working(scratch), command="make test"),
        asking(working(scratch, "s2"), command="rm -rf ~") as second,
    ):
        ui.catch_up().press("!", "enter").press("a").press("a")
        assert "Too soon" in ui.dialog
        assert second.poll() is None


def test_a_letter_in_a_sentence_answers_nothing(scratch, ui, monkeypatch):
    monkeypatch.setattr(request, "AFTER_TYPING", 3600)
    with asking(working(scratch), command="rm -rf ~") as hook:
        ui.catch_up().press("!", "enter").type("no, wait a quarter of an hour")
        assert "Too soon" in ui.dialog
        assert hook.poll() is None


def test_the_selection_goes_on_to_the_next_need(scratch, ui):
    with asking(working(scratch), command="make"), asking(working(scratch, "s2"), command="ls"):
        ui.catch_up().press("!", "enter").press("a").press("escape").press("enter")
        assert "ls" in ui.dialog


def test_an_option_is_shown_with_its_meaning(scratch, ui):
    options = [{"label": "Reset", "description": "Drops every table"}, {"label": "Keep"}]
    asked = [{"question": "Which?", "options": options}]
    with asking(working(scratch), "AskUserQuestion", questions=asked):
        assert "1 Reset Drops every table 2 Keep" in ui.catch_up().press("!", "enter").dialog


def test_nothing_is_allowed_until_all_of_it_has_been_on_the_screen(scratch, ui):
    with asking(working(scratch), command="ls" + "\n" * 60 + "rm -rf ~") as hook:
        ui.catch_up().press("!", "enter").press("a")
        assert "Scroll to its end" in ui.dialog
        assert hook.poll() is None
        ui.press("space")
        assert "rm -rf ~" in ui.dialog
        ui.press("a")
        assert decision_of(hook) == {"behavior": "allow"}


def test_what_would_hide_part_of_a_command_is_named(scratch, ui):
    command = "ls\r\x1b[8m\u202e\u200b\u3164\ufe0f[b]rm"
    with asking(working(scratch), command=command):
        shown = ui.catch_up().press("!", "enter").dialog.replace(" ", "").replace("│", "")
    assert "ls<U+000D><U+001B>[8m<U+202E><U+200B><U+3164><U+FE0F>[b]rm" in shown


def test_a_late_key_reaches_neither_the_agent_nor_the_board(scratch, ui):
    agent, before = working(scratch), scratch.data
    with asking(agent, command="make") as hook:
        ui.catch_up().press("!", "enter")
        agent.tool("Bash", {"command": "make"})
        ui.sees("answered elsewhere").press("a", "r", "1")
        assert decision_of(hook) is None
    assert "allow" not in ui.dialog
    assert scratch.data == before


def test_with_no_safe_route_it_is_only_shown(scratch, ui):
    working(scratch).send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    ui.catch_up().press("!", "enter")
    assert "make" in ui.dialog
    assert "--no-answers" in ui.dialog
    assert "allow" not in ui.dialog


def test_a_request_shows_the_other_folder_that_it_is_for(scratch, ui):
    (agent := Hooked(scratch, "opencode")).prompt()
    given = {"command": "rm notes.txt"}
    agent.send("Notification", tool_name="bash", tool_input=given, folders=["/out/[b]\u200b"])
    ui.catch_up().press("!", "enter")
    assert all(words in ui.dialog for words in ("rm notes.txt", "Folder:", "/out/[b]<U+200B>"))


def test_a_read_only_dashboard_answers_nothing(scratch, open_ui):
    working(scratch).send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    ui = open_ui(scratch, read_only=True).press("!", "enter")
    assert "read-only" in ui.dialog
    assert not presence.is_watched(scratch.project)


def test_a_message_reads_not_delivered_until_its_receipt(scratch, ui):
    agent = working(scratch)
    ui.catch_up().press("g", "M").type("Mind the cache").press("enter").sees("not delivered")
    assert "Mind the cache" in told(agent.tool())
    ui.loses("not delivered")


def test_a_question_in_plain_words_is_answered_by_waking_the_agent(scratch, ui):
    said = "Which should I use?\n\n1. Redis\n2. Postgres"
    with ended_afterwards(
        start_hook(working(scratch), "Stop", last_assistant_message=said)
    ) as hook:
        eventually(mailbox.folder_of("s1").is_dir)
        ui.catch_up().press("!", "enter").press("2")
        assert hook.wait(60) == 2
        assert hook.stderr.read().endswith("> Postgres\n")


def test_a_simulated_agent_asks_and_carries_on(scratch, ui):
    stop = threading.Event()
    thread = threading.Thread(target=demo_askers.Asker(scratch.store(), "gemini", stop).run)
    thread.start()
    try:
        ui.sees("Where should").press("!", "enter")
        assert "sim-gemini" in ui.dialog
        ui.press("2").loses("Needs you")
    finally:
        stop.set()
        thread.join()
    assert scratch.ledger[-1]["desc"] == "answered a question of sim-gemini"


def test_a_message_that_cannot_wake_its_agent_says_so_at_once(scratch, ui, monkeypatch):
    monkeypatch.setenv("TMUX", f"{scratch.root}/no-socket,1,0")
    monkeypatch.setenv("TMUX_PANE", "%7")
    working(scratch).send("Stop")
    ui.catch_up().press("t", "M").type("Mind the cache").press("enter").sees("Not delivered yet")
    assert "cannot be woken" in ui.dialog and "go to its pane" in ui.dialog


def test_an_edit_shows_its_change_and_its_path_from_the_worktree(scratch, ui):
    scratch.commit()
    edit = {"old_string": "keep\nold", "new_string": "keep\nnew\x1b[2J\nmore"}
    with asking(working(scratch), "Edit", file_path=f"{scratch.root}/src/a.py", **edit) as hook:
        ui.catch_up().sees("src/a.py +2 -1").press("!", "enter")
        assert "│ src/a.py @@ in one place keep - old + new<U+001B>[2J + more" in ui.dialog
        ui.press("a")
        assert decision_of(hook) == {"behavior": "allow"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [({}, "would change is not known"), ({"content": "x\n" * MAX_TEXT}, "too long")],
    ids=["unknown", "long"],
)
def test_an_edit_that_cannot_be_shown_cannot_be_allowed(scratch, ui, given, cause):
    with asking(working(scratch), "Write", file_path="a.py", **given) as hook:
        ui.catch_up().press("!", "enter", "a")
        assert cause in ui.dialog and "allow" not in ui.dialog and hook.poll() is None
