"""What the dashboard imports before it can paint."""

import subprocess
import sys


def test_the_app_imports_no_actions_code_and_no_dialog():
    code = (
        "import sys, oa_tui.ui.launch, oa_tui.ui.pages.table, oa_tui.ui.shell.app;"
        "print(*(name for name, each in sys.modules.items() if not hasattr(each, '__path__')))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {name.removeprefix("oa_tui.ui.") for name in done.stdout.split()}
    watched = ("pages.", "kit.dialogs.", "shell.consent", "shell.clipboard")
    assert {name for name in loaded if name.startswith(watched) and not name.endswith(".keys")} == {
        "pages.declare",
        "pages.table",
        "pages.when",
        "pages.board.view",
        "pages.board.sidepane",
        "pages.board.siderows",
        "pages.sessions.view",
        "kit.dialogs.offer",
    }
