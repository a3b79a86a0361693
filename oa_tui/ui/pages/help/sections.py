"""Opens the help, with the actions arranged in sections that are brief enough for one screen.

An action that neither `LEADING` nor its page's `BRIEF` names is listed with its label.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from oa_tui.ui.kit.draw.chrome import Hint, key_label
from oa_tui.ui.pages.help.view import help_view
from oa_tui.ui.pages.table import BRIEF
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.keymap import Action

# The first sections of the help. Each line is keyed by the ids of the actions that share it.
LEADING = {
    "From plan to merge": {
        "new": "New task",
        "import": "Import a plan",
        "dispatch": "Give the task to an agent",
        "needs": "Answer what needs you",
        "diff": "Review its diff",
        "review.accept": "In a review: accept, merge",
    },
    "Every day": {
        "down up": "Down, up",
        "enter": "Open details, or fold",
        "start close": "Start, close the task",
        "filter": "Filter",
        "agents": "What each agent is doing",
        "undo redo": "Undo, redo",
        "palette": "Find any action or task",
        "back": "Back; clear marks or filter",
        "leave": "Close this page, or quit",
    },
}
_ROOM_FOR_KEYS = 10
_FIRST_GROUPS = (
    *LEADING,
    "Moving",
    "Tasks",
    "Several at once",
    "Agents",
    "Review",
    "Pull requests",
    "Views",
)


def sections(actions: Iterable[Action[ActionContext]]) -> dict[str, list[tuple[str, str]]]:
    """Returns the keys and the words of each line of the help, by heading."""
    left = {action.id: action for action in actions if action.keys}
    shared = {name: ids for ids in BRIEF for name in ids.split()}
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for title in _FIRST_GROUPS:
        found[title] = []
    for title, lines in LEADING.items():
        for ids, words in lines.items():
            found[title] += _take(left, ids, words)
    for name, action in list(left.items()):
        ids = shared.get(name, name)
        found[action.group] += _take(left, ids, BRIEF.get(ids, action.label))
    return {title: lines for title, lines in found.items() if lines}


def _take(left: dict[str, Action[ActionContext]], ids: str, words: str) -> list[tuple[str, str]]:
    """Removes some actions from those left, and returns their line."""
    names = ids.split()
    actions = [left.pop(name) for name in names if name in left]
    if len(actions) < len(names):  # The shared words would speak of a key that is not there.
        return [(action.key, action.label) for action in actions]
    if len(actions) == 1:
        both = " ".join(map(key_label, actions[0].keys[:2]))
        return [(both if len(both) <= _ROOM_FOR_KEYS else actions[0].key, words)]
    keys = list(dict.fromkeys(action.key for action in actions))
    return [("0-4" if keys == list("01234") else " ".join(keys), words)]


def show(context: ActionContext) -> None:
    nav, keymap = context.nav, context.keymap
    in_use = [action for action in keymap.offered() if not _is_idle(action, context)]
    here = [(hint.key, _words(keymap.actions, hint)) for hint in keymap.hints(nav)]
    first = {"For this row": here[:-1]} if nav.page.current and len(here) > 1 else {}
    context.toggle(help_view(first | sections(in_use)))


def _words(actions: Mapping[str, Action[ActionContext]], hint: Hint) -> str:
    action = actions.get(hint.action)
    if action is None or callable(action.hint):
        return hint.word.capitalize()
    return BRIEF.get(action.id, action.label)


def _is_idle(action: Action[ActionContext], context: ActionContext) -> bool:
    """Whether an action is about agents, workers, pull requests or projects, and there are none."""
    if action.id.startswith("projects"):
        return len(context.display.tabs.known()) < 2 and not context.nav.main.view.spans_projects
    if action.id in ("interrupt", "stop", "resume_all"):
        return not context.nav.scene.snapshot.sessions
    if action.group == "Pull requests":
        return not context.nav.scene.snapshot.pulls
    if action.id in ("worker.retry", "approve", "reject", "edit_plan", "inbox"):
        failed = (need for need in context.nav.scene.needs if need.kind == "worker_failed")
        return not context.nav.scene.snapshot.inbox and not any(failed)
    return False
