"""Lists the rules for what agents are always allowed."""

from dataclasses import dataclass
from functools import partial

from oa_tui.core.answering.rules import Listing, Rule
from oa_tui.core.base import clock
from oa_tui.ui.kit.lines import Line, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_LONGEST = 12
"""Lines of one rule."""


@dataclass
class RuleLanes:
    """Builds the page from the rules as they were last read."""

    listing: Listing

    def __call__(self, scene: Scene, _view_size: ViewSize) -> list[Lane]:
        rows = Rows()
        for rule_id, error in self.listing.damaged.items():
            rows.add(
                Ref("rule", rule_id), partial(wrap_indented, (("✗ ", "bad"),), error.reason, "")
            )
        for rule in self.listing.rules:
            rows.add(Ref("rule", rule.id), partial(_draw, scene, rule))
        if not rows.keys:
            rows.say("Nothing is always allowed.", "strong")
            rows.say("Press A on an agent's request to make a rule.", "muted")
        return [rows.lane("Always allowed")]


def rules_view(listing: Listing) -> View:
    return View("rules", RuleLanes(listing))


def _draw(scene: Scene, rule: Rule, width: int) -> list[Line]:
    task = scene.board.tasks.get(rule.task)
    scope = f"for {task.title if task else rule.task}" if rule.task else "in this project"
    facts = f"{scope} · {clock.ago(rule.made_at, scene.now)}"
    return [
        *wrap_indented((("✓ ", "good"),), rule.words, "strong", width, _LONGEST),
        *wrap_indented((("  ", ""),), facts, "faint", width, 2),
    ]
