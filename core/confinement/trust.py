"""Asks for the person's consent when a change to what grants power first matters.

A step calls `require`, which refuses with the changes that wait. A front end shows those, and gives
the person's answer to `agree` or `refuse`. Beside project.json, this covers workers and links.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from oa_tui.core import agreements, authority, person, worktrees
from oa_tui.core.agents import setup
from oa_tui.core.agreements import BRANCH, COMMAND_LISTS, Proposed
from oa_tui.core.confinement import powers
from oa_tui.core.confinement.powers import LINK, WORKER
from oa_tui.core.errors import OaError
from oa_tui.core.files import disk, fence
from oa_tui.core.manifests import registry
from oa_tui.core.manifests.model import Manifest
from oa_tui.core.models.base import Json
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.store import Store
from oa_tui.core.workflows.worktreesetup import INCLUDE_FILE

Purpose = Literal["hand-out", "set-up", "tests", "accept", "work", "land"]
"""The last two are a worker's run, and the merge of its work."""

_COMMANDS_FOR: dict[Purpose, tuple[str, ...]] = {
    "hand-out": (),
    "set-up": ("setupCommands",),
    "tests": ("testCommands",),
    "accept": ("testCommands",),
    "work": COMMAND_LISTS,
    "land": ("testCommands", "e2eCommands"),
}


def require(store: Store, purpose: Purpose, workers: Sequence[Manifest] = ()) -> ProjectConfig:
    """Returns the settings that count, and refuses if a change that matters here is unanswered."""
    written, answers = store.reader.written_config(), agreements.read(store.project)
    keys = list(_COMMANDS_FOR[purpose])
    runs_any = any(agreements.written(written, key) or answers.value(key, written) for key in keys)
    if runs_any:
        keys = ["setupCommands", *keys, "rootDir"]
    if purpose in ("accept", "land") and written.allow_push:
        keys += ["allowPush", "allowForcePush"]
    changes = list(answers.waiting(written, dict.fromkeys([*keys, BRANCH])))
    if runs_any or purpose == "work":
        changes[:0] = _waiting_workers(store.project, workers)
    if changes:
        raise _refusal(changes, check="trust" if purpose in ("work", "land") else "consent")
    return agreements.in_force(store.project, written)


def before_work(store: Store, purpose: Purpose, workers: Sequence[Manifest] = ()) -> ProjectConfig:
    """Like `require`, as work is handed out. From then on no test or branch can change unseen."""
    config = require(store, purpose, workers)
    agreements.note_before_work(store.project, store.reader.written_config())
    return config


def _refusal(changes: list[Proposed], check: str) -> OaError:
    shown = powers.describe(changes)
    remedy = "Read it, then answer with `oa trust`."
    if all(map(powers.is_about_commands, changes)):
        remedy = "Read it, then add --yes to agree, or answer with `oa trust`."
    return OaError(
        "permission_denied",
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
    settings = agreements.read(project).waiting(store.reader.written_config(), agreements.SETTINGS)
    return [*_waiting_workers(project, workers), *settings]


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
        if asked not in (granted or powers.NONE, answers.refused.get(key)):
            yield Proposed(key, granted, asked)
    # What that file names is copied to where a sandboxed worker can read it.
    if any(as_agreed(project, worker).limits.sandbox for worker in workers):
        names, granted = _included(project), answers.agreed.get(INCLUDE_FILE, [])
        if set(names) - set(granted):
            yield Proposed(INCLUDE_FILE, granted, names)


def _included(project: Project) -> list[str]:
    checkout = worktrees.checkout_of(project.root)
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
