"""Gives each second opinion a folder of its own, and removes those that killed runs left.

A run holds a lock beside its folder, which goes with its process.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import disk, lock


@contextmanager
def new_folder() -> Iterator[Path]:
    """Yields an empty folder, and then removes it."""
    # In the system's temporary folder, a sandboxed agent could plant settings above it.
    folder = authority.opinions_folder() / os.urandom(8).hex()
    with io_errors("write", folder.parent):
        authority.make_state_folder()
        folder.parent.mkdir(exist_ok=True)
    remove_abandoned()
    with _holding(folder, lock.default_wait()):
        with io_errors("write", folder):
            folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned() -> None:
    """Removes each folder that no live run holds."""
    above = authority.opinions_folder()
    for name in {Path(entry).stem for entry in disk.listing(above, "")}:
        with suppress(OaError), _holding(above / name, wait=0):
            pass


@contextmanager
def _holding(folder: Path, wait: float) -> Iterator[None]:
    """Holds a folder's lock, and removes the folder before it lets go."""
    with lock.passing(folder.with_suffix(".lock"), wait):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
