"""Lets one thing at a time happen to a task's work: a launch, a decision, a landing or a reset."""

from contextlib import AbstractContextManager

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import lock
from oa_tui.core.project.paths import Project


def held(
    project: Project, task_id: str, seconds: float | None = None
) -> AbstractContextManager[None]:
    """Holds the task's lock. It waits for `seconds`, or as long as for the board's."""
    project.make_local()
    reason = f"oa is launching, deciding or merging {task_id} right now."
    busy = OaError("conflict", reason, "Wait for that.", task_id=task_id, check="busy")
    path = project.local / "locks" / file_name(task_id, ".lock")
    return lock.passing(path, lock.default_wait() if seconds is None else seconds, busy)
