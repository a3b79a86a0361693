"""A small git repository of oa's own, which holds the board's commits and talks to the remote.

It borrows the clone's configuration, for the remote's address and credentials. The clone itself
gets no ref and no object, and none of its hooks runs.
"""

import io
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.base.text import one_line, shorten, without_passwords
from oa_tui.core.git.repo import NO_HOOKS
from oa_tui.core.project.paths import Project
from oa_tui.core.store.draft import SYNC_SETTINGS
from oa_tui.core.store.sync import settings, timedgit
from oa_tui.core.store.sync.payload import FILES, Payload
from oa_tui.core.store.sync.settings import SyncSettings
from oa_tui.core.store.sync.timedgit import Deadline, Done

_SETTINGS = (
    *NO_HOOKS,
    *("core.bare=true", "core.logAllRefUpdates=false", "fetch.writeCommitGraph=false"),
    # Refs stay plain files, which this module writes and deletes itself.
    *("gc.packRefs=false", "gc.auto=256", "gc.autoDetach=true", "gc.pruneExpire=1.hour.ago"),
    "gc.logExpiry=1.hour.ago",
    # A large loose object is soon packed, and a thorough job would slow each claim.
    *("core.looseCompression=1", "pack.compression=1"),
)
_FETCH = (
    *("fetch", "--quiet", "--no-tags", "--no-prune", "--refmap=", "--no-filter"),
    *("--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"),
)
_PUSH = (
    *("push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed"),
    "--recurse-submodules=no",
)
_SIGNS_OF_DAMAGE = re.compile(rb"is empty|corrupt|bad object|broken ref|inflate|unable to unpack")


class EmptiedError(OaError):
    """The mirror was damaged, and has been emptied. A fetch fills it again."""


class Commit(NamedTuple):
    id: str
    payload: Payload


