"""Creates a project."""

from oa_tui.core.actor import Actor
from oa_tui.core.draft import Draft
from oa_tui.core.errors import io_errors
from oa_tui.core.files import jsontext
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project
from oa_tui.core.store import Store


def init(project: Project, actor: Actor, project_id: str | None = None) -> ProjectConfig:
    """Creates whichever of a project's files are missing. Those that exist are left alone."""
    with io_errors("create", project.folder):
        project.folder.mkdir(exist_ok=True)
    store = Store(project, actor)
    store.apply(_fill, project_id or project.root.name)
    return store.reader.config()


def _fill(draft: Draft, project_id: str) -> None:
    if draft.read(draft.project.config) is None:
        config = ProjectConfig.model_validate({"projectId": project_id})
        draft.write(draft.project.config, jsontext.pretty(config.to_json()))
        draft.note("project.created", f"created project {project_id}")
    if not draft.project.tasks.exists() and not draft.live.away:
        draft.rewrite(b"")
