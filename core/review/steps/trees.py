"""Compares and edits git's trees, with no checkout."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.git.repo import Repo

_ABSENT = "000000"


class Entry(NamedTuple):
    mode: str
    blob: str

    @property
    def is_a_file(self) -> bool:
        return self.mode.startswith("100")


class Counted(NamedTuple):
    path: str
    added: int
    removed: int


def differences(repo: Repo, old: str, new: str) -> dict[str, tuple[Entry | None, Entry | None]]:
    """Returns each path in which two trees differ, with what each of them has there."""
    fields, found = repo.names("diff-tree", "-r", "-z", "--no-renames", old, new), {}
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = header.removeprefix(":").split()
        found[path] = _entry(old_mode, old_blob), _entry(new_mode, new_blob)
    return found


def _entry(mode: str, blob: str) -> Entry | None:
    return None if mode == _ABSENT else Entry(mode, blob)


def counted_between(repo: Repo, trees: Sequence[str]) -> list[list[Counted]]:
    """Returns the files and lines that differ from each tree to the next. One git answers for all.

    Raises ValueError if git no longer has one of the trees.
    """
    pairs = [f"{old} {new}" for old, new in pairwise(trees)]
    options = ("--stdin", "-r", "-z", "--numstat", "-M", "--no-ext-diff", "--no-textconv")
    done = repo.attempt_bytes(
        "diff-tree", *options, stdin="".join(f"{p}\n" for p in pairs).encode()
    )
    rest, found = os.fsdecode(done.stdout), []
    for pair in pairs:
        if done.returncode or not rest.startswith(f"{pair}\n"):
            raise ValueError("git no longer has the files of one of its steps")
        rest, files = rest[len(pair) + 1 :], []
        while "\t" in rest[:20]:  # A file's line starts with its counts, and a pair's with an id.
            line, _, rest = rest.partition("\0")
            added, removed, path = line.split("\t", 2)
            if not path:  # A renamed file has its old path and its new one after its counts.
                _, path, rest = rest.split("\0", 2)
            files.append(
                Counted(path, int(added.replace("-", "0")), int(removed.replace("-", "0")))
            )
        found.append(files)
    return found


@contextmanager
def _staging(repo: Repo) -> Iterator[tuple[Repo, Path]]:
    with tempfile.TemporaryDirectory(prefix="oa-index-") as folder:
        yield repo.with_variables({"GIT_INDEX_FILE": str(Path(folder, "index"))}), Path(folder)


def edited(repo: Repo, tree: str, entries: Mapping[str, Entry | None]) -> str:
    """Returns a tree with these paths set, or removed."""
    if not entries:
        return tree
    with _staging(repo) as (staging, _):
        staging.run("read-tree", tree)
        return _written(staging, entries, nothing="0" * len(tree))


def _written(staging: Repo, entries: Mapping[str, Entry | None], nothing: str) -> str:
    removals = [f"0 {nothing}\t{path}\0" for path in entries]
    additions = [f"{e.mode} {e.blob}\t{path}\0" for path, e in entries.items() if e]
    lines = os.fsencode("".join([*removals, *additions]))
    staging.attempt_bytes("update-index", "--replace", "-z", "--index-info", stdin=lines)
    return staging.run("write-tree")


def moved(repo: Repo, tree: str, old_base: str, new_base: str) -> str:
    """Returns the work in a tree as it would be on another base. In a conflict, the work wins."""
    with _staging(repo) as (staging, folder):
        staging.run("read-tree", "-i", "-m", "--aggressive", old_base, tree, new_base)
        versions: dict[str, dict[str, Entry]] = defaultdict(dict)
        for line in staging.names("ls-files", "-z", "--unmerged", "--full-name", "--", ":/"):
            header, _, path = line.partition("\t")
            mode, blob, stage = header.split()
            versions[path][stage] = Entry(mode, blob)
        merged = {path: _merged(repo, folder, stages) for path, stages in versions.items()}
        return _written(staging, merged, nothing="0" * len(tree))


def _merged(repo: Repo, folder: Path, stages: dict[str, Entry]) -> Entry | None:
    """Merges one file. Git numbers the old base's version 1, the work's 2 and the new base's 3."""
    if len(stages) < 3 or not all(entry.is_a_file for entry in stages.values()):
        return stages.get("2") if "1" in stages else stages.get("2") or stages.get("3")
    for stage, entry in stages.items():
        (folder / stage).write_bytes(repo.attempt_bytes("cat-file", "blob", entry.blob).stdout)
    work, old, new = (str(folder / stage) for stage in "213")
    repo.attempt("merge-file", "--ours", work, old, new)  # It leaves a binary file as it is.
    return stages["2"]._replace(blob=repo.run("hash-object", "-w", "--no-filters", "--", work))
