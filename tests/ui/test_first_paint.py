"""What the dashboard imports before it can paint."""

import subprocess
import sys
from importlib import import_module

from oa_tui.ui.actions import lazy


def test_the_app_imports_no_actions_code_and_no_dialog():
    code = "import sys, oa_tui.ui.launch, oa_tui.ui.app; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {name.removeprefix("oa_tui.ui.") for name in done.stdout.split()}
    assert {name for name in loaded if name.startswith(("actions.", "dialogs."))} == {
        "actions.lazy",
        "actions.table",
        "actions.when",
        "dialogs.offer",
    }


def test_each_lazy_name_is_the_module_of_that_name():
    for name in lazy.__all__:
        assert getattr(lazy, name) is import_module(f"oa_tui.ui.actions.{name}")
