"""The key queue alone, in an app whose handlers are slow enough to expose any race."""

import asyncio
from typing import ClassVar

from textual import events
from textual.app import App
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from oa_tui.ui.shell.keyqueue import KeyQueue


class Field(Widget, can_focus=True):
    """Edits through a binding and then posts a message, as Input does for Backspace."""

    BINDINGS: ClassVar = [("backspace", "erase")]

    class Erased(Message):
        pass

    def action_erase(self):
        self.post_message(self.Erased())


class SlowDialog(Screen):
    def __init__(self):
        super().__init__()
        self.handled = []

    def compose(self):
        yield Field()

    async def on_field_erased(self):
        await asyncio.sleep(0.05)
        self.handled.append("erased")

    def take_key(self, key):
        if key != "enter":
            return False
        self.handled.append("enter")
        return True


def test_a_key_waits_for_the_messages_that_the_last_keys_binding_posted():
    async def type_ahead():
        app, dialog = App(), SlowDialog()
        async with app.run_test() as pilot:
            await app.push_screen(dialog)
            await pilot.pause()
            keys = KeyQueue(app, app.on_event, lambda _: False)
            app.run_worker(keys.run())
            keys.put(events.Key("backspace", None))
            keys.put(events.Key("enter", "\r"))
            await keys.drained()
            await pilot.pause()
        return dialog.handled

    assert asyncio.run(type_ahead()) == ["erased", "enter"]
