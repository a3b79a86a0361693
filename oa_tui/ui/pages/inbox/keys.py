"""Declares the keys for proposals."""

from oa_tui.ui.pages.declare import NEEDS, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _unread_proposals(nav: Navigator) -> bool:
    being_read = 1 if nav.proposal else 0
    return len(nav.scene.snapshot.inbox) > being_read and not nav.on_steps and not nav.need


ACTIONS = (
    NEEDS(490, "approve", "a", "Approve the proposal", Lazy("pages.inbox.actions.approve"), "approve"),
    NEEDS(500, "reject", "r", "Reject it, with feedback", Lazy("pages.inbox.actions.reject"), "reject"),
    NEEDS(510, "edit_plan", "e", "Edit the plan, then approve it", Lazy("pages.inbox.actions.edit_plan"), "edit", lambda nav: nav.proposal and nav.proposal.capability == "plan"),
    NEEDS(560, "inbox", "i", "Inbox: read the next proposal", Lazy("pages.inbox.actions.read_next"), "inbox", lambda _: True, _unread_proposals, writes=False),
)

BRIEF = {
    "approve reject": "Approve, reject a proposal",
    "edit_plan": "Edit the plan, then approve",
    "inbox": "Read the next proposal",
}
