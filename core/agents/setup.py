"""Wires an agent to a project, and unwires it."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.agents import catalog, instructions, jsonc, userlevel
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.wiring import Block, Hooks, Part
from oa_tui.core.base import authority, program
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.files import atomic, disk, fence, jsontext
from oa_tui.core.base.model import reading
from oa_tui.core.git import inherited
from oa_tui.core.project.paths import Project

_CORRECT_IT = "Correct that file first. Nothing was changed."


class FileChange(NamedTuple):
    """What set-up would do to one file."""

    path: Path
    name: str
    before: str
    after: str
    is_first: bool
    """Whether the file exists, free of any earlier set-up: as removing should leave it."""
    purposes: list[str]
    """What oa has in the file afterwards. Empty if it is taking its parts out."""

    @property
    def diff(self) -> str:
        old, new = self.before.splitlines(), self.after.splitlines()
        return "\n".join(difflib.unified_diff(old, new, self.name, self.name, lineterm="", n=1))


def read(path: Path) -> str:
    """Returns a file's text, or "" if there is no such file."""
    with reading(str(path), "Save it as UTF-8."):
        return (disk.read(path) or b"").decode()


def _record_to_read(project: Project) -> Path:
    """Returns the file in which set-up keeps a project's files as they were.

    Removing puts those texts back, so the record is the person's. Format 2 kept it in local/.
    """
    own, earlier = (
        authority.to_read(project.root, "setup.json"),
        project.folder / "local/setup.json",
    )
    is_inherited = not own.exists() and inherited.is_from_format_2(project.root, earlier)
    return earlier if is_inherited else own


def links_out(root: Path) -> Iterator[Path]:
    """Yields each link by which any agent's set-up would write outside a project's own files."""

    def files_of(agent: Agent) -> list[str]:
        parts = (*agent.wiring(root, ["oa"]), *instructions.possible_parts(root, agent))
        return [part.file for part in parts]

    names = (name for files in catalog.ask_each(files_of).values() for name in files)
    yield from dict.fromkeys(link for name in names for link in _links_out_to(root, name))


def _links_out_to(root: Path, name: str) -> Iterator[Path]:
    """Yields the links on the way to a file, unless it is prose that stays inside the project."""
    if not instructions.may_add_to(root, name):
        yield from fence.links_on_the_way(root, root / name)


def _originals(record: Path) -> dict[str, str]:
    """Returns each file as it was before set-up first touched it, by path."""
    with suppress(ValueError):
        if isinstance(kept := jsonc.loads(read(record)), dict):
            return {path: text for path, text in kept.items() if isinstance(text, str)}
    return {}


def _added(parts: list[Part], text: str) -> str:
    for part in parts:
        text = part.add(text)
    return text


def _removed(parts: list[Part], text: str, original: str) -> str:
    for part in parts:
        text = part.remove(text, original)
    return text


def _says_the_same(name: str, text: str, original: str) -> bool:
    """Whether a file differs from the original only by spacing that set-up left behind."""
    if name.endswith(".json"):
        has_same_comments = jsonc.comments(text) == jsonc.comments(original)
        return has_same_comments and jsonc.loads(text) == jsonc.loads(original)
    return text.rstrip("\r\n") == original.rstrip("\r\n")


def _former_parts(root: Path, agent: Agent, current: list[Part]) -> list[Part]:
    """Returns the places where an agent's instructions may have gone before, but do not now."""
    places = {(type(part), part.file) for part in current}
    # Compared as real paths, since one instructions file is often a link to another.
    taken = {(root / part.file).resolve() for part in current if isinstance(part, Block)}
    return [
        part
        for part in instructions.possible_parts(root, agent)
        if (type(part), part.file) not in places and (root / part.file).resolve() not in taken
    ]


def _not_shared(root: Path, agent: Agent, parts: list[Part]) -> list[Part]:
    """Leaves out a paragraph that another wired agent depends on."""
    others = [catalog.load(name) for name in catalog.wired(root) if name != agent.name]
    in_use = {instructions.file_in_use(root, other) for other in others}
    return [part for part in parts if (root / part.file).resolve() not in in_use]


def _in_file(name: str, parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.file == name]


def plan(
    project: Project, root: Path, agent: Agent, *, remove: bool = False, answers: bool | None = None
) -> list[FileChange]:
    """Returns the changes to the files in `root`. A file that cannot be understood stops it all.

    `answers` adds or removes the hooks that wait for the dashboard. None adds them, unless
    they were removed before.
    """
    command = program.portable()
    current = [*agent.wiring(root, command), *instructions.parts(root, agent, command)]
    former = _former_parts(root, agent, current)
    adding, taking_out = _answering_parts(root, agent, agent.waiting_hooks(command), answers)
    current, former = current + adding, former + taking_out
    unwanted = _not_shared(root, agent, current + former if remove else former)
    parts = _Parts(current, [] if remove else current, unwanted)
    changes = _changes(root, parts, _originals(_record_to_read(project)), agent.is_wired(root))
    for change in changes:
        with io_errors("write", change.path):
            for link in _links_out_to(root, change.name):
                fence.agreed_target(root, link)
    return changes


