"""Where the person is: the pages they have opened, the filter, and what keys would act on."""

from dataclasses import replace

from oa_tui.core import clock
from oa_tui.core.models.session import Session, Todo
from oa_tui.core.models.task import Task
from oa_tui.ui.page import Page, View
from oa_tui.ui.rows import Key, Ref, task_id
from oa_tui.ui.scene import Scene
from oa_tui.ui.views.board import BOARD
from oa_tui.ui.views.sessions import sidebar


class Navigator:
    def __init__(self, scene: Scene) -> None:
        self._latest = scene
        self.scene = scene
        self.pages = [Page(BOARD)]
        self.sidebar = Page(sidebar())
        self.in_sidebar = False
        self.filter = ""
        self.folds: dict[str, bool] = {}
        self.marked: dict[str, None] = {}

    def refresh(self, latest: Scene | None = None) -> None:
        self._latest = latest or self._latest
        self.scene = replace(self._latest, now=clock.now(), filter=self.filter, folds=self.folds)
        self.marked = {key: None for key in self.marked if key in self.scene.board.tasks}

    @property
    def main(self) -> Page:
        return self.pages[-1]

    @property
    def page(self) -> Page:
        """The page that has the keys."""
        return self.sidebar if self.in_sidebar else self.main

    def open(self, view: View) -> None:
        self.in_sidebar = False
        if (view.name, view.subject) != (self.main.view.name, self.main.view.subject):
            self.pages.append(Page(view))

    def back(self) -> None:
        if len(self.pages) > 1:
            self.pages.pop()

    @property
    def subject(self) -> Key | None:
        return self.page.view.subject or self.page.current

    def ref(self, *kinds: str) -> Ref | None:
        """What keys would act on, if it is of one of these kinds."""
        key = self.subject
        return key if isinstance(key, Ref) and key.kind in kinds else None

    @property
    def task(self) -> Task | None:
        return self.scene.board.tasks.get(task_id(self.subject) or "")

    @property
    def targets(self) -> list[Task]:
        """The marked tasks, else the selected one."""
        if self.marked and not self.in_sidebar and self.page.view.subject is None:
            return [self.scene.board.tasks[key] for key in self.marked]
        return [self.task] if self.task else []

    @property
    def session(self) -> Session | None:
        ref = self.ref("session", "todo")
        return self.scene.snapshot.sessions.get(ref.id) if ref else None

    @property
    def todo(self) -> Todo | None:
        ref, session = self.ref("todo"), self.session
        return session.todo(ref.item) if ref and session else None
