"""Starts, stops and lists workers' runs in the background. Its functions wait, so use a thread."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents.variables import for_workers
from oa_tui.core.base import processes, program
from oa_tui.core.base.errors import OaError, conflict, invalid, io_errors
from oa_tui.core.base.files import disk, fence
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions.failures import of as failures_of
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import runner_session
from oa_tui.core.workers import progress, runs
from oa_tui.core.workers.runner import Runner

_PATIENCE = 10.0
_PATIENCE_TO_START = 60.0


def startable(project: Project) -> list[str]:
    """Lists the workers that are worth a run of their own, whether or not they have one."""
    workers = registry.load(project).workers.values()
    return [w.worker_id for w in workers if w.status == "active" and w.command and w.takes_tasks]


def running(project: Project) -> list[str]:
    """Lists the workers that have a run, however it was started."""
    return [name for name in project.manifests() if runs.process_of(project, name)]


def require_consent(store: Store, worker_id: str) -> None:
    """Refuses if a worker cannot run, or if the person has yet to agree to what it would run."""
    Runner(store, worker_id, print).require_consent()


def start(store: Store, worker_id: str, task_id: str | None = None) -> None:
    """Starts `oa work` in a session of its own, and returns once it runs."""
    project = store.project
    require_consent(store, worker_id)
    if runs.process_of(project, worker_id):
        raise conflict(f"{worker_id} is already running.", "Stop it first.")
    project.make_local()
    log, options = runs.log_of(project, worker_id), [f"--task={task_id}"] if task_id else []
    with io_errors("write", log):
        fence.make_folder(log.parent)
        fence.remove(log)
        with open(fence.open_file(log, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as output:
            child = subprocess.Popen(
                [*program.by_path(), "work", f"--worker={worker_id}", *options],
                cwd=project.root,
                env=for_workers(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
    threading.Thread(target=child.wait, daemon=True).start()

    def runs_or_has_ended() -> bool:
        process = runs.process_of(project, worker_id)
        return child.returncode is not None or (process is not None and process.pid == child.pid)

    processes.wait_until(runs_or_has_ended, _PATIENCE_TO_START)
    if child.returncode:
        said = (disk.read(log) or b"")[-1000:].decode(errors="replace").strip()
        raise OaError("io_error", f"{worker_id} stopped at once: {said}", f"See {log}.")


def stop(project: Project, worker_id: str) -> bool:
    """Ends a worker's run and whatever it is calling. Returns False if it had none.

    The claim and the branch stay, and the next run resumes from the last proposal.
    """
    if (process := runs.process_of(project, worker_id)) is None:
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):
        with io_errors("stop", Path(worker_id)), suppress(ProcessLookupError):
            os.kill(process.pid, number)
        if _ends(process):
            break
    return True


def retry(store: Store, worker_id: str, task_id: str) -> None:
    """Has a worker try a failed task again, in its present run or else in a new one."""
    project, session = store.project, runner_session(worker_id)
    if all(each.task_id != task_id for each in failures_of(store.dry_run(Draft.session, session))):
        reason = f"{worker_id} has no failure on {task_id} to retry."
        raise invalid(reason, "It may have been tried again already.", task_id=task_id)
    task = store.board().task(task_id)
    holds_it = task.status == "in_progress" and task.session == session
    process = runs.process_of(project, worker_id)
    # A run ends when a task that it holds fails, though it may not have done so yet.
    if process is None or (holds_it and _ends(process)):
        start(store, worker_id, None if holds_it else task_id)
        return
    store.apply(
        lambda draft: draft.note_on_session(
            session, progress.without_failure(draft, session, task_id)
        )
    )


def _ends(process: processes.Process) -> bool:
    """Waits a while for a process to end, and tells whether it did."""
    return processes.wait_for_the_end_of([process.token], _PATIENCE)
