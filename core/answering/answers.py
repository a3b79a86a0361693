"""Gives a person's answer to the request that an agent waits on. Only the dashboard calls this."""

import time

from oa_tui.core.agents import catalog
from oa_tui.core.answering.waking import route_to
from oa_tui.core.base import authority, clock
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import lock
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import END_OF_TURN, MAX_TEXT, Observation
from oa_tui.core.sessions.routes.keys import KeyPresses
from oa_tui.core.sessions.routes.route import Decision, Route, no_longer_asked, unreachable
from oa_tui.core.sessions.status import asking_of
from oa_tui.core.store.commands import messages, sessions
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store

_LOCK_WAIT = 2.0
_TURN_TO_ANSWER = 30.0
_DONE = {
    "allow": "allowed a request",
    "refuse": "refused a request",
    "choose": "answered a question",
}


def open_request(session: LiveSession) -> Observation | None:
    """Returns the request that a session waits on."""
    if session.status.asking is None:
        return None
    return next((r for r in session.summary.requests if r.at == session.status.since), None)


def obstacle(session: LiveSession, request: Observation, *, by_rule: bool = False) -> str:
    """Returns why a request cannot be answered from here, if it cannot."""
    if request.call == END_OF_TURN:
        return ""
    return _obstacle_on(route_to(session, request), session, request, by_rule)


def _obstacle_on(
    route: Route | None, session: LiveSession, request: Observation, by_rule: bool
) -> str:
    if cause := why_not_whole(session, request):
        return cause
    if request.asks == "question" and not request.options:
        return "It is not one choice from a list."
    if route is None and (agent := catalog.find(session.source)):
        return agent.without_route
    if route is None or not route.can_answer(request):
        return "There is no safe way to answer this from here."
    if by_rule and not route.serves_rules:
        return "Its screen does not show where a command runs."
    return ""


def why_not_whole(session: LiveSession, request: Observation) -> str:
    """Returns why oa cannot show all of a request, if it cannot."""
    if not request.text:
        return "What it asks is not known."
    if max(len(request.text), len(request.diff)) >= MAX_TEXT:
        return "It is too long to show whole."
    if asking_of(request, catalog.tools_of(session.source)).is_an_edit and not request.diff:
        return "What it would change is not known."
    return ""


def give(store: Store, session: LiveSession, request: Observation, answer: Decision) -> None:
    """Answers that very request, or raises OaError having sent nothing."""
    if request.call == END_OF_TURN:
        _require_fitting(store, session, request, answer)
        store.apply(_reply, session, request, request.options[answer.option])
        return
    route = send(store, session, request, answer)
    reason = "" if route.carries_reason else answer.reason
    try:
        Store(store.project, store.actor, wait=_LOCK_WAIT).apply(_note, session, answer, reason)
    except OaError as error:
        # The agent has its answer, so a line missing from the ledger is no failure.
        if reason:
            words = "It is refused, but your reason could not be saved."
            raise OaError(error.error, words, f"Send it as a message: {reason}") from error


def send(store: Store, session: LiveSession, request: Observation, answer: Decision) -> Route:
    """Gives an answer as `give` does, but notes nothing in the ledger. Returns its route."""
    # Two dashboards, or a key and a rule, may answer at once. The later one finds it answered.
    turn = authority.state_folder() / "answering" / file_name(session.session_id, ".lock")
    with lock.passing(turn, _TURN_TO_ANSWER):
        _require_fitting(store, session, request, answer)
        route = route_to(session, request)
        if (cause := _obstacle_on(route, session, request, bool(answer.folder))) or route is None:
            raise unreachable(cause)
        route.answer(request, answer)
        _mark_answered(store.project, session, request)
        if answer.folder and isinstance(route, KeyPresses):  # Unlike a person, a rule has no pause.
            route.wait_until_gone(request)
    return route


def _require_fitting(
    store: Store, session: LiveSession, request: Observation, answer: Decision
) -> None:
    if not store.actor.person:
        reason = "Only a person at the dashboard answers an agent."
        raise OaError("permission_denied", reason, "Open `oa`.", check="person_only")
    if (answer.verdict == "choose") != (request.asks == "question"):
        raise invalid("That answer does not fit the request.", "Choose one that is offered.")
    if not _is_open(store.project, session, request):
        raise no_longer_asked()


def _reply(draft: Draft, session: LiveSession, request: Observation, option: str) -> None:
    """Answers a question that ended a turn. It then needs no one, and cannot be answered again."""
    stored = draft.session(session.session_id)
    if stored is None or clock.seconds(stored.dismissed_at) >= request.at:
        raise no_longer_asked()
    sessions.dismiss(draft, session.session_id)
    messages.send(draft, session.session_id, option)


def _note(draft: Draft, session: LiveSession, answer: Decision, reason: str) -> None:
    """Notes the answer in the ledger. That is shared, so it omits the command and its secrets."""
    draft.note("session.answered", f"{_DONE[answer.verdict]} of {session.name}", session.task_id)
    if reason:
        messages.send(draft, session.session_id, f"I refused your last request. {reason}")


def _is_open(project: Project, session: LiveSession, request: Observation) -> bool:
    return request in activity.read(activity.path_of(project, session.session_id)).summary.requests


def _mark_answered(project: Project, session: LiveSession, request: Observation) -> None:
    """Records the answer, since most agents fire no hook until an allowed command has ended."""
    with activity.locked(project, session.session_id):
        log = activity.read(path := activity.path_of(project, session.session_id))
        if request in log.summary.requests:
            answered = request._replace(
                kind="answered", at=time.time(), text="", diff="", options=(), meanings=()
            )
            activity.append(path, log, answered)
