"""Gathers a review's account of a task: the story of its steps, and its flags."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from oa_tui.core.agents.payloads import objects
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.overview import sentback
from oa_tui.core.project.paths import Project
from oa_tui.core.review.steps import capturing, flags, records, story
from oa_tui.core.review.steps.flags import Flag
from oa_tui.core.review.steps.plan import DROPPED
from oa_tui.core.review.steps.records import Listed, Mark
from oa_tui.core.review.steps.story import Ending, Story
from oa_tui.core.review.work import Work
from oa_tui.core.sessions.trail import WITHDRAWN
from oa_tui.core.storage import ledger
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import changes, notes
from oa_tui.core.work.changes import Change
from oa_tui.core.work.patch import FileDiff


class Account(NamedTuple):
    story: Story | None = None
    flags: Sequence[Flag] = ()
    why_no_story: str = ""
    """Empty if there is a story, or if there were no steps to tell of."""


def of_work(project: Project, work: Work, change: Change, files: Sequence[FileDiff]) -> Account:
    """Returns the account of a change whose whole diff is `files`."""
    repo, told, cause = changes.repo_of(project, change), None, ""
    this_round = since_last_round(project, work, change) or []
    try:
        if work.task and not (work.proposal or change.is_merged):
            told = _story(project, work.task, work, change)
        found = flags.find(repo, told, files, change.state.tree, this_round)
        return Account(told if told and told.steps else None, found)
    except OaError as error:
        cause = error.reason.partition(":")[0].rstrip(".")
    except ValueError as error:
        cause = str(error)
    why = f"It is not told by step, as {cause}. This is its whole diff."
    return Account(None, flags.find(repo, None, files, change.state.tree, this_round), why)


def since_last_round(project: Project, work: Work, change: Change) -> list[FileDiff] | None:
    """Returns what has changed since the work was sent back, or None if no such round is known."""
    with suppress(OaError):  # Git may have pruned the last round's files.
        if last_round := notes.load(project, work.key).last_round:
            return changes.files_since(project, change, last_round)
    return None


def _story(project: Project, task: Task, work: Work, change: Change) -> Story | None:
    trail = records.trail_of(project, change.top, task.id)
    found = records.read(trail) if trail else None
    if trail and found and not all(mark.state for mark in found.marks):
        capturing.catch_up(project, trail)
        found = records.read(trail)
    if found is None or not any(mark.steps for mark in found.marks):
        has_own_steps = any(not sentback.is_request(task, step["content"]) for step in work.steps)
        if has_own_steps and task.is_dispatched and work.session:
            if not work.session.has_hooks:
                raise ValueError("only an agent's hooks record its steps")
            raise ValueError("the record of its steps is missing")
    if found is None or not found.marks:
        return None
    steps = work.steps if any(mark.steps for mark in found.marks) else ()
    listed = [Listed(content=step["content"], status=step["status"]) for step in steps]
    ending = Ending(change.base, change.state.tree, listed)
    repo = changes.repo_of(project, change)
    told = story.tell(repo, found, ending, partial(sentback.is_request, task))
    if gone := [step for step in told.steps if step.status in (DROPPED, "cancelled")]:
        by_the_person = _taken_off_by_the_person(project, found.marks)
        for step in gone:
            if step.content in by_the_person:
                step.status = WITHDRAWN
    return told


def _taken_off_by_the_person(project: Project, marks: Sequence[Mark]) -> set[str]:
    """Returns the steps that the person has cancelled or reworded, which no hook need have seen."""
    sessions, found = {mark.session for mark in marks}, set[str]()
    for entry in ledger.newest_first(project.ledger, '"event":"todo.updated"'):
        if entry.ts.timestamp() < marks[0].at:
            break
        if entry.person and entry.todo_list in sessions:
            found |= _wanted_in(entry.before) - _wanted_in(entry.after)
    return found


def _wanted_in(side: Json | None) -> set[str]:
    todos = objects((side or {}).get("todos"))
    return {str(todo.get("content")) for todo in todos if todo.get("status") != "cancelled"}
