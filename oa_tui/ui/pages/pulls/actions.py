"""Opens a pull request's page, sends what it asks for to the agent, and merges it."""

from functools import partial

from oa_tui.core.base.text import count
from oa_tui.core.review import following, merging, objections
from oa_tui.core.review.following import Round
from oa_tui.core.review.objections import Delivery
from oa_tui.core.work.pulls import standing
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.pulls.standing import Step
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.dialogs.request import Reply, RequestDialog, Shown
from oa_tui.ui.kit.state.rows import Key
from oa_tui.ui.pages.agents.answering import explain_and_offer_pane
from oa_tui.ui.pages.pulls.keys import selected_pull
from oa_tui.ui.pages.pulls.view import PullLanes, pull_view
from oa_tui.ui.pages.review import reviewing
from oa_tui.ui.shell import clipboard
from oa_tui.ui.shell.context import ActionContext

_PAUSE = 0.25
_METHODS = {"squash": "squash and merge", "merge": "make a merge commit", "rebase": "rebase"}
_STEPS: dict[Step, tuple[str, str]] = {
    "merge": ("Merge", "merging…"),
    "mark ready": ("Mark ready for review", "being marked ready…"),
    "update": ("Update the branch of", "being updated…"),
}


def show(context: ActionContext) -> None:
    if pull := selected_pull(context.nav):
        context.open(pull_view(pull.task_id))
        context.feed.pulls.loop.wake()


def show_diff(context: ActionContext) -> None:
    if pull := selected_pull(context.nav):
        reviewing.open_task(context, pull.task_id)


def copy_link(context: ActionContext) -> None:
    if (pull := selected_pull(context.nav)) and pull.url:
        clipboard.copy(context, pull.url, "Copied its link")


def refresh(context: ActionContext) -> None:
    job = partial(following.refresh, context.store)
    context.slowly("forge", job, partial(_tell_of, context), about=("", "being read…"))


def _tell_of(context: ActionContext, found: Round) -> None:
    for closed in found.closed:
        context.say(f"Merged: {closed.task.title}")
        if closed.kept:
            context.tell_later(QuestionDialog("Merged", [(closed.kept, "")], []))
    if not found.closed:
        problem = next((pull.problem for pull in found.pulls if pull.problem), "")
        context.say(problem or "The pull requests are up to date", "warn" if problem else "muted")


def _page(context: ActionContext) -> PullLanes | None:
    lanes = context.nav.page.view.lanes
    return lanes if isinstance(lanes, PullLanes) else None


def toggle_tick(context: ActionContext) -> None:
    page, pull, row = _page(context), selected_pull(context.nav), context.nav.ref("objection")
    if page and pull and row:
        for objection in pull.unsent:
            if objection.key == row.id:
                page.ticks[row.id] = not page.is_ticked(objection)
        context.display.rebuild()


def dismiss(context: ActionContext) -> None:
    if (pull := selected_pull(context.nav)) and (row := context.nav.ref("objection")):
        job = partial(objections.dismiss, context.store, pull.task_id, [row.id])
        context.background(job, lambda _: _dismissed(context))


def _dismissed(context: ActionContext) -> None:
    context.nav.page.select_nearest()
    context.moved()
    context.say("Set aside, until it changes")


def send(context: ActionContext) -> None:
    """Sends what is ticked. On a row, where no ticks show, that is no outsider's comment."""
    if (pull := _idle_pull(context)) is None:
        return
    page, keys = _page(context), standing.ticked_at_first(pull)
    if page:
        keys = [objection.key for objection in pull.unsent if page.is_ticked(objection)]
    if not keys:
        show(context)
        context.say(f"Tick what to send, with {context.keymap.actions['pull.tick'].key}", "warn")
        return
    task, row = context.nav.scene.board.tasks[pull.task_id], _leave(context)

    def done(delivery: Delivery) -> None:
        context.move_on(row)
        context.say(f"Sent {count(delivery.sent, 'TODO')} to {task.assignee or 'its agent'}")
        if delivery.obstacle:
            session = context.nav.scene.snapshot.session_of(task)
            explain_and_offer_pane(context, "Sent back", delivery.obstacle, session)

    job = partial(objections.send, context.store, task.id, keys)
    context.slowly("forge", job, done, about=(task.id, "being sent…"))


def _idle_pull(context: ActionContext) -> PullRequest | None:
    """Returns the selected pull request, unless something is being done with it already."""
    pull = selected_pull(context.nav)
    if pull and (job := context.nav.jobs.get(pull.task_id)) and job.is_running:
        context.say(f"It is {job.words}", "muted")
        return None
    return pull


def _leave(context: ActionContext) -> Key | None:
    """Closes the pull request's page, if it is open. Returns the row that is then selected."""
    if _page(context):
        context.nav.back()
        context.display.rebuild()
    return context.nav.page.selected


def go_on(context: ActionContext) -> None:
    """Shows the commit that the next step is bound to, and asks before taking that."""
    if (pull := _idle_pull(context)) is None:
        return
    if (step := standing.next_step(pull)) is None:
        context.say(f"Not merged: {standing.why_not_ready(pull)}", "warn")
        return
    head, scene = pull.status.head or "", context.nav.scene
    replies = [Reply("y", step, partial(_take, context, pull, step, None), needs_reading=True)]
    if step == "merge":
        replies = [
            Reply(key, _METHODS[method], partial(_take, context, pull, step, method), True)
            for key, method in zip("y23", pull.status.methods, strict=False)
        ]

    def is_as_shown() -> bool:
        now = context.nav.scene.snapshot.pulls.get(pull.task_id)
        return now is not None and now.status.head == head and standing.next_step(now) == step

    lines = [scene.board.tasks[pull.task_id].title, f"{head[:9]} into {standing.base_of(pull)}"]
    if standing.has_others_commits(pull):
        lines.append("It has commits that oa did not push.")
    facts = " · ".join(standing.facts(pull, scene.now.timestamp()))
    shown = Shown(f"{_STEPS[step][0]} {pull.name}?", facts, "\n".join(lines))
    context.show(RequestDialog(shown, replies, is_as_shown, _PAUSE))


def _take(
    context: ActionContext, pull: PullRequest, step: Step, method: str | None, dialog: RequestDialog
) -> None:
    dialog.close()
    row = _leave(context)

    def done(found: Round) -> None:
        context.move_on(row)
        _tell_of(context, found)

    job = partial(merging.take, context.store, pull.task_id, step, pull.status.head or "", method)
    context.slowly("forge", job, done, about=(pull.task_id, _STEPS[step][1]))
