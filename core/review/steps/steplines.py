"""Counts the lines that each step has changed, while its agent works on."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk
from oa_tui.core.git import worktreestate
from oa_tui.core.overview import sentback
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project.paths import Project
from oa_tui.core.review.steps import records, story
from oa_tui.core.review.steps.story import Ending
from oa_tui.core.sessions.checklist import StepName
from oa_tui.core.sessions.trail import Trail
from oa_tui.core.tasks.task import Task

Lines = dict[StepName, tuple[int, int]]
"""The lines added and removed by each step that has a diff."""


class StepLines:
    """Counts a task's steps again only when its trail has a new mark."""

    def __init__(self) -> None:
        self._trails: dict[tuple[str, str], Trail | None] = {}
        self._counted: dict[Trail, tuple[disk.Signature, Lines]] = {}

    def by_session(self, snapshot: Snapshot) -> dict[str, Lines]:
        found = {}
        for task in snapshot.board.held:
            if (session := snapshot.session_of(task)) and session.worktree and session.todos:
                if lines := self._of_task(snapshot.project, task, session.worktree):
                    found[session.session_id] = lines
        return found

    def _of_task(self, project: Project, task: Task, top: str) -> Lines:
        if (task.id, top) not in self._trails:
            self._trails[task.id, top] = records.trail_of(project, Path(top), task.id)
        if (trail := self._trails[task.id, top]) is None:
            return {}
        signature = disk.signature(trail.folder)  # Each recorded state is a new file there.
        if trail not in self._counted or self._counted[trail][0] != signature:
            self._counted[trail] = signature, {}
            with suppress(OaError, ValueError):  # The review says what is wrong.
                self._counted[trail] = signature, _count(project, task, trail)
        return self._counted[trail][1]


def _count(project: Project, task: Task, trail: Trail) -> Lines:
    marks = records.read(trail).marks
    while marks and (marks[-1].state is None or marks[-1].state.is_in_doubt):
        marks.pop()
    if not marks or (state := marks[-1].state) is None:
        return {}
    repo, ending = (
        worktreestate.repo_at(project.root, trail.top),
        Ending(state.base, state.tree, marks[-1].steps),
    )
    told = story.tell(repo, records.Records(marks, []), ending, partial(sentback.is_request, task))
    lines: Lines = {}
    for name, step in told.by_name().items():
        parts = [part for part in told.parts_of(step) if part.files]
        if any(len(part.steps) > 1 for part in parts):
            lines[name] = 0, 0  # Its own share of them is not known.
        elif parts:
            lines[name] = sum(p.lines[0] for p in parts), sum(p.lines[1] for p in parts)
    return lines
