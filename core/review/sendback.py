"""Sends work back. Each comment becomes a TODO, so it is delivered, tracked and guarded."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Literal, NamedTuple

from oa_tui.core.answering import waking
from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import atomic
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, shorten
from oa_tui.core.overview import sentback
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.review.reading import Reading, placed_now
from oa_tui.core.review.work import Work
from oa_tui.core.sessions import items, mail
from oa_tui.core.store import person
from oa_tui.core.store.commands import messages, tasks, todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import notes
from oa_tui.core.work.notes import Notes, Span
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers import runs
from oa_tui.core.workers.proposals import decisions, integrating

_LONGEST_TODO = 4000


class Request(NamedTuple):
    todo: str
    """What to do. It can end up on the board, which travels."""
    details: str = ""
    """Quoted code or a command's output, which stay on this machine."""


def requests(kept: Notes, reading: Reading | None, branch: str) -> list[Request]:
    """Returns what the agent would be asked: the comments, and what stands in a merge's way."""
    found = [Request(comment.as_todo, comment.quotation) for comment in kept.comments]
    if reading is None:
        return found
    branch = reading.newest or (reading.change.target if reading.change else branch)
    trial, conflicts = reading._replace(notes=kept).trial, reading.conflicts
    if conflicts:
        names = ", ".join(conflicts[:20])
        todo = f"Commit, merge {branch} into your branch, and resolve conflicts in {names}."
        found.append(Request(todo))
    elif trial and trial.outcome == "conflict":
        found.append(
            Request(f"Commit, and merge {trial.against or branch} into your branch.", trial.problem)
        )
    if trial and trial.outcome == "failed" and trial.tests:
        found.append(Request(f"Make the tests pass once merged into {branch}.", trial.problem))
    elif trial and trial.outcome == "failed":
        found.append(Request(trial.problem))
    return found


def send(store: Store, work: Work, reading: Reading | None, text: str = "") -> int:
    """Sends the kept comments, any failure, and `text`. Returns how many requests that made."""
    project, config = store.project, store.reader.config()
    branch = config.default_branch
    is_the_person = person.agent_behind(store.reader, store.actor) is None
    kept = notes.load(project, work.key)
    if not is_the_person:  # Only the person sends their own comments.
        kept = kept.model_copy(update={"comments": ()})
    placed = kept.model_copy(update={"comments": placed_now(project, config, work, kept)})
    asked, change = requests(placed, reading, branch), reading.change if reading else None
    if text.strip():
        asked.insert(0, Request(f"Review: {text.strip()}"))
    if not asked:
        raise invalid("There is nothing to send back.", "Say what should change.")
    with ExitStack() as locks:
        if work.proposal:
            decisions.reject(store, work.proposal.id, _as_feedback(asked))
        else:
            if work.task:  # Not while it is being merged.
                locks.enter_context(TaskWorktree(project, work.task.id, branch).locked())
            hand_back(store, work, asked)

    def after(now: Notes) -> dict[str, object]:
        unsent = tuple(comment for comment in now.comments if comment not in kept.comments)
        seen = Span(base=change.base, end=change.state.tree) if change else None
        return {"comments": unsent, "last_round": seen, "accepted": None, "shown": None}

    if authority.is_in_reach(project.root):
        notes.change(project, work.key, after)
    return len(asked)


def _as_feedback(asked: Sequence[Request]) -> str:
    """Words requests for a worker, which has no list to add to."""
    return "\n".join(part for request in asked for part in request if part)


def hand_back(store: Store, work: Work, asked: Sequence[Request]) -> None:
    """Puts the task in progress, and the requests on its agent's list. The caller has its lock."""
    if work.task and (pushed := integrating.in_pull_request(store, work.task)):
        store.apply(decisions.ask_for_more, pushed, _as_feedback(asked))
        return
    details = "\n".join(request.details for request in asked if request.details)
    data = details.encode(errors="replace")
    atomic.replace(store.project.review_details(work.key), data, atomic.PRIVATE)
    store.apply(_hand_back, work, [request.todo for request in asked], details)


def _hand_back(draft: Draft, work: Work, asked: list[str], details: str) -> None:
    session_id = work.session.session_id if work.session else None
    task = draft.task(work.task.id) if work.task else None
    said = f"I added {count(len(asked), 'review comment')} to your TODO list."
    if task:
        if not task.in_review and task.status != "in_progress":
            reason = f"{task.label} is {task.status}, so no one holds it to send it back to."
            raise invalid(reason, "Reopen it with a comment instead.", task_id=task.id)
        session_id = task.session
    if task and task.in_review:
        draft.set(task.id, {"status": "in_progress"})
        tasks.comment(draft, task.id, sentback.as_comment(asked))
        again = shlex.join(["oa", "close", task.id])
        said = f'I sent {task.label} back. {said} When you are done, run `{again} --reason "…"`.'
    contents = [shorten(each, _LONGEST_TODO) for each in asked]
    session = draft.session(session_id) if session_id else None
    if session and session_id:
        todos.assign(draft, session_id, contents)
    elif task:
        steps = [{"content": content, "status": "pending"} for content in contents]
        draft.set(task.id, {"steps": [*task.steps, *steps]})
    else:
        raise invalid("That session has no list that oa can add to.", "Run `oa setup` for it.")
    if session and session_id and session.has_hooks:
        if task and len(f"{said}\n{details}") > mail.MAX_LENGTH:
            said += f" `{shlex.join(['oa', 'package', task.id])}` prints all of what follows."
        messages.send(draft, session_id, shorten(f"{said}\n{details}".strip(), mail.MAX_LENGTH))


def settle_requests(draft: Draft, task: Task, status: Literal["completed", "cancelled"]) -> None:
    """Ends the open requests of accepted work, on its task and in its agent's list."""

    def settled(listed: Sequence[Json]) -> list[Json]:
        asked = [i for i in items.unfinished(listed) if sentback.is_request(task, i["content"])]
        return [item | {"status": status} if item in asked else item for item in listed]

    if (steps := settled(task.steps)) != list(task.steps):
        draft.set(task.id, {"steps": steps})
    with suppress(OaError):  # A damaged list is no reason to refuse the work.
        if task.session and (record := draft.session_record(task.session)):
            lists: Json = {
                name: settled(record[name]) for name in ("todos", "agentTodos") if name in record
            }
            if lists["todos"] != record["todos"]:
                draft.note_on_session(task.session, lists)


def why_unheard(work: Work, snapshot: Snapshot) -> str | None:
    """Says why comments that were sent will not reach an agent by themselves, if they will not."""
    if work.proposal:
        return None
    if work.by in snapshot.project.manifests():
        if runs.process_of(snapshot.project, work.by):
            return None
        return f"{work.by} is not running. It takes the task up under `oa work {work.by}`."
    session = snapshot.sessions.get(work.session.session_id) if work.session else None
    if session is None or session.state == "ended":
        return (
            f"{work.by} is not running. The comments wait until an agent takes the task up again."
        )
    if not session.has_hooks:
        return f"No hook reports {work.by}, so tell it in its pane to read its TODO list."
    return waking.obstacle(session)
