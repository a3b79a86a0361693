"""The hooks of Claude Code that wait for the dashboard: for an answer, or for a message.

Each gives up, saying nothing, as soon as it has no more reason to wait.
"""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents import payloads
from oa_tui.core.agents.agent import HookResult
from oa_tui.core.agents.claude import plans
from oa_tui.core.agents.wiring import Hooks
from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import lock
from oa_tui.core.base.files.disk import Cached
from oa_tui.core.base.processes import Process
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, recorder
from oa_tui.core.sessions.observation import Json, Observation, Signal
from oa_tui.core.sessions.reply import length
from oa_tui.core.sessions.routes import mailbox, presence
from oa_tui.core.sessions.summary import Summary

ANSWER_WAIT, MESSAGE_WAIT = 600, 86400
"""The timeouts of these hooks, in seconds."""
_POLL = 0.1
_QUICK_POLL, _QUICK_SECONDS = 0.02, 2.0
"""A hook looks more often at first, when a rule's answer would come."""
_HEADLESS_OPTION = r"-[a-z]*p[a-z]*|--(print|input-format|output-format)(=.*)?"
_OTHER_HOOKS = 10.0
"""The hook that records an event runs beside these, and takes at most this many seconds."""
_LAST_LISTENER = 2.0
"""The hook of the last turn sees that it is over within this many seconds."""
_WAKE = 2
"""The exit status with which a background hook wakes Claude Code."""


def hooks(usual: Hooks) -> list[Hooks]:
    """Returns these hooks as set-up writes them, given the ones that only record."""
    waiting = usual._replace(purpose="answers", option="--wait")
    hook = usual.hook | {"command": f"{usual.hook['command']} --wait"}
    return [
        waiting._replace(events={"PermissionRequest": None}, hook=hook | {"timeout": ANSWER_WAIT}),
        waiting._replace(
            events={"Stop": None, "Interrupt": None, "Notification": "idle_prompt"},
            hook=hook | {"timeout": MESSAGE_WAIT, "asyncRewake": True},
        ),
    ]


def has_a_screen(claude: Process) -> bool:
    """Whether this Claude Code runs its own terminal screen. Any other would wait for the hook."""
    is_headless = any(re.fullmatch(_HEADLESS_OPTION, word) for word in claude.words[1:])
    is_hosted = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") != "cli"
    is_unattended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    return not (is_headless or is_hosted or is_unattended)


def run(project: Project, signal: Signal, payload: Json) -> HookResult:
    """Waits for the answer to a request, or after a turn for a message."""
    if signal.parent:  # A background subagent's dialog is not shown until its hooks have ended.
        return HookResult()
    if signal.seen.kind == "request":
        if reply := _await_answer(project, signal, payload):
            return HookResult(stdout=json.dumps(reply))
    elif message := _await_message(project, signal):
        return HookResult(stderr=message, status=_WAKE)
    return HookResult()


def _await_answer(project: Project, signal: Signal, payload: Json) -> Json | None:
    """Waits while a dashboard is open and the request is too. Returns the hook's output."""
    session_id, shown = signal.session, mailbox.describe(signal.seen)
    log = Cached(activity.path_of(project, session_id), activity.read)

    def claimed() -> Observation | None:
        """Two requests can look the same, and each has a hook, so each hook takes one."""
        requests = [r for r in log.get().summary.requests if mailbox.describe(r) == shown]
        for request in sorted(requests, key=lambda r: abs(r.at - signal.seen.at)):
            is_recent = abs(request.at - signal.seen.at) < _OTHER_HOOKS
            if is_recent and mailbox.create(mailbox.folder_of(session_id, request)):
                return request
        return None

    if not presence.is_watched(project):
        return None
    if not (request := processes.wait_until(claimed, _OTHER_HOOKS, _QUICK_POLL)):
        return None
    order = _listen(
        mailbox.folder_of(session_id, request),
        lambda order: order["shown"] in (shown, shown | {"cwd": payloads.text(payload, "cwd")}),
        lambda: request in log.get().summary.requests and presence.is_watched(project),
        log.get().summary,
        ANSWER_WAIT,
    )
    if order is None:
        return None
    decision = _decision(order, request, payload)
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def _decision(order: Json, request: Observation, payload: Json) -> Json:
    """Returns a person's answer in Claude Code's terms."""
    if order["verdict"] == "refuse":
        return {"behavior": "deny", "message": order["reason"] or "The user refused this."}
    if order["verdict"] == "allow":
        return {"behavior": "allow"}
    given, chosen = payload["tool_input"], request.options[order["option"]]
    if request.tool == plans.TOOL:
        return plans.decision(chosen, given)
    return {"behavior": "allow", "updatedInput": given | {"answers": {request.text: chosen}}}


def _await_message(project: Project, signal: Signal) -> str | None:
    """Waits in the background after a turn, until the next. Returns a message to wake it with."""
    log = Cached(activity.path_of(project, signal.session), activity.read)

    def is_idle() -> bool:
        return log.get().summary.turn in ("idle", "stalled")

    if not processes.wait_until(is_idle, _OTHER_HOOKS, _POLL):
        return None
    folder = mailbox.folder_of(signal.session)
    order = None
    # Several events start this hook. One listens, and the others give up.
    with suppress(OaError), lock.passing(mailbox.lock_of(folder), _LAST_LISTENER):
        order = _listen(
            folder, lambda order: "wake" in order, is_idle, log.get().summary, MESSAGE_WAIT
        )
    if order is None:
        return None
    # No hook reports the turn that this begins, so it is recorded here, with the receipt.
    prompt = Observation("prompt", time.time(), text=payloads.note(order["wake"]))
    limits = signal.limits._replace(reply=signal.limits.reply - length(order["wake"]))
    woken = Signal(signal.agent, signal.session, prompt, can_listen=True, limits=limits)
    return "\n\n".join(filter(None, [order["wake"], recorder.record(project, woken).message]))


def _listen(
    folder: Path,
    fits: Callable[[Json], bool],
    is_wanted: Callable[[], bool],
    summary: Summary,
    timeout: float,
) -> Json | None:
    """Returns the first order that fits. It closes the mailbox before the hook's time is up."""
    began = time.time()
    give_up = began + timeout - 2 * _OTHER_HOOKS
    with mailbox.listening(folder):
        while is_wanted() and processes.is_alive(summary.place.runner) is not False:
            if order := mailbox.next_order(folder, fits):
                return order
            if time.time() > give_up:
                return None
            time.sleep(_QUICK_POLL if time.time() < began + _QUICK_SECONDS else _POLL)
    return None
