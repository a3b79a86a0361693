"""Asks for the person's consent when a change to what grants power first matters.

A step calls `require`, which refuses with the changes that wait. A front end shows those, and gives
the person's answer to `agree` or `refuse`. Beside project.json, this covers workers and links.
"""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from oa_tui.core.agents import setup
from oa_tui.core.base import authority, checkouts
from oa_tui.core.base.errors import OaError, conflict, denied
from oa_tui.core.base.files import disk, fence
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import some
from oa_tui.core.project import agreements
from oa_tui.core.project.agreements import BRANCH, Proposed
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.store import person
from oa_tui.core.store.store import Store
from oa_tui.core.work import powers
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import Manifest
from oa_tui.core.work.powers import LINK, WORKER
from oa_tui.core.work.worktreesetup import INCLUDE_FILE

Purpose = Literal["hand-out", "set-up", "tests", "accept", "run", "work", "land"]
"""The last two are a worker's run, and the merge of its work."""

_COMMANDS_FOR: dict[Purpose, tuple[str, ...]] = {
    "hand-out": (),
    "set-up": ("setupCommands",),
    "tests": ("testCommands",),
    "accept": ("testCommands",),
    "run": ("runCommands",),
    "work": ("setupCommands", "testCommands", "e2eCommands"),
    "land": ("testCommands", "e2eCommands"),
}


def require(store: Store, purpose: Purpose, workers: Sequence[Manifest] = ()) -> ProjectConfig:
    """Returns the settings that count, and refuses if a change that matters here is unanswered."""
    written, answers = _as_they_stand(store)
    keys = list(_COMMANDS_FOR[purpose])
    runs_any = any(agreements.written(written, key) or answers.value(key, written) for key in keys)
    if runs_any:
        keys.append("rootDir")
    if purpose != "run":  # That uses the worktree as it is, and lands nothing.
        keys = ["setupCommands", *keys, BRANCH] if runs_any else [*keys, BRANCH]
    changes = list(answers.waiting(written, dict.fromkeys(keys)))
    if runs_any or purpose == "work":
        changes[:0] = _waiting_workers(store.project, workers)
    # A push is a question of its own, so that no one has to refuse the tests to refuse that.
    if not changes and purpose in ("accept", "land"):
        changes = list(answers.waiting(written, ["landing"]))
        if not changes and written.allow_push and answers.value("landing", written) == "merge":
            changes = list(answers.waiting(written, ["allowPush", "allowForcePush"]))
    if changes:
        raise _refusal(changes, check="trust" if purpose in ("work", "land") else "consent")
    if "testCommands" in keys and not store.actor.person:  # The review page says it itself.
        if agreements.tests_are_refused(store.project, written):
            store.warn(agreements.UNTESTED)
    return agreements.in_force(store.project, written)


def _as_they_stand(store: Store) -> tuple[ProjectConfig, agreements.Agreements]:
    written = store.reader.written_config()
    agreements.forget_what_was_given_up(store.project, written)
    return written, agreements.read(store.project)


def before_work(store: Store, purpose: Purpose, workers: Sequence[Manifest] = ()) -> ProjectConfig:
    """Like `require`, as work is handed out. From then on no test or branch can change unseen."""
    config = require(store, purpose, workers)
    agreements.note_before_work(store.project, store.reader.written_config())
    return config


def _refusal(changes: list[Proposed], check: str) -> OaError:
    shown = powers.describe(changes)
    names = shlex.join(change.key for change in changes)
    remedy = f"Read it, then run `oa trust --yes {names}`, or the same with --no."
    if all(map(powers.is_about_commands, changes)):
        remedy = "Read it, then add --yes to agree, or answer with `oa trust`."
    return denied(
        f"The project asks for what you have not agreed to:\n{shown}",
        remedy,
        check=check,
        commands=shown,
        changes=[powers.to_json(change) for change in changes],
    )


def asked_in(error: OaError) -> list[Proposed]:
    """Returns the changes that an error asks about, if it is such a refusal."""
    if error.check not in ("consent", "trust"):
        return []
    return [Proposed(c["setting"], c["old"], c["new"]) for c in error.details.get("changes", ())]


def waiting(store: Store) -> list[Proposed]:
    """Returns every change that the person has not answered. Links come first, and alone."""
    project = store.project
    if links := [Proposed(key, None, target) for key, target in _links(project, agreed=False)]:
        return links  # What lies behind them has not been read.
    workers = list(registry.load(project).workers.values())
    written, answers = _as_they_stand(store)
    settings = answers.waiting(written, agreements.SETTINGS)
    return [*_waiting_workers(project, workers), *settings]


