"""Reads the user's settings.toml.

A bad setting is reported with its line, and takes its default.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oa_tui.core.agents import catalog
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.project import usersettings

_KEY = re.compile(
    r"\S|((ctrl|shift|alt)\+)*(\w|f\d\d?|space|enter|escape|tab|backspace|delete|insert|up|down|left|right|home|end|pageup|pagedown)"
)


@dataclass(frozen=True)
class Settings:
    theme: str = "auto"
    ascii: bool = False
    stale_minutes: float | None = None
    """If None, the project's own setting applies."""
    notify_bell: bool = True
    notify_terminal: bool = False
    notify_command: str = ""
    review_ask: Sequence[str] = ()
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


def _names_agents(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(n, str) and catalog.is_known(n) for n in value
    )


_FLAG = (lambda value: isinstance(value, bool), "true or false")
_EXPECTED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "theme": (lambda value: value in ("auto", "dark", "light"), '"auto", "dark" or "light"'),
    "ascii": _FLAG,
    "stale_minutes": (lambda value: type(value) in (int, float) and value > 0, "a number above 0"),
    "worktrees": (usersettings.is_full_path, 'a full path, such as "~/worktrees"'),
    "notify.bell": _FLAG,
    "notify.terminal": _FLAG,
    "notify.command": (lambda value: isinstance(value, str), "a shell command in quotes"),
    "review.ask": (_names_agents, "a list of the names of agents that oa knows"),
    "review.ask_minutes": (
        usersettings.is_a_time_limit,
        f"a number above 0, and at most {usersettings.LONGEST_ANSWER_MINUTES}",
    ),
}


def load(actions: Collection[str]) -> Settings:
    """Returns the settings and their problems. `actions` are the ids that keys may be bound to."""
    given = usersettings.read()
    problems = list(given.problems)
    values: dict[str, Any] = {"keys": {}}
    for name, value in given.values.items():
        if name.startswith("agents."):
            if fault := usersettings.agent_fault(name, value):
                problems.append(given.problem_with(name, fault))
        elif fault := _fault(name, value, actions):
            problems.append(given.problem_with(name, f"{fault}; using the default"))
        elif name.startswith("keys."):
            values["keys"][name.removeprefix("keys.")] = _listed(value)
        elif name not in ("worktrees", "review.ask_minutes"):  # Core reads those.
            values[name.replace(".", "_")] = value
    return Settings(**values, problems=tuple(problems))


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list) else (value,)


def _fault(name: str, value: Any, actions: Collection[str]) -> str | None:
    """Returns what is wrong with a setting, or None."""
    if name.startswith("keys."):
        if name.removeprefix("keys.") not in actions:
            return f"there is no action {name.removeprefix('keys.')}"
        bad = [key for key in _listed(value) if not (isinstance(key, str) and _KEY.fullmatch(key))]
        return f'{bad[0]!r} is not a key such as "x" or "ctrl+x"' if bad else None
    if name not in _EXPECTED:
        return f"there is no setting {name}"
    accepts, wanted = _EXPECTED[name]
    return None if accepts(value) else f"{name} must be {wanted}"
