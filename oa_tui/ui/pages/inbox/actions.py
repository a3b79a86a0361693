"""Opens and decides proposals. Only the proposal on the screen is ever decided."""

from functools import partial

from oa_tui.core.review import work as works
from oa_tui.core.workers.proposals import decisions, seals
from oa_tui.core.workers.proposals.model import Proposal, WorkPlan
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.pages.inbox.view import proposal_view
from oa_tui.ui.shell import consent
from oa_tui.ui.shell.context import ActionContext


def read(context: ActionContext, proposal_id: str) -> None:
    snapshot = context.nav.scene.snapshot
    proposal = snapshot.inbox.get(proposal_id)
    if proposal and works.is_work(proposal) and proposal.task_id in snapshot.board.tasks:
        from oa_tui.ui.pages.review import reviewing

        reviewing.open_task(context, proposal.task_id, proposal)
        return
    if context.nav.main.view.name in ("proposal", "review"):
        context.nav.back()
    if proposal:
        context.background(partial(seals.note_shown, snapshot.project, proposal))
    context.open(proposal_view(proposal_id))


def read_next(context: ActionContext) -> None:
    """Opens the oldest proposal, or the one after the one that is open."""
    waiting, current = list(context.nav.scene.snapshot.inbox), context.nav.proposal
    if review := context.nav.review:
        current = review.work.proposal
    if not waiting:
        context.say("No proposals wait for you.", "muted")
    elif current and current.id in waiting:
        read(context, waiting[(waiting.index(current.id) + 1) % len(waiting)])
    else:
        read(context, waiting[0])


def _decided(context: ActionContext, proposal: Proposal) -> None:
    """Closes a decided proposal.

    It opens no other, which a key pressed twice would decide unread.
    """
    ref = context.nav.ref("proposal")
    if ref and ref.id == proposal.id:
        context.nav.back()
        context.display.rebuild()
    left, key = len(context.nav.scene.snapshot.inbox), context.keymap.actions["inbox"].key
    context.say(proposal.status.title() + (f" · {left} more: press {key}" if left else ""))


def approve(context: ActionContext) -> None:
    if (proposal := context.nav.proposal) is None:
        return
    job = partial(decisions.approve, context.store, proposal.id)
    done = partial(_decided, context)
    if proposal.capability != "review":
        context.background(job, done)
    elif (under_way := context.nav.jobs.get(proposal.task_id)) and under_way.is_running:
        context.say(f"It is {under_way.words}", "muted")
    else:
        # A merge runs the tests, which would hold up every other write.
        merge = partial(context.slowly, "merges", job, done, about=(proposal.task_id, "merging…"))
        consent.after(context, partial(decisions.require_consent, context.store, proposal), merge)


def reject(context: ActionContext) -> None:
    if (proposal := context.nav.proposal) is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        job = partial(decisions.reject, context.store, proposal.id, edited.get("feedback", ""))
        context.background(job, partial(_decided, context), form=form)

    field = Field("feedback", placeholder="What should change?")
    context.show(Form("Reject, with feedback", [field], save, verb="reject"))


def edit_plan(context: ActionContext) -> None:
    proposal = context.nav.proposal
    if proposal is None or not isinstance(plan := proposal.typed, WorkPlan):
        return
    lines = [subtask.title for subtask in plan.subtasks] or [step.action for step in plan.steps]

    def save(form: Form, edited: dict[str, str]) -> None:
        changed = decisions.with_lines(plan, edited["plan"]) if edited else None
        job = partial(decisions.approve, context.store, proposal.id, changed)
        context.background(job, partial(_decided, context), form=form)

    field = Field(
        "plan", f"One {'subtask' if plan.subtasks else 'step'} a line", "\n".join(lines), 12
    )
    context.show(Form("Edit the plan", [field], save, verb="approve"))
