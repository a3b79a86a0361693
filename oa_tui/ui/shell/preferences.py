"""Saves what the dashboard remembers of each project, in the user's own state folder.

This state is only a convenience, so a file that cannot be read or written is ignored.
"""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from oa_tui.core.base.authority import make_state_folder, state_folder
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.project.paths import Project
from oa_tui.ui.kit.state.page import MAIN_VIEWS, MainViewName

_WIDE_FOR_PREVIEW = 140


@dataclass
class Preferences:
    """Holds the view, filter, order and preview that the person last chose for a project."""

    view: MainViewName = "board"
    filter: str = ""
    sort: str = "priority"
    group: str = "none"
    preview_when_wide: bool = True
    preview_when_narrow: bool = False
    saved_filters: dict[str, str] = field(default_factory=dict)

    def previews_at(self, width: int) -> bool:
        return self.preview_when_wide if width >= _WIDE_FOR_PREVIEW else self.preview_when_narrow

    def toggle_preview(self, width: int) -> None:
        """Shows or hides the preview. Wide and narrow terminals each keep their own choice."""
        if width >= _WIDE_FOR_PREVIEW:
            self.preview_when_wide = not self.preview_when_wide
        else:
            self.preview_when_narrow = not self.preview_when_narrow


class StateStore:
    """Reads and writes one project's state files. Given no project, it keeps nothing."""

    def __init__(self, project: Project | None) -> None:
        self._inside: Path | None = None
        if project:
            name = f"{project.root.name}-{zlib.crc32(bytes(project.root)):08x}"
            self._inside = Path("projects", file_name(name, ""))

    def read(self, name: str) -> dict[str, Any]:
        with suppress(OaError, ValueError, RecursionError):
            if self._inside:
                file = self._inside / f"{name}.json"
                # On macOS, earlier releases kept these files in the system's folder for state.
                data = disk.read(state_folder() / file) or disk.read(user_state_path("oa") / file)
                if isinstance(value := json.loads(data or b""), dict):
                    return value
        return {}

    def write(self, name: str, value: dict[str, Any]) -> None:
        with suppress(OaError, OSError):
            if self._inside:
                path = make_state_folder() / self._inside / f"{name}.json"
                atomic.replace(path, json.dumps(value).encode(), atomic.PRIVATE)

    def load_preferences(self) -> Preferences:
        """Returns the saved preferences, with the default for any that is missing or damaged."""
        stored, defaults = self.read("view"), asdict(Preferences())
        valid = {
            name: stored[name]
            for name, default in defaults.items()
            if type(stored.get(name)) is type(default)
        }
        preferences = Preferences(**valid)
        if preferences.view not in MAIN_VIEWS:
            preferences.view = "board"
        preferences.saved_filters = {
            name: str(text) for name, text in preferences.saved_filters.items()
        }
        return preferences
