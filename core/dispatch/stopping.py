"""Interrupts an agent's turn, or ends the agent. Its task, worktree and steps stay."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress

from oa_tui.core.agents import catalog
from oa_tui.core.base import clock, processes
from oa_tui.core.base.errors import OaError, conflict, denied, invalid
from oa_tui.core.base.processes import Process
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions import activity, launches, ownprocesses
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.store import person
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store

INTERRUPTED, STOPPED = "session.interrupted", "session.stopped"
_TIME_TO_OBEY = 10.0
_TIME_TO_QUIT = 2.0
"""The seconds that processes get to end once they are asked to."""
_IN_ITS_PANE = "Quit it in its own screen."
_ONLY_IN_ITS_PANE = "Interrupt or quit it in its own screen."
_INSTEAD_OF_INTERRUPTING = "Interrupt it in its own screen, or stop it."


def interrupt(store: Store, session_id: str) -> LiveSession:
    """Ends a session's turn, and returns the session once it is at its prompt."""
    person.require(store.reader, store.actor, "interrupt an agent")
    snapshot = take_snapshot(store.reader)
    session = _running(snapshot, session_id)
    if session.state == "waiting" and not session.is_at_its_prompt:
        reason = f"{session.name} waits for an answer, and an interrupt must not pass for one."
        raise conflict(reason, "Refuse its request, or stop it.", check="is_asking")
    if session.state != "working":
        raise conflict(f"{session.name} is not in a turn.", "Send it a message.", check="no_turn")
    if (agent := catalog.find(session.source)) is None or not session.has_hooks:
        reason = f"No hook reports {session.name}, so oa cannot tell when a key would be safe."
        raise invalid(reason, _INSTEAD_OF_INTERRUPTING, check="no_route")
    try:
        with catalog.blaming(agent.name):
            agent.interrupt(session)
    except OaError as error:
        if error.check != "no_route":
            raise
        reason = f"{session.name} was not interrupted. {error.reason}"
        if _is_shared(snapshot, session, set(session.summary.place.processes)):
            raise OaError(error.error, reason, _ONLY_IN_ITS_PANE, check="process_shared") from None
        raise OaError(error.error, reason, _INSTEAD_OF_INTERRUPTING, check=error.check) from None

    def once_it_has_obeyed() -> LiveSession | None:
        now = take_snapshot(store.reader).sessions.get(session_id, session)
        return now if now.state != "working" or _has_a_new_turn(session, now) else None

    if (after := processes.wait_until(once_it_has_obeyed, _TIME_TO_OBEY, 0.1)) is None:
        reason = f"{session.name} was interrupted, but its turn has not ended."
        raise OaError("timeout", reason, "It may be hung: restart it, or stop it.", check="hung")
    store.apply(_note_interrupted, session, _task_id_of(snapshot, session))
    return after


def _task_id_of(snapshot: Snapshot, session: LiveSession) -> str | None:
    """Names a session's task, of which its own file says nothing once it has handed that in."""
    task = snapshot.task_behind(session)
    return task.id if task else session.task_id


def _note_interrupted(draft: Draft, session: LiveSession, task_id: str | None) -> None:
    """Has it told of its task again, as an agent may forget a prompt that it had not answered."""
    draft.note_on_session(session.session_id, {"greeted": None})
    draft.note(INTERRUPTED, f"interrupted {session.name}", task_id)


def _has_a_new_turn(before: LiveSession, now: LiveSession) -> bool:
    """Whether a message that was waiting has woken it again already."""
    return now.summary.since > before.summary.since


