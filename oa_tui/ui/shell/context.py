"""Gives actions what they need: the selection, dialogs, the footer, and writes to the project."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar, get_args

from textual.app import App
from textual.screen import Screen

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.draft import Draft
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import Page, View
from oa_tui.ui.kit.state.projects import KnownProject
from oa_tui.ui.kit.state.rows import Key, Ref, task_id
from oa_tui.ui.kit.state.scene import JobStatus
from oa_tui.ui.live.allfeeds import AllFeeds
from oa_tui.ui.live.background import JobQueue
from oa_tui.ui.live.projectfeed import ProjectFeed
from oa_tui.ui.shell.filtering import Filtering
from oa_tui.ui.shell.keymap import Action, Keymap
from oa_tui.ui.shell.keyqueue import KeyQueue
from oa_tui.ui.shell.navigator import Navigator, StandardViews

if TYPE_CHECKING:
    from oa_tui.ui.kit.dialogs.form import Form

T = TypeVar("T")

QueueName = Literal["launches", "merges", "forge"]
"""The slow jobs of one queue take turns. The queues do not wait for each other."""

# The next key waits this many seconds for a write, so that it acts on the result. The wait is
# short, so that a held lock does not freeze the dashboard.
_WRITE_TIMEOUT = 0.4


class Tabs(Protocol):
    """Names what an action may ask about the other projects."""

    feeds: AllFeeds
    for_all: bool
    opened: Path
    page: Page | None

    def known(self) -> list[KnownProject]: ...
    def running_jobs(self) -> list[str]: ...
    def show(self, page: Page) -> None: ...
    def close(self, root: Path) -> bool: ...
    def selected_root(self) -> Path | None: ...


class Display(Protocol):
    """Names what an action may ask of the main screen."""

    @property
    def tabs(self) -> Tabs: ...
    def take_update(self) -> None: ...
    def rebuild(self) -> None: ...
    def repaint(self) -> None: ...
    def say(self, text: str, role: str = "good") -> None: ...
    def repaint_in(self, seconds: float) -> None: ...


@dataclass(eq=False)
class ActionContext:
    """Is passed to every action, and is its only way to the dashboard and the project."""

    app: App[Any]
    display: Display
    nav: Navigator
    feed: ProjectFeed
    keys: KeyQueue
    keymap: "Keymap[ActionContext]"
    filtering: Filtering

    def __post_init__(self) -> None:
        self.store = self.feed.store
        self.say = self.display.say
        self.jobs: set[asyncio.Task[None]] = set()
        self._queues = {name: JobQueue(name) for name in get_args(QueueName)}

    def run(self, action_id: str) -> None:
        """Runs an action by its id, if it applies to the selection and is allowed here."""
        action = self.keymap.actions[action_id]
        if action.writes and self.keymap.read_only:
            self.say("This dashboard is read-only.", "warn")
        elif action.works_in(self.nav):
            action.run(self)
        elif action.needs:
            self.say(f"That needs {action.needs}.", "muted")

    def show(self, dialog: Screen[None]) -> None:
        """Opens a dialog, and holds back later keys until it is there to take them."""
        self.keys.hold(self.app.push_screen(dialog))

    def open(self, view: View) -> None:
        """Opens a view as a new page on top of the current one."""
        self.nav.open(view)
        self.display.rebuild()
        self.moved()

    def toggle(self, view: View) -> None:
        """Opens a view, or closes it if it is already showing."""
        if self.nav.main.view.name == view.name and not self.nav.in_sidebar:
            self.nav.back()
            self.display.rebuild()
        else:
            self.open(view)

    def select(self, key: Key) -> None:
        """Selects a row of the focused page, and clears the filter if that hides the row."""
        page = self.nav.page
        page.selected = key
        self.display.rebuild()
        if not page.select(key) and self.nav.preferences.filter and not self.nav.in_sidebar:
            self.filtering.set("")
            self.select(key)
        else:
            self.moved()

    def go_to(self, key: Key) -> None:
        """Closes any open pages, and selects a task on the board or a row in the sidebar."""
        del self.nav.pages[1:]
        self.nav.in_sidebar = False
        if isinstance(key, Ref) and key.kind in ("session", "todo"):
            session = self.nav.scene.snapshot.sessions.get(key.id)
            if self.nav.is_side_pane:
                self.nav.show_one_list()
                if session and key.kind == "session":
                    key = roster.row_of(self.nav.scene, session)
            else:
                self.nav.in_sidebar = True
        self.select(key)

    def move_on(self, done_with: Key | None, *, as_one_list: bool = False) -> None:
        """Selects the next thing to do, unless the person has already left the row.

        With `as_one_list` it goes by the side pane's order, though the pane is zoomed for now.
        """
        page = self.nav.page
        if page.selected != done_with:
            return
        row = self.nav.next_to_do(done_with, as_one_list=as_one_list)
        if isinstance(row, Ref) and row.kind == "session":
            self.go_to(row)  # While zoomed, it is in the sidebar.
        elif row:
            self.select(row)
        elif self.nav.shows_one_list and not page.present:
            page.home()
            self.moved()

    def select_neighbour(self) -> None:
        """Selects another task, if the person's own change took the selected one away."""
        nav = self.nav
        while len(nav.pages) > 1:
            shown = task_id(nav.main.view.subject) or nav.main.view.root
            if shown is None or shown in nav.scene.board.tasks:
                break
            nav.back()
            self.display.rebuild()
        if nav.main.view.subject is None and task_id(nav.main.selected) and not nav.main.present:
            nav.main.select_nearest()
        self.moved()

    def moved(self) -> None:
        """Scrolls the selection into view and repaints."""
        if len(self.nav.page.viewports) > 1:
            self.display.rebuild()  # The lane that it moved into may widen.
        self.nav.page.reveal()
        self.display.repaint()

    def write(
        self,
        command: Callable[[Draft], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[OaError], None] | None = None,
        *,
        form: "Form | None" = None,
    ) -> None:
        """Applies a command to the project, as a job for `background`."""
        self.background(lambda: self.store.apply(command), done, failed, form=form)

    def background(
        self,
        job: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[OaError], None] | None = None,
        *,
        form: "Form | None" = None,
    ) -> None:
        """Runs a job in order with the writes, then calls `done` or `failed` on the main thread.

        A `form` that asked for the job closes if it succeeds, and else shows the error itself.
        """
        if form:
            failed = form.fail
        future = asyncio.wrap_future(self.feed.submit(job))

        async def finish() -> None:
            finished, _ = await asyncio.wait([future], timeout=_WRITE_TIMEOUT)
            if not finished:
                self.say("Working…", "muted")
            try:
                result = await future
            except OaError as error:
                (failed or self.refuse)(error)
            else:
                self.display.take_update()
                if form:
                    form.close()
                done(result)
                self._show_warnings(self.show)

        writing = self._spawn(finish())
        self.keys.hold(writing, _WRITE_TIMEOUT)
        if len(self.app.screen_stack) > 1:
            self.keys.hold_all_but_escape(writing)

    def save(self, job: Callable[[], object]) -> None:
        """Runs a small write in order with the others. No key waits for it."""

        async def finish() -> None:
            try:
                await future
            except OaError as error:
                self.refuse_later(error)

        future = asyncio.wrap_future(self.feed.queue(job))
        self._spawn(finish())

    def slowly(
        self,
        queue: QueueName,
        job: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[OaError], None] | None = None,
        *,
        about: tuple[str, str],
    ) -> None:
        """Runs git, tmux or tests, which no key and no other write waits for.

        `about` is a task's id, and the words that its card shows meanwhile.
        """
        task_id, words = about
        future = asyncio.wrap_future(self._queues[queue].submit(job))

        async def finish() -> None:
            await asyncio.wait([future])
            if self.feed.has_stopped:
                return
            await asyncio.wrap_future(self.feed.submit(lambda: None))
            self.nav.jobs.pop(task_id, None)
            self.display.take_update()
            self.display.rebuild()
            try:
                done(await future)
            except OaError as error:
                (failed or self.refuse_later)(error)
            self._show_warnings(self.tell_later)

        self.nav.jobs[task_id] = JobStatus(words)
        self.display.rebuild()
        self._spawn(finish())

    def fetch(
        self,
        job: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[OaError], None] | None = None,
        *,
        holding_keys: bool = False,
    ) -> None:
        """Runs a job that changes nothing on a thread of its own. No write waits for it.

        With `holding_keys`, the next key waits a moment, so that it acts on the result.
        """

        async def finish() -> None:
            try:
                result = await asyncio.to_thread(job)
            except OaError as error:
                (failed or self.refuse)(error)
            else:
                done(result)

        task = self._spawn(finish())
        if holding_keys:
            self.keys.hold(task, _WRITE_TIMEOUT)

    def _show_warnings(self, show: Callable[[Screen[None]], None]) -> None:
        """Shows the warnings of the writes so far, if there are any."""
        if texts := [(warning, "") for warning in self.feed.take_warnings()]:
            from oa_tui.ui.kit.dialogs.question import QuestionDialog

            show(QuestionDialog("Done, with a warning", texts, (), leave="ok"))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.jobs.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self.jobs.discard(task)
        if not task.cancelled():
            # Raising on the app's own queue reports a bug of ours instead of hiding it.
            self.app.call_later(task.result)

    def refuse(self, error: OaError, *offers: Offer) -> None:
        """Shows an error in a dialog, with one key for each offer."""
        from oa_tui.ui.kit.dialogs.question import refusal

        self.say("")
        self.show(refusal(error, offers))

    def refuse_later(self, error: OaError) -> None:
        from oa_tui.ui.kit.dialogs.question import refusal

        self.tell_later(refusal(error, ()))

    def tell_later(self, dialog: Screen[None]) -> None:
        """Opens a dialog that no key asked for, once the person is not in the middle of typing."""
        if len(self.app.screen_stack) > 1 or self.filtering.typing:
            self.app.set_timer(0.3, lambda: self.tell_later(dialog))
        else:
            self.show(dialog)


class Pages(NamedTuple):
    """Holds all that the shell knows of the pages. `pages/table.py` supplies it."""

    actions: Sequence[Action[ActionContext]]
    views: StandardViews
    paste: Callable[[ActionContext, str], object]
    """Takes text that is pasted outside any field."""
