"""Reads a Markdown plan: a checklist, a spec-kit, Kiro or OpenSpec `tasks.md`, or an agent's plan.

Checkboxes are the tasks, or plain bullets in a file that has none. A heading or a bullet that holds
tasks becomes their container, and all other text goes to the task that it is under.
"""

import re
from textwrap import dedent

from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, shorten
from oa_tui.core.plans import links, outline, roles, saved, values, wording
from oa_tui.core.plans.model import Item, Plan, check_size
from oa_tui.core.plans.outline import Node

_BOXES = {"": values.OPEN, "x": values.DONE, "✓": values.DONE, "✔": values.DONE}
_BOXES |= {"~": values.STARTED, "/": values.STARTED, ">": values.held("Deferred")}
_TABLE_OF_TASKS = re.compile(r"(?i)(?=.*\| *(?:task|title) *\|).*\| *status *\|")


def nodes_of(text: str) -> list[Node]:
    """Returns a document's outline, or that of its one fenced block if the tasks are in there."""
    check_size(len(re.findall(r"(?m)^[-*+ \t]*+\[[ xX]\]", text)))
    rest = saved.front_matter(text)[1]
    nodes = outline.read(rest, 1 + text.count("\n") - rest.count("\n"))
    for node in nodes:
        node.text = wording.plain(node.text)
    if (quoted := saved.only_fenced_block(text)) and not roles.tasks(nodes):
        return nodes_of(quoted)
    return nodes


def read(nodes: list[Node]) -> Plan:
    plan, tasks = Plan("markdown"), roles.tasks(nodes)
    items = fill(plan, nodes, tasks, roles.containers(nodes, tasks))
    for node in nodes:
        if node not in items and node.parent in items and wording.step(node.text)[0] == "step":
            items[node.parent].fields.setdefault("steps", []).append(as_step(node))
    inside = roles.with_contents(nodes, items)
    if loose := [node for node in nodes if node.kind == "entry" and node not in inside]:
        points = count(len(loose), "point")
        plan.notes.append(f"{points} under no task became context, from line {loose[0].line}")
    finish(plan, items)
    return plan


def as_step(node: Node) -> Json:
    fields, mark = wording.title_fields(node.text), (node.box or "").strip().lower()
    status = "pending"
    if mark == "-" or "resolution" in fields:
        status = "cancelled"
    elif _BOXES.get(mark) == values.DONE or fields.get("status") == "closed":
        status = "completed"
    return {"content": shorten(fields["title"], 500), "status": status}


def status_by_steps(steps: list[Json]) -> Json:
    """Returns the status of a task whose steps are all finished, and otherwise nothing."""
    found = {step["status"] for step in steps}
    if not found or "pending" in found:
        return {}
    return values.DONE if "completed" in found else values.WONT_DO


def fill(
    plan: Plan, nodes: list[Node], tasks: set[Node], containers: set[Node]
) -> dict[Node, Item]:
    """Makes a plan's items of the chosen nodes, each with the text under it and its links."""
    dotted = sum("." in wording.split_number(node.text)[0] for node in nodes)
    is_numbered = dotted > 1 or any(wording.split_number(n.text, dotted=False)[0] for n in nodes)
    items: dict[Node, Item] = {}
    above: dict[Node | None, Item | None] = {None: None}
    inherited: dict[Node | None, Json] = {None: {}}
    for node in nodes:
        inherited[node] = inherited[node.parent]
        if node in tasks or node in containers:
            item = items[node] = _item(node, inherited[node], is_numbered, plan.notes)
            item.parent, item.is_section = above[node.parent], node not in tasks
        elif node.kind == "heading":
            inherited[node] = inherited[node] | roles.heading_fields(node.text)
        above[node] = items.get(node) or above[node.parent]
    plan.items = list(items.values())
    _describe(plan, nodes, items)
    _follow_numbers(plan.items)
    links.add(plan, nodes, items)
    return items


def finish(plan: Plan, items: dict[Node, Item]) -> None:
    """Settles the statuses that follow from other items'."""
    _follow_containers(items)
    _close_sections(plan.items)