class Mirror:
    """Fetches, reads, writes and pushes the board's commits. Use it under the sync lock."""

    def __init__(self, project: Project, chosen: SyncSettings, deadline: Deadline) -> None:
        self.folder = settings.folder(project) / "sync"
        self._chosen, self._deadline = chosen, deadline
        checkout = checkouts.checkout_of(project.root)
        assert checkout
        self._top = checkout.top
        values = (f"include.path={checkout.common / 'config'}", *_SETTINGS)
        self._options = [f"--git-dir={self.folder}", *(w for v in values for w in ("-c", v))]
        self._make_folders()
        if not (self.folder / "HEAD").exists():
            self._create()

    def _create(self) -> None:
        """Lays the repository out by hand, as `git init` would follow the user's templates."""
        config = "[core]\nrepositoryformatversion = 1\nbare = true\n"
        config += f"[extensions]\nobjectformat = {self._chosen.object_format}\n"
        atomic.replace(self.folder / "config", config.encode())
        atomic.replace(self.folder / "HEAD", b"ref: refs/heads/none\n")

    def _make_folders(self) -> None:
        with io_errors("create", self.folder):
            for name in ("objects", "refs/kept"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            # These hold the board's history, and perhaps a password.
            with suppress(PermissionError, FileNotFoundError):
                self.folder.chmod(0o700)
                (self.folder.parent / SYNC_SETTINGS).chmod(atomic.PRIVATE)

    def _empty_if_damaged(self, done: Done) -> None:
        """Starts afresh if git has met a file that a power cut left unwritten."""
        if not _SIGNS_OF_DAMAGE.search(done.stderr):
            return
        checked = timedgit.run([*self._options, "fsck", "--no-dangling"], self._top, self._deadline)
        if checked is None or not checked.returncode:
            return
        for name in ("refs", "objects"):  # In this order, no ref ever lacks its objects.
            shutil.rmtree(self.folder / name, ignore_errors=True)
        self._make_folders()
        reason = f"The board's history in {self.folder} was damaged."
        raise EmptiedError("io_error", reason, "Try again.", check="sync_damaged_mirror")

    # The remote

    def fetch(self) -> str | None:
        """Returns the remote's newest commit, or None if it has no board yet."""
        # The git of an oa that was killed may still be fetching, so each fetch has its own ref.
        ref = f"refs/kept/fetched-{os.urandom(6).hex()}"
        done = self._over_network(*_FETCH, "--", self._chosen.remote, f"{self._chosen.ref}:{ref}")
        if not done.returncode:
            return self._commit_at(ref)
        if b"couldn't find remote ref" in done.stderr:
            return None
        raise self._unreachable(done)

    def push(self, commit: str) -> str | None:
        """Returns None if the remote took the commit, or else what it said against that.

        It takes only a commit that follows its newest. After an error it may have taken it or not.
        """
        done = self._over_network(*_PUSH, "--", self._chosen.remote, f"{commit}:{self._chosen.ref}")
        if not done.returncode:
            return None
        for line in done.stdout.decode(errors="replace").splitlines():
            if line.startswith("!") and "rejected]" in line:
                said = [each for each in _lines(done.stderr) if each.startswith("remote:")]
                return shorten(one_line(" ".join([line.split("\t")[-1], *said])), 400)
        raise self._unreachable(done)

    def _over_network(self, *words: str) -> Done:
        # A remote that is set to mirror would refuse to be told which ref to push.
        plain = f"remote.{self._chosen.remote}.mirror=false"
        options = ["-c", plain] if _is_name(self._chosen.remote) else []
        return self._git(*options, *words, late=f"{self._chosen.shown_remote} did not answer")

    def _unreachable(self, done: Done) -> OaError:
        causes = " ".join(line.removeprefix("fatal: ") for line in _lines(done.stderr)[:2])
        said = shorten(one_line(causes), 300).rstrip(".")
        return OaError(
            "io_error",
            f"Cannot sync with {self._chosen.shown_remote}: {said or 'git was stopped'}.",
            "Check that `git fetch` and `git push` work there without asking for a password.",
            check="sync_unreachable",
        )

    # Commits

    def read(self, commit: str) -> Commit | None:
        """Returns None if the commit is missing or holds no board. Refuses one that is too big."""
        sizes = self._git("cat-file", "--batch-check=%(objectsize)", stdin=_files_in(commit)).stdout
        largest = max((int(size) for size in sizes.splitlines() if size.isdigit()), default=0)
        if largest > disk.MAX_FILE:
            raise disk.too_large(Path("The remote's board"), largest)
        done = self._git("cat-file", "--batch", stdin=_files_in(commit))
        output, contents = io.BytesIO(done.stdout), []
        for _ in FILES:
            header = output.readline().split()
            if done.returncode or header[1:2] != [b"blob"]:
                return None
            contents.append(output.read(int(header[2])))
            output.readline()
        return Commit(commit, Payload(*contents))

    def write(self, payload: Payload, parent: Commit | None, subject: str) -> Commit:
        """Makes a commit, in one git process."""
        ref = f"refs/kept/made-{os.urandom(6).hex()}"
        # Two clones must never make the same commit, or the remote would say yes to both.
        message = f"{subject} on {self._chosen.machine}\n\n{os.urandom(8).hex()}\n".encode()
        stream = [f"commit {ref}\ncommitter oa <oa@localhost> now\n".encode(), _data(message)]
        if parent:
            stream.append(f"from {parent.id}\ndeleteall\n".encode())
        for name, content in zip(FILES, payload, strict=True):
            stream += [f"M 100644 inline {name}\n".encode(), _data(content)]
        options = ("--quiet", "--done", "--date-format=now")
        done = self._git("fast-import", *options, stdin=b"".join([*stream, b"done\n"]))
        if done.returncode:
            reason = f"Cannot write in {self.folder}: {' '.join(_lines(done.stderr)[:2])}"
            raise OaError("io_error", reason, "Check that the disk has room.")
        return Commit(self._commit_at(ref), payload)

    def _commit_at(self, ref: str) -> str:
        return (disk.read(self.folder / ref) or b"").decode().strip()

    def follows(self, commit: str, earlier: str) -> bool:
        return not self._git("merge-base", "--is-ancestor", earlier, commit).returncode

    def keep(self, commit: str) -> None:
        """Keeps a commit's history from git's garbage collection, and lets all else go."""
        kept = self.folder / "refs" / "kept"
        with suppress(OSError, OaError):
            if not (kept / commit).exists():
                atomic.replace(kept / commit, f"{commit}\n".encode())
            for name in disk.listing(kept, ""):
                if name != commit:
                    (kept / name).unlink()
            # Git judges by this one folder too, but asking it would cost a process.
            if len(disk.listing(self.folder / "objects" / "17", "")) > 1:
                self._git("gc", "--auto", "--quiet")

    def _git(self, *words: str, stdin: bytes = b"", late: str = "The sync did not finish") -> Done:
        if done := timedgit.run([*self._options, *words], self._top, self._deadline, stdin):
            self._empty_if_damaged(done)
            return done
        raise self._deadline.missed(late)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _files_in(commit: str) -> bytes:
    return "".join(f"{commit}:{name}\n" for name in FILES).encode()


def _is_name(remote: str) -> bool:
    return not any(character in remote for character in "/:=")


def _lines(output: bytes) -> list[str]:
    text = without_passwords(output.decode(errors="replace"))
    return [line.strip() for line in text.splitlines() if line.strip()]
