"""Folders through which the dashboard hands orders to code of ours that runs inside an agent.

They are in the user's state folder, so nothing that is written in a project can allow anything.
The sender drops `ID.order`. The listener takes it by renaming it to `ID.taken`, checks it against
the request that it holds in memory, acts, and leaves `ID.done` or `ID.stale`. A listener may be
a plugin inside the agent. One that is written in Python, such as a waiting hook, uses `listening`.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import disk
from oa_tui.core.base.processes import wait_until
from oa_tui.core.sessions.observation import Json, Observation
from oa_tui.core.sessions.routes.route import Decision, no_longer_asked, unconfirmed, unreachable

PATIENCE = 5.0
"""Seconds for which an order is good, and for which its sender waits."""


def folder_of(session_id: str, request: Observation | None = None) -> Path:
    """Returns a session's mailbox, or that of a listener that waits on one request alone."""
    name = f"{session_id}@{request.at!r}" if request else session_id
    return state_folder() / "mailboxes" / file_name(name, "")


def lock_of(folder: Path) -> Path:
    """Returns the file whose lock keeps a mailbox to one listener, where several may start."""
    return folder.parent.with_name("listeners") / folder.name


def clear_abandoned() -> None:
    """Removes the mailboxes that killed agents have left, once they are a month old."""
    root = state_folder() / "mailboxes"
    for name in disk.listing(root, ""):
        with suppress(OSError):
            if os.path.getmtime(root / name) < time.time() - 30 * 86400:
                shutil.rmtree(root / name)
                lock_of(root / name).unlink()


def describe(request: Observation) -> Json:
    """Returns all that the person is shown of a request."""
    shown = {"tool": request.tool, "text": request.text, "options": list(request.options)}
    more = {"folders": list(request.folders), "diff": request.diff}
    return shown | {name: value for name, value in more.items() if value}


class Mailbox:
    """The route to whoever listens in one folder."""

    carries_reason = serves_rules = True

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def can_answer(self, request: Observation) -> bool:
        return True

    def answer(self, request: Observation, answer: Decision) -> None:
        # A listener that knows nothing of the folder then finds that the request differs.
        shown = describe(request) | ({"cwd": answer.folder} if answer.folder else {})
        self._send({"call": request.call, "shown": shown, **answer._asdict()})

    def wake(self, message: str, notice: str) -> None:
        self._send({"wake": message})

    def interrupt(self) -> None:
        """Has a plugin end its agent's turn."""
        try:
            self._send({"interrupt": True})
        except OaError as error:
            if error.check != "request_gone":
                raise
            cause = "It has no turn to end, or its plugin is too old: `oa setup` renews that."
            raise unreachable(cause) from None

    def _send(self, order: Json) -> None:
        stem, give_up = self._folder / os.urandom(8).hex(), time.time() + PATIENCE
        if not self._folder.is_dir():
            raise no_longer_asked()
        with io_errors("write", self._folder):
            stem.write_text(json.dumps(order | {"until": give_up}))
            stem.rename(stem.with_suffix(".order"))
        while time.time() < give_up:
            if _take(stem.with_suffix(".done")):
                return
            if _take(stem.with_suffix(".stale")) or not self._folder.exists():
                raise no_longer_asked()
            time.sleep(0.02)
        if _take(stem.with_suffix(".order")):
            raise unreachable("The agent is not listening. Nothing was sent.")
        raise unconfirmed("The agent took it, but has not said what came of it.")


def _take(path: Path) -> bool:
    """Deletes a file, and returns whether it was there."""
    try:
        path.unlink()
    except OSError:
        return False
    return True


def create(folder: Path) -> bool:
    """Makes a mailbox. Returns False if it is there already."""
    with io_errors("create", folder):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            return False
    return True


@contextmanager
def listening(folder: Path) -> Iterator[None]:
    """Keeps a mailbox open. On leaving, it gives senders a moment to collect their receipts."""
    create(folder)
    try:
        yield
    finally:
        wait_until(lambda: not disk.listing(folder, ".done"), 1)
        shutil.rmtree(folder, ignore_errors=True)


def next_order(folder: Path, fits: Callable[[Json], bool]) -> Json | None:
    """Takes the orders that wait, and returns the first that fits. It tells the senders which."""
    for name in disk.listing(folder, ".order"):
        taken = (folder / name).with_suffix(".taken")
        with suppress(OSError, OaError, ValueError, KeyError, TypeError):
            (folder / name).rename(taken)
            order: Json = json.loads(disk.read(taken, disk.MAX_SMALL) or b"")
            if time.time() < order["until"] and fits(order):
                taken.rename(taken.with_suffix(".done"))
                return order
        with suppress(OSError):
            taken.rename(taken.with_suffix(".stale"))
    return None
