"""Creates a project."""

import shutil

from oa_tui.core.base import checkouts
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.files import fence, jsontext
from oa_tui.core.project import registry
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project, at
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store

_USUAL_BRANCHES = ("main", "master", "trunk")


def init(project: Project, actor: Actor, project_id: str | None = None) -> ProjectConfig:
    """Creates whichever of a project's files are missing. Those that exist are left alone."""
    outside, project = at(project.root), Project(project.root)
    with io_errors("create", project.folder):
        fence.make_folder(project.folder)
    if outside.is_outside:
        _bring_in(outside, project)
    store = Store(project, actor)
    store.apply(_fill, project_id or project.root.name, _default_branch(project))
    registry.remember(project)
    return store.reader.written_config()


def _bring_in(outside: Project, project: Project) -> None:
    """Moves in the sessions that were kept in the user's state folder while there was no board."""
    project.make_local()
    with io_errors("move", outside.local):
        for entry in outside.local.iterdir():
            if not (project.local / entry.name).exists():
                shutil.move(entry, project.local)
    shutil.rmtree(outside.local, ignore_errors=True)


def _default_branch(project: Project) -> str | None:
    """Returns the branch that the repository's work is merged into, if there is a repository."""
    if checkouts.checkout_of(project.root) is None:
        return None
    from oa_tui.core.git.repo import Repo

    repo = Repo(project.root)
    current = repo.branch()
    of_remote = repo.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
    usual = [repo.ask("config", "init.defaultBranch"), *_USUAL_BRANCHES]
    if current in usual:
        usual.insert(0, current)
    for branch in (of_remote.removeprefix("refs/remotes/origin/"), *usual):
        if branch and repo.tip(branch):
            return branch
    return current


def _fill(draft: Draft, project_id: str, branch: str | None) -> None:
    if draft.read(draft.project.config) is None:
        config = ProjectConfig.model_validate({"projectId": project_id, "defaultBranch": branch})
        draft.write(draft.project.config, jsontext.pretty(config.to_json()))
        draft.note("project.created", f"created project {project_id}")
    if not draft.project.tasks.exists() and not draft.live.away:
        draft.rewrite(b"")
