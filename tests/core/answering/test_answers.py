"""Which requests can be answered from here, and what an answer leaves behind."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.answering import answers
from oa_tui.core.base import clock
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.observation import END_OF_TURN, MAX_TEXT, Observation
from oa_tui.core.sessions.routes.route import Decision
from oa_tui.core.storage import commit
from tests.core.workers.crew import refusal

NO_WAY = "There is no safe way to answer this from here."
PERMISSION = Observation("request", asks="permission", tool="Bash", text="make")
EDIT = PERMISSION._replace(tool="Edit", text="a.py", diff="+new")
QUESTION = Observation("request", asks="question", text="Which?", options=("Red", "Blue"))


@dataclass
class Listener:
    """A route such as any agent's package may give. It keeps the answers that it gets."""

    carries_reason: bool = False
    heard: list = field(default_factory=list)

    def can_answer(self, request):
        return request.tool != "Unreadable"

    def answer(self, request, answer):
        self.heard.append((request.text, answer.verdict))


@pytest.fixture
def route(monkeypatch):
    listener = Listener()
    monkeypatch.setattr(catalog.load("claude"), "route", lambda _session: listener)
    return listener


@pytest.fixture
def person(scratch):
    return scratch.store("dev", person=True)


def asks(claude, command="make", **fields):
    claude.send("PermissionRequest", tool_name="Bash", tool_input={"command": command}, **fields)
    return claude.session, claude.session.summary.requests[-1]


def asks_in_plain_words(claude):
    claude.send("Stop", last_assistant_message="Which one?\n1. Red\n2. Blue")
    return claude.session, answers.open_request(claude.session)


def messages(claude):
    return [message.text for message in claude.session.messages]


def test_the_open_request_is_the_one_that_the_session_shows(claude):
    assert answers.open_request(claude.session) is None
    asks(claude, "first", agent_id="a1")
    session, second = asks(claude, "second", agent_id="a2")
    assert answers.open_request(session).text == "first"

    def open_request(**status):
        changed = session.status._replace(**status)
        return answers.open_request(session.model_copy(update={"status": changed}))

    assert (open_request(since=second.at), open_request(asking=None)) == (second, None)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        (PERMISSION, ""),
        (QUESTION, ""),
        (PERMISSION._replace(text="x" * (MAX_TEXT - 1)), ""),
        (PERMISSION._replace(text="x" * MAX_TEXT), "It is too long to show whole."),
        (PERMISSION._replace(text="x" * (MAX_TEXT + 1)), "It is too long to show whole."),
        (PERMISSION._replace(text=""), "What it asks is not known."),
        (EDIT, ""),
        (EDIT._replace(diff=""), "What it would change is not known."),
        (EDIT._replace(diff="x" * MAX_TEXT), "It is too long to show whole."),
        (PERMISSION._replace(tool="Unreadable"), NO_WAY),
        (QUESTION._replace(options=()), "It is not one choice from a list."),
        (QUESTION._replace(options=(), call=END_OF_TURN), ""),
    ],
)
def test_only_what_can_be_shown_and_checked_is_answered_from_here(claude, route, asked, words):
    assert answers.obstacle(claude.session, asked) == words


def test_without_a_route_a_known_agent_says_why(claude, person):
    session, request = asks(claude)
    error = refusal(answers.give, person, session, request, Decision("allow"))
    assert error["reason"] == catalog.load("claude").without_route != NO_WAY
    assert answers.obstacle(session.model_copy(update={"source": "unknown"}), request) == NO_WAY


def test_nothing_is_sent_past_an_obstacle(claude, route, person):
    error = refusal(answers.give, person, *asks(claude, "x" * MAX_TEXT), Decision("allow"))
    assert "too long" in error["reason"] and route.heard == []


def test_the_route_that_is_checked_is_the_one_that_would_be_used(
    claude, route, person, monkeypatch
):
    routes = iter([None, route])
    monkeypatch.setattr(answers, "route_to", lambda *_: next(routes))
    error = refusal(answers.give, person, *asks(claude), Decision("allow"))
    assert error["reason"] == catalog.load("claude").without_route


def test_an_answer_has_to_fit_the_request(claude, route, person):
    assert "not fit" in refusal(answers.give, person, *asks(claude), Decision("choose"))["reason"]
    question = asks_in_plain_words(claude)
    assert "not fit" in refusal(answers.give, person, *question, Decision("allow"))["reason"]
    assert route.heard == messages(claude) == []


def test_a_request_is_answered_once_and_only_by_a_person(scratch, claude, route, person):
    answer = *asks(claude), Decision("allow")
    assert refusal(answers.give, scratch.store("dev"), *answer)["check"] == "person_only"
    answers.give(person, *answer)
    assert refusal(answers.give, person, *answer)["check"] == "request_gone"
    assert route.heard == [("make", "allow")] and messages(claude) == []


def test_an_answer_that_a_hook_has_reported_is_not_recorded_again(scratch, claude, route, person):
    route.answer = lambda *_: claude.tool("Bash", {"command": "make"})
    answers.give(person, *asks(claude), Decision("allow"))
    seen = activity.timeline(activity.path_of(scratch.project, claude.id), 100)
    assert "answered" not in [each.kind for each in seen]


@pytest.mark.parametrize(
    ("is_carried", "sent"), [(True, []), (False, ["I refused your last request. Use just"])]
)
def test_a_reason_that_the_route_cannot_carry_follows_as_a_message(
    claude, route, person, is_carried, sent
):
    route.carries_reason = is_carried
    answers.give(person, *asks(claude), Decision("refuse", "Use just"))
    assert messages(claude) == sent


def test_a_held_board_fails_an_answer_only_if_its_reason_is_lost(
    scratch, claude, route, person, monkeypatch
):
    monkeypatch.setattr(answers, "_LOCK_WAIT", 0)
    first, second = asks(claude, "one", agent_id="a1"), asks(claude, "two", agent_id="a2")
    with commit.board_locked(scratch.project, 1):
        answers.give(person, *first, Decision("refuse"))
        error = refusal(answers.give, person, *second, Decision("refuse", "Use just"))
    assert "Use just" in error["remediation"] and len(route.heard) == 2


def test_a_question_in_plain_words_is_answered_by_a_message(claude, person):
    answers.give(person, *asks_in_plain_words(claude), Decision("choose", option=1))
    assert messages(claude) == ["Blue"]


@pytest.mark.parametrize("later", [0, 1])
def test_a_question_that_was_dismissed_takes_no_answer(scratch, claude, person, monkeypatch, later):
    now = int(time.time()) + 1
    with monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: float(now))
        question = asks_in_plain_words(claude)
    dismissed = {"dismissedAt": clock.iso(datetime.fromtimestamp(now + later, UTC))}
    person.apply(lambda draft: draft.note_on_session(claude.id, dismissed))
    assert refusal(answers.give, person, *question, Decision("choose"))["check"] == "request_gone"


def test_a_question_of_a_session_that_was_deleted_takes_no_answer(scratch, claude, person):
    question = asks_in_plain_words(claude)
    (scratch.project.todos / "s1.json").unlink()
    assert refusal(answers.give, person, *question, Decision("choose"))["check"] == "request_gone"
