"""Declares `oa pr`."""

import time
from collections.abc import Sequence

import click

from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base import clock
from oa_tui.core.base.text import count, one_line, quoted
from oa_tui.core.review import following, merging, objections
from oa_tui.core.review.following import Round
from oa_tui.core.store import person
from oa_tui.core.work import notes
from oa_tui.core.work.pulls import record, standing
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.pulls.standing import Step


@command("pr", "oa pr", "oa pr 91f147 --send", "oa pr 91f147 --merge --method squash")
@task_ids(required=False)
@click.option("--send", is_flag=True, help="Give the agent what fails, and members' comments.")
@click.option("--dismiss", is_flag=True, help="Set those aside instead.")
@click.option("--only", metavar="KEY", multiple=True, help="Just this one, even an outsider's.")
@click.option("--merge", is_flag=True, help="Merge it, and close the task.")
@click.option("--method", type=click.Choice(["squash", "merge", "rebase"]), help="Merge this way.")
@click.option("--ready", is_flag=True, help="Mark a draft as ready for review.")
@click.option("--update", is_flag=True, help="Bring its branch up to date.")
@click.option("--shown", metavar="COMMIT", help="Act only if this is its head.")
def pull_request(
    call: Call,
    task_id: str | None,
    send: bool,
    dismiss: bool,
    only: tuple[str, ...],
    merge: bool,
    method: str | None,
    ready: bool,
    update: bool,
    shown: str | None,
) -> int:
    """List the pull requests as last seen, or show, answer or merge one task's."""
    steps: dict[Step, bool] = {"merge": merge, "mark ready": ready, "update": update}
    step = next((name for name, is_given in steps.items() if is_given), None)
    chosen = [send, dismiss, *steps.values()].count(True)
    is_astray = (only and not (send or dismiss)) or (method and not merge) or (shown and not step)
    if chosen > 1 or (chosen and task_id is None) or is_astray:
        raise click.UsageError(
            "Name a task, and give one of --send, --dismiss, --merge, --ready and --update."
        )
    store = call.store
    if task_id is None:
        tasks = store.board().tasks
        known = (pull for pull in record.load(store.project).values() if pull.pushed)
        _list(call, [p for p in known if p.task_id in tasks and not tasks[p.task_id].closed])
        return 0
    pull = record.of_task(store.project, store.resolve(task_id, to_change=bool(chosen)))
    if step:
        _take(call, pull, step, shown, method)
    elif send or dismiss:
        _answer(call, pull, only or standing.ticked_at_first(pull), is_sent=send)
    else:
        _show(call, pull)
    return 0


def refresh(call: Call, task_id: str | None) -> int:
    """Runs one round. The status is 1 if any pull request could not be read."""
    found = following.refresh(call.store, task_id)
    _warn_of_what_was_kept(call, found)
    _list(call, found.pulls)
    return int(any(pull.problem for pull in found.pulls))


def _warn_of_what_was_kept(call: Call, found: Round) -> None:
    for closed in found.closed:
        if closed.kept:
            call.store.warn(closed.kept)


def _list(call: Call, pulls: list[PullRequest]) -> None:
    lines = [line for pull in pulls for line in _heading(call, pull)]
    data = [standing.to_json(pull, time.time()) for pull in pulls]
    call.reply(data, "\n".join(lines) or "No task waits in a pull request.")


def _heading(call: Call, pull: PullRequest) -> list[str]:
    task, facts = call.store.board().task(pull.task_id), standing.facts(pull, time.time())
    if others := [each for each in pull.unsent if each.kind != "conflict"]:  # That is a fact.
        facts.append(standing.summary_of(others))
    line = f"{task.id}  {task.title}  ({pull.name}: {', '.join(facts)})  {pull.url or ''}"
    return [one_line(text).rstrip() for text in (line, f"  {pull.problem}") if text.strip()]


def _show(call: Call, pull: PullRequest) -> None:
    store, status, lines = call.store, pull.status, _heading(call, pull)
    if person.agent_behind(store.reader, store.actor) is None:
        notes.update(store.project, pull.task_id, shown_head=status.head)
    lines.append(
        one_line(f"{pull.route.branch_name} at {status.head}, into {standing.base_of(pull)}")
    )
    if standing.has_others_commits(pull):
        lines.append("It has commits that oa did not push, and no review here has shown.")
    if cause := standing.why_not_ready(pull):
        lines.append(one_line(f"oa cannot merge it: {cause}."))
    read = clock.ago(clock.at(pull.checked_at), clock.now())
    lines.append(f"Read {read}. `oa review --refresh` reads it again.")
    for objection in pull.unsent:
        outside = " (from outside the repository)" if objection.is_from_outside else ""
        lines += ["", f"[{objection.key}] {standing.heading_of(objection)}{outside}"]
        lines += filter(None, [quoted(objection.text)])
    call.reply(standing.to_json(pull, time.time()), "\n".join(lines))


def _answer(call: Call, pull: PullRequest, keys: Sequence[str], *, is_sent: bool) -> None:
    store = call.store
    if is_sent:
        if obstacle := objections.send(store, pull.task_id, keys).obstacle:
            store.warn(obstacle if pull.proposal else f"{obstacle} See `oa dispatch --help`.")
    else:
        objections.dismiss(store, pull.task_id, keys)
    said = f"{'Sent' if is_sent else 'Dismissed'} {count(len(set(keys)), 'item')} of {pull.name}"
    call.reply(standing.to_json(record.of_task(store.project, pull.task_id), time.time()), said)


def _take(call: Call, pull: PullRequest, step: Step, shown: str | None, method: str | None) -> None:
    """Takes a step on the commit that was last printed, or else on the one that oa pushed."""
    store = call.store
    shown = shown or notes.load(store.project, pull.task_id).shown_head
    shown = shown or (pull.pushed.commit if pull.pushed else "")
    found = merging.take(store, pull.task_id, step, shown, method)
    _warn_of_what_was_kept(call, found)
    now = found.pulls[0] if found.pulls else pull
    call.reply(standing.to_json(now, time.time()), "\n".join(_heading(call, now)))
