"""Opens files and text in the user's editor."""

import shlex
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from oa_tui.core.base import program
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.text import how_it_ended
from oa_tui.core.git import environment


def open_in_editor(app: App[Any], path: Path, line: int | None = None) -> None:
    """Suspends the dashboard until the editor exits. Raises OaError if the editor fails."""
    editor = program.editor()
    with ExitStack() as stack:
        with suppress(SuspendNotSupported):
            stack.enter_context(app.suspend())
        place = shlex.join([f"+{line}", str(path)] if line else [str(path)])
        command = ["/bin/sh", "-c", f"{editor} {place}"]
        status = subprocess.run(command, env=environment.for_children()).returncode
    if status:
        raise OaError("io_error", f"{editor} {how_it_ended(status)}.", "Check $EDITOR.")


def edit_text(app: App[Any], text: str) -> str:
    """Returns the text as the person left it in their editor."""
    with (
        io_errors("edit in", Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="oa-") as folder,
    ):
        path = Path(folder, "text.md")
        path.write_bytes(text.encode())
        open_in_editor(app, path)
        edited = path.read_bytes().decode("utf-8-sig", "replace")
    return text if edited.rstrip("\n") == text.rstrip("\n") else edited.rstrip("\n")
