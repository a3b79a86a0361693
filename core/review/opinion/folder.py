"""Lays out the folder in which an agent reads a piece of work, away from the project.

The work's files are in a subfolder, so the agent loads none of the settings, hooks or plugins among
them. They are plain files: nothing there leads back to the repository.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import invalid, io_errors
from oa_tui.core.base.text import one_line
from oa_tui.core.git.repo import Repo
from oa_tui.core.review.opinion import scratch
from oa_tui.core.review.work import Work
from oa_tui.core.work.changes import LARGEST_FILE
from oa_tui.core.work.patch import FileDiff

TASK, DIFF, COPY = "task.txt", "change.txt", "work"
_LEFT_OUT = {"", ".", "..", ".git", checkouts.FOLDER}
_FILES_AT_ONCE = 500


class _Blob(NamedTuple):
    path: str
    id: str


@contextmanager
def laid_out(repo: Repo, tree: str, work: Work, files: Sequence[FileDiff]) -> Iterator[Path]:
    """Yields a folder with the task, the diff and a copy of the tree, and then removes it."""
    with scratch.new_folder() as folder:
        with io_errors("write", folder):
            (folder / TASK).write_text(_task_text(work), "utf-8", "replace")
            (folder / DIFF).write_text("\n".join(_numbered(files)), "utf-8", "replace")
            _copy(repo, tree, folder / COPY)
        yield folder


def _task_text(work: Work) -> str:
    parts = {
        "Title": work.title,
        "Asked for": work.task and work.task.description,
        "Done when": work.task and work.task.acceptance_criteria,
        "What its author says": work.result,
    }
    return "\n".join(f"{name}:\n{text}\n" for name, text in parts.items() if text)


def _numbered(files: Sequence[FileDiff]) -> Iterator[str]:
    """Yields a diff in which each line has its number, as models count badly."""
    for file in files:
        yield one_line(f"=== {file.path}" + (f" ({file.remark})" if file.remark else ""))
        for line in file.lines:
            yield "..." if line.sign == "@" else f"{line.number} {line.sign}{line.text}"
        yield ""


def _copy(repo: Repo, tree: str, target: Path) -> None:
    """Writes a tree's files as git stores them. A link becomes a file that names its target."""
    target.mkdir()
    blobs = list(_blobs_in(repo, tree))
    for start in range(0, len(blobs), _FILES_AT_ONCE):
        batch = blobs[start : start + _FILES_AT_ONCE]
        asked = "".join(f"{blob.id}\n" for blob in batch).encode()
        answer = io.BytesIO(repo.attempt_bytes("cat-file", "--batch", stdin=asked).stdout)
        for blob in batch:
            if len(header := answer.readline().split()) != 3:
                raise invalid(f"Git cannot read {one_line(blob.path)}.", "Run `git fsck`.")
            (target / blob.path).parent.mkdir(parents=True, exist_ok=True)
            (target / blob.path).write_bytes(answer.read(int(header[2]) + 1)[:-1])


def _blobs_in(repo: Repo, tree: str) -> Iterator[_Blob]:
    for entry in repo.names("ls-tree", "-r", "-z", "--long", "--full-tree", tree):
        header, _, path = entry.partition("\t")
        _, kind, blob, size = header.split()
        is_small = kind == "blob" and size.isdecimal() and int(size) <= LARGEST_FILE
        if is_small and _LEFT_OUT.isdisjoint(path.lower().split("/")):
            yield _Blob(path, blob)
