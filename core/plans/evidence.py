"""Tells a Markdown plan from a README, a changelog or notes, which have lists too."""

import re
from collections.abc import Collection
from pathlib import Path

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import count, shorten
from oa_tui.core.plans import roles, wording
from oa_tui.core.plans.outline import Node

_PLAN_WORDS = re.compile(
    r"(?<![a-z])(?:to[ -]?dos?|tasks?|plans?|planning|roadmap|backlog|checklist|action items"
    r"|aufgaben|tâches|tareas|tarefas|plano|pendientes)(?![a-z])"
    r"|задач|план|任务|任務|计划|計画|計劃|待办|タスク|やること|할 ?일|작업|계획",
    re.IGNORECASE,
)
_OTHER_NAMES = re.compile(
    r"[^a-z]*(?:read_?me|change_?log|(?:changes|history|news)$|release[-_ ]notes|contributing"
    r"|licen[cs]e|code[-_]of[-_]conduct|pull[-_]request[-_]template|(?:pr|issue)[-_]template)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_INSTRUCTIONS = ("agents", "claude", "gemini", "skill", "security")
_OTHER_TITLES = re.compile(
    r"\W*(?:change ?log|release notes|contributing\b|(?:adr|rfc)\W*\d)", re.I
)
_FORM = re.compile(r"\btypes? of changes?\b|^\W*(?:PR|pull request)\b", re.IGNORECASE)
_RELEASE = re.compile(r"\W*(?:version |release )?v?\d+\.\d+\.\d+|\W*unreleased\b", re.IGNORECASE)


def require_no_other_document(nodes: list[Node], path: Path | None) -> None:
    """Refuses a file whose name or title says that it is something else."""
    if path and (_OTHER_NAMES.match(path.stem) or path.stem.lower() in _INSTRUCTIONS):
        if not re.search(r"(?i)(?:plan|tasks|todo)$", path.stem):
            raise _refusal(f"its name is {shorten(path.name)}")
    if _OTHER_TITLES.match(title := _title(nodes)):
        raise _refusal(f'its title is "{shorten(title)}"')


def require_a_plan(nodes: list[Node], tasks: Collection[Node], path: Path | None) -> None:
    """Refuses unless the file is called a plan, or is little but its tasks."""
    if not tasks:
        return
    is_called_one = bool(_PLAN_WORDS.search(_title(nodes)))
    if path:
        is_called_one |= bool(_PLAN_WORDS.search(path.stem) or path.parent.name == "plans")
    is_marked = any(node.box is not None or _is_numbered_work(node) for node in tasks)
    inside = roles.with_contents(nodes, tasks)
    own = sum(max(_lines(node), node in tasks) for node in inside)
    prose = sum(_lines(node) for node in nodes if node not in inside)
    headings = [node for node in nodes if node.kind == "heading"]
    if is_called_one:
        is_plan = is_marked or own >= prose or roles.is_named_as_work(nodes, tasks)
    elif sum(bool(_RELEASE.match(node.text)) for node in headings) > 1:
        raise _refusal("its headings are releases")
    elif any(_FORM.search(node.text) for node in headings):
        raise _refusal("it is a form for a pull request")
    elif any(node.box is not None or _is_a_task_heading(node) for node in tasks):
        is_plan = own * 2 >= prose
    elif any(map(_says_how_work_stands, headings)):
        is_plan = own >= prose
    else:
        has_a_subject = any(node.depth == 1 or path for node in headings)
        is_plan = not has_a_subject and _is_just_a_list(tasks, inside, prose)
    if not is_plan:
        boxes = sum(node.box is not None for node in tasks)
        found = count(boxes, "checkbox", "checkboxes") if boxes else count(len(tasks), "point")
        name = "" if is_called_one else ", and neither its name nor its title calls it one"
        lines = sum(_lines(node) for node in nodes)
        raise _refusal(f"it has {found} in {count(lines, 'line')} of text{name}")


def _is_just_a_list(tasks: Collection[Node], inside: Collection[Node], prose: int) -> bool:
    """Tells whether unmarked points are all that a file has. A list of links is no plan."""
    if all(node.kind == "heading" for node in tasks):
        return prose == 0 and all(map(_is_numbered_work, tasks))
    prose += sum(1 for node in inside for _, line in node.body if line and line[0] != " ")
    links = sum("](" in node.text or "://" in node.text for node in tasks)
    return prose * 10 <= len(tasks) and (links * 2 <= len(tasks) or len(tasks) < 3)


def _says_how_work_stands(heading: Node) -> bool:
    """Tells whether a heading is a status or a priority, or a phase that is given a status."""
    if wording.step(heading.text)[0] in wording.GROUPS:
        return "status" in wording.facts([line for _, line in heading.body])
    words = heading.text.lower().strip(":")
    return bool(roles.heading_fields(words)) and words not in ("fixed", "new", "resolved")


def _is_a_task_heading(node: Node) -> bool:
    return node.kind == "heading" and wording.names_a_task(node.text)


def _is_numbered_work(node: Node) -> bool:
    return _is_a_task_heading(node) or (node.kind == "heading" and any(wording.step(node.text)))


def _lines(node: Node) -> int:
    return len(node.source) * (node.kind == "entry") + sum(bool(line) for _, line in node.body)


def _title(nodes: list[Node]) -> str:
    return next((node.text for node in nodes if node.kind == "heading"), "")


def _refusal(seen: str) -> OaError:
    remedy = "If it is one, add --format markdown, with --dry-run --details to see its tasks first."
    return invalid(f"The file does not look like a plan: {seen}.", remedy, check="not_a_plan")
