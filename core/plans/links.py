"""Finds the order that a Markdown plan states, in titles, fields, sentences and phases."""

import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile

from oa_tui.core.base.text import shorten
from oa_tui.core.plans import wording
from oa_tui.core.plans.model import Item, Plan
from oa_tui.core.plans.outline import Node

_FIELD = re.compile(r"[-*+_> ]*+([^\W\d_][^:：*_`|]{0,30})[*_]*+ ?[:：][*_ ]*+(.*)")
_MOST_UNDER = 50
_BULLET = re.compile(r" *[-*+] ")
_BLOCKS = re.compile(
    r"(?:un)?block(?:s|ing)|enables|before|(?:required|needed) (?:by|for)|dependents|next"
    r"|被依赖.*|被依存.*|后续.*|後続.*|阻塞|blockiert|bloquea|bloque|блокирует",
    re.IGNORECASE,
)
_WAITS = re.compile(
    r"d[eéi]pend(?:s|s (?:up)?on|enc\w+|anc\w+|ênc\w+|enz\w+|e? d[ae])|deps|blocked by|blockers?"
    r"|prereq\w*|pr[eé]-?r?requis\w*|requires|after|abhängig.*|voraussetzung\w*|завис.*"
    r"|依赖.*|依賴.*|依存.*|前置.*|前提.*|의존.*|선행.*",
    re.IGNORECASE,
)
_NO_ORDER = re.compile(
    r".*(?:requirement|relat|see|ref|parallel|parent|cover|implement|story|spec|source|note|file"
    r"|test|status|并行|並行|相关|関連|参考|需求|要件).*|id|tasks?|epic|phase",
    re.IGNORECASE,
)
_NOTHING = re.compile(
    r"\W*(?:$|(?:no|none|nothing|n/?a|nil|kein\w*|aucun\w*|ning\w+|nenhum\w*|нет)\b|[无無없]|なし)",
    re.IGNORECASE,
)


class _Keys:
    """Finds the item that a key means."""

    def __init__(self, items: list[Item]) -> None:
        self._by_key: dict[str, list[Item]] = {}
        self._by_place = {(item.parent, item.key.upper()): item for item in items}
        self.position = {item: number for number, item in enumerate(items)}
        for item in items:
            self._by_key.setdefault(item.key.upper(), []).append(item)
            if _is_phase(item) and (story := wording.story(item.title)):
                self._by_key.setdefault(story, []).append(item)

    def find(self, key: str, asker: Item | None = None) -> Item | None:
        """Finds the item that a number names, first in the same list, as each starts from 1."""
        key = re.sub(r"(?<=PHASE )0+(?=[0-9])", "", key.upper())
        found = self._by_key.get(key) or self._by_key.get(f"PHASE {key}", [])
        if asker and (sibling := self._by_place.get((asker.parent, key))):
            return sibling
        return found[0] if len(found) == 1 else None


def add(plan: Plan, nodes: list[Node], items: dict[Node, Item]) -> None:
    keys = _Keys(plan.items)
    for item in plan.items:
        _link_title(item, keys)
        for line in _outside_code(item.fields.get("description", "")):
            _link_line(plan, item, line, keys)
    _link_sentences(plan, nodes, items, keys)
    add_from_tables(plan)
    _order_phases(plan)
    for item in plan.items:
        _drop_what_is_taken_in(item, keys)


def _drop_what_is_taken_in(item: Item, keys: _Keys) -> None:
    """Takes the lines out of a description that only state a link or a field that the item has."""
    whole = item.fields.get("description", "")
    lines, kept, is_code = deque(whole.split("\n")), [], False
    while lines:
        line = lines.popleft()
        is_code ^= line.lstrip().startswith("```")
        under = list(takewhile(partial(_is_under, line), islice(lines, _MOST_UNDER)))
        if not is_code and _is_taken_in(item, line, under, keys):
            for _ in under:
                lines.popleft()
        else:
            kept.append(line)
    if (text := "\n".join(kept)) != whole:
        item.whole_description = whole
        item.fields["description"] = text.strip("\n")


def _is_under(line: str, other: str) -> bool:
    """Tells whether another line belongs to this one: indented, or a bullet after a plain label."""
    deeper = len(other) - len(other.lstrip()) > len(line) - len(line.lstrip())
    return deeper or (
        line.rstrip("*_ ").endswith(":") and not _BULLET.match(line) and bool(_BULLET.match(other))
    )


def _is_taken_in(item: Item, line: str, under: list[str], keys: _Keys) -> bool:
    if (field := _FIELD.match(line)) is None:
        return False
    waits = _WAITS.fullmatch(field[1].strip())
    if not waits and not _BLOCKS.fullmatch(field[1].strip()):
        return not under and wording.says_only_a_field(line, item.fields)
    value = ", ".join(filter(None, [field[2], *(each.lstrip(" -*+") for each in under)]))
    if _NOTHING.fullmatch(value.strip("*_ .")):
        return bool(value)
    named = [keys.find(key, item) for key in wording.keys_in(value)]
    are_linked = (
        other and (other in item.blockers if waits else item in other.blockers) for other in named
    )
    return bool(named) and wording.is_only_keys(value) and all(are_linked)


