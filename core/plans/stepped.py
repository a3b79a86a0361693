"""Reads a plan whose `Task N` headings hold steps, which one agent does in order."""

import re

from oa_tui.core.base.model import Json
from oa_tui.core.plans import markdown, roles, wording
from oa_tui.core.plans.model import Plan
from oa_tui.core.plans.outline import Node

_CRITERIA = re.compile(r"(?i)\W*(?:acceptance|success|done when|definition of done|验收|完了条件)")


def recognises(nodes: list[Node]) -> bool:
    return any(_steps(nodes, tasks_in(nodes)).values())


def tasks_in(nodes: list[Node]) -> set[Node]:
    """Returns the headings that name a task, less those that hold others."""
    named = {n for n in nodes if n.kind == "heading" and wording.names_a_task(n.text)}
    return named - {node.parent for node in named}


def read(nodes: list[Node]) -> Plan:
    plan, tasks = Plan("steps"), tasks_in(nodes)
    containers = roles.containers(nodes, tasks)
    if len(containers) == 1:  # With no number, it is just the last heading of the introduction.
        containers = {node for node in containers if re.search("[0-9]", node.text)}
    items = markdown.fill(plan, nodes, tasks, containers)
    for node, steps in _steps(nodes, tasks).items():
        fields = items[node].fields
        if steps:
            fields["steps"] = steps
        if fields.get("status", "open") == "open":
            fields |= markdown.status_by_steps(steps)
    inside = roles.with_contents(nodes, tasks)
    if others := [node for node in nodes if node.box is not None and node not in inside]:
        plan.notes.append(f"line {others[0].line}: checkboxes under no task became context")
    markdown.finish(plan, items)
    return plan


def _steps(nodes: list[Node], tasks: set[Node]) -> dict[Node, list[Json]]:
    """Returns each task's steps: all that is called one, or else its checkboxes."""
    owners: dict[Node | None, Node] = {task: task for task in tasks}
    named: dict[Node, list[Node]] = {task: [] for task in tasks}
    boxes: dict[Node, list[Node]] = {task: [] for task in tasks}
    for node in nodes:
        if (owner := owners.get(node) or owners.get(node.parent)) is None:
            continue
        if node.kind == "heading" and _CRITERIA.match(node.text):
            continue
        owners[node] = owner
        if wording.step(node.text)[0] == "step":
            named[owner].append(node)
        elif node.box is not None:
            boxes[owner].append(node)
        for number, line in node.body:
            if line.startswith("**") and wording.step(line)[0] == "step":
                named[owner].append(Node("entry", wording.plain(line), number, 0))
    return {
        task: list(map(markdown.as_step, sorted(named[task] or boxes[task], key=lambda n: n.line)))
        for task in tasks
    }
