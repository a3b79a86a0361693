"""Writes on macOS, where `fsync` leaves them in the drive's cache."""

import errno
import fcntl
import os

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic
from oa_tui.core.store.commands import tasks
from tests.hooks.driver import Hooked
from tests.support import task

FULL_SYNC = 51


@pytest.fixture
def on_full_sync(monkeypatch):
    """Gives this system `F_FULLFSYNC`, which calls the given function with the descriptor."""

    def install(act):
        usual = fcntl.fcntl

        def control(descriptor, command, *rest):
            return act(descriptor) if command == FULL_SYNC else usual(descriptor, command, *rest)

        monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", control)

    return install


def test_a_change_to_the_board_empties_the_drives_cache(scratch, on_full_sync):
    scratch.write(task("a"))
    flushed = []
    on_full_sync(lambda descriptor: flushed.append(os.fstat(descriptor)))
    scratch.store("pat").apply(tasks.close, "a")
    for path in (scratch.project.tasks, scratch.project.folder, scratch.project.ledger):
        assert any(os.path.samestat(path.stat(), status) for status in flushed), path


def test_a_hook_does_not_wait_for_the_drive(scratch, on_full_sync, tmp_path):
    (agent := Hooked(scratch)).prompt()
    flushed = []
    on_full_sync(flushed.append)
    agent.write(">cart tax")
    assert (agent.shown, flushed) == (">cart tax", [])
    atomic.replace(tmp_path / "file", b"new")
    assert flushed


def test_only_a_real_failure_to_empty_it_fails_a_write(on_full_sync, tmp_path):
    causes = [errno.ENOTSUP, errno.EIO]

    def fail(_):
        raise OSError(causes[0], os.strerror(causes.pop(0)))

    on_full_sync(fail)
    atomic.replace(tmp_path / "file", b"first")
    with pytest.raises(OaError):
        atomic.replace(tmp_path / "file", b"second")
    assert (tmp_path / "file").read_bytes() == b"first"
