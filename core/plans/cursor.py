"""Reads a Cursor plan. Its tasks are the `todos` of its front matter, and its body is prose."""

import re

from oa_tui.core.base.model import reading
from oa_tui.core.plans import frontmatter, links, saved, values
from oa_tui.core.plans.model import Item, Plan, check_size


def recognises(text: str) -> bool:
    """Tells whether it has todos. With none, checkboxes in its body make it a Markdown plan."""
    front, body = saved.front_matter(text)
    if re.search(r"(?m)^todos: *\[ *\]", front) and re.search(r"(?m)^ *[-*] \[[ xX]\]", body):
        return False
    return re.search(r"(?m)^todos:", front) is not None


def read(text: str) -> Plan:
    plan, (front_text, body) = Plan("cursor", has_lasting_keys=True), saved.front_matter(text)
    check_size(len(re.findall(r"(?m)^ *- id:", front_text)))
    with reading("The plan"):
        front = frontmatter.fields(front_text)
        todos = values.objects(front.get("todos") or None, "todos")
        overview = values.prose(front.get("overview"), "overview")
    plan.context = values.paragraphs(overview, body.strip())
    for position, todo in enumerate(todos, 1):
        with reading(f"Todo {position}"):
            if not todo.get("content"):
                plan.notes.append(f"todo {position} is empty")
                continue
            fields = {"title": values.title(todo["content"])}
            fields |= values.status(todo.get("status"), f"todo {position}", plan.notes)
            item = Item(values.text(todo.get("id"), "id"), fields)
            item.after = values.names(todo.get("dependencies"), "dependencies")
        plan.items.append(item)
    links.add_from_tables(plan)
    plan.notes += values.left_out(todos, ("id", "content", "status", "dependencies"))
    if not todos:
        plan.notes.append("it is a Cursor plan with no todos")
    return plan
