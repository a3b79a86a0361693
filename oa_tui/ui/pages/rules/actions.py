"""Opens the page of rules, and drops one."""

from oa_tui.core.answering import rules
from oa_tui.core.answering.rules import Listing
from oa_tui.ui.pages.rules.view import RuleLanes, rules_view
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    project, board = context.store.project, context.nav.scene.board
    context.fetch(
        lambda: rules.in_force(project, board),
        lambda listing: context.toggle(rules_view(listing)),
        holding_keys=True,
    )


def remove(context: ActionContext) -> None:
    project, board = context.store.project, context.nav.scene.board
    page, selected = context.nav.main, context.nav.ref("rule")
    if selected is None or not isinstance(lanes := page.view.lanes, RuleLanes):
        return

    def drop() -> Listing:
        rules.remove(project, selected.id, missing_ok=True)
        return rules.in_force(project, board)

    def done(listing: Listing) -> None:
        lanes.listing = listing
        context.display.rebuild()
        page.select_nearest()
        context.moved()
        context.say("Dropped. Agents will ask you again.")

    context.background(drop, done)
