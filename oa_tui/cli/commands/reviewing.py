"""Declares `oa review`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import click

from oa_tui.cli.agentchoice import AgentChoice
from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.commands import pulls
from oa_tui.cli.consent import with_consent, yes_option
from oa_tui.cli.declare import command
from oa_tui.core.answering import waking
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count, one_line, some
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.review import accepting, overlaps, reading, sendback
from oa_tui.core.review import work as works
from oa_tui.core.review.opinion import asking
from oa_tui.core.review.reading import Reading
from oa_tui.core.review.steps.account import Account
from oa_tui.core.review.work import Work
from oa_tui.core.store import person
from oa_tui.core.work import notes as kept_notes
from oa_tui.core.work.notes import DraftComment
from oa_tui.core.work.pulls import standing
from oa_tui.core.work.pulls.opening import Wish
from oa_tui.core.workers.presets import can_wrap
from oa_tui.core.workers.proposals import seals


@command(
    "review",
    "oa review",
    "oa review 91f147 --accept",
    'oa review 91f147 --send-back "Handle an empty cart"',
)
@task_ids(required=False)
@click.option("--accept", is_flag=True, help="Test the merged result, merge, and close the task.")
@click.option("--shown", metavar="VERSION", help="Accept only this version of the work.")
@click.option("--unseen", is_flag=True, help="Also accept what a review cannot draw.")
@click.option("--message", metavar="TEXT", help="The message of the commit that lands.")
@click.option("--pull-request", is_flag=True, help="Accept it by opening a pull request.")
@click.option("--draft", is_flag=True, help="Open that as a draft.")
@click.option("--refresh", is_flag=True, help="Look at the pull requests once, and list them.")
@click.option("--send-back", "feedback", metavar="TEXT", help="Return it to its agent.")
@click.option("--test", is_flag=True, help="Test the merged result, and merge nothing.")
@click.option(
    "--ask", type=AgentChoice(can_wrap), metavar="AGENT", help="Get its opinion, as draft comments."
)
@yes_option
def review(
    call: Call,
    task_id: str | None,
    accept: bool,
    shown: str | None,
    unseen: bool,
    message: str | None,
    pull_request: bool,
    draft: bool,
    refresh: bool,
    feedback: str | None,
    test: bool,
    ask: str | None,
    yes: bool,
) -> int:
    """List the work that waits for review, or show, accept or send back one task's."""
    chosen = [accept, feedback is not None, test, ask is not None].count(True)
    is_about_accepting = shown or unseen or message or pull_request or draft
    if chosen > 1 or (chosen and task_id is None) or (is_about_accepting and not accept):
        raise click.UsageError("Name a task, and one of --accept, --send-back, --test and --ask.")
    if refresh:
        if chosen:
            raise click.UsageError("--refresh takes only a task.")
        return pulls.refresh(call, call.store.resolve(task_id) if task_id else None)
    if task_id is None:
        _list(call)
        return 0
    store = call.store
    task = store.board().task(store.resolve(task_id, to_change=bool(chosen)))
    work = works.of_task(take_snapshot(store.reader), task)
    if accept:
        _accept(call, work, shown, yes, unseen, message, Wish(pull_request or draft, draft))
    elif feedback is not None:
        _send_back(call, work, feedback)
    elif test:
        trial = with_consent(call, yes, lambda: accepting.try_out(store, work))
        call.reply(trial.to_json(), trial.problem or "It merges cleanly, and the tests pass.")
        return 0 if trial.outcome == "passed" else 1
    elif ask:
        _ask(call, work, ask)
    else:
        _show(call, work)
    return 0


def _list(call: Call) -> None:
    call.store.board()
    waiting = works.waiting(take_snapshot(call.store.reader))
    lines = [one_line(f"{work.key}  {work.title}  ({work.by})") for work in waiting]
    call.reply(
        [work.to_json() for work in waiting], "\n".join(lines) or "Nothing waits for review."
    )


def _show(call: Call, work: Work) -> None:
    store = call.store
    snapshot = take_snapshot(store.reader)
    with ThreadPoolExecutor(1) as thread:  # Each mostly waits for git.
        comparing = thread.submit(overlaps.of_task, snapshot, work.key)
        read = reading.in_full(snapshot, work, reading.read(snapshot, work))
    shared = comparing.result()
    if work.is_finished and person.agent_behind(store.reader, store.actor) is None:
        kept_notes.update(store.project, work.key, shown=read.version)
        if work.proposal:
            seals.note_shown(store.project, work.proposal)
    data = work.to_json() | {
        "version": read.version,
        "conflicts": read.conflicts,
        "target": read.target(snapshot.config),
        "warnings": [*read.warnings, *filter(None, [read.account.why_no_story])],
        "unseen": list(read.unseen),
        "commits": list(read.commits),
        "allowed": [each.to_json() for each in read.allowed],
        "overlaps": [overlap.to_json() for overlap in shared],
        "tests": [run.to_json() for run in reading.tests(work, read)],
        "steps": story.to_json() if (story := read.account.story) else [],
        "flags": [flag.to_json() for flag in read.account.flags],
        "drafts": [draft.to_json_for_callers() for draft in read.notes.drafts_on(read.version)],
        "files": [file.to_json() for file in read.files],
    }
    call.reply(data, "\n".join(_lines(work, read, shared, snapshot)))