def plan_for_user(
    agent: Agent, *, remove: bool = False, answers: bool | None = None
) -> list[FileChange]:
    """Returns the changes to the user's own files, which wire an agent in every repository."""
    root, command = agent.user_folder(), program.by_path()
    reporter = agent.user_reporter(command)
    waiting = [hooks._replace(file=reporter.file) for hooks in agent.waiting_hooks(command)]
    adding, former = _answering_parts(root, agent, waiting, answers)
    current = [reporter, *agent.user_settings(), *adding]
    parts = _Parts(current, [], current + former) if remove else _Parts(current, current, former)
    originals = _originals(userlevel.record_of(agent))
    return _changes(root, parts, originals, agent.is_wired_for_user())


def _answering_parts(
    root: Path, agent: Agent, waiting: list[Hooks], answers: bool | None
) -> tuple[list[Part], list[Part]]:
    """Returns the parts to add and those to take out, as the waiting hooks are wanted or not."""
    if not waiting:
        return [], []
    refusal = agent.without_answers(waiting[0].file)
    if answers is None and refusal:
        with reading(refusal.file, _CORRECT_IT):
            answers = not refusal.is_in(read(root / refusal.file))
    refusals: list[Part] = [refusal] if refusal else []
    return (refusals, [*waiting]) if answers is False else ([*waiting], refusals)


class _Parts(NamedTuple):
    current: list[Part]
    """All that set-up adds, even when it is asked to remove."""
    wanted: list[Part]
    unwanted: list[Part]


def _changes(
    root: Path, parts: _Parts, originals: dict[str, str], is_wired: bool
) -> list[FileChange]:
    current, wanted, unwanted = parts
    changes: dict[Path, FileChange] = {}
    for name in dict.fromkeys(part.file for part in (*wanted, *unwanted)):
        path, coming = root / name, _in_file(name, wanted)
        before, original = read(path), originals.get(str(path))
        with reading(name, _CORRECT_IT):
            after = _added(coming, _removed(_in_file(name, unwanted), before, original or ""))
            if after != before and not coming and original is not None:
                is_as_we_left_it = _added(_in_file(name, current), original) == before
                if is_as_we_left_it or _says_the_same(name, after, original):
                    after = original
        # Of two names for one file, only the one that is no link can delete it.
        if after == before or (path.resolve() in changes and path.is_symlink()):
            continue
        was_edited = Block.is_in(before) or (is_wired and not name.endswith(".md"))
        is_first = bool(coming) and path.exists() and not was_edited
        purposes = list(dict.fromkeys(part.purpose for part in coming))
        changes[path.resolve()] = FileChange(path, name, before, after, is_first, purposes)
    return list(changes.values())


def outdated(root: Path, agent: Agent) -> list[str]:
    """Names the files that set-up would change. People may reword the instructions or drop them."""
    parts, names = agent.wiring(root, program.portable()), []
    for name in dict.fromkeys(part.file for part in parts):
        text = read(root / name)
        with reading(name, _CORRECT_IT):
            if not text or _added(_in_file(name, parts), text) != text:
                names.append(name)
    return names


def apply(project: Project, changes: list[FileChange]) -> None:
    """Makes the changes to a project's files."""
    originals = _originals(_record_to_read(project))
    if changes:
        _apply(authority.to_write(project.root, "setup.json"), originals, changes)


def _apply(record: Path, originals: dict[str, str], changes: list[FileChange]) -> None:
    """Makes the changes. `record` keeps the files as they were, so that removing can be exact."""
    originals = originals | {
        str(change.path): change.before for change in changes if change.is_first
    }
    atomic.replace(record, jsontext.pretty(originals), atomic.PRIVATE)
    for change in changes:
        if change.after or change.path.is_symlink() or originals.get(str(change.path)) == "":
            atomic.replace(change.path, change.after.encode())
        else:
            with io_errors("remove", change.path):
                change.path.unlink()
            for folder in change.path.parents[: change.name.count("/")]:
                with suppress(OSError):
                    folder.rmdir()
    gone = {str(change.path) for change in changes if not change.purposes}
    if gone & originals.keys():
        kept = {path: text for path, text in originals.items() if path not in gone}
        atomic.replace(record, jsontext.pretty(kept))


def apply_for_user(agent: Agent, changes: list[FileChange], *, remove: bool) -> None:
    record = userlevel.record_of(agent)
    with io_errors("write", record):
        if not remove:
            # The user's settings may hold keys. The file also tells project hooks to look out.
            record.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            record.touch(0o600)
        _apply(record, _originals(record), changes)
        if remove:
            record.unlink(missing_ok=True)
