"""Keeps the settings that grant power as the person last agreed to them.

Anyone may edit project.json or a manifest. What such an edit asks for counts only once the person
has seen it, old beside new, and said yes. `work.trust` does the asking.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from oa_tui.core.base import authority
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import atomic, disk, jsontext, lock
from oa_tui.core.base.model import Json
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project

COMMAND_LISTS = ("setupCommands", "testCommands", "e2eCommands", "runCommands")
BRANCH = "defaultBranch"
_PERMISSIONS = ("allowPush", "allowForcePush", "autoApprove", "keepCommits")
_REFUSALS_KEPT = 3
UNTESTED = "No tests run, as you refused testCommands. `oa trust` can change that."

_FIELDS = {
    "setupCommands": "setup_commands",
    "testCommands": "test_commands",
    "e2eCommands": "e2e_commands",
    "runCommands": "run_commands",
    "rootDir": "root_dir",
    BRANCH: "default_branch",
    "landing": "landing",
    "allowPush": "allow_push",
    "allowForcePush": "allow_force_push",
    "autoApprove": "auto_approve",
    "keepCommits": "keep_commits",
}
SETTINGS = tuple(_FIELDS)
"""The keys of project.json that grant power."""


class Proposed(NamedTuple):
    """A change to something that grants power, which the person has yet to answer."""

    key: str
    old: Any
    new: Any


class Agreements(NamedTuple):
    """The person's answers in one clone. Each value is plain JSON."""

    agreed: Json
    refused: Json
    """The latest values that the person said no to, and is not asked about again."""
    seen: Json
    """Commands that stood, not yet agreed to, when work was handed out."""
    printed: Json
    """The unanswered values that the command line last showed. `--yes` is bound to those."""

    def value(self, key: str, config: ProjectConfig) -> Any:
        """Returns what counts for a setting, given project.json as it is written."""
        asked = written(config, key)
        agreed = self.agreed.get(key, asked if key == BRANCH else _default(key))
        # To give up a permission takes no one's consent.
        if isinstance(asked, bool):
            return asked and agreed
        if key == "autoApprove":
            return [name for name in asked if name in agreed]
        return agreed

    def waiting(self, config: ProjectConfig, keys: Iterable[str]) -> Iterator[Proposed]:
        """Yields the changes to these settings that the person has not answered."""
        for key in keys:
            asked, counts = written(config, key), self.value(key, config)
            seen, refused = self.seen.get(key, asked), self.refused.get(key, ())
            if asked in refused:
                # To refuse the loss of tests is to want them, so those are asked about next.
                if seen not in (counts, *refused):
                    yield Proposed(key, counts, seen)
            elif seen != asked:
                yield Proposed(key, seen, asked)
            elif counts != asked:
                yield Proposed(key, counts, asked)


def written(config: ProjectConfig, key: str) -> Any:
    value = getattr(config, _FIELDS[key])
    return list(value) if isinstance(value, tuple) else value


_DEFAULTS = ProjectConfig.model_construct()


def _default(key: str) -> Any:
    return written(_DEFAULTS, key)


def read(project: Project) -> Agreements:
    """Returns the answers. A sandbox that hides them sees none, and so is granted nothing."""
    path = authority.to_read(project.root, "consent.json")
    if disk.signature(path) is None:
        return Agreements({}, {}, {}, {})
    try:
        return Agreements(*map(dict, jsontext.loads(disk.read(path, disk.MAX_SMALL) or b"")))
    except (ValueError, TypeError):
        reason = f"{path}, which holds what you agreed to here, is damaged."
        raise invalid(reason, "Delete it, and oa asks again.", check="consent_record") from None


def in_force(project: Project, config: ProjectConfig) -> ProjectConfig:
    """Returns the settings that count, given project.json as it is written."""
    answers, differing = read(project), {}
    for key, field in _FIELDS.items():
        if (value := answers.value(key, config)) != written(config, key):
            differing[field] = tuple(value) if isinstance(value, list) else value
    return config.model_copy(update=differing) if differing else config


def lands_by_pull_request(project: Project) -> bool:
    """Tells the same as the settings in force do, to a caller that has not read project.json."""
    return bool(read(project).agreed.get("landing") == "pullRequest")


def refuses(project: Project, key: str, value: Any) -> bool:
    return value in read(project).refused.get(key, ())


def tests_are_refused(project: Project, config: ProjectConfig) -> bool:
    """Tells whether the project names tests, and none run because the person said no."""
    answers, asked = read(project), written(config, "testCommands")
    is_refused = bool(asked) and asked in answers.refused.get("testCommands", ())
    return is_refused and not answers.value("testCommands", config)


def agree(project: Project, values: Json) -> None:
    with _editing(project) as answers:
        for key, value in values.items():
            answers.agreed[key] = value
            answers.refused[key] = [no for no in answers.refused.get(key, ()) if no != value]
            answers.seen.pop(key, None)
            answers.printed.pop(key, None)


def refuse(project: Project, values: Json) -> None:
    with _editing(project) as answers:
        for key, value in values.items():
            answers.refused[key] = [*answers.refused.get(key, [])[-_REFUSALS_KEPT:], value]
            answers.printed.pop(key, None)


def note_printed(project: Project, values: Json, *, is_all: bool) -> None:
    with _editing(project) as answers:
        if is_all:
            answers.printed.clear()
        answers.printed.update(values)


def forget_what_was_given_up(project: Project, config: ProjectConfig) -> None:
    """Ends the consent to a permission that the file has dropped, so that no one can revive it."""
    answers = read(project)
    lowered = {key: answers.value(key, config) for key in _PERMISSIONS if key in answers.agreed}
    if any(value != answers.agreed[key] for key, value in lowered.items()):
        if authority.is_in_reach(project.root):
            with _editing(project) as answers:  # What was shown still binds `--yes`.
                answers.agreed.update(lowered)


def note_before_work(project: Project, config: ProjectConfig) -> None:
    """Notes the branch and the tests as they stand, so that an agent cannot change them unseen."""
    with _editing(project) as answers:
        answers.agreed.setdefault(BRANCH, config.default_branch)
        for change in answers.waiting(config, COMMAND_LISTS):
            if change.new:
                answers.seen[change.key] = change.new


def revoke(project: Project) -> None:
    """Takes back every answer. Commands that were agreed to still cannot go away unseen."""
    with _editing(project) as answers:
        for key in answers.agreed.keys() - {BRANCH}:
            if (value := answers.agreed.pop(key)) and key in COMMAND_LISTS:
                answers.seen[key] = value
        answers.refused.clear()


@contextmanager
def _editing(project: Project) -> Iterator[Agreements]:
    path = authority.to_write(project.root, "consent.json")
    with lock.locked(path.with_suffix(".lock"), lock.default_wait()):
        answers = read(project)
        yield answers
        atomic.replace(path, jsontext.pretty(answers))
