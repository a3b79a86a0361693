"""Reads a Markdown plan: a checklist, a spec-kit, Kiro or OpenSpec `tasks.md`, or an agent's plan.

Checkboxes are the tasks, or plain bullets in a file that has none. A heading or a bullet that holds
tasks becomes their container, and all other text goes to the task that it is under.
"""

import re
from textwrap import dedent

from oa_tui.core.models.base import Json
from oa_tui.core.plans import outline, roles, saved, values, wording
from oa_tui.core.plans.model import Item, Plan
from oa_tui.core.plans.outline import Node
from oa_tui.core.text import count, shorten

_BOXES = {"": values.OPEN, "x": values.DONE, "✓": values.DONE, "✔": values.DONE}
_BOXES |= {"~": values.STARTED, "/": values.STARTED, ">": values.held("Deferred")}


def read(text: str) -> Plan:
    rest = saved.front_matter(text)[1]
    nodes = outline.read(rest, 1 + text.count("\n") - rest.count("\n"))
    for node in nodes:
        node.text = wording.plain(node.text)
    plan, tasks = Plan("markdown"), roles.tasks(nodes)
    if not tasks and (quoted := saved.only_fenced_block(text)):
        return read(quoted)
    containers = roles.containers(nodes, tasks)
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
    _describe(nodes, items, plan.notes)
    _add_stated_links(nodes, items)
    _follow_numbers(plan.items)
    _order_phases(plan)
    _follow_containers(items)
    _close_sections(plan.items)
    return plan


def _item(node: Node, inherited: Json, is_numbered: bool, notes: list[str]) -> Item:
    key, text = wording.split_number(node.text, dotted=is_numbered)
    if node.kind == "heading" and not key:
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


def _describe(nodes: list[Node], items: dict[Node, Item], notes: list[str]) -> None:
    """Gives each item the text under it, and the status, priority and links that this names."""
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
        if node not in items and (owner or node.kind == "entry"):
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
        item.after = wording.blockers(f"{item.title}\n{description}")
    if loose := [number for number, line in texts.get(None, ()) if line]:
        notes.append(f"{count(len(loose), 'line')} under no task left out, from line {min(loose)}")
    for node in nodes:
        if boxes := [number for number, line in node.body if outline.has_box(line)]:
            notes.append(f"line {boxes[0]}: checkboxes in a code block are not tasks")


def _add_stated_links(nodes: list[Node], items: dict[Node, Item]) -> None:
    """Adds the links that sentences under a heading such as `Dependencies` state."""
    by_key = {wording.story(item.title): item for item in items.values() if _is_phase(item)}
    by_key |= {item.key: item for item in items.values()}
    about_order: set[Node | None] = set()
    for node in nodes:
        is_heading = node.kind == "heading" and "dependenc" in node.text.lower()
        if node not in items and (is_heading or node.parent in about_order):
            about_order.add(node)
            for line in (node.text, *(line for _, line in node.body)):
                for key, blocker in wording.stated_links(line):
                    if key in by_key and blocker in by_key:
                        by_key[key].after.append(by_key[blocker].key)


def _follow_numbers(items: list[Item]) -> None:
    """Puts `17.3` inside the latest `17`, and finds the item that each link's number means."""
    latest: dict[str, Item] = {}
    by_key: dict[str, list[Item]] = {}
    by_place: dict[tuple[Item | None, str], Item] = {}
    for item in items:
        container = latest.get(item.key.rpartition(".")[0]) if "." in item.key else None
        if container and item.parent is container.parent:
            item.parent = container
        latest[item.key] = by_place[item.parent, item.key] = item
        by_key.setdefault(item.key, []).append(item)

    def find(key: str, asker: Item) -> Item | None:
        """Ordered lists start again from 1, so a number is first looked for in the same list."""
        found = by_key.get(key, [])
        return by_place.get((asker.parent, key), found[0] if len(found) == 1 else None)

    for item in items:
        keys, item.after = item.after, []
        for key in keys:
            if target := find(key, item):
                item.blockers.append(target)
            else:
                item.after.append(shorten(key))
        for remark in wording.link_remarks(item.title) if keys else ():
            named = [find(key, item) for key in wording.blockers(remark)]
            if all(named):
                item.asides[remark] = list(filter(None, named))


def _order_phases(plan: Plan) -> None:
    """Makes each phase of a spec-kit plan wait on those before it, but no story on another."""
    if not any(re.fullmatch("T[0-9]{3}", item.key) for item in plan.items):
        return
    phases = [item for item in plan.items if _is_phase(item)]
    groundwork, stories = list[Item](), list[Item]()
    for phase in phases:
        if re.search(r"(?i)\buser stor(y|ies)\b|\bUS ?[0-9]", phase.title):
            phase.blockers += groundwork
            stories.append(phase)
        else:
            phase.blockers += stories or groundwork
            groundwork, stories = [phase], []


def _is_phase(item: Item) -> bool:
    return item.is_section and item.key.startswith("phase ")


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
