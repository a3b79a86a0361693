"""Does a round of syncing, and turns sync on and off for a clone."""

import hashlib
import os
import re
from contextlib import suppress
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import shorten
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import ledger
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.sync import link, settings
from oa_tui.core.store.sync.link import LocalStore
from oa_tui.core.store.sync.settings import SyncSettings
from oa_tui.core.store.sync.timedgit import Deadline


class RoundResult(NamedTuple):
    received: list[str]
    """The ids of the tasks that changed here."""
    sent: bool


def run(store: LocalStore, deadline: Deadline | None = None) -> RoundResult:
    """Takes in the remote's changes, and sends this clone's."""
    with link.opened(store, settings.require(store.project), deadline or Deadline()) as remote:
        remote.round()
        return RoundResult(sorted(remote.received), remote.has_sent)


def enable(store: LocalStore, remote: str | None = None, machine: str | None = None) -> RoundResult:
    """Turns sync on, or changes its remote or name, provided that a first round works."""
    project, earlier = store.project, None
    repo = Repo(project.root).require()
    with suppress(OaError):
        earlier = settings.last_used(project)
    if remote is None:
        remote = earlier.remote if earlier else "origin"
    if machine is None:
        machine = earlier.machine if earlier else _own_name(project)
    is_sha256 = repo.ask("rev-parse", "--show-object-format") == "sha256"
    chosen = SyncSettings.model_validate(
        {
            "remote": _checked_remote(repo, remote),
            "machine": _checked_name(machine),
            "ref": _ref_for(repo),
            "objectFormat": "sha256" if is_sha256 else "sha1",
        }
    )
    with link.opened(store, chosen, Deadline()) as opened:
        opened.round()
        settings.save(project, chosen)
        former = earlier.machine if earlier else None
        if store.acting_as(link.ACTOR).apply_here(_name_own_claims, chosen.machine, former):
            opened.round()
        return RoundResult(sorted(opened.received), opened.has_sent)


def _own_name(project: Project) -> str:
    """Returns the host's name, and a few digits that tell its clones apart."""
    host = re.sub(r"[^\w-]", "", os.uname().nodename.partition(".")[0]).strip("-")[:24]
    digits = hashlib.sha256(os.fsencode(project.root)).hexdigest()[:4]
    return f"{host or 'machine'}-{digits}"


def _checked_name(machine: str) -> str:
    if not re.fullmatch(r"\w[\w.@-]{0,39}", machine):
        raise invalid(
            f"{shorten(repr(machine))} cannot name a machine.",
            "Use 1 to 40 letters, digits, dots and dashes, starting with a letter or digit.",
        )
    return machine


def _checked_remote(repo: Repo, remote: str) -> str:
    if remote.isprintable() and remote and not remote.startswith("-"):
        if remote in repo.run("remote").splitlines() or ":" in remote:
            return remote
        if os.path.exists(remote):
            return os.path.abspath(remote)
    raise invalid(
        f"{shorten(repr(remote))} is not a remote of this repository, a URL or a folder.",
        "Add one with `git remote add`, or name another: `oa sync --enable REMOTE`.",
        check="no_remote",
    )


def _ref_for(repo: Repo) -> str:
    """Gives each board in a repository a ref of its own."""
    if inside := repo.run("rev-parse", "--show-prefix"):
        return f"refs/oa/board-{hashlib.sha256(inside.encode()).hexdigest()[:12]}"
    return "refs/oa/board"


def _name_own_claims(draft: Draft, machine: str, former: str | None) -> bool:
    """Names this machine on the claims that were made here before it had that name."""
    draft.origin = "sync"
    for task in draft.before.held:
        if named := settings.machine_of(task):
            is_own = named == former
        else:
            entries = ledger.of_task(draft.project.ledger, task.id)
            started = draft.record(task.id).get("startedAt")
            is_own = started is not None and any(
                entry.user != link.ACTOR.name and (entry.after or {}).get("startedAt") == started
                for entry in entries
            )
        if is_own:
            draft.set(task.id, {"machine": machine})
    return bool(draft.task_lines)
