"""Runs an agent in its terminal, and notices if it ends before it ever began the task.

A dispatched agent's tmux window runs this module, so a failed launch is cleared up even when no
dashboard is open.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core.base import clock, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import how_it_ended
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.dispatch.ticket import Running, Ticket
from oa_tui.core.git.environment import WORKTREE
from oa_tui.core.hosts.current import HOST
from oa_tui.core.sessions import launches

_RESUMING_SECONDS = 20
"""A resumed agent that fails within this time never got going."""


def run(ticket: Ticket, variables: Mapping[str, str], pane: str | None = None) -> OaError | None:
    """Runs the agent until it ends. Returns the error if that was a failed launch."""
    project, began = ticket.project, time.monotonic()
    environment = {**variables, **(ticket.variables or {}), "PWD": ticket.folder}
    environment[WORKTREE] = os.path.realpath(project.worktree_for(ticket.task_id))
    try:
        agent = subprocess.Popen(ticket.command, cwd=ticket.folder, env=environment)
    except OSError as failure:
        return _after_exit(ticket, f"could not be run ({failure.strerror})")
    former = tickets.last_running(project, ticket.task_id)
    with _keys_left_to_the_agent(), _in_its_folder(ticket):
        process = processes.find(agent.pid)
        token = process.token if process else processes.own_token()
        with suppress(OaError):
            started = {"process": token, "pane": pane, "launchedAt": clock.iso(clock.now())}
            launches.update(project, ticket.id, started)
            running = Running(
                ticket.id,
                pane,
                processes.own_token(),
                token,
                launcher=ticket.agent,
                model=ticket.model,
            )
            tickets.note_running(project, ticket.task_id, running)
        status = _wait_for(agent)
    last = tickets.last_running(project, ticket.task_id)
    if last and last != former and (last.is_stopped or last.launch != ticket.id):
        return None  # oa has stopped it, and may have started the next already.
    if ticket.is_resumed and (status == 0 or time.monotonic() - began > _RESUMING_SECONDS):
        return None
    return _after_exit(ticket, how_it_ended(status), pane)


def _wait_for(agent: "subprocess.Popen[bytes]") -> int:
    """Waits for the exit status. In a window with no shell, nothing else would undo a Ctrl+Z."""
    while True:
        _, status = os.waitpid(agent.pid, os.WUNTRACED)
        if not os.WIFSTOPPED(status):
            agent.returncode = os.waitstatus_to_exitcode(status)
            return agent.returncode
        os.killpg(os.getpgid(agent.pid), signal.SIGCONT)


@contextmanager
def _in_its_folder(ticket: Ticket) -> Iterator[None]:
    """Works in the agent's folder meanwhile, as tmux takes a pane's folder from this process."""
    earlier = ticket.root
    with suppress(OSError):
        earlier = os.getcwd()
    with suppress(OSError):
        os.chdir(ticket.folder)
    try:
        yield
    finally:
        with suppress(OSError):  # A failed launch's worktree is about to be removed.
            os.chdir(earlier)


@contextmanager
def _keys_left_to_the_agent() -> Iterator[None]:
    earlier = {n: signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGQUIT)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _after_exit(ticket: Ticket, how: str, pane: str | None = None) -> OaError | None:
    if not ticket.is_resumed and not launches.is_expected(ticket.project, ticket.id):
        return None  # It has reported, so its own session tells of its end.
    from oa_tui.core.dispatch import failure

    return failure.after_exit(ticket, how, _last_words(pane))


def _last_words(place: str | None) -> str:
    if pane := HOST.pane_at(place):
        with suppress(OaError):
            screen = pane.text()
            return "\n".join([line.rstrip() for line in screen.split("\n") if line.strip()][-6:])
    return ""


def main(path: Path) -> None:
    ticket, variables = tickets.take(path)
    if ticket.is_resumed or launches.is_expected(ticket.project, ticket.id):
        os.environ.update(variables)
        if pane := HOST.pane_at(HOST.place_of()):
            pane.remember()
        run(ticket, variables, HOST.place_of())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