def stop(store: Store, session_id: str, *, launched_for: str | None = None) -> LiveSession:
    """Ends a session's agent and the commands that it runs. Returns the session as it was.

    A caller that no person has shown the session to gives `launched_for`. Only what oa started for
    that task is ended then, as an agent could have any session seem to hold a task.
    """
    person.require(store.reader, store.actor, "stop an agent")
    snapshot = take_snapshot(store.reader)
    session = _running(snapshot, session_id)
    held = snapshot.task_of(session)
    task_id = launched_for or (held.id if held else None)
    running = launch_of(snapshot, session, task_id) if task_id else None
    own = _processes_of(snapshot, session, running, only_the_launch=launched_for is not None)
    if session.state == "working" and (agent := catalog.find(session.source)):
        with suppress(OaError):  # Otherwise it may take one more step while it quits.
            catalog.ask(agent, lambda each: each.interrupt(session))
    end_in_server(store, session)
    if task_id and running:
        _disown(store, task_id, running)
    _end(own)
    store.apply(_note_stopped, session, _task_id_of(snapshot, session))
    _see_it_ended(store, session)
    return session


def _see_it_ended(store: Store, session: LiveSession) -> None:
    """Records the end, as a killed agent runs no hook, and waits until a snapshot shows it."""
    key = session.session_id
    if session.has_hooks:
        with activity.locked(store.project, key):
            log = activity.path_of(store.project, key)
            activity.append(
                log, activity.read(log), Observation("end", time.time(), text="stopped")
            )

    def has_ended() -> bool:
        now = take_snapshot(store.reader).sessions.get(key)
        return now is None or now.state == "ended"

    processes.wait_until(has_ended, _TIME_TO_QUIT, 0.1)


def end_in_server(store: Store, session: LiveSession) -> None:
    """Ends a turn that runs in a server, and so would go on with no screen."""
    if agent := catalog.find(session.source):
        try:
            with catalog.blaming(agent.name):
                agent.end_in_server(session)
        except OaError as error:
            store.warn(f"Its turn may go on in {agent.name}'s server. {error.reason}")


def stop_former_agent(store: Store, task_id: str) -> None:
    """Ends the agent that oa started for a task which it no longer holds, if that is idle."""
    snapshot = take_snapshot(store.reader)
    if (session := former_agent(snapshot, task_id)) and session.is_at_its_prompt:
        stop(store, session.session_id, launched_for=task_id)


def former_agent(snapshot: Snapshot, task_id: str) -> LiveSession | None:
    """Returns the session of the agent that oa started for a task, if it lives and holds none."""
    running = tickets.last_running(snapshot.project, task_id)
    if running is None or not processes.is_alive(running.agent):
        return None
    living = (each for each in snapshot.sessions.values() if each.state != "ended")
    found = next((each for each in living if not each.parent_id and _is_of(running, each)), None)
    return None if found is None or snapshot.task_of(found) else found


def _running(snapshot: Snapshot, session_id: str) -> LiveSession:
    if (session := snapshot.sessions.get(session_id)) is None:
        raise OaError("not_found", f"There is no session {session_id!r}.", "See `oa sessions`.")
    if session.parent_id:
        raise invalid(f"{session_id} is a subagent.", f"Name {session.parent_id} instead.")
    if session.state == "ended":
        raise conflict(f"{session.name} has ended already.", "See `oa sessions`.", check="ended")
    if session.process and not session.launched_at:
        raise invalid(f"{session.name} is a worker.", "Use `oa workers stop`.", check="worker")
    return session


def launch_of(snapshot: Snapshot, session: LiveSession, task_id: str) -> tickets.Running | None:
    """Returns oa's own note of having started this session's agent for a task, if it did."""
    running = tickets.last_running(snapshot.project, task_id)
    if running is None or running.agent == running.supervisor:
        return None
    held = snapshot.task_of(session)
    is_its_holder = held is not None and held.id == task_id and held.is_dispatched
    is_unplaced = is_its_holder and not session.summary.place.processes
    return running if is_unplaced or _is_of(running, session) else None


def is_seen_in_launch(snapshot: Snapshot, session: LiveSession, task_id: str) -> bool:
    """Whether a session's own hooks have run under what oa started for a task.

    `launch_of` is enough for ending a launch, but it believes the session's file about where that
    runs. A message goes to the session itself, wherever it is.
    """
    running = launch_of(snapshot, session, task_id)
    seen = ownprocesses.of(snapshot.project.root, session.session_id, session.summary.place)
    return running is not None and not _family_of(running).isdisjoint(seen)


