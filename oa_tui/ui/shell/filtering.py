"""Opens the filter line, applies each keystroke in it, and closes it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.screen import Screen

from oa_tui.ui.shell.keyqueue import KeyQueue
from oa_tui.ui.shell.navigator import Navigator

if TYPE_CHECKING:
    from oa_tui.ui.kit.widgets.lineinput import FilterBar


class Filtering:
    def __init__(
        self,
        screen: Screen[None],
        nav: Navigator,
        keys: KeyQueue,
        rebuild: Callable[[], None],
        repaint: Callable[[], None],
    ) -> None:
        self._screen = screen
        self._nav = nav
        self._keys = keys
        self._rebuild = rebuild
        self._repaint = repaint
        self._bar: FilterBar | None = None

    @property
    def typing(self) -> bool:
        return self._screen.focused is not None

    @property
    def shown(self) -> bool:
        return self._bar is not None and self._bar.display

    def follow(self, nav: Navigator) -> None:
        """Shows another project's filter, or none on the page of all projects."""
        self._nav = nav
        text = "" if nav.main.view.spans_projects else nav.preferences.filter
        if self._bar:
            self._bar.input.value, self._bar.display = nav.preferences.filter, bool(text)
        elif text:
            self.set(text)

    def edit(self) -> None:
        """Shows the filter line and puts the cursor in it."""
        self._with_bar(lambda bar: self._screen.set_focus(bar.input))

    def set(self, text: str) -> None:
        """Replaces the filter's text. An empty text hides the line."""

        def fill(bar: "FilterBar") -> None:
            bar.input.value, bar.display = text, bool(text)

        self._apply(text)
        self._with_bar(fill)

    def take_key(self, key: str) -> bool:
        """Handles the keys that leave the filter line. Returns False for any other."""
        if key not in ("enter", "escape", "tab"):
            return False
        if key == "escape":
            self.set("")
        self.stop()
        return True

    def stop(self) -> None:
        """Takes the cursor out of the filter line, and keeps the filter."""
        if self.typing and self._bar:
            self._screen.set_focus(None)
            self._bar.display = bool(self._bar.input.value.strip())
            self._rebuild()

    def _with_bar(self, use: Callable[["FilterBar"], None]) -> None:
        """Shows the filter line and calls `use` on it. The first call creates the widget."""
        from oa_tui.ui.kit.widgets.lineinput import FilterBar

        def show(bar: FilterBar) -> None:
            bar.display = True
            use(bar)
            self._rebuild()

        async def mount(bar: FilterBar) -> None:
            await self._screen.mount(bar)
            self._screen.watch(bar.input, "value", self._apply, init=False)
            show(bar)

        if self._bar is None:
            self._bar = FilterBar("")
            self._keys.hold(mount(self._bar))
        else:
            show(self._bar)

    def _apply(self, text: str) -> None:
        preferences, page = self._nav.preferences, self._nav.main
        if text != preferences.filter:
            preferences.filter = text
            widened = page.widened
            if text:
                page.selected = None  # So that the rebuild lands on the first match.
            self._rebuild()
            drawn = page.selected, page.viewport.top, page.viewport.skip
            if not page.present:
                page.home()
            page.reveal()
            if page.widened != widened:
                self._rebuild()
            elif drawn != (page.selected, page.viewport.top, page.viewport.skip):
                self._repaint()
