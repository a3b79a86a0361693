"""Reading and deciding proposals. Only the one on the screen is ever decided."""

from oa_tui.core.proposals import decisions
from oa_tui.core.proposals.model import Plan, Proposal
from oa_tui.ui.context import Desk
from oa_tui.ui.dialogs.form import Field, Form
from oa_tui.ui.views.proposal import proposal_view


def read(desk: Desk, proposal_id: str) -> None:
    if desk.nav.main.view.name == "proposal":
        desk.nav.back()
    desk.open(proposal_view(proposal_id))


def read_next(desk: Desk) -> None:
    """The oldest, or the one after that which is open."""
    waiting, current = list(desk.nav.scene.snapshot.inbox), desk.nav.proposal
    if waiting:
        read(desk, waiting[(waiting.index(current.id) + 1) % len(waiting) if current else 0])
    else:
        desk.say("No proposals wait for you.", "muted")


def _decided(desk: Desk, proposal: Proposal, form: Form | None = None) -> None:
    """The next one is not opened, so that a key pressed twice cannot decide it unread."""
    if form:
        form.close()
    if (ref := desk.nav.ref("proposal")) and ref.id == proposal.id:
        desk.nav.back()
        desk.display.rebuild()
    left, key = len(desk.nav.scene.snapshot.inbox), desk.keymap.actions["inbox"].key
    desk.say(proposal.status.title() + (f" · {left} more: press {key}" if left else ""))


def approve(desk: Desk) -> None:
    if proposal := desk.nav.proposal:
        desk.background(
            lambda: decisions.approve(desk.store, proposal.id), lambda p: _decided(desk, p)
        )


def reject(desk: Desk) -> None:
    if (proposal := desk.nav.proposal) is None:
        return

    def save(form: Form, edited: dict[str, str]) -> None:
        feedback = edited.get("feedback", "")
        desk.background(
            lambda: decisions.reject(desk.store, proposal.id, feedback),
            lambda p: _decided(desk, p, form),
            form.fail,
        )

    desk.show(
        Form(
            "Reject, with feedback",
            [Field("feedback", placeholder="What should change?")],
            save,
            verb="reject",
        )
    )


def edit_plan(desk: Desk) -> None:
    if (proposal := desk.nav.proposal) is None or not isinstance(plan := proposal.typed, Plan):
        return
    lines = [subtask.title for subtask in plan.subtasks] or [step.action for step in plan.steps]

    def save(form: Form, edited: dict[str, str]) -> None:
        changed = decisions.with_lines(plan, edited["plan"]) if edited else None
        desk.background(
            lambda: decisions.approve(desk.store, proposal.id, changed),
            lambda p: _decided(desk, p, form),
            form.fail,
        )

    field = Field(
        "plan", f"One {'subtask' if plan.subtasks else 'step'} a line", "\n".join(lines), 12
    )
    desk.show(Form("Edit the plan", [field], save, verb="approve"))
