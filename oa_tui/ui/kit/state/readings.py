"""Defines what the dashboard reads only while a page shows it: panes, git and transcripts."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.sessions.observation import Observation
from oa_tui.ui.kit.lines import Line

if TYPE_CHECKING:
    from oa_tui.core.agents.records import Usage
    from oa_tui.core.agents.tokens import TaskTokens
    from oa_tui.core.git.linecount import LineCount
    from oa_tui.core.review.overlaps import Overlap


class Wanted(NamedTuple):
    """Says what the open page needs to have read. With no field set, nothing is read."""

    sessions: tuple[str, ...] = ()
    """The sessions whose tokens and changed lines are shown."""
    task: str | None = None
    """The task whose tokens are shown."""
    selected: str | None = None
    """The session whose screen or timeline is shown."""
    timeline: bool = False
    """Whether to show its timeline even if it has a screen."""
    overlaps: bool = False
    """Whether agents work in several worktrees, which are then compared."""


class CloseUp(NamedTuple):
    """Holds one agent's screen, or else its timeline."""

    session: str = ""
    screen: tuple[Line, ...] | None = None
    timeline: tuple[Observation, ...] = ()


class Readings(NamedTuple):
    """Holds the latest of all that was read for the pages on show."""

    close_up: CloseUp = CloseUp()
    usage: "Mapping[str, Usage | None]" = MappingProxyType({})
    """By session."""
    lines: "Mapping[str, LineCount | None]" = MappingProxyType({})
    """By session."""
    task_tokens: "Mapping[str, TaskTokens | None]" = MappingProxyType({})
    overlaps: "tuple[Overlap, ...]" = ()
