"""Defines a dialog of text fields that stays open, with what was typed, until the save succeeds."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from textual import events
from textual.containers import Horizontal
from textual.dom import DOMNode
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Label, TextArea

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import printable
from oa_tui.ui.kit.dialogs.dialog import Dialog
from oa_tui.ui.kit.dialogs.question import refusal
from oa_tui.ui.kit.editor import edit_text
from oa_tui.ui.kit.lines import BLANK, Line, wrap_indented
from oa_tui.ui.kit.widgets.canvas import Canvas
from oa_tui.ui.kit.widgets.lineinput import LineInput

_EDITABLE = 200_000
_LABELS = 11
"""The width of the labels and margins, as in dialog.tcss."""


class Field(NamedTuple):
    name: str
    label: str = ""
    value: str = ""
    lines: int = 1
    placeholder: str = ""
    complete: Callable[[str], str | None] | None = None
    """Given the text so far, the text that Tab would make of it."""
    take_paste: Callable[[str], bool] | None = None
    """Is offered a pasted text first, and returns whether it has dealt with it."""


class _Completer(Suggester):
    def __init__(self, complete: Callable[[str], str | None]) -> None:
        super().__init__(case_sensitive=True, use_cache=False)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        return self._complete(value)


class _Prose(TextArea):
    """Is a text field of several lines."""

    def on_paste(self, event: events.Paste) -> None:
        event.text = _safe(event.text)  # TextArea's own handler runs next.

    def watch(self, obj: DOMNode, *args: Any, **options: Any) -> None:
        """Watches anything but the app, which would keep this field in memory after it closes.

        TextArea watches only the app's theme, and that cannot be changed while a form is open.
        """
        if obj is not self.app:
            super().watch(obj, *args, **options)


class Form(Dialog):
    """Asks for some text fields, and calls `save` with those that were edited.

    `save` then calls `close` or `fail`. `note` returns a line to show under the first field.
    """

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        save: Callable[["Form", dict[str, str]], None],
        note: Callable[[dict[str, str]], str] | None = None,
        *,
        verb: str = "save",
        error: OaError | None = None,
    ) -> None:
        keys = [("enter", verb)]
        if len(fields) > 1:
            keys.append(("tab", "next"))
        if any(field.lines > 1 for field in fields):
            keys.append(("ctrl+o", "$EDITOR"))
        self._verb = verb
        super().__init__(title, [*keys, ("escape", "cancel")])
        self._fields = {field.name: field for field in fields}
        self._editors = {field.name: _editor(field) for field in fields}
        self._initial = self.values()
        self._save, self._note = save, note
        self._note_line, self._message = Canvas(classes="aside"), Canvas()
        self._complaints = _explained(error) if error else []
        self._saving = self._asked_to_leave = False
        self.may_overwrite = False
        """Whether the person has been told of someone else's edit, so that their next save wins."""

    def content(self) -> Iterable[Widget]:
        for number, (name, field) in enumerate(self._fields.items()):
            if not field.label:
                yield self._editors[name]
            elif field.lines == 1:
                yield Horizontal(Label(field.label), self._editors[name], classes="field")
            else:
                yield from (Label(field.label, classes="long"), self._editors[name])
            if self._note and not number:
                yield self._note_line
        yield self._message

    def values(self) -> dict[str, str]:
        return {k: e.value if isinstance(e, Input) else e.text for k, e in self._editors.items()}

    def edited(self) -> dict[str, str]:
        return {key: text for key, text in self.values().items() if text != self._initial[key]}

    def draw(self) -> None:
        # In a long field, Enter starts a new line.
        save = "ctrl+s" if isinstance(self.focused, TextArea) else "enter"
        self._keys = [(save, self._verb), *self._keys[1:]]
        super().draw()
        if self._note:
            note = self._note(self.values())
            self._note_line.paint_fitted(
                wrap_indented((), note, "faint", self.inner_width - _LABELS, 2)
            )
        lines: list[Line] = [BLANK] if self._complaints else []
        for text, role in self._complaints:
            lines += wrap_indented(((" ", ""),), text, role, self.inner_width - 2, 6)
        self._message.paint_fitted(lines)

    def on_descendant_focus(self) -> None:
        self.draw()

    def on_input_changed(self) -> None:
        if self._note:
            self._complaints = []
            self.draw()

    def fail(self, error: OaError) -> None:
        """Shows why the save failed, and lets the person try again."""
        if self.closed:  # Left while the save was waiting.
            self.app.push_screen(refusal(error, ()))
            return
        self._saving = False
        if error.check == "edited_meanwhile":
            self.may_overwrite = True
        self._complaints = _explained(error)
        self.draw()
        self.call_after_refresh(self._message.scroll_visible, animate=False)

    def take_key(self, key: str) -> bool:
        in_line = isinstance(self.focused, Input)
        asked, self._asked_to_leave = self._asked_to_leave, False
        if key == "ctrl+s" or (key == "enter" and in_line):
            if not self._saving:
                self._saving = True
                self._save(self, self.edited())
        elif key == "escape" and not asked and self._would_lose_prose():
            self._asked_to_leave = True
            self._complaints = [("Press esc again to discard what you typed.", "warn")]
            self.draw()
        elif key == "ctrl+o":
            self._open_editor()
        elif key == "tab" and self._completed():
            pass
        elif key in ("tab", "shift+tab") or (in_line and key in ("up", "down")):
            if key in ("tab", "down"):
                self.focus_next()
            else:
                self.focus_previous()
        else:
            if self.focused:  # In a short pane, a message may have scrolled the field away.
                self.focused.scroll_visible(animate=False)
            return super().take_key(key)
        return True

    def _open_editor(self) -> None:
        """Opens the user's editor on the long field that has the cursor, else on the first one."""
        areas = [e for e in (self.focused, *self._editors.values()) if isinstance(e, TextArea)]
        if areas and not areas[0].read_only:
            try:
                areas[0].text = _safe(edit_text(self.app, areas[0].text))
            except OaError as error:
                self.fail(error)

    def _would_lose_prose(self) -> bool:
        return any(self._fields[name].lines > 1 for name in self.edited())

    def _completed(self) -> bool:
        """Completes the focused field, and returns whether that changed it."""
        for name, editor in self._editors.items():
            complete = self._fields[name].complete
            if editor is self.focused and isinstance(editor, Input) and complete:
                text = complete(editor.value)
                if text and text != editor.value:
                    editor.value, editor.cursor_position = text, len(text)
                    return True
        return False


def _explained(error: OaError) -> list[tuple[str, str]]:
    theirs = [
        (f"Their {key}: {value}", "") for key, value in error.details.get("theirs", {}).items()
    ]
    return [(f"▲ {error.reason}", "warn"), *theirs, (error.remediation, "muted")]


def _editor(field: Field) -> Input | TextArea:
    if field.lines == 1:
        suggester = _Completer(field.complete) if field.complete else None
        line = LineInput(field.value, field.placeholder, suggester)
        line.take_paste = field.take_paste
        return line
    huge = len(field.value) > _EDITABLE
    text = "(Too long to edit here.)" if huge else _safe(field.value)
    editor = _Prose(text, compact=True, read_only=huge, highlight_cursor_line=False)
    editor.styles.height, editor.cursor_blink = field.lines, False
    return editor


def _safe(text: str) -> str:
    return "\t".join(map(printable, text.split("\t")))