def _is_of(running: tickets.Running, session: LiveSession) -> bool:
    """Whether a session stands in for a launch, or runs in what that started."""
    if session.session_id == running.launch:
        return True
    return not _family_of(running).isdisjoint(session.summary.place.processes)


def _family_of(running: tickets.Running) -> set[str]:
    top = processes.of_token(running.agent)
    return {each.token for each in _with_descendants([top] if top else [])}


def _processes_of(
    snapshot: Snapshot,
    session: LiveSession,
    running: tickets.Running | None,
    *,
    only_the_launch: bool,
) -> list[Process]:
    """Returns the processes that are known to be this session's, and no other's."""
    tokens = {running.agent} if running else set()
    seen = set(ownprocesses.of(snapshot.project.root, session.session_id, session.summary.place))
    if only_the_launch:
        seen &= _family_of(running) if running else set()
    tokens |= seen
    if not (found := list(filter(None, map(processes.of_token, tokens)))):
        reason = f"oa has not seen for itself which process is {session.name}'s, so it ends none."
        raise denied(reason, _IN_ITS_PANE, check="process_unknown")
    if _is_shared(snapshot, session, tokens):
        reason = f"{session.name} runs in a process that serves other sessions too."
        raise denied(reason, _ONLY_IN_ITS_PANE, check="process_shared")
    if tokens.intersection(each.token for each in processes.ancestors()):
        reason = f"This oa runs inside {session.name}, and would end with it."
        raise denied(reason, "Stop it from another terminal.", check="process_own")
    return found


def _is_shared(snapshot: Snapshot, session: LiveSession, tokens: set[str]) -> bool:
    """Whether any of a session's processes is a server, or runs another session too."""
    others = (each for each in snapshot.sessions.values() if each is not session)
    runs_another = any(
        tokens.intersection(other.summary.place.processes)
        for other in others
        if other.state != "ended" and not other.parent_id
    )
    living = filter(None, map(processes.of_token, tokens))
    return runs_another or any(map(catalog.is_a_server, living))


def _with_descendants(tops: Iterable[Process]) -> set[Process]:
    """Adds what these have started, apart from a server that one happened to start for all."""
    family = {each for top in tops for each in (top, *processes.descendants(top))}
    for server in list(filter(catalog.is_a_server, family)):
        family -= {server, *processes.descendants(server)}
    return family


def _disown(store: Store, task_id: str, running: tickets.Running) -> None:
    """Tells the agent's window that the end that is coming is no failed launch."""
    launches.stop_expecting(store.project, running.launch)
    tickets.note_running(store.project, task_id, running._replace(is_stopped=True))


def _end(agent: list[Process]) -> None:
    """Asks the agent first, so that it saves its conversation. Then asks the rest, and insists."""
    family = _with_descendants(agent)
    _signal(agent, signal.SIGTERM)
    for number in (signal.SIGTERM, signal.SIGKILL):
        family = _with_descendants(_living(family))
        _signal(family, number)
    if left := _living(family):
        reason = f"Process {left[0].pid} could not be ended."
        raise OaError("io_error", reason, "End it yourself.", check="still_running")


def _living(some: Iterable[Process]) -> list[Process]:
    return [each for each in some if processes.is_alive(each.token)]


def _signal(some: Iterable[Process], number: signal.Signals) -> None:
    """Sends a signal, and waits a moment for the processes to end."""
    targets = _living(some)
    for process in targets:
        with suppress(OSError):
            os.kill(process.pid, number)
            os.kill(process.pid, signal.SIGCONT)  # One that is suspended would not act on it.
    processes.wait_for_the_end_of([each.token for each in targets], _TIME_TO_QUIT)


def _note_stopped(draft: Draft, session: LiveSession, task_id: str | None) -> None:
    if draft.session(session.session_id):
        draft.note_on_session(session.session_id, {"stoppedAt": clock.iso(draft.now)})
    draft.note(STOPPED, f"stopped {session.name}", task_id)