def add_from_tables(plan: Plan) -> None:
    """Adds the links of each table in a plan's prose that has a column such as `Depends on`."""
    keys, column = None, None
    for line in plan.context.split("\n"):
        cells = [cell.strip(" *_`") for cell in line.strip().strip("|").split("|")]
        if not line.lstrip().startswith("|"):
            column = None
        elif column is None:
            column = next((n for n, cell in enumerate(cells) if _WAITS.fullmatch(cell)), None)
        elif column < len(cells):
            keys = keys or _Keys(plan.items)
            if item := next(
                filter(None, map(keys.find, [cells[0], *wording.keys_in(cells[0])])), None
            ):
                _link_line(plan, item, f"Depends on: {cells[column]}", keys)


def _outside_code(text: str) -> Iterator[str]:
    """Yields a text's lines. A label such as `Depends on:` is put before each entry under it."""
    label, lines = "", re.sub(r"(?ms)^ *```.*?(?:^ *```|\Z)", "", text).split("\n")
    for line in lines:
        field = _FIELD.match(line)
        if field and not field[2] and _WAITS.fullmatch(field[1].strip()):
            label = field[1]
        elif label and re.match(r" *[-*+] (?!\*\*\w+[\w ]*(?:\*\*:|:\*\*))", line):
            yield f"{label}: {line.lstrip(' -*+')}"
        elif line:
            label = ""
            yield line


def _wait_on(item: Item, named: list[str], keys: _Keys) -> None:
    for key in named:
        if target := keys.find(key, item):
            item.blockers.append(target)
        else:
            item.after.append(shorten(key))


def _link_title(item: Item, keys: _Keys) -> None:
    named = wording.blockers(item.title)
    _wait_on(item, named, keys)
    for remark in wording.link_remarks(item.title) if named else ():
        found = [keys.find(key, item) for key in wording.blockers(remark)]
        if all(found):
            item.asides[remark] = list(filter(None, found))


def _link_line(plan: Plan, item: Item, line: str, keys: _Keys) -> None:
    """Follows a line under a task. In a field, a known key is a link whatever the field's name."""
    field = _FIELD.match(line)
    label, value = (field[1].strip(), field[2]) if field else ("", "")
    if _WAITS.fullmatch(label):
        if _NOTHING.match(value):
            return
        named = [
            word for word in re.split(r"[\s,;`]+", value) if word[:1].isalpha() and keys.find(word)
        ]
        named += wording.keys_in(value)
        known = [key for key in named if keys.find(key, item)]
        _wait_on(item, wording.blockers(line) + known or named, keys)
        if not named and not item.closed:
            plan.unlinked.append(f"{item.label}: {_quoted(line)}")
    elif _BLOCKS.fullmatch(label):
        for target in filter(None, (keys.find(key, item) for key in wording.keys_in(value))):
            target.blockers.append(item)
    elif named := wording.blockers(line):
        _wait_on(item, named, keys)
    elif label and not _NO_ORDER.fullmatch(label):
        _link_unknown_field(plan, item, label, value, keys)


def _link_unknown_field(plan: Plan, item: Item, label: str, value: str, keys: _Keys) -> None:
    """Follows a field that holds just keys. It may mean `blocks`, so only earlier tasks count."""
    codes = [code for code in re.split(r"[\s,;、，；*`_]+", value.rstrip(".。")) if code]
    found = [keys.find(code, item) for code in codes if code[0].isalpha()]
    if len(found) != len(codes) or not all(found):
        return
    for target in filter(None, found):
        if keys.position[target] < keys.position[item]:
            item.blockers.append(target)
        elif target is not item and not item.closed:
            plan.unlinked.append(f"{item.label}: {_quoted(label + ': ' + value)}")


def _link_sentences(plan: Plan, nodes: list[Node], items: dict[Node, Item], keys: _Keys) -> None:
    """Adds the links that sentences under a heading such as `Dependencies` state."""
    about_order: set[Node | None] = set()
    for node in nodes:
        is_heading = node.kind == "heading" and "dependenc" in node.text.lower()
        if node in items or not (is_heading or node.parent in about_order):
            continue
        about_order.add(node)
        for line in (node.text, *(line for _, line in node.body)):
            pairs = [(keys.find(a), keys.find(b)) for a, b in wording.stated_links(line)]
            for waiting, first in pairs:
                if waiting and first:
                    waiting.blockers.append(first)
            states_one = re.search(r"(?i)(?<!not )\bdepends? on\b|→|->", line)
            if not all(map(all, pairs)) or (states_one and not pairs and _names_any(line, keys)):
                plan.unlinked.append(_quoted(line))


def _quoted(line: str) -> str:
    return '"' + shorten(wording.plain(line).lstrip("-* "), 80) + '"'


def _names_any(line: str, keys: _Keys) -> bool:
    return any(keys.find(key) for key in wording.keys_in(line))


def _order_phases(plan: Plan) -> None:
    """Makes each phase of a spec-kit plan wait on those before it, but no story on another."""
    if not any(re.fullmatch("T[0-9]{3}", item.key) for item in plan.items):
        return
    groundwork, stories = list[Item](), list[Item]()
    for phase in filter(_is_phase, plan.items):
        if re.search(r"(?i)\buser stor(y|ies)\b|\bUS ?[0-9]", phase.title):
            phase.blockers += groundwork
            stories.append(phase)
        else:
            phase.blockers += stories or groundwork
            groundwork, stories = [phase], []


def _is_phase(item: Item) -> bool:
    return item.is_section and item.key.startswith("phase ")
