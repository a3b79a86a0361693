"""Declares the keys for moving, undoing and leaving, which work on every page."""

from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.pages.declare import MOVING, SEVERAL, VIEWS, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _can_go_back(nav: Navigator) -> object:
    return not nav.on_top or nav.on_steps or nav.marked or nav.preferences.filter


def _is_worth_opening(nav: Navigator) -> bool:
    if nav.need:
        return nav.need.kind == "proposal"
    return not (nav.ref("note", "rule") or nav.review or (nav.shows_one_list and nav.agent))


ACTIONS = (
    VIEWS(550, "back", "escape", "Back, or clear the marks or the filter", Lazy("pages.general.moving.back"), "back", _can_go_back, lambda nav: not nav.on_steps),
    VIEWS(670, "enter", "enter", "Open details, or fold", Lazy("pages.general.moving.enter"), "open", lambda nav: nav.page.current, _is_worth_opening),
    VIEWS(900, "palette", ": ctrl+p", "Command palette", Lazy("pages.general.palette.show"), "commands"),
    SEVERAL(960, "undo", "u", "Undo", Lazy("pages.general.undoing.step", back=True), applies=lambda nav: nav.scene.snapshot.exists, writes=True, needs="a board"),
    SEVERAL(970, "redo", "U ctrl+r", "Redo", Lazy("pages.general.undoing.step", back=False), applies=lambda nav: nav.scene.snapshot.exists, writes=True, needs="a board"),
    VIEWS(1070, "theme", "", "Theme: switch between dark and light", Lazy("pages.general.moving.switch_theme")),
    VIEWS(1090, "leave", "q", "Close this page, or quit", Lazy("pages.general.moving.leave")),
    VIEWS(1100, "suspend", "ctrl+z", "Suspend to the shell", Lazy("pages.general.moving.suspend")),
    VIEWS(1110, "quit", "ctrl+c ctrl+q", "Quit", Lazy("pages.general.moving.quit_unless_busy")),
    MOVING(1120, "down", "j down", "Down", Lazy("pages.general.moving.move", Page.step, 1)),
    MOVING(1130, "up", "k up", "Up", Lazy("pages.general.moving.move", Page.step, -1)),
    MOVING(1140, "left", "h left", "Previous column or group", Lazy("pages.general.moving.move_across", -1)),
    MOVING(1150, "right", "l right", "Next column or group", Lazy("pages.general.moving.move_across", 1)),
    MOVING(1160, "first", "g home", "First row", Lazy("pages.general.moving.move", Page.move_to_end, -1)),
    MOVING(1170, "last", "G end", "Last row", Lazy("pages.general.moving.move", Page.move_to_end, 1)),
    MOVING(1180, "page_down", "pagedown ctrl+d", "Page down", Lazy("pages.general.moving.move", Page.move_page, 1)),
    MOVING(1190, "page_up", "pageup ctrl+u", "Page up", Lazy("pages.general.moving.move", Page.move_page, -1)),
)

BRIEF = {
    "left right": "Across columns or groups",
    "first last": "First, last row",
    "page_down page_up": "Page down, up",
}
