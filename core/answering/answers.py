"""Gives a person's answer to the request that an agent waits on. Only the dashboard calls this."""

import time

from oa_tui.core.answering import routes
from oa_tui.core.answering.route import Answer, no_longer_asked, unreachable
from oa_tui.core.commands import messages
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.project import Project
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import END_OF_TURN, MAX_TEXT, Observation
from oa_tui.core.store import Store

_LOCK_WAIT = 2.0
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


def obstacle(session: LiveSession, request: Observation) -> str:
    """Returns why a request has to be answered in the agent's own screen, if it has."""
    if request.call == END_OF_TURN:
        return ""
    if not request.text:
        return "The agent has not said what it asks."
    if len(request.text) >= MAX_TEXT:
        return "It is too long to show whole."
    if request.asks == "question" and not request.options:
        return "It is not one question with a list of options."
    route = routes.to(session, request)
    if route is None and session.source == "claude":
        return "Claude Code takes answers from here after `oa setup claude --answers`."
    if route is None or not route.can_answer(request):
        return "There is no safe way to answer this from here."
    return ""


def give(store: Store, session: LiveSession, request: Observation, answer: Answer) -> None:
    """Answers that very request, or raises OaError having sent nothing."""
    if not store.actor.person:
        reason = "Only a person at the dashboard answers an agent."
        raise OaError("permission_denied", reason, "Open `oa`.", check="person_only")
    if (answer.verdict == "choose") != (request.asks == "question"):
        raise invalid("That answer does not fit the request.", "Choose one that is offered.")
    if not _is_open(store.project, session, request):
        raise no_longer_asked()
    follows = ""
    if request.call == END_OF_TURN:
        follows = request.options[answer.option]
    else:
        route = routes.to(session, request)
        if (cause := obstacle(session, request)) or route is None:
            raise unreachable(cause)
        route.answer(request, answer)
        if answer.reason and not route.carries_reason:
            follows = f"I refused your last request. {answer.reason}"
    _mark_answered(store.project, session, request)

    def note(draft: Draft) -> None:
        # The ledger is shared, and a command can hold secrets, so this does not quote it.
        draft.note(
            "session.answered", f"{_DONE[answer.verdict]} of {session.name}", session.task_id
        )
        if follows:
            messages.send(draft, session.session_id, follows)

    if request.call == END_OF_TURN:
        store.apply(note)
        return
    try:
        Store(store.project, store.actor, wait=_LOCK_WAIT).apply(note)
    except OaError as error:
        # The agent has its answer, so a line missing from the ledger is no failure.
        if follows:
            reason = "It is refused, but your reason could not be saved."
            raise OaError(error.error, reason, f"Send it as a message: {answer.reason}") from error


def _is_open(project: Project, session: LiveSession, request: Observation) -> bool:
    return request in activity.read(activity.path_of(project, session.session_id)).summary.requests


def _mark_answered(project: Project, session: LiveSession, request: Observation) -> None:
    """Most agents fire no hook until an allowed command has ended."""
    if request.call == END_OF_TURN:
        return  # The prompt that carries the answer closes it.
    with activity.locked(project, session.session_id):
        log = activity.read(path := activity.path_of(project, session.session_id))
        if request in log.summary.requests:
            answered = request._replace(
                kind="answered", at=time.time(), asks="", text="", options=()
            )
            activity.append(path, log, answered)