def refused(store: Store) -> list[Proposed]:
    """Returns what the project still asks for, though the person has said no."""
    written, answers = store.reader.written_config(), agreements.read(store.project)
    workers = registry.load(store.project).workers
    asked = {key: agreements.written(written, key) for key in agreements.SETTINGS}
    counts = {key: answers.value(key, written) for key in asked}
    asked |= {WORKER + name: powers.of_worker(worker) for name, worker in workers.items()}
    return [
        Proposed(key, counts.get(key, answers.agreed.get(key)), value)
        for key, value in asked.items()
        if value in answers.refused.get(key, ())
    ]


def agreed(project: Project) -> Json:
    """Returns all that the person has agreed to in this clone."""
    return agreements.read(project).agreed | dict(_links(project, agreed=True))


def agree(store: Store, changes: Sequence[Proposed]) -> None:
    """Agrees to exactly the values that were shown, whatever the files hold by now."""
    person.require(store.reader, store.actor, "agree to what a project asks for")
    for change in changes:
        if change.key.startswith(LINK):
            authority.vouch(store.project.root, "link", change.key.removeprefix(LINK), change.new)
    agreements.agree(store.project, {c.key: c.new for c in changes if not c.key.startswith(LINK)})


def note_printed(store: Store, changes: Sequence[Proposed], *, is_all: bool = False) -> None:
    """Notes what the command line has left for the person to read and answer later.

    `is_all` says that nothing else waits, so that what was shown before no longer counts.
    """
    is_news = changes or (is_all and agreements.read(store.project).printed)
    if is_news and person.agent_behind(store.reader, store.actor) is None:
        values = {change.key: change.new for change in changes}
        agreements.note_printed(store.project, values, is_all=is_all)


def agree_ahead(store: Store, changes: Sequence[Proposed], *, by_name: bool = False) -> None:
    """Agrees for `--yes`, and refuses if the person last read something other than these changes.

    A change that was not among those shown counts as other, unless the person has named it.
    """
    printed = agreements.read(store.project).printed
    unread = [c.key for c in changes if printed.get(c.key, c.new) != c.new]
    if printed and not by_name:
        unread += [c.key for c in changes if c.key not in printed]
    if unread:
        note_printed(store, changes)
        raise conflict(
            f"{some(unread)} changed since you last looked:\n{powers.describe(changes)}",
            "Read it, and if you still agree, run this again.",
            check="outdated",
        )
    agree(store, changes)


def refuse(store: Store, changes: Sequence[Proposed]) -> None:
    """Says no, so that what was agreed before goes on counting."""
    person.require(store.reader, store.actor, "answer what a project asks for")
    agreements.refuse(store.project, {c.key: c.new for c in changes if can_refuse(c)})


def can_refuse(change: Proposed) -> bool:
    """Tells whether there is anything to go on with. A new worker or link has no earlier form."""
    return change.old is not None and change.key != INCLUDE_FILE


def revoke(store: Store) -> None:
    person.require(store.reader, store.actor, "take consent back")
    agreements.revoke(store.project)
    authority.withdraw_all(store.project.root, "link")


def as_agreed(project: Project, worker: Manifest) -> Manifest:
    """Returns a worker with the command and the confinement that the person agreed to, if any."""
    granted = agreements.read(project).agreed.get(WORKER + worker.worker_id)
    return powers.with_powers(worker, granted) if granted else worker


def _waiting_workers(project: Project, workers: Sequence[Manifest]) -> Iterator[Proposed]:
    answers = agreements.read(project)
    for worker in workers:
        key, asked = WORKER + worker.worker_id, powers.of_worker(worker)
        granted = answers.agreed.get(key)
        if asked not in (granted or powers.NONE, *answers.refused.get(key, ())):
            yield Proposed(key, granted, asked)
    # What that file names is copied to where a sandboxed worker can read it.
    if any(as_agreed(project, worker).limits.sandbox for worker in workers):
        names, granted = _included(project), answers.agreed.get(INCLUDE_FILE, [])
        if names and names != granted:
            yield Proposed(INCLUDE_FILE, granted, names)


def _included(project: Project) -> list[str]:
    checkout = checkouts.checkout_of(project.root)
    data = disk.read((checkout.top if checkout else project.root) / INCLUDE_FILE, disk.MAX_SMALL)
    return list(filter(None, (data or b"").decode(errors="replace").splitlines()))


def _links(project: Project, *, agreed: bool) -> Iterator[tuple[str, str]]:
    """Yields the key and the target of each link that oa would have to follow."""
    root, found = project.root, dict[Path, None]()
    names = ("tasks.jsonl", "tasks-archive.jsonl", "project.json", "agents.json", "models.json")
    paths = [project.folder / name for name in (*names, ".gitattributes")]
    for path in (*paths, project.workers, *project.manifests().values()):
        found |= dict.fromkeys(fence.links_on_the_way(root, path))
    for link in (*found, *setup.links_out(root)):
        name, target = fence.link_facts(root, link)
        if authority.is_vouched(root, "link", name, target) == agreed:
            yield LINK + name, target
