"""Which requests a rule covers, and what answering by one leaves behind."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.answering import allowed, always, answers, rules
from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.observation import END_OF_TURN, MAX_TEXT
from oa_tui.core.sessions.routes import presence
from oa_tui.core.sessions.routes.keys import KeyPresses
from oa_tui.core.sessions.routes.route import unconfirmed
from tests.core.answering.ruled import (
    an_edit,
    asks,
    board_of,
    in_force,
    is_covered,
    leave,
    make_rule,
    working_on,
)
from tests.core.answering.waiting import asking, decision_of
from tests.core.dispatch import shop as shops
from tests.core.workers.crew import refusal
from tests.hooks.driver import Hooked


@pytest.fixture
def shop(tmp_path):
    made = shops.create(tmp_path / "repository")
    with presence.announced(made.project):
        yield made


@pytest.fixture
def first(shop):
    return working_on(shop, "a")


@pytest.fixture
def second(shop):
    return working_on(shop, "c")


def apply(shop, session, request=None):
    request = request or answers.open_request(session)
    return always.apply(shop.store("dev", person=True), board_of(shop), session, request)


class Route:
    carries_reason = False
    serves_rules = True

    def __init__(self, monkeypatch, answer):
        self.answer = answer
        monkeypatch.setattr(catalog.load("claude"), "route", lambda _session: self)

    def can_answer(self, request):
        return True


def test_a_rule_answers_in_another_worktree_and_is_recorded(shop, first, second):
    rule = make_rule(first, command="make SECRET=1")
    for _ in range(2):
        with asking(second, command="make SECRET=1") as hook:
            assert apply(shop, second.session)
            assert decision_of(hook) == {"behavior": "allow"}
    assert second.session.state == "working"
    last = activity.timeline(activity.path_of(shop.project, second.id), 1)[0]
    assert (last.kind, last.text) == ("allowed", "make SECRET=1")
    entry = shop.ledger[-1]
    assert (entry["event"], entry["task"], entry["rule"]) == ("request.allowed", "c", rule.id)
    assert "SECRET" not in shop.project.ledger.read_text()
    shop.project.ledger.unlink()
    assert shop.oa("review", "c")["allowed"] == [{"what": "run make SECRET=1", "times": 2}]
    assert allowed.for_task(shop.project, "a") == []


def test_a_command_is_bound_to_its_words_and_its_place(shop, first, second, monkeypatch):
    make_rule(first, command="make test")
    assert is_covered(second, command="make test")
    assert is_covered(Hooked(shop, session="at-home"), command="make test")
    assert not is_covered(second, command="make test ")
    assert not is_covered(second, command="make test", dangerouslyDisableSandbox=True)
    assert not is_covered(second, "mcp__x__run", command="make test")
    assert not is_covered(second, "AskUserQuestion", questions=[{"question": "make test"}])
    assert not is_covered(second, "ExitPlanMode", plan="make test")
    (second.tree / "web").mkdir()
    assert not is_covered(second, fields={"cwd": str(second.tree / "web")}, command="make test")


def test_a_command_that_runs_elsewhere_is_not_covered(shop, first):
    make_rule(first, "prefix", command="git status")
    other = working_on(shop, "c", "opencode")
    (other.tree / "out").symlink_to(first.tree)

    def covers(*folders):
        return is_covered(other, "bash", {"folders": list(map(str, folders))}, command="git status")

    assert covers() and covers(other.tree)
    assert not any(map(covers, (first.tree, shop.root, other.tree / "out", "..", "/")))
    assert not covers(other.tree, first.tree)


def test_one_command_that_is_asked_for_two_folders_at_once_is_left_to_the_person(shop, first):
    make_rule(first, command="make")
    other = working_on(shop, "c", "opencode")
    asks(other, "bash", {"tool_use_id": "1", "folders": []}, command="make")
    call = {"tool_name": "bash", "tool_input": {"command": "make"}, "tool_use_id": "2"}
    other.send("Notification", **call, folders=[str(shop.root)])
    assert not apply(shop, other.session)


def test_a_prefix_covers_other_plain_arguments(first, second):
    make_rule(first, "prefix", command="git add shared")
    assert is_covered(second, command="git add -A src")
    assert not is_covered(second, command="git add src; ls")
    assert not is_covered(second, command="git commit")


def test_leaving_a_sandbox_takes_a_rule_that_was_made_for_that(shop, first):
    plain, sandboxed = make_rule(first, command="make"), working_on(shop, "c", "codex")
    own = {"transcript_path": str(shop.root.parent / "rollout.jsonl")}
    context = {"type": "turn_context", "payload": {"cwd": str(sandboxed.tree)}}
    (shop.root.parent / "rollout.jsonl").write_text(json.dumps(context) + "\n")
    asked = asks(sandboxed, fields=own, command="make")
    assert always.covering(shop.project, board_of(shop), *asked) is None
    (wider,) = always.deed_of(shop.project, board_of(shop), *asked).rules
    assert wider.words == "make, even outside a sandbox"
    assert wider.includes(plain.model_copy(update={"task": "c"}))


@pytest.mark.parametrize(
    ("details", "is_plain"),
    [({"type": "exec", "command": "make"}, True), ({"type": "sandbox_expansion"}, False)],
)
def test_a_wider_sandbox_is_not_the_plain_command(shop, first, details, is_plain):
    make_rule(first, command="make")
    other = working_on(shop, "c", "gemini")
    other.send("PreToolUse", tool_name="run_shell_command", tool_input={"command": "make"})
    other.send("Notification", details=details)
    asked = other.session, answers.open_request(other.session)
    assert bool(always.covering(shop.project, board_of(shop), *asked)) == is_plain


def test_a_tasks_rule_goes_by_the_worktree_and_not_by_what_a_session_says(shop, first, second):
    make_rule(first, for_task=True, command="make")
    assert is_covered(Hooked(shop, session="next", cwd=str(first.tree)), command="make")
    session, request = asks(second, command="make")
    assert not apply(shop, session.model_copy(update={"task_id": "a"}), request)
    (copy := shop.root.parent / "a").mkdir()
    shop.git("worktree", "add", "-q", str(copy))
    assert not is_covered(Hooked(shop, session="namesake", cwd=str(copy)), command="make")


def test_an_agent_that_is_not_where_its_record_says_gets_no_answer(shop, first, second):
    make_rule(first, for_task=True, command="make")
    with asking(second, command="make") as hook:
        summary = second.session.summary
        moved = summary._replace(place=summary.place._replace(cwd=str(first.tree)))
        error = refusal(apply, shop, second.session.model_copy(update={"summary": moved}))
        assert error["check"] == "request_gone" and hook.poll() is None
    assert allowed.for_task(shop.project, "a") == []


def test_a_tasks_rule_lasts_through_its_review_and_ends_with_it(shop, first):
    make_rule(first, for_task=True, command="make")
    kept = make_rule(first, command="ls")
    leave(first)
    (first.tree / "work").touch()
    shop.oa("close", "a", cwd=first.tree)
    shop.oa("review", "a", "--send-back", "Again")
    assert len(in_force(shop).rules) == 2
    shop.oa("close", "a", cwd=first.tree)
    shop.oa("review", "a")
    shop.oa("review", "a", "--accept")
    assert [rule.id for rule in in_force(shop).rules] == [kept.id]
    shop.oa("reopen", "a")
    assert [rule.id for rule in in_force(shop).rules] == [kept.id]
    rules.forget_ended(shop.project, board_of(shop))
    assert len(rules.version(shop.project)) == 1


def test_a_rule_for_edits_holds_only_in_the_agents_own_task_worktree(shop, first, second):
    make_rule(first, "edits", tool="Edit", **an_edit(first.tree / "shared"))
    assert is_covered(second, "Edit", **an_edit(second.tree / "src/new.py"))
    assert not is_covered(second, "Edit", **an_edit(first.tree / "shared"))
    assert not is_covered(second, "Edit", **an_edit(second.tree / "shared"), mode="777")
    assert not is_covered(second, command="ls")
    assert not is_covered(Hooked(shop, session="at-home"), "Edit", **an_edit(shop.root / "shared"))


def test_every_file_of_a_patch_counts(shop, first):
    make_rule(first, "edits", tool="Edit", **an_edit(first.tree / "shared"))
    other, diff = working_on(shop, "c", "opencode"), "@@\n+a\n\nIndex: b\n@@\n+b"
    patch = {"diff": diff, "folders": []}
    assert is_covered(other, "edit", patch, prompt="a.py, src/b.py")
    for names in ("a.py, opencode.jsonc", "a.py, ../a/shared", "a, b/c, d"):
        assert not is_covered(other, "edit", patch, prompt=names)


def test_what_cannot_be_shown_whole_is_not_answered(shop, first, monkeypatch):
    make_rule(first, "edits", tool="Edit", **an_edit(first.tree / "shared"))
    Route(monkeypatch, lambda *_: pytest.fail("It was answered."))
    for given in ({}, {"content": "x\n" * MAX_TEXT}):
        assert not apply(shop, *asks(first, "Write", file_path=str(first.tree / "new"), **given))


def test_a_route_that_cannot_check_enough_takes_no_rule(shop, first, monkeypatch):
    make_rule(first, command="make")
    Route(monkeypatch, lambda *_: pytest.fail("It was answered.")).serves_rules = False
    asked = asks(first, command="make")
    assert "does not show where" in refusal(apply, shop, *asked)["reason"]
    assert refusal(always.offer, shop.project, board_of(shop), *asked)["check"] == "no_rule"
    asked = asks(first, fields={"tool_use_id": END_OF_TURN}, command="make")
    assert "does not show where" in refusal(apply, shop, *asked)["reason"]


def test_two_dashboards_answer_once(shop, first, monkeypatch):
    make_rule(first, command="make")
    heard, both_are_in = [], threading.Barrier(2)

    def answer(*_):
        heard.append(1)
        with pytest.raises(threading.BrokenBarrierError):
            both_are_in.wait(0.3)

    Route(monkeypatch, answer)
    asked = asks(first, command="make")
    with ThreadPoolExecutor(2) as threads:
        tries = [threads.submit(apply, shop, *asked) for _ in range(2)]
    assert {type(each.exception()) for each in tries} == {type(None), OaError}
    assert heard == [1] and allowed.for_task(shop.project, "a") == [("run make", 1)]


def test_the_next_answer_by_keys_waits_for_the_last_dialog_to_go(shop, first, monkeypatch):
    make_rule(first, command="make")
    route, states = KeyPresses("", catalog.load("gemini").screen_reader()), []
    route.can_answer = route.answer = lambda *_: True
    route.wait_until_gone = lambda _: states.append(first.session.state)
    monkeypatch.setattr(catalog.load("claude"), "route", lambda _session: route)
    assert apply(shop, *asks(first, command="make")) and states == ["working"]


def test_an_answer_that_may_have_counted_is_in_the_review(shop, first, monkeypatch):
    def answer(*_):
        raise unconfirmed("It has not said.")

    make_rule(first, command="make")
    Route(monkeypatch, answer)
    assert apply(shop, *asks(first, command="make"))
    assert allowed.for_task(shop.project, "a") == [("run make", 1)]


def test_no_rule_is_kept_for_an_agent_or_for_a_request_that_has_gone(shop, first):
    with asking(first, command="make"):
        session = first.session
        request = answers.open_request(session)
        (rule,) = always.offer(shop.project, board_of(shop), session, request).rules
        error = refusal(always.allow_always, shop.store("claude"), session, request, rule)
        assert error["check"] == "person_only"
        first.tool("Bash", {"command": "make"})
        person = shop.store("dev", person=True)
        assert refusal(always.allow_always, person, session, request, rule)
    assert in_force(shop) == ([], {})


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:20],
        lambda text: "[]",
        lambda text: text.replace('"task": "a"', '"task": ""'),
        lambda text: text.replace('"task": "a",', ""),
        lambda text: text.replace("{", '{"until": "noon",'),
    ],
    ids=["cut", "list", "widened", "field-lost", "field-unknown"],
)
def test_a_rule_that_cannot_be_read_allows_nothing_and_says_so(shop, first, damage):
    rule = make_rule(first, for_task=True, command="make")
    path = rules.path_of(authority.to_read(shop.project.root, "rules"), rule.id)
    path.write_text(damage(path.read_text()))
    assert not is_covered(first, command="make")
    error = in_force(shop).damaged[rule.id]
    assert str(path) in error.reason and f"--remove {rule.id}" in error.remediation
