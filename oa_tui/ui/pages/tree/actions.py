"""Folds and unfolds the branches of the tree."""

from oa_tui.ui.pages.tree import view
from oa_tui.ui.shell.context import ActionContext


def fold_branch(context: ActionContext, fold: bool) -> None:
    """Folds or unfolds a branch of the tree. Folding what is not open selects its parent."""
    if task := context.nav.task:
        folded = view.is_folded(context.nav.scene, task)
        if folded is not None and folded != fold:
            context.nav.folds[f"tree:{task.id}"] = fold
            context.select(task.id)
        elif fold and (parent := view.parent_of(context.nav.scene, task.id)):
            context.select(parent)
