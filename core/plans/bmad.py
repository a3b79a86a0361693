"""Reads BMAD's `epics.md`, with the statuses of the `sprint-status.yaml` that goes with it."""

import re
from pathlib import Path

from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import disk
from oa_tui.core.base.model import reading
from oa_tui.core.plans import markdown, saved, values, wording
from oa_tui.core.plans.model import Item, Plan
from oa_tui.core.plans.outline import Node

_STATUS_FILE = "sprint-status.yaml"
_ITS_PLACES = (".", "sprint-artifacts", "stories", "../implementation-artifacts")
# It is read by line, as real ones have values that are not valid YAML.
_STATUS_LINE = re.compile(r"""(?m)^ +["']?([0-9]+)[-.]([0-9]+[a-z]?)\b([^:\n]*): *["']?([\w-]+)""")
_CRITERIA = re.compile(r"(?im)^[#* ]*acceptance criteria[:* ]*$")
_AFTER_THE_CRITERIA = re.compile(
    r"(?m)^(?:#|\*\*(?!Given|When|Then|And|But|AC)[\w ]+(?::\*\*|\*\*:))"
)


def recognises(nodes: list[Node]) -> bool:
    return bool(_epics(nodes, _stories(nodes)))


def refuse_status_file(text: str) -> None:
    if re.search(r"(?m)^development_status:", text) and "```" not in text:
        reason = f"This is BMAD's {_STATUS_FILE}, which has only the statuses."
        raise invalid(reason, "Import epics.md, which takes them from here.", check="format")


def _stories(nodes: list[Node]) -> set[Node]:
    return {n for n in nodes if n.kind == "heading" and wording.step(n.text)[0] == "story"}


def _epics(nodes: list[Node], stories: set[Node]) -> set[Node]:
    """Returns the epics that hold stories. A list of the epics repeats their headings."""
    holding: set[Node | None] = set()
    for node in reversed(nodes):
        if node in stories or node in holding:
            holding.add(node.parent)
    return {node for node in nodes if node in holding and wording.step(node.text)[0] == "epic"}


def read(nodes: list[Node], path: Path | None) -> Plan:
    plan, stories = Plan("bmad"), _stories(nodes)
    _put_stories_in_their_epics(nodes, stories)
    items = markdown.fill(plan, nodes, stories, _epics(nodes, stories))
    statuses = _statuses(path)
    for item in plan.items:
        item.fields["type"] = "epic" if item.is_section else "feature"
        if not item.is_section:
            _split_off_criteria(item)
        if word := statuses.pop(item.key, ("", ""))[1]:
            item.fields = {k: v for k, v in item.fields.items() if k not in values.WONT_DO}
            item.fields |= values.status(word, item.key, plan.notes)
    epics = {item.key: item for item in plan.items if item.is_section}
    for key, (name, word) in statuses.items():  # These were added during the sprint.
        fields = {"title": f"Story {key}: {name}", "type": "feature"}
        fields |= values.status(word, key, plan.notes)
        plan.items.append(Item(key, fields, epics.get(f"epic {key.partition('.')[0]}")))
    markdown.finish(plan, items)
    return plan


def _put_stories_in_their_epics(nodes: list[Node], stories: set[Node]) -> None:
    """Goes by the numbers, as some files give an epic and its stories one level of heading."""
    epics: dict[str, Node] = {}
    for node in nodes:
        word, number = wording.step(node.text)
        if node.kind == "heading" and word == "epic":
            epics[number] = node
        elif node in stories and (epic := epics.get(number.partition(".")[0])):
            if epic.depth >= node.depth:
                node.parent = epic


def _split_off_criteria(item: Item) -> None:
    story, *rest = _CRITERIA.split(item.fields.get("description", ""), maxsplit=1)
    if rest:
        end = _AFTER_THE_CRITERIA.search(rest[0])
        cut = end.start() if end else len(rest[0])
        item.fields["description"] = values.paragraphs(story.strip(), rest[0][cut:].strip())
        item.fields["acceptanceCriteria"] = rest[0][:cut].strip()


def _statuses(path: Path | None) -> dict[str, tuple[str, str]]:
    """Returns each story's name and status by its number, such as `1.2`."""
    for place in _ITS_PLACES if path else ():
        if path and (data := disk.read(path.parent / place / _STATUS_FILE, disk.MAX_SMALL)):
            with reading(_STATUS_FILE):
                lines = _STATUS_LINE.findall(saved.text(data))
            return {
                f"{epic}.{story}".upper(): (name.replace("-", " ").strip(" \"'"), word)
                for epic, story, name, word in lines
            }
    return {}
