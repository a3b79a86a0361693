"""Declares the keys for folding the tree."""

from oa_tui.ui.pages.declare import MOVING, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _on_a_branch(nav: Navigator) -> object:
    return nav.task and nav.page.view.name == "tree"


ACTIONS = (
    MOVING(610, "tree.fold", "h left", "In the tree: fold", Lazy("pages.tree.actions.fold_branch", fold=True), "fold", _on_a_branch),
    MOVING(620, "tree.unfold", "l right", "In the tree: unfold", Lazy("pages.tree.actions.fold_branch", fold=False), "unfold", _on_a_branch),
)

BRIEF = {
    "tree.fold tree.unfold": "Fold, unfold in the tree",
}
