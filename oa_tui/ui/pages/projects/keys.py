"""Declares the keys for the page of all projects."""

from oa_tui.ui.pages.declare import VIEWS, Group, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _among_projects(nav: Navigator) -> bool:
    return nav.page.view.spans_projects


_PROJECTS = Group("All projects", _among_projects, writes=False, needs="the page of all projects")

ACTIONS = (
    _PROJECTS(140, "projects.need", "enter", "Go to what needs you", Lazy("pages.needs.actions.open_need"), "open", lambda nav: _among_projects(nav) and nav.need),
    _PROJECTS(150, "projects.open", "enter l right", "Open the project", Lazy("pages.projects.actions.open_selected"), "open", lambda nav: _among_projects(nav) and nav.page.current),
    _PROJECTS(160, "projects.forget", "X", "Forget the project", Lazy("pages.projects.actions.forget"), "forget", lambda nav: nav.ref("project")),
    _PROJECTS(170, "projects.leave", "q", "Leave the projects, or quit", Lazy("pages.projects.actions.leave")),
    _PROJECTS(180, "projects.back", "escape", "Back to the open project", Lazy("pages.projects.actions.toggle")),
    VIEWS(1010, "projects", "W", "All projects", Lazy("pages.projects.actions.toggle")),
)

BRIEF = {
    "projects.open projects.need": "Open it",
    "projects.leave projects.back": "Leave",
}
