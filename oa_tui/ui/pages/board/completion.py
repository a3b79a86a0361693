"""Finds the labels and names in use, and completes them in forms."""

from collections import Counter
from collections.abc import Callable, Iterable

from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.shell.context import ActionContext


def _most_used_first(names: Iterable[str | None]) -> list[str]:
    return [name for name, _ in Counter(names).most_common() if name]


def known_labels(scene: Scene) -> list[str]:
    return _most_used_first(label for task in scene.board.tasks.values() for label in task.labels)


def known_names(context: ActionContext) -> list[str]:
    snapshot = context.nav.scene.snapshot
    names = _most_used_first(task.assignee for task in snapshot.board.tasks.values())
    agents = _most_used_first(session.agent for session in snapshot.sessions.values())
    return list(dict.fromkeys(filter(None, [context.store.actor.name, *agents, *names])))


def completer(words: Iterable[str]) -> Callable[[str], str | None]:
    """Returns a function that completes the last of some comma-separated words."""
    options = [word for word in words if word.isprintable()]

    def complete(text: str) -> str | None:
        last = text.rpartition(",")[2].lstrip()
        if not last or last in options:
            return None
        return next((text + word[len(last) :] for word in options if word.startswith(last)), None)

    return complete


def marker_completer(context: ActionContext) -> Callable[[str], str | None]:
    """Returns a function that completes a `#label` or an `@name` at the end of a title."""
    known = [
        *(f"#{x}" for x in known_labels(context.nav.scene)),
        *(f"@{x}" for x in known_names(context)),
    ]
    complete = completer(word for word in known if " " not in word)

    def last_word(text: str) -> str | None:
        head, gap, word = text.rpartition(" ")
        whole = complete(word) if word.startswith(("#", "@")) else None
        return head + gap + whole if whole else None

    return last_word
