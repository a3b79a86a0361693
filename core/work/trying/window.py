"""Gives a task one window each for a shell, an editor and a run. Each window runs this module."""

import hashlib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from oa_tui.core.agents.variables import without_identity
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import printable
from oa_tui.core.hosts import handing
from oa_tui.core.hosts.current import HOST
from oa_tui.core.hosts.host import HostPane
from oa_tui.core.project.paths import Project
from oa_tui.core.store.store import Store
from oa_tui.core.work.trying import programs

Kind = Literal["shell", "editor", "run"]


def find(store: Store, task_id: str, kind: Kind) -> HostPane | None:
    return HOST.find_tagged(_tag(store, task_id, kind))


def open_new(store: Store, task_id: str, kind: Kind) -> HostPane:
    """Opens a window, which stays behind until the caller takes the person there."""
    programs.worktree_of(store, task_id)
    name = f"{kind} {store.board().task(task_id).title}"
    order = {"root": str(store.project.root), "task": task_id, "kind": kind}
    path = handing.leave(os.urandom(8).hex(), order, without_identity())
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    try:
        return HOST.open_tagged(_tag(store, task_id, kind), name, command)
    except OaError:
        path.unlink(missing_ok=True)
        raise


def _tag(store: Store, task_id: str, kind: Kind) -> str:
    return hashlib.sha256(json.dumps([str(store.project.root), task_id, kind]).encode()).hexdigest()


def main(path: Path) -> None:
    order, given = handing.take(path)
    variables = handing.in_this_pane(given)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir("/")  # This process may outlast its program, and must keep no worktree in use.
    try:
        store, task_id = Store(Project(Path(order["root"])), Actor(None)), order["task"]
        if order["kind"] == "shell":
            programs.become_shell(programs.worktree_of(store, task_id))
        elif order["kind"] == "editor":
            programs.edit(programs.worktree_of(store, task_id))
            return
        programs.run(store, task_id, _say)
    except OaError as error:
        _say(f"{error.reason}\n{error.remediation}")
    with suppress(EOFError):
        input("\nEnded. Enter closes this window.")


def _say(text: str) -> None:
    print(printable(text), flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(Path(sys.argv[1]))
