"""Says what oa needs of the program whose panes agents run in. tmux is the only one so far.

A pane is stored as its `place`, a text that only its host can read. Where the person is not in the
host, windows open in the **background**: on a server of oa's own, which no terminal shows.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import threading


class Picture(NamedTuple):
    """Holds what a pane shows at one moment."""

    lines: list[str]
    width: int
    title: str = ""
    cursor: tuple[int, int] | None = None
    """Its column and row, if it is visible."""
    folder: str = ""
    """The working folder of the program in it."""


class HostPane(ABC):
    """Acts on one pane. Each method raises OaError if the pane cannot be reached."""

    id: str
    """What the person's own commands would call it."""

    @abstractmethod
    def look(self) -> Picture:
        """Returns what it shows, and refuses if a key would not go to its program alone."""

    @abstractmethod
    def coloured_rows(self) -> str:
        """Returns its rows with their escape sequences, which must never be printed as they are."""

    @abstractmethod
    def text(self) -> str:
        """Returns its text, with wrapped lines joined."""

    @abstractmethod
    def press(self, key: str) -> None: ...

    @abstractmethod
    def paste(self, text: str) -> None: ...

    @property
    @abstractmethod
    def needs_this_terminal(self) -> bool:
        """Whether it is in the background, so that the person sees it by `attach`, not `show`."""

    @property
    @abstractmethod
    def way_back(self) -> str:
        """The keys by which the person leaves it again."""

    @abstractmethod
    def attach(self, stop: "threading.Event") -> None:
        """Shows it in this process's terminal, until the person leaves it or `stop` is set."""

    @abstractmethod
    def show(self) -> None:
        """Takes the person to it. A dashboard that is a side pane goes with them."""

    @abstractmethod
    def zoom(self) -> bool:
        """Has it fill its window. Returns False, and does nothing, if a pane does so already."""

    @abstractmethod
    def unzoom(self) -> None:
        """Shows its window's other panes again, if it is the one that hides them."""

    @abstractmethod
    def close_if_running(self, pid: int) -> None: ...

    @abstractmethod
    def remember(self) -> None:
        """Notes that a process of ours really runs in it, so that oa may connect to its server."""


class Host(ABC):
    own_variables: tuple[str, ...]
    """The variables by which it tells a process which pane that is in."""

    @abstractmethod
    def is_available(self) -> bool:
        """Tells whether this process runs in it, and so has the person's windows around it."""

    @abstractmethod
    def require(self) -> None:
        """Refuses if no window can be opened, as the host is not installed."""

    @abstractmethod
    def place_of(self, environment: Mapping[str, str] = os.environ) -> str | None:
        """Returns the place of the pane that a process with these variables is in."""

    @abstractmethod
    def pane_at(self, place: str | None) -> HostPane | None: ...

    @abstractmethod
    def titles(self, places: Iterable[str]) -> dict[str, str]:
        """Returns the title of each of these panes that is still there."""

    @abstractmethod
    def open_window(self, name: str, command: list[str], *, background: bool = False) -> int:
        """Runs a command in a new window, which stays behind. Returns its pid.

        It is among the person's own if this process is, unless `background` is set.
        """

    @abstractmethod
    def open_tagged(self, tag: str, name: str, command: list[str]) -> HostPane:
        """Opens a window as `open_window` does, which `find_tagged` finds by a plain word."""

    @abstractmethod
    def find_tagged(self, tag: str) -> HostPane | None:
        """Looks among the person's windows, and then in the background."""

    @abstractmethod
    def toggle_side_pane(
        self, folder: Path, width: int, options: list[str], variables: list[str]
    ) -> tuple[str, str]:
        """Closes this window's dashboard, or opens one. Returns which, and the pane's id.

        A new one is given the environment variables that are named, beside those that oa reads.
        """

    @abstractmethod
    def fit_side_pane(self) -> None:
        """Puts this process's pane right after a resize, if it is a side pane."""
