"""Defines a dialog that shows a message and takes one-key answers."""

from collections.abc import Iterable, Sequence

from textual.widget import Widget

from oa_tui.core.base.errors import OaError
from oa_tui.core.project import debuglog
from oa_tui.ui.kit.dialogs.dialog import STEPS, Dialog
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.draw.chrome import Hint, key_label
from oa_tui.ui.kit.lines import BLANK, Line, wrap_indented
from oa_tui.ui.kit.widgets.bars import Hints
from oa_tui.ui.kit.widgets.canvas import Canvas

_RULES = {
    "dependencies_ready": "Not ready",
    "single_in_progress": "One at a time",
    "already_claimed": "Already claimed",
    "claim_lost": "No longer yours",
    "start_from_open": "Not open",
    "pending_children": "Children first",
    "no_cycles": "No cycles",
    "todo_transition": "One step at a time",
    "changed_since": "Cannot undo",
    "outdated": "Outdated",
    "already_decided": "Already decided",
    "read_only_list": "Read-only",
    "cannot_archive": "Not archived",
    "conflict_markers": "Unresolved merge",
}


class QuestionDialog(Dialog):
    MAX_WIDTH = 72

    def __init__(
        self,
        title: str,
        texts: Sequence[tuple[str, str]],
        offers: Sequence[Offer],
        classes: str = "",
        leave: str = "leave it",
    ) -> None:
        super().__init__(title, [("escape", leave)], classes)
        self._texts, self._offers = texts, offers
        self._body = Canvas()
        self._answers = [Hints(classes="answer") for _ in offers]

    def content(self) -> Iterable[Widget]:
        return self._body, *self._answers

    def draw(self) -> None:
        super().draw()
        lines: list[Line] = []
        for text, role in self._texts:
            lines += [BLANK, *wrap_indented(((" ", ""),), text, role, self.inner_width - 1)]
        if self._offers:
            lines.append(BLANK)
        self._body.paint_fitted(lines)
        for widget, offer in zip(self._answers, self._offers, strict=True):
            widget.offer([Hint(offer.key, key_label(offer.key), offer.label)], self.inner_width)

    def take_key(self, key: str) -> bool:
        answer = next((offer.run for offer in self._offers if offer.key == key), None)
        if answer or key in ("escape", "enter", "q", "ctrl+c"):
            self.close()
        elif key in STEPS:
            self.query_one("#box").scroll_relative(y=STEPS[key], animate=False)
        if answer:
            answer()
        return True


def refusal(error: OaError, offers: Sequence[Offer]) -> QuestionDialog:
    """Returns a dialog that explains an error and offers what can be done about it."""
    debuglog.failure("action", error)
    title = _RULES.get(error.check or "", "Not done")
    return QuestionDialog(
        title, [(error.reason, ""), (error.remediation, "muted")], offers, "refusal"
    )
