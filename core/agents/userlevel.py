"""Tells whether an agent is wired for all of a user's repositories, and counts each event once.

An agent that is wired in the project too runs both sets of hooks. Either set may be untrusted, so
neither can simply step aside: the first to report a session goes on reporting it.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.hookreader import calling_process
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import disk, fence
from oa_tui.core.project.paths import Project

Level = Literal["user", "project"]


def record_of(agent: Agent) -> Path:
    """Returns the file in which set-up keeps the user's files as they were."""
    return state_folder() / "setup" / f"{agent.name}.json"


def is_first_reporter(project: Project, agent: Agent, session: str, level: Level) -> bool:
    """Whether this hook is the one that counts for a session, in this run of the agent."""
    if level == "project" and not record_of(agent).exists():
        return True
    caller = calling_process()
    run = caller.token if caller and agent.is_program(caller) else ""
    mark = project.local / "reporters" / file_name(f"{session} {run}", "")
    with io_errors("write", mark):
        if not mark.is_symlink():
            project.make_local()
            fence.make_folder(mark.parent)
            _drop_old(mark.parent)
            with suppress(FileExistsError):
                fence.make_link(mark, level)  # A link gets its name and its content in one step.
        return os.readlink(mark) == level


def _drop_old(folder: Path) -> None:
    from oa_tui.core.sessions.pruning import DAYS

    cutoff = time.time() - DAYS * 86400
    for name in disk.listing(folder, ""):
        with suppress(OSError):
            if (folder / name).lstat().st_mtime < cutoff:
                fence.remove(folder / name)
