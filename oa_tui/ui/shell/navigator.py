"""Tracks where the person is: their open pages, their filter, and what keys would act on."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.overview.needs import Need
from oa_tui.core.sessions.model import LiveSession, Todo
from oa_tui.core.storage.ledger import LedgerEntry
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import MainViewName, Page, View
from oa_tui.ui.kit.state.rows import Key, Ref, RefKind, is_step, task_id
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
        return f"KEEP {self.keeper.size}" + (" paused for reviews" if self.keeper.is_paused else "")

    @property
    def why_idle(self) -> str:
        """Why it launches nothing, unless the badge says that."""
        return "" if self.keeper.is_paused else self.keeper.why_idle


class StandardViews(NamedTuple):
    """Makes the views that the dashboard shows without being asked to."""

    main: Callable[[MainViewName], View]
    sidebar: Callable[[], View]
    preview: Callable[[str | None], View]
    """Takes the id of the selected task."""
    close_up: Callable[[str], View]
    """Takes the id of a session."""


class Navigator:
    """Holds the person's place in one project."""

    def __init__(
        self,
        views: StandardViews,
        keys: Mapping[str, str],
        scene: Scene,
        preferences: Preferences,
        recent: RecentChanges,
    ) -> None:
        self.views = views
        self._keys = keys
        self.scene = scene
        self.preferences = preferences
        self.recent = recent
        self.show(preferences.view)
        self.sidebar = Page(views.sidebar())
        self.close_up: Page | None = None
        """The page under the table of agents, while that is showing."""
        self.preview: Page | None = None
        """The page that follows the selection, or the list beside details, while one shows."""
        self.is_side_pane = False
        """Whether the terminal is so narrow that the board and the sidebar are one list."""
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
            keys=self._keys,
        )
        if latest:
            self.marked = {key: None for key in self.marked if key in self.scene.board.tasks}

    def show(self, name: MainViewName) -> None:
        """Closes every page and shows a main view."""
        self.preferences.view = name
        self.pages = [Page(self.views.main(name))]
        self.in_sidebar = False

    def show_one_list(self) -> Page:
        """Closes every page and shows the board, which in a side pane has the sessions too."""
        if self.pages[0].view.name != "board":
            self.show("board")
        del self.pages[1:]
        self.in_sidebar = False
        return self.main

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
    def shows_one_list(self) -> bool:
        """Returns whether the main pane is the side pane's list of needs, agents and tasks."""
        return self.is_side_pane and self.main.view.name == "board"

    @property
    def on_steps(self) -> bool:
        """Returns whether the focus is in the sidebar, or in a list of the side pane."""
        return self.in_sidebar or is_step(self.subject)

    @property
    def can_preview(self) -> bool:
        """Returns whether the main pane has rows for a preview to follow."""
        return self.main.view.has_preview and bool(self.scene.board.tasks)

    def view_for_preview(self) -> View:
        """Returns the view of the main pane's selection: its agent's screen, or else its task."""
        row, sessions = self.main.current, self.scene.snapshot.sessions
        need = self._need_at(row)
        session = roster.session_at(self.scene, row) if self.shows_one_list else None
        session = session or sessions.get((need.session if need else None) or "")
        if session and session.state != "ended":
            return self.views.close_up(session.session_id)
        return self.views.preview(task_id(row) or (need.task if need else None))

    @property
    def watched(self) -> LiveSession | None:
        """Returns the session whose screen or timeline is on show."""
        pages = (page for page in (self.close_up, self.main, self.preview) if page)
        key = next((page.view.watches for page in pages if page.view.watches), "")
        return self.scene.snapshot.sessions.get(key)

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
        held = task.id if task and task.status == "in_progress" and task.session else None
        watched = self.watched.session_id if self.watched else None
        reviews = (need for need in self.scene.needs if need.kind == "review")
        handed_in = [need.session for need in reviews] if self.shows_one_list else []
        counted = tuple(key for key in (watched, *handed_in) if key)
        return Wanted(counted, held, watched, bool(watched) and self.prefers_timeline)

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
        if (
            self.marked
            and not self.on_steps
            and not self.page.view.subject
            and not self.ref("need")
        ):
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
        beside = roster.session_at(self.scene, self.subject) if self.shows_one_list else None
        key = (need.session if need else None) or holder
        return self.session or self.scene.snapshot.sessions.get(key or "") or beside

    @property
    def todo(self) -> Todo | None:
        ref, session = self.ref("todo"), self.session
        return session.todo(ref.item) if ref and session else None

    @property
    def need(self) -> Need | None:
        return self._need_at(self.subject)

    def _need_at(self, row: Key | None) -> Need | None:
        if isinstance(row, Ref) and row.kind == "need":
            return next((need for need in self.scene.needs if need.key == row.id), None)
        needs = self.scene.row_needs.get(row or "", ()) if self.shows_one_list else ()
        return needs[0] if needs else None

    def next_to_do(self, done_with: Key | None, *, as_one_list: bool = False) -> Key | None:
        """Returns the row to select once one is dealt with: another need, or else a ready task."""
        scene = self.scene
        rows: Iterable[Key] = ()
        if self.page.view.lists_needs and self.page.viewports:
            keys = self.page.viewport.lane.keys
            rows = (key for key in keys if isinstance(key, Ref) and key.kind == "need")
        elif self.on_top and (self.shows_one_list or as_one_list) and not scene.filter:
            rows = chain(scene.row_needs, scene.shown.ready)
        busy = {key for key, job in self.jobs.items() if job.is_running}
        return next((row for row in rows if row != done_with and row not in busy), None)

    @property
    def proposal(self) -> "Proposal | None":
        """Returns the proposal being read, while it is still undecided."""
        ref = self.ref("proposal")
        return self.scene.snapshot.inbox.get(ref.id) if ref else None
