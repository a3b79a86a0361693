"""Words the table of actions briefly, so that the help fits one screen.

An action that is not named here is listed under its group, with its label.
"""

from collections import defaultdict
from collections.abc import Iterable

from oa_tui.ui.context import ActionContext
from oa_tui.ui.keymap import Action, key_label

# Each line of the help, by the ids of the actions that share it.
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
BRIEF = {
    "left right": "Across columns or groups",
    "edit": "Edit the task",
    "p0 p1 p2 p3 p4": "Priority",
    "preview": "Preview on or off",
    "todos board": "To the TODO sidebar and back",
    "rank.down rank.up": "Move within its priority",
    "release reopen": "Release, reopen",
    "block": "Block, with a reason",
    "wont_do": "Won't do, with a reason",
    "delete": "Delete",
    "archive": "Archive a closed task",
    "assign label type": "Assign, labels, type",
    "depend undepend": "Add, remove a dependency",
    "editor": "Description in $EDITOR",
    "copy_id copy_prompt": "Copy the id, or a prompt",
    "todo.start todo.complete": "Start, complete",
    "todo.put_back todo.cancel": "Put back, cancel",
    "todo.new todo.edit": "New, edit",
    "todo.priority": "Priority",
    "todo.down todo.up": "Move down, up",
    "session.pane": "Go to the agent's tmux pane",
    "session.guard": "Pause or resume the guard",
    "keep": "Keep agents busy, or stop",
    "worker.retry": "Retry a failed worker",
    "projects.open projects.need": "Open it",
    "projects.leave projects.back": "Leave",
    "review.send_back": "Send back with the comments",
    "review.comment": "Comment on the line or file",
    "review.next review.previous": "Next, previous file",
    "review.read": "Mark the file read, or not",
    "review.round": "Only this round, or all",
    "agent.close_up": "Its screen, or its timeline",
    "agent.older agent.newer": "Scroll its timeline",
    "approve reject": "Approve, reject a proposal",
    "edit_plan": "Edit the plan, then approve",
    "need.dismiss": "Dismiss the row",
    "accept_file": "Go back to the older file",
    "inbox": "Read the next proposal",
    "repair": "Repair tasks.jsonl",
    "list.sort list.group": "Sort, group the list",
    "tree.fold tree.unfold": "Fold, unfold in the tree",
    "details.next details.previous": "Next, previous in details",
    "why": "Why it waits, what it frees",
    "view": "Board, tree or list",
    "pulse": "Pulse: work per day",
    "first last": "First, last row",
    "page_down page_up": "Page down, up",
    "mark_range": "Mark up to here",
    "mark_all": "Mark all that match",
}
_ROOM_FOR_KEYS = 10
_FIRST_GROUPS = (*LEADING, "Moving", "Tasks", "Several at once", "Agents", "Review", "Views")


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