def _lines(
    work: Work, read: Reading, shared: list[overlaps.Overlap], snapshot: Snapshot
) -> list[str]:
    state = "waits for review" if work.is_finished else "as it is now"
    if work.task and work.task.is_pushed and not work.proposal:
        state = "waits in a pull request"
    lines = [
        one_line(
            f"{work.key}  {work.title}  ({work.by or 'no one'}, {state}, version {read.version})"
        )
    ]
    if work.result:
        lines.append(f"Result: {work.result}")
    if work.task and work.task.acceptance_criteria:
        lines.append(f"Done when: {work.task.acceptance_criteria}")
    lines += _account(read.account)
    lines += map(_draft, read.notes.drafts_on(read.version))
    lines += [f"Open step: {step}" for step in work.open_steps]
    runs = reading.tests(work, read)
    lines += [f"Test {'passes' if run.passed else 'fails'}: {run.command}" for run in runs]
    lines += [f"Warning: {warning}" for warning in read.warnings]
    lines += [one_line(f"Not drawn: {name}") for name in read.unseen]
    lines += [one_line(f"Commit {commit}") for commit in read.commits]
    lines += [f"Allowed by a rule: {each.words}" for each in read.allowed]
    if work.is_finished:
        lines.append(read.push or f"Accepting merges it into {read.target(snapshot.config)}")
    if read.conflicts:
        lines.append(f"Conflicts with {read.newest} in {some(read.conflicts)}")
    for overlap in shared:
        verb = "Conflicts with" if overlap.conflicts else "Overlaps"
        lines.append(
            f"{verb} {overlap.other.title!r} in {some(overlap.conflicts or overlap.files)}"
        )
    for file in read.files:
        remark = f" ({file.remark})" if file.remark else ""
        lines += ["", one_line(f"=== {file.path}  +{file.added} -{file.removed}{remark}")]
        if file.body:
            lines.append(file.body)
    return lines if read.files else [*lines, "No file has changed."]


def _account(account: Account) -> list[str]:
    lines = [f"Warning: {account.why_no_story}"] if account.why_no_story else []
    for part in account.story.parts if account.story else ():
        names = " + ".join(f"{step.content} [{step.status}]" for step in part.steps)
        facts = ", ".join(filter(None, [part.size, part.outcome]))
        label = "Steps, together" if len(part.steps) > 1 else "Step"
        lines.append(one_line(f"{label}: {names or '(none in progress)'}  {facts}"))
    return [*lines, *(one_line(f"Flag: {flag.text}") for flag in account.flags)]


def _draft(draft: DraftComment) -> str:
    return one_line(f"Draft by {draft.agent} on {draft.comment.where}: {draft.comment.text}")


def _ask(call: Call, work: Work, agent: str) -> None:
    read = reading.read(take_snapshot(call.store.reader), work)
    drafts = asking.ask(call.store, work, read, agent)
    listed = [draft.to_json_for_callers() for draft in drafts]
    lines = [*map(_draft, drafts), "Keep or drop them on the dashboard's review page."]
    call.reply(
        {"agent": agent, "version": read.version, "drafts": listed},
        "\n".join(lines) if drafts else f"{agent} has no remarks.",
    )


def _accept(
    call: Call,
    work: Work,
    shown: str | None,
    yes: bool,
    unseen: bool,
    message: str | None,
    wish: Wish,
) -> None:
    store = call.store
    shown = shown or kept_notes.load(store.project, work.key).shown
    accept = partial(
        accepting.accept, store, work.key, shown, unseen=unseen, message=message, wish=wish
    )
    done = with_consent(call, yes, accept)
    if done.kept:
        store.warn(done.kept)
    said = f"Accepted {done.task.label}"
    call.reply(
        done.task.to_json(), f"{said}. {standing.whereabouts(done.pull)}" if done.pull else said
    )


def _send_back(call: Call, work: Work, feedback: str) -> None:
    store = call.store
    snapshot = take_snapshot(store.reader)
    sent = sendback.send(store, work, reading.for_sending_back(snapshot, work), feedback)
    snapshot, is_woken = take_snapshot(store.reader), False
    if work.session and (session := snapshot.sessions.get(work.session.session_id)):
        with suppress(OaError):  # Its next hook tells it, and an open dashboard keeps trying.
            is_woken = waking.wake(store, session)
    if not is_woken and (obstacle := sendback.why_unheard(work, take_snapshot(store.reader))):
        store.warn(obstacle)
    task = store.board().task(work.key)
    call.reply(task.to_json(), f"Sent {task.label} back, with {count(sent, 'comment')}")
