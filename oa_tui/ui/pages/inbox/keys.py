"""Declares the keys for proposals."""

from oa_tui.ui.pages.declare import NEEDS, Lazy

ACTIONS = (
    NEEDS(490, "approve", "a", "Approve the proposal", Lazy("pages.inbox.actions.approve"), "approve"),
    NEEDS(500, "reject", "r", "Reject it, with feedback", Lazy("pages.inbox.actions.reject"), "reject"),
    NEEDS(510, "edit_plan", "e", "Edit the plan, then approve it", Lazy("pages.inbox.actions.edit_plan"), "edit", lambda nav: nav.proposal and nav.proposal.capability == "plan"),
    NEEDS(560, "inbox", "", "Inbox: read the next proposal", Lazy("pages.inbox.actions.read_next"), applies=lambda nav: nav.scene.snapshot.inbox, writes=False),
)

BRIEF = {
    "approve reject": "Approve, reject a proposal",
    "edit_plan": "Edit the plan, then approve",
}
