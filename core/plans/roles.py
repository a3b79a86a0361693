"""Decides which parts of a Markdown outline are tasks, which hold tasks, and which are prose."""

import re
from collections.abc import Collection

from oa_tui.core.base.model import Json
from oa_tui.core.plans import values, wording
from oa_tui.core.plans.outline import Node

_LABEL = (
    r"\W*(?:(?:implementation|next|the|key|proposed) )?"
    r"(?:tasks?|task list|to[ -]?dos?|steps|checklist|plan|changes|scope)\W*"
)
_WORK = (
    rf"{_LABEL}|\W*(?:implementation|approach|(?:phase|stage) [0-9]+|verification|testing|tests)"
    r"\b.*"
)
_BACKGROUND = (
    r"\W*(?:(?:key|critical|relevant|open|design|current|technical) )?"
    r"(?:context|background|overview|summary|(?:non-)?goals?|notes?|risks?|assumptions|references"
    r"|questions|decisions|details|state|problem|out of scope|(?:success|acceptance) criteria"
    r"|(?:table of )?contents|files(?: to \w+(?:\W+\w+)?| changed| modified)?)\W*"
)


def tasks(nodes: list[Node]) -> set[Node]:
    """Returns the nodes that are tasks in their own right."""
    steps = {node for node in nodes if node.kind == "heading" and _is_step(node.text)}
    boxes = {node for node in nodes if node.box is not None and node.text}
    found = (boxes | steps) or _without_boxes(nodes)
    # `Step 2` under a task is one of its steps, and no work of its own.
    under = with_contents(nodes, {n for n in found if n.kind == "entry"})
    return {n for n in found if n.parent not in under or wording.step(n.text)[0] != "step"}


def _is_step(heading: str) -> bool:
    return wording.step(heading)[0] == "step" or wording.names_a_task(heading)


def _without_boxes(nodes: list[Node]) -> set[Node]:
    """Returns the tasks of a plain list, or the work that a design document names."""
    background = _headed(nodes, _BACKGROUND)
    facts = [node for node in nodes if node.kind == "entry" and wording.is_fact(node.text)]
    # A plain bullet under a numbered item says more about it.
    details = [
        n for n in nodes if n.kind == "entry" and not n.number and n.parent and n.parent.number
    ]
    prose = with_contents(nodes, {*background, *facts, *details})
    every_entry = {node for node in nodes if node.kind == "entry" and node.text}
    entries = every_entry - prose
    numbered = {n for n in nodes if n.kind == "heading" and wording.split_number(n.text)[0]} - prose
    holding = {node.parent for node in entries | numbered}
    stages = {node for node in nodes if _is_described_stage(node)} - holding
    if len(background) > 1:  # A design document, most of whose bullets only explain.
        if work := stages | (numbered or (entries & with_contents(nodes, _headed(nodes, _WORK)))):
            return work
    return (entries | (numbered - holding) | stages) or every_entry


def is_named_as_work(nodes: list[Node], chosen: Collection[Node]) -> bool:
    """Tells whether all of some tasks are under headings such as `Steps` or `Changes`."""
    return with_contents(nodes, _headed(nodes, _WORK)).issuperset(chosen)


def _is_described_stage(node: Node) -> bool:
    """Tells whether a node is a heading such as `Stage 2`, over lines such as `**Goal**: …`."""
    if node.kind != "heading" or node.depth == 1:
        return False
    is_described = any(line.startswith("**") or wording.is_fact(line) for _, line in node.body)
    return is_described and wording.step(node.text)[0] in wording.GROUPS


def _headed(nodes: list[Node], pattern: str) -> set[Node]:
    """Returns the headings, below the title, whose words match a pattern."""
    headings = (node for node in nodes if node.kind == "heading" and node.depth > 1)
    return {n for n in headings if re.fullmatch(pattern, wording.split_number(n.text)[1], re.I)}


def with_contents(nodes: list[Node], tops: Collection[Node]) -> set[Node]:
    found = set(tops)
    for node in nodes:
        if node.parent in found:
            found.add(node)
    return found


def containers(nodes: list[Node], chosen: set[Node]) -> set[Node]:
    """Returns the nodes that hold tasks, less the title and headings such as `Tasks` or `Done`."""
    holding: set[Node | None] = set()
    for node in reversed(nodes):
        if node in chosen or node in holding:
            holding.add(node.parent)
    titles = [node for node in nodes if node.kind == "heading" and node.depth == 1]
    if len(titles) == 1 and wording.step(titles[0].text)[0] in ("", "stage"):
        holding.discard(titles[0])
    named = (node for node in nodes if node in holding and node.text)
    return {node for node in named if node.kind == "entry" or not _is_a_label(node.text)}


def _is_a_label(heading: str) -> bool:
    return bool(re.fullmatch(_LABEL, heading, re.I) or heading_fields(heading))


def heading_fields(heading: str) -> Json:
    """Returns what a heading such as `Done` or `High priority` says of the tasks under it."""
    words = re.sub(r"(?i)\b(?:tasks|items|recently|priority)\b|[^\w\s'-]", "", heading).strip()
    if (number := values.known_priority(words)) is not None and not words.isdecimal():
        return {"priority": number}
    return values.known_status(words) or {}
