import threading

import pytest

from oa_tui.core.base.files import disk
from oa_tui.core.overview import allprojects
from oa_tui.core.project import registry
from tests.support import Scratch, task
from tests.ui.conftest import open_ui  # noqa: F401


@pytest.fixture
def make(tmp_path):
    """Makes a known project with two ready tasks."""

    def make(name):
        project = Scratch.create(tmp_path / name)
        project.project.config.write_text(f'{{"projectId": "{name}"}}')
        project.write(task(f"{name}-1", f"First in {name}"), task(f"{name}-2", f"Second in {name}"))
        registry.add(project.root)
        return project

    return make


@pytest.fixture
def hang(monkeypatch):
    """Makes every read under a folder wait, as on a disk that does not answer, until `.set()`."""
    answering, read = threading.Event(), disk.read
    monkeypatch.setattr(allprojects, "PATIENCE", 1.5)

    def hang(root):
        def slowly(path, *more):
            if path.is_relative_to(root):
                answering.wait()
            return read(path, *more)

        monkeypatch.setattr(disk, "read", slowly)
        return answering

    yield hang
    answering.set()
