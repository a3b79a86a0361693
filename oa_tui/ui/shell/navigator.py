"""Tracks where the person is: their open pages, their filter, and what keys would act on."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.overview.needs import Need
from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.state.page import MainViewName, Page, View
from oa_tui.ui.kit.state.rows import Key, Ref, RefKind, task_id
from oa_tui.ui.kit.state.scene import JobStatus, Readings, Scene, Wanted
from oa_tui.ui.shell.preferences import Preferences
from oa_tui.ui.shell.recent import RecentChanges

if TYPE_CHECKING:
    from oa_tui.core.dispatch.keeper import Keeper
    from oa_tui.core.workers.proposals.model import Proposal
    from oa_tui.ui.pages.review.state import OpenReview


class Keeping(NamedTuple):
    """Holds what keeps agents busy, while that is on."""

    keeper: "Keeper"
    stop: threading.Event

    @property
    def badge(self) -> str:
        return f"KEEP {self.keeper.size}" + (" paused" if self.keeper.is_paused else "")


class StandardViews(NamedTuple):
    """Makes the views that the dashboard shows without being asked to."""

    main: Callable[[MainViewName], View]
    sidebar: Callable[[], View]
    preview: Callable[[str | None], View]
    """Takes the id of the selected task."""


class Navigator:
    """Holds the person's place in one project."""

    def __init__(
        self, views: StandardViews, scene: Scene, preferences: Preferences, recent: RecentChanges
    ) -> None:
        self.views = views
        self.scene = scene
        self.preferences = preferences
        self.recent = recent
        self.show(preferences.view)
        self.sidebar = Page(views.sidebar())
        self.close_up: Page | None = None
        """The page under the table of agents, while that is showing."""
        self.preview: Page | None = None
        """The page that follows the selection, or the list beside details, while one shows."""
        self.prefers_timeline = False
        self.readings = Readings()
        self.last_review: OpenReview | None = None
        self.jobs: dict[str, JobStatus] = {}
        self.keeping: Keeping | None = None
        self.folds: dict[str, bool] = {}
        self.marked: dict[str, None] = {}
        self.histories: dict[str, list[LedgerEntry]] = {}

    def refresh(self, latest: Scene | None = None) -> None:
        """Copies the person's own state into the scene, or into `latest` if the files changed."""
        self.scene = replace(
            latest or self.scene,
            now=clock.now(),
            filter=self.preferences.filter,
            sort=self.preferences.sort,
            group=self.preferences.group,
            folds=self.folds,
            outside=self.recent.outside,
            since=self.recent.since,
            histories=self.histories,
            readings=self.readings,
            jobs=self.jobs,
        )
        if latest:
            self.marked = {key: None for key in self.marked if key in self.scene.board.tasks}

    def show(self, name: MainViewName) -> None:
        """Closes every page and shows a main view."""
        self.preferences.view = name
        self.pages = [Page(self.views.main(name))]
        self.in_sidebar = False

    @property
    def on_top(self) -> bool:
        """Returns whether the main view has the focus, with no page open over it."""
        return len(self.pages) == 1 and not self.in_sidebar

    @property
    def main(self) -> Page:
        """Returns the page that the main pane shows."""
        return self.pages[-1]

    @property
    def page(self) -> Page:
        """Returns the page that has the focus."""
        return self.sidebar if self.in_sidebar else self.main

    @property
    def shows_agents(self) -> bool:
        """Returns whether the Agents page has the focus, and with it the whole terminal."""
        return self.page.view.close_up is not None

    @property
    def can_preview(self) -> bool:
        """Returns whether the main pane lists tasks, so that a preview has one to follow."""
        return self.main.view.has_preview and bool(self.scene.board.tasks)

    @property
    def origin(self) -> Page | None:
        """Returns the main view, if the details that are open are those of its selection."""
        if len(self.pages) == 2 and self.main.view.beside:
            if task_id(self.pages[0].current) == self.main.view.subject:
                return self.pages[0]
        return None

    def wanted(self) -> Wanted:
        """Returns what the pages on show need to have read for them."""
        snapshot = self.scene.snapshot
        tops = {s.worktree for s in snapshot.sessions.values() if s.worktree and s.state != "ended"}
        held = snapshot.board.held
        is_shared = len(tops) > 1 or any(task.is_dispatched for task in held)
        return self._wanted_by_the_page()._replace(overlaps=is_shared)

    def _wanted_by_the_page(self) -> Wanted:
        if self.main.view.close_up and self.main.viewports:
            keys = self.main.viewport.lane.keys
            listed = tuple(key.id for key in keys if isinstance(key, Ref) and key.kind == "session")
            selected = self.session.session_id if self.close_up and self.session else None
            return Wanted(listed, None, selected, self.prefers_timeline)
        task = self.scene.board.tasks.get(task_id(self.main.view.subject) or "")
        if task and task.status == "in_progress" and task.session:
            return Wanted(task=task.id)
        return Wanted()

    def open(self, view: View) -> None:
        self.in_sidebar = False
        if not view.shows_same_as(self.main.view):
            self.pages.append(Page(view))

    def back(self) -> None:
        if len(self.pages) > 1:
            self.pages.pop()

    @property
    def subject(self) -> Key | None:
        """Returns what keys act on: the page's subject if it has one, else the selected row."""
        return self.page.view.subject or self.page.current

    def ref(self, *kinds: RefKind) -> Ref | None:
        """Returns what keys act on, if it is of one of these kinds."""
        key = self.subject
        return key if isinstance(key, Ref) and key.kind in kinds else None

    @property
    def task(self) -> Task | None:
        return self.scene.board.tasks.get(task_id(self.subject) or "")

    @property
    def task_in_view(self) -> Task | None:
        """Returns the selected task, or the one behind the selected need, proposal or session."""
        need, session, proposal = self.need, self.session, self.proposal
        behind = need.task if need else proposal.task_id if proposal else None
        held = self.scene.snapshot.task_of(session) if session else None
        return self.task or self.scene.board.tasks.get(behind or "") or held

    @property
    def review(self) -> "OpenReview | None":
        """Returns the review, while its page has the focus."""
        return self.last_review if self.page.view.name == "review" else None

    def close_review(self) -> None:
        self.pages = [page for page in self.pages if page.view.name != "review"]

    @property
    def targets(self) -> list[Task]:
        """Returns the marked tasks, else the selected one."""
        if self.review or self.page.view.spans_projects:
            return []
        if self.marked and not self.in_sidebar and self.page.view.subject is None and not self.need:
            return [self.scene.board.tasks[key] for key in self.marked]
        return [self.task] if self.task else []

    @property
    def session(self) -> LiveSession | None:
        ref = self.ref("session", "todo")
        return self.scene.snapshot.sessions.get(ref.id) if ref else None

    @property
    def agent(self) -> LiveSession | None:
        """Returns the selected session, or the one behind the selected need or held task."""
        need, task = self.need, self.task
        if review := self.review:
            session = review.work.session
            return self.scene.snapshot.sessions.get(session.session_id) if session else None
        is_held = task is not None and (task.status == "in_progress" or task.in_review)
        holder = task.session if task and is_held else None
        return self.session or self.scene.snapshot.sessions.get(
            (need.session if need else holder) or ""
        )

    @property
    def todo(self) -> Todo | None:
        ref, session = self.ref("todo"), self.session
        return session.todo(ref.item) if ref and session else None

    @property
    def need(self) -> Need | None:
        if ref := self.ref("need"):
            return next((need for need in self.scene.needs if need.key == ref.id), None)
        return None

    @property
    def proposal(self) -> "Proposal | None":
        """Returns the proposal being read, while it is still undecided."""
        ref = self.ref("proposal")
        return self.scene.snapshot.inbox.get(ref.id) if ref else None
