"""Declares the keys for the page of what is always allowed."""

from oa_tui.ui.pages.declare import VIEWS, Lazy

ACTIONS = (
    VIEWS(165, "rules.remove", "X", "Among the rules: drop one", Lazy("pages.rules.actions.remove"), "drop", lambda nav: nav.ref("rule"), writes=True),
    VIEWS(1045, "rules", "", "Rules: what is always allowed", Lazy("pages.rules.actions.show")),
)
