"""Reads GSD's `.planning/ROADMAP.md`: a list of phases, and a section for each."""

import re

from oa_tui.core.base.model import Json
from oa_tui.core.plans import markdown, values, wording
from oa_tui.core.plans.model import Plan
from oa_tui.core.plans.outline import Node

_GOAL = re.compile(r"\W*goal\W", re.IGNORECASE)
_PROGRESS_ROW = re.compile(r"\|\W*(?:phase )?([0-9]+(?:\.[0-9]+)?)\b[^|]*\|(.*)", re.IGNORECASE)


def recognises(nodes: list[Node]) -> bool:
    """Tells whether phases have a goal each, and no tasks of their own besides GSD's plans."""
    sections = _sections(nodes)
    has_goals = any(_GOAL.match(line) for node in sections.values() for _, line in node.body)
    has_plans = any(node.box is not None and "-PLAN.md" in node.text for node in nodes)
    listed = _listed(nodes)
    if not sections:  # Finished milestones keep only their list.
        return any(re.search(r"\([0-9]+/[0-9]+ plans?\)", node.text) for node in listed.values())
    return has_goals and (has_plans or bool(listed.keys() & sections.keys()))


def _number(node: Node) -> str:
    word, number = wording.step(node.text)
    return re.sub(r"^0+(?=[0-9])", "", number) if word == "phase" else ""


def _sections(nodes: list[Node]) -> dict[str, Node]:
    return {_number(n): n for n in reversed(nodes) if n.kind == "heading" and _number(n)}


def _listed(nodes: list[Node]) -> dict[str, Node]:
    return {_number(n): n for n in reversed(nodes) if n.box is not None and _number(n)}


def read(nodes: list[Node]) -> Plan:
    plan, listed = Plan("gsd"), _listed(nodes)
    phases = listed | _sections(nodes)
    for number, node in phases.items():
        if number in listed:
            node.box = listed[number].box
        node.text = re.sub(r"(?i)(?<=phase )0+(?=[0-9])", "", node.text, count=1)
    items = markdown.fill(plan, nodes, set(phases.values()), set())
    for node in nodes:
        if node.box is not None and node not in items and node.parent in items:
            items[node.parent].fields.setdefault("steps", []).append(markdown.as_step(node))
    progress = _progress(nodes)
    for number, node in phases.items():
        fields = items[node].fields
        if fields.get("status") != "closed":
            by_steps = markdown.status_by_steps(fields.get("steps", [])) if node.box is None else {}
            fields |= progress.get(number) or by_steps
    plan.items.sort(key=lambda item: [part.zfill(6) for part in item.key[6:].split(".")])
    return plan


def _progress(nodes: list[Node]) -> dict[str, Json]:
    """Returns the status of each phase that the table of progress says has moved on."""
    found = {}
    for row in filter(None, (_PROGRESS_ROW.match(line) for n in nodes for _, line in n.body)):
        for status in filter(None, map(values.known_status, row[2].split("|"))):
            if status != values.OPEN:
                found[re.sub(r"^0+(?=[0-9])", "", row[1])] = status
    return found
