"""Other versions of git, from conda-forge. `make stress` installs them."""

import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[4] / "build" / "gits"


def use(name, monkeypatch):
    """Puts the `lowest` or the `newest` git first on the PATH."""
    if not (program := FOLDER / name / "bin" / "git").exists():
        pytest.skip(f"`make stress` installs the {name} git")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
