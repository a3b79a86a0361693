"""Lets the dashboard go on working while another program has its terminal."""

import sys

from textual.driver import Driver

_BELL = "\a"


def silent_while_suspended(driver: type[Driver]) -> type[Driver]:
    """Returns a driver that draws nothing while suspended. Textual's own would soon block."""

    class Silent(driver):  # type: ignore[valid-type,misc]
        is_suspended = False

        def suspend_application_mode(self) -> None:
            super().suspend_application_mode()
            self.is_suspended = True

        def resume_application_mode(self) -> None:
            self.is_suspended = False
            super().resume_application_mode()

        def write(self, data: str) -> None:
            if not self.is_suspended:
                super().write(data)
            elif data == _BELL:
                print(_BELL, end="", file=sys.__stderr__, flush=True)

    return Silent
