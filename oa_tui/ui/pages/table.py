"""Gathers the pages' actions, for the keys, the footer, the palette, the help and docs/keys.md.

Every package here has a `keys.py` with its `ACTIONS`. That may also have `BRIEF`: shorter lines for
the help, each keyed by the ids of the actions that share it. Every `keys.py` is imported before the
first paint, so it reaches the rest of its page only through `Lazy`.
"""

import pkgutil
from importlib import import_module

from oa_tui.ui import pages
from oa_tui.ui.kit.state.page import MainViewName, View
from oa_tui.ui.pages.board.view import board_view
from oa_tui.ui.pages.declare import Lazy
from oa_tui.ui.pages.sessions.view import sidebar
from oa_tui.ui.shell.context import ActionContext, Pages
from oa_tui.ui.shell.keymap import Action
from oa_tui.ui.shell.navigator import StandardViews

_DECLARED = [
    import_module(f"{pages.__name__}.{page.name}.keys")
    for page in pkgutil.iter_modules(pages.__path__)
    if page.ispkg
]
ACTIONS: list[Action[ActionContext]] = sorted(
    (action for keys in _DECLARED for action in keys.ACTIONS), key=lambda action: action.rank
)
BRIEF: dict[str, str] = {
    ids: words for keys in _DECLARED for ids, words in getattr(keys, "BRIEF", {}).items()
}


def _main_view(name: MainViewName) -> View:
    """Returns a main view. The tree and the list are imported when first shown."""
    if name == "tree":
        from oa_tui.ui.pages.tree.view import TREE

        return TREE
    if name == "list":
        from oa_tui.ui.pages.listing.view import LIST

        return LIST
    return board_view()


_VIEWS = StandardViews(
    _main_view,
    sidebar,
    Lazy("pages.details.view.preview_of"),
    Lazy("pages.agents.closeup.close_up"),
)
PAGES = Pages(ACTIONS, _VIEWS, paste=Lazy("pages.board.importing.paste"))
