"""Defines what the dashboard knows of each project, and puts their rows in order."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.overview import allprojects
from oa_tui.core.overview.needs import Need, across_projects
from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.scene import Scene


class KnownProject(NamedTuple):
    """Holds one project of the page of all projects."""

    root: Path
    scene: Scene | None
    """None until it has been read."""
    notice: str | None = None

    @property
    def name(self) -> str:
        return self.scene.snapshot.name if self.scene else self.root.name

    @property
    def needs(self) -> list[Need]:
        """Returns its needs, except damage that `notice` reports or in the user's settings."""
        if self.scene is None:
            return []
        needs = allprojects.beyond_damage(self.scene.snapshot, self.scene.needs)
        return [need for need in needs if need.kind != "bad_setting"]


def pressing(projects: Sequence[KnownProject]) -> list[tuple[KnownProject, Need]]:
    found = [(project, need) for project in projects for need in project.needs]
    return sorted(found, key=lambda pair: across_projects(pair[1]))


def at_work(projects: Sequence[KnownProject]) -> list[tuple[KnownProject, LiveSession]]:
    """Returns the running agents that need no one, in an order that their activity leaves alone."""
    found = []
    for project in projects:
        if (scene := project.scene) is None:
            continue
        for key in sorted(scene.snapshot.sessions):
            session = scene.snapshot.sessions[key]
            if session.parent_id or session.state == "ended" or key in scene.session_needs:
                continue
            if session.summary.place.is_certain or roster.rank(scene, session) == roster.AT_WORK:
                found.append((project, session))
    return found