def _item(node: Node, inherited: Json, is_numbered: bool, notes: list[str]) -> Item:
    key, text = wording.split_number(node.text, dotted=is_numbered)
    if not key and (node.kind == "heading" or wording.step(text)[0] in ("task", *wording.GROUPS)):
        word, key = wording.step(text)
        key = f"{word} {key}" if word in wording.GROUPS else key
    fields = wording.title_fields(text)
    if node.box is None:
        fields = inherited | fields
    elif (mark := node.box.strip().lower()) == "":
        # An empty box under `Done` is still not done.
        fields = ({} if inherited == values.DONE else inherited) | fields
    else:
        kept = {
            k: v for k, v in (inherited | fields).items() if k in ("title", "labels", "priority")
        }
        fields = kept | _box_fields(mark, node, bool(key), notes)
    item = Item(key.upper() if key[:1] == "T" else key or node.number, fields)
    number, written = wording.bare_number(item.title)
    if number and not key:
        item.key, item.asides = number, {written: []}
    return item


def _box_fields(mark: str, node: Node, has_number: bool, notes: list[str]) -> Json:
    if mark in _BOXES:
        return _BOXES[mark]
    if mark != "-":
        fields, meaning = values.held(f"Marked [{mark}]"), "blocked"
    elif has_number:  # Kiro marks its running task so, and note-taking tools a cancelled one.
        fields, meaning = values.STARTED, "in progress"
    else:
        fields, meaning = values.WONT_DO, "won't do"
    notes.append(f"line {node.line}: [{mark}] became {meaning}")
    return fields


def _describe(plan: Plan, nodes: list[Node], items: dict[Node, Item]) -> None:
    """Gives each item the text under it and what that says of it, and the plan the other text."""
    owners: dict[Node | None, Node | None] = {None: None}
    texts: dict[Node | None, list[tuple[int, str]]] = {}
    last: Node | None = None
    for node in nodes:
        if node in items:
            owner: Node | None = node
        elif node.kind == "entry" and last and last.parent is node.parent:
            owner = last  # A plain bullet after a box, but not indented under it.
        else:
            owner = owners[node.parent]
        if node.kind == "heading" or node in items:
            last = node if node.kind == "entry" else None
        owners[node] = owner
        lines = texts.setdefault(owner, [])
        if node not in items:
            lines += enumerate(node.source, node.line)
        lines += node.body
    for node, item in items.items():
        described = [line for _, line in sorted(texts[node])]
        if description := dedent("\n".join(described)).strip("\n"):
            item.fields["description"] = description
        stated = wording.facts(described)
        if node.box is not None:
            stated = {key: value for key, value in stated.items() if key == "priority"}
        item.fields |= stated
    loose = [line for _, line in sorted(texts[None])]
    if any(line and not line.startswith("#") for line in loose):
        plan.context = re.sub(r"\n{3,}", "\n\n", "\n".join(loose)).strip()
    for number, line in texts[None]:
        if _TABLE_OF_TASKS.match(line):
            plan.notes.append(f"line {number}: a table gives no tasks unless it is saved as CSV")
    for node in nodes:
        if boxes := [number for number, line in node.body if outline.has_box(line)]:
            plan.notes.append(f"line {boxes[0]}: checkboxes in a code block are not tasks")


def _follow_numbers(items: list[Item]) -> None:
    """Puts `17.3` inside the latest `17`."""
    latest: dict[str, Item] = {}
    for item in items:
        container = latest.get(item.key.rpartition(".")[0]) if "." in item.key else None
        if container and item.parent is container.parent and not item.key.startswith("phase"):
            item.parent = container
        latest[item.key] = item


def _follow_containers(items: dict[Node, Item]) -> None:
    """Finishes the lines that have no box of their own to say that they are finished.

    A plain bullet follows its container, and a heading such as `Task 3` follows what it holds.
    """
    holding = {item.parent for item in items.values()}
    for node, item in items.items():
        is_unmarked = node.box is None and item.fields.get("status", "open") == "open"
        if item.parent and item.parent.closed and not item.closed:
            if item.parent.fields.get("resolution"):
                item.fields |= values.WONT_DO
            elif is_unmarked:
                item.fields |= values.DONE
        if is_unmarked and node.kind == "heading" and item in holding:
            item.is_section = True


def _close_sections(items: list[Item]) -> None:
    """Closes each section in which everything is closed, and no other."""
    unfinished: set[Item | None] = set()
    for item in reversed(items):
        if item.is_section and item not in unfinished:
            item.fields |= values.DONE
        elif item.is_section and item.closed:
            item.fields = {k: v for k, v in item.fields.items() if k not in values.WONT_DO}
        if not item.closed or item in unfinished:
            unfinished.add(item.parent)
