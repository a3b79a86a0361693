"""Shows every project: who needs the person, then who is working, then each project's counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from oa_tui.core.base.text import count
from oa_tui.core.overview.needs import Need
from oa_tui.core.sessions.model import LiveSession
from oa_tui.ui.kit.draw import doing
from oa_tui.ui.kit.lines import Line, Span, cut, fitting, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state import projects as rosters
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.projects import KnownProject
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_ALLOWED = frozenset(
    """
    projects projects.need projects.open projects.forget projects.leave projects.back
    answer review diff message session.pane
    need.remedy need.dismiss worker.retry dispatch palette help theme suspend quit
    down up first last page_down page_up
    """.split()  # noqa: SIM905
)
"""The actions that work here. Others would act on whichever project the cursor was in."""
_ONE_LINE = 100
"""From this width, an agent and what it is doing share a line."""
_INDENT: Span = ("  ", "")
_HOW = "Projects appear as you use them. `oa setup AGENT --user` shows agents in any repository."


def projects_view(known: Callable[[], Sequence[KnownProject]]) -> View:
    return View(
        "projects",
        partial(_lanes, known),
        titled=False,
        whole_width=True,
        only=_ALLOWED,
        spans_projects=True,
    )


def _lanes(
    known: Callable[[], Sequence[KnownProject]], _scene: Scene, _size: ViewSize
) -> list[Lane]:
    projects, rows = known(), Rows()
    names = _distinct_names(projects)
    if pressing := rosters.pressing(projects):
        rows.heading(f"Needs you {len(pressing):,}")
    for project, need in pressing:
        key = Ref("need", need.key, str(project.root))
        rows.add(key, partial(_need, project, names[project.root], need))
    if at_work := rosters.at_work(projects):
        rows.heading(f"Agents {len(at_work):,}")
    for project, session in at_work:
        key = Ref("session", session.session_id, str(project.root))
        rows.add(key, partial(_agent, project, names[project.root], session))
    rows.heading(f"Projects {len(projects):,}")
    for project in sorted(projects, key=lambda each: names[each.root].casefold()):
        key = Ref("project", "", str(project.root))
        rows.add(key, partial(_project, project, names[project.root]))
    if len(projects) < 2:
        rows.blank()
        rows.say(_HOW, "muted")
    return [rows.lane("All projects")]


def _distinct_names(projects: Sequence[KnownProject]) -> dict[Path, str]:
    """Returns a name for each project. Clones that share a name go by their folders."""
    uses = Counter(project.name for project in projects)
    return {
        each.root: each.name if uses[each.name] == 1 else "/".join(each.root.parts[-2:])
        for each in projects
    }


def _need(project: KnownProject, name: str, need: Need, width: int) -> list[Line]:
    scene = project.scene
    session = scene.snapshot.sessions.get(need.session or "") if scene else None
    if scene and session and scene.session_needs.get(session.session_id) == need:
        return _agent(project, name, session, width)
    mark: Span = ("◆ ", "accent") if need.kind == "review" else ("▲ ", "warn")
    where = cut((span(name, "accent"),), width // 3)
    first, *rest = wrap_indented((mark,), need.text, "", width - width_of(where) - 1, 3)
    return [spread(first, where, width, 4), *rest]


def _agent(project: KnownProject, name: str, session: LiveSession, width: int) -> list[Line]:
    if (scene := project.scene) is None:
        return []
    alert, step = doing.alert(scene, session), session.current
    title = span(doing.name(scene, session), "strong" if alert else "")
    left = (doing.mark(scene, session), title)
    where = cut((span(name, "accent"),), width // 3)
    words, role = (step.content if step else session.state or ""), "muted"
    if alert:
        words, role = alert.words, alert.role
    words = " · ".join(filter(None, [words, doing.undelivered(session)]))
    facts = [session.name, doing.score(session), doing.age(scene, session)]
    if width >= _ONE_LINE:
        right = (*fitting((span(fact, "faint") for fact in facts), 30), _INDENT, *where)
        room = width // 3
        gap = " " * max(2, room - width_of(cut(left, room - 2)))
        return [spread((*cut(left, room - 2), (gap, ""), span(words, role)), right, width)]
    if alert:
        return [spread(left, where, width), *wrap_indented((_INDENT,), words, role, width, 2)]
    right = fitting((span(fact, "faint") for fact in facts[:2]), width // 2)
    return [spread(left, where, width), spread((_INDENT, span(words, role)), right, width)]


def _project(project: KnownProject, name: str, width: int) -> list[Line]:
    scene = project.scene
    left: Line = (span(name, "strong"),)
    if project.notice:
        return [
            cut(left, width),
            *wrap_indented((("  ▲ ", "warn"),), project.notice, "warn", width, 3),
        ]
    if scene is None:
        return [spread(left, (("reading…", "faint"),), width)]
    if not scene.snapshot.exists:
        sessions = count(len(scene.snapshot.sessions), "session")
        return [spread(left, ((f"no board · {sessions}", "faint"),), width)]
    columns = scene.columns
    counts = [
        (f"{len(columns.ready):>3,} ready", "accent"),
        (f"{len(columns.active):>2,} active", "active"),
    ]
    if width >= 60:
        counts.append((f"{len(columns.waiting):>3,} later", "muted"))
        counts.append((f"{len(columns.done):>5,} done", "muted"))
    if width >= _ONE_LINE:
        left = (*left, _INDENT, span(str(project.root), "faint"))
    return [spread(left, fitting(counts, width), width, 8)]
