"""Declares the keys for pull requests, on their rows and on their page."""

from typing import TYPE_CHECKING

from oa_tui.core.overview.kinds import KINDS
from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import Group, Lazy
from oa_tui.ui.shell.navigator import Navigator

if TYPE_CHECKING:
    from oa_tui.core.work.pulls.record import PullRequest

_on_its_page = when.showing("pull")


def selected_pull(nav: Navigator) -> "PullRequest | None":
    """Returns the pull request that keys act on. A row that has another need is about that."""
    if not (pulls := nav.scene.snapshot.pulls):
        return None
    if _on_its_page(nav):
        return pulls.get(nav.page.view.root or "")
    if nav.review or nav.todo or (task := nav.task_in_view) is None:
        return None
    is_about_it = KINDS[nav.need.kind].remedy == "pull request" if nav.need else task.is_pushed
    return pulls.get(task.id) if is_about_it else None


def _on_its_row(nav: Navigator) -> object:
    return selected_pull(nav) and not _on_its_page(nav)


def _has_unsent(nav: Navigator) -> object:
    return (pull := selected_pull(nav)) and pull.unsent


def _next_step(nav: Navigator) -> str:
    if (pull := selected_pull(nav)) is None:
        return ""
    from oa_tui.core.work.pulls import standing

    return standing.next_step(pull) or ""


def _on_an_objection(nav: Navigator) -> object:
    return nav.ref("objection")


_PULLS = Group("Pull requests", selected_pull, writes=True)

ACTIONS = (
    _PULLS(112, "pull.send", "r", "Send the agent what its pull request asks for", Lazy("pages.pulls.actions.send"), "send to agent", _has_unsent),
    _PULLS(113, "pull.go_on", "a", "Merge the pull request, update it or mark it ready", Lazy("pages.pulls.actions.go_on"), _next_step, hinted=_next_step),
    _PULLS(114, "pull", "enter", "Read the pull request", Lazy("pages.pulls.actions.show"), "read", _on_its_row, writes=False),
    _PULLS(115, "pull.tick", "space", "Tick what to send, or untick it", Lazy("pages.pulls.actions.toggle_tick"), "tick", _on_an_objection, writes=False, needs="a check or a comment of a pull request"),
    _PULLS(116, "pull.dismiss", "X", "Set a check or a comment aside", Lazy("pages.pulls.actions.dismiss"), "set aside", _on_an_objection, needs="a check or a comment of a pull request"),
    _PULLS(117, "pull.diff", "f", "From a pull request, open its work's diff", Lazy("pages.pulls.actions.show_diff"), "diff", _on_its_page, writes=False),
    _PULLS(118, "pull.copy", "y", "Copy the pull request's link", Lazy("pages.pulls.actions.copy_link"), "copy link", lambda nav: (pull := selected_pull(nav)) and pull.url, writes=False),
    _PULLS(1045, "pull.refresh", "", "Read the pull requests again", Lazy("pages.pulls.actions.refresh"), applies=lambda nav: nav.scene.snapshot.pulls),
)

BRIEF = {
    "pull.send": "Send it to the agent",
    "pull.go_on": "Merge, update or mark ready",
    "pull.tick pull.dismiss": "Tick to send; set aside",
    "pull.diff pull.copy": "Its diff; copy its link",
}
