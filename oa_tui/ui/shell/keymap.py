"""Defines an action, and finds the one that a key means for the current selection."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from typing import Generic, TypeVar

from oa_tui.ui.kit.draw.chrome import Hint, key_label
from oa_tui.ui.shell.navigator import Navigator

Context = TypeVar("Context")
"""What an action runs on. It is a parameter because ActionContext itself holds a keymap."""


@dataclass(frozen=True)
class Action(Generic[Context]):
    """Describes one thing that a person can do: its keys, its words, and when it applies."""

    rank: int
    """Its place in the footer, the palette and the help, lowest first.

    Of the actions that share a key and apply, the lowest runs.
    """
    id: str
    keys: tuple[str, ...]
    label: str
    run: Callable[[Context], object]
    applies: Callable[[Navigator], object]
    """Whether the action makes sense for the selection. The rules are for core to check."""
    group: str
    hint: str | Callable[[Navigator], str] = ""
    """Its word in the footer."""
    hinted: Callable[[Navigator], object] | None = None
    """When the footer shows it. With None, it shows whenever the action applies."""
    writes: bool = False
    needs: str = ""
    """What has to be selected for it to apply, such as `a task in progress`."""

    def works_in(self, nav: Navigator) -> bool:
        only = nav.page.view.only
        return (only is None or self.id in only) and bool(self.applies(nav))

    def hint_in(self, nav: Navigator) -> str:
        return self.hint(nav) if callable(self.hint) else self.hint

    @property
    def key(self) -> str:
        """Returns the label of its first key, or "" if it has none."""
        return key_label(self.keys[0]) if self.keys else ""


class Keymap(Generic[Context]):
    """Holds the actions with the user's own keys, which win over the default ones."""

    def __init__(
        self,
        actions: Iterable[Action[Context]],
        overrides: Mapping[str, tuple[str, ...]],
        *,
        read_only: bool = False,
    ) -> None:
        self.read_only = read_only
        self.actions = {a.id: replace(a, keys=overrides.get(a.id, a.keys)) for a in actions}
        self._by_key = defaultdict(list)
        for action in sorted(self.actions.values(), key=lambda action: action.id not in overrides):
            for key in action.keys:
                self._by_key[key].append(action)

    def find(self, key: str, nav: Navigator) -> Action[Context] | None:
        """Returns the first action on this key that applies."""
        return next((action for action in self._by_key.get(key, ()) if action.works_in(nav)), None)

    def is_bound(self, key: str) -> bool:
        return key in self._by_key

    def why_not(self, key: str, nav: Navigator) -> str:
        """Returns what to tell a person whose key did nothing."""
        actions = self._by_key.get(key)
        if key == "escape":  # People press it to be sure that nothing is open.
            return ""
        if not actions:
            helps = self.actions["help"].key
            hint = f" {helps} lists the keys." if helps else ""
            return f"{key_label(key)} does nothing.{hint}"
        if nav.page.selected is not None and not nav.page.present:
            down = self.actions["down"].key
            return "That row has gone." + (f" {down} selects the next." if down else "")
        if nav.page.view.only is not None:
            return f"{key_label(key)} does nothing here."
        likeliest = "Review" if nav.review else "Tasks"
        if nav.on_steps:
            likeliest = "TODOs"

        def unlikeliness(action: Action[Context]) -> tuple[bool, ...]:
            is_rare = action.group in ("Review", "Agents", "All projects")
            return action.group != likeliest, action.keys[0] != key, not action.needs, is_rare

        action = min(actions, key=unlikeliness)
        if action.needs:
            return f"{key_label(key)} needs {action.needs}."
        return f"{key_label(key)} does nothing here."

    def offered(self) -> list[Action[Context]]:
        """Returns the actions to show. A read-only dashboard leaves out those that write."""
        return [
            action for action in self.actions.values() if not (self.read_only and action.writes)
        ]

    def applicable(self, nav: Navigator) -> list[Action[Context]]:
        return [action for action in self.offered() if action.works_in(nav)]

    def _is_outranked(self, action: Action[Context], nav: Navigator) -> bool:
        """Whether its first key would run another action."""
        earlier = takewhile(lambda other: other is not action, self._by_key[action.keys[0]])
        return any(other.works_in(nav) for other in earlier)

    def hints(self, nav: Navigator) -> list[Hint]:
        """Returns the footer's hints.

        Neighbours that share a word become one range, such as 0-4.
        """
        hinted = [a for a in self.offered() if a.hint and a.keys and a.works_in(nav)]
        hinted = [action for action in hinted if not action.hinted or action.hinted(nav)]
        hinted = [action for action in hinted if not self._is_outranked(action, nav)]
        hints = []
        for word, neighbours in groupby(hinted, lambda action: action.hint_in(nav)):
            first, *rest = neighbours
            if rest:
                hints.append(Hint("", f"{first.key}-{rest[-1].key}", word))
            else:
                hints.append(Hint(first.id, first.key, word))
        return hints
