"""The two hooks of Claude Code that wait for the dashboard. `oa setup claude --answers` adds them.

Each gives up, saying nothing, as soon as it has no more reason to wait.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from oa_tui.core.agents import payloads
from oa_tui.core.agents.agent import HookResult
from oa_tui.core.base import processes
from oa_tui.core.base.files.disk import Cached
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, recorder
from oa_tui.core.sessions.observation import Json, Observation, Signal
from oa_tui.core.sessions.routes import mailbox, presence
from oa_tui.core.sessions.summary import Summary

T = TypeVar("T")

_POLL = 0.1
_OTHER_HOOKS = 10.0
"""The hook that records an event runs beside these, and takes at most this many seconds."""
_WAKE = 2
"""The exit status with which a background hook wakes Claude Code."""


def run(project: Project, signal: Signal, payload: Json) -> HookResult:
    """Waits for the answer to a request, or after a turn for a message."""
    if signal.seen.kind == "request":
        if reply := _await_answer(project, signal, payload):
            return HookResult(stdout=json.dumps(reply))
    elif message := _await_message(project, signal):
        return HookResult(stderr=message, status=_WAKE)
    return HookResult()


def _await_answer(project: Project, signal: Signal, payload: Json) -> Json | None:
    """Waits while a dashboard is open and the request is too. Returns the hook's output."""
    session_id, shown = signal.parent or signal.session, mailbox.describe(signal.seen)
    log = Cached(activity.path_of(project, session_id), activity.read)

    def claimed() -> Observation | None:
        """Two requests can look the same, and each has a hook, so each hook takes one."""
        requests = [r for r in log.get().summary.requests if mailbox.describe(r) == shown]
        for request in sorted(requests, key=lambda r: abs(r.at - signal.seen.at)):
            is_recent = abs(request.at - signal.seen.at) < _OTHER_HOOKS
            if is_recent and mailbox.create(mailbox.folder_of(session_id, request)):
                return request
        return None

    if not presence.is_watched(project) or not (request := _poll(claimed)):
        return None
    order = _listen(
        mailbox.folder_of(session_id, request),
        lambda order: order["shown"] == shown,
        lambda: request in log.get().summary.requests and presence.is_watched(project),
        log.get().summary,
    )
    if order is None:
        return None
    decision: Json = {"behavior": "deny" if order["verdict"] == "refuse" else "allow"}
    if order["verdict"] == "refuse":
        decision["message"] = order["reason"] or "The user refused this."
    elif order["verdict"] == "choose":
        answers = {request.text: request.options[order["option"]]}
        decision["updatedInput"] = payload["tool_input"] | {"answers": answers}
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def _await_message(project: Project, signal: Signal) -> str | None:
    """Waits in the background after a turn, until the next. Returns a message to wake it with."""
    log = Cached(activity.path_of(project, signal.session), activity.read)

    def is_idle() -> bool:
        return log.get().summary.turn in ("idle", "stalled")

    if not _poll(is_idle):
        return None
    folder = mailbox.folder_of(signal.session)
    order = _listen(folder, lambda order: "wake" in order, is_idle, log.get().summary)
    if order is None:
        return None
    # No hook reports the turn that this begins, so it is recorded here, with the receipt.
    prompt = Observation("prompt", time.time(), text=payloads.note(order["wake"]))
    more = recorder.record(project, Signal("claude", signal.session, prompt, can_listen=True))
    return "\n\n".join(filter(None, [order["wake"], more.message]))


def _poll(look: Callable[[], T]) -> T | None:
    """Looks until it finds something. Returns None once the recording hook has had its time."""
    give_up = time.monotonic() + _OTHER_HOOKS
    while not (found := look()):
        if time.monotonic() > give_up:
            return None
        time.sleep(_POLL)
    return found


def _listen(
    folder: Path, fits: Callable[[Json], bool], is_wanted: Callable[[], bool], summary: Summary
) -> Json | None:
    with mailbox.listening(folder):
        while is_wanted() and processes.is_alive(summary.place.runner) is not False:
            if order := mailbox.next_order(folder, fits):
                return order
            time.sleep(_POLL)
    return None
