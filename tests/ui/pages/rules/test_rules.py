"""Making a rule by key, having the dashboard apply it, and dropping it."""

import threading

import pytest

from oa_tui.core.answering import rules
from oa_tui.core.base import authority
from oa_tui.core.project import registry
from oa_tui.core.sessions.routes import presence
from oa_tui.ui.live import rulefollower
from oa_tui.ui.pages.agents import answering
from tests.core.answering.ruled import an_edit, asks, in_force, make_rule, working_on
from tests.core.answering.waiting import asking, decision_of, ended_afterwards, start_hook
from tests.core.dispatch import shop as shops
from tests.hooks.driver import Hooked
from tests.support import task
from tests.ui.driver import NARROW, write_settings

ALLOW = {"behavior": "allow"}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(answering, "FIRST_PAUSE", 0)
    monkeypatch.setattr(answering, "NEXT_PAUSE", 0)
    return shops.create(tmp_path / "repository")


@pytest.fixture
def agent(shop):
    return working_on(shop, "a")


@pytest.fixture
def ruled(shop, agent):
    """The agent, once a rule allows `make`."""
    with presence.announced(shop.project):
        make_rule(agent, command="make")
    return agent


def watching(open_ui, shop, size=NARROW):
    return open_ui(shop, size).until(lambda: presence.is_watched(shop.project))


def is_allowed_unasked(ui, agent, tool="Bash", **given):
    hook = start_hook(agent, "PermissionRequest", tool_name=tool, tool_input=given)
    with ended_afterwards(hook):
        ui.until(lambda: hook.poll() is not None)
        return decision_of(hook) == ALLOW


def test_two_keys_make_a_rule_that_answers_those_who_wait_and_who_come(shop, agent, open_ui):
    other, ui = working_on(shop, "c"), watching(open_ui, shop)
    with asking(agent, command="git add a") as one, asking(other, command="git add b") as two:
        ui.catch_up().press("!", "enter").press("A").sees("4 the prefix, in this project")
        assert "Prefix: git add …" in ui.dialog
        assert "1 this command, for this task" in ui.dialog and one.poll() is None
        ui.press("4")
        assert ui.dialog is None
        assert decision_of(one) == decision_of(two) == ALLOW
    assert is_allowed_unasked(ui, other, command="git add c")
    ui.until(lambda: [e["event"] for e in shop.ledger].count("request.allowed") == 2)


def test_a_number_makes_the_same_kind_of_rule_for_a_request_with_no_task(shop, open_ui):
    (agent := Hooked(shop)).prompt()
    ui = watching(open_ui, shop)
    with asking(agent, command="git add a") as hook:
        ui.catch_up().press("!", "enter").press("A").sees("2 this command, in this project")
        ui.sees("4 the prefix, in this project").press("2")
        assert decision_of(hook) == ALLOW
    ui.until(lambda: [rule.kind for rule in in_force(shop).rules] == ["command"])


def test_a_rule_for_edits_shows_in_the_timeline_and_the_review(shop, agent, open_ui):
    ui = watching(open_ui, shop)
    with asking(agent, "Edit", **an_edit(agent.tree / "shared")) as hook:
        ui.catch_up().press("!", "enter").press("A").sees("1 edits, for this task").press("1")
        assert decision_of(hook) == ALLOW
    assert [rule.task for rule in in_force(shop).rules] == ["a"]
    assert is_allowed_unasked(ui, agent, "Edit", **an_edit(agent.tree / "new.py"))
    ui.resize(160, 45).press("@").sees("allowed by your rule: edits")
    ui.press("f").sees("Allowed by your rules").sees("edit new.py")


def test_making_a_rule_has_the_guards_of_allowing(shop, agent, open_ui, monkeypatch):
    ui = watching(open_ui, shop)
    with asking(agent, command="ls" + "\n" * 60 + "rm x") as hook:
        ui.catch_up().press("!", "enter").press("A")
        assert "Scroll to its end" in ui.dialog
        monkeypatch.setattr(answering, "FIRST_PAUSE", 3600)
        ui.press("escape", "enter").press("space", "space").press("A").press("2")
        assert "Too soon" in ui.dialog and "this command" not in ui.dialog
        assert hook.poll() is None and in_force(shop).rules == []


def test_it_says_why_no_rule_can_cover_a_request(shop, agent, open_ui):
    ui = watching(open_ui, shop)
    with asking(agent, "Edit", **an_edit(agent.tree / "AGENTS.md")) as hook:
        ui.catch_up().press("!", "enter").press("A").sees("settings").press("a")
        assert decision_of(hook) == ALLOW
    assert in_force(shop).rules == []


def test_a_read_only_dashboard_applies_and_drops_no_rule(shop, ruled, open_ui):
    with presence.announced(shop.project), asking(ruled, command="make") as hook:
        ui = open_ui(shop, NARROW, read_only=True).catch_up().command("Rules").sees("✓ make")
        assert "read-only" in ui.press("X") and len(in_force(shop).rules) == 1
        assert not ui.press("escape", "!", "enter").until(lambda: ui.dialog).dialog.count("allow")
        assert hook.poll() is None and "oa-rules" not in [t.name for t in threading.enumerate()]


def test_a_project_in_the_background_is_covered(scratch, shop, ruled, open_ui):
    registry.add(shop.root)
    ui = open_ui(scratch.write(task("z"))).until(lambda: presence.is_watched(shop.project))
    assert is_allowed_unasked(ui, ruled, command="make")


def test_the_bell_rings_only_for_what_a_rule_leaves(shop, ruled, open_ui, monkeypatch):
    write_settings("[notify]\nbell = true\n")
    monkeypatch.setattr(rulefollower, "PATIENCE", 3600)
    ui, rings = watching(open_ui, shop), []
    monkeypatch.setattr(ui.app, "bell", lambda: rings.append(1))
    assert is_allowed_unasked(ui, ruled, command="make")
    asks(ruled, command="make")  # No hook listens, so the rule keeps trying.
    assert "wants to run" in ui.catch_up().sees("wants to run") and rings == []
    monkeypatch.setattr(rulefollower, "PATIENCE", 0)
    ui.until(lambda: rings == [1])
    asks(ruled, command="rm x")
    ui.until(lambda: rings == [1, 1])


def test_the_page_lists_rules_and_drops_them(shop, ruled, open_ui):
    rules.path_of(authority.to_read(shop.project.root, "rules"), "bad").write_text("{")
    ui = open_ui(shop, NARROW).command("Rules").sees("in this project")
    assert "✗ The rule in" in ui and "✓ make" in ui
    ui.press("X").loses("✗").press("X").sees("Nothing is always allowed")
    assert in_force(shop) == ([], {})
