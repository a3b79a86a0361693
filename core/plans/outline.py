"""Reads Markdown as an outline of headings and list entries, each with the text under it.

markdown-it finds the headings, code and comments. Lists are nested here, by indent alone, because
CommonMark takes an entry that is indented a little too far or too little for something else.
"""

import re
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Literal

from markdown_it import MarkdownIt

_BOX = r"\[(?P<box>[ xX~/>!?✓✔-]?| [xX] ?|[xX] )\](?![(\[:])\*?|(?P<drawn>[☐☑☒✅⬜✓✔])\ufe0f?"
_ENTRY = re.compile(
    rf"(?P<indent> *+)(?P<bullet>(?:[-*+•◦–]|(?P<number>[0-9]{{1,9}})[.)])(?: ++|(?=\[.?\])))?"
    rf"(?:(?:{_BOX}) *+)?(?P<text>.*)"
)
_RULE = re.compile(r" *([-*_])(?: *\1){2,} *")
_LABELLED = re.compile(r"[*_]*+\w[\w ]{0,24}[*_]*+:|[|>]|<\w|\*\*")
_MID_SENTENCE = re.compile(r"[a-z]+[,.;]?$|[(\[]")
_NARROWEST_WRAP = 60
_MARGIN = re.compile(r"(?: {0,3}> ?)*[ \t\xa0]*")


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["document", "heading", "entry"]
    text: str
    line: int
    """Its line in the file, from 1."""
    depth: int
    """A heading's level, or an entry's indent."""
    parent: "Node | None" = None
    box: str | None = None
    """What its checkbox holds, if it has one."""
    number: str = ""
    """Its number in an ordered list."""
    source: list[str] = field(default_factory=list)
    """Its own lines, as they were written."""
    body: list[tuple[int, str]] = field(default_factory=list)
    """The other lines that belong to it, with their numbers."""


def read(text: str, first_line: int = 1) -> list[Node]:
    """Returns the document's own node, and then every heading and entry in order."""
    lines = dedent("\n".join(map(_with_spaces, text.split("\n")))).split("\n")
    headings, code, hidden = _blocks(lines)
    nodes = [Node("document", "", 0, 0)]
    sections, entries = [nodes[0]], list[Node]()
    wrapping: Node | None = None
    for index, line in enumerate(lines):
        number, last, wrapping = index + first_line, wrapping, None
        if index in hidden or (index not in code and _RULE.fullmatch(line)):
            continue
        if index in headings:
            level, title = headings[index]
            while sections[-1].depth >= level:
                sections.pop()
            sections.append(Node("heading", title, number, level, sections[-1], source=[line]))
            nodes.append(sections[-1])
            entries.clear()
        elif index not in code and (entry := _entry(line, number)):
            while entries and entries[-1].depth + 1 >= entry.depth:
                entries.pop()
            entry.parent = (entries or sections)[-1]
            entries.append(wrapping := entry)
            nodes.append(entry)
        elif last and index not in code and _is_wrapped(last.source[-1], line):
            last.text += f" {line.strip()}"
            last.source.append(line)
            wrapping = last
        else:
            indent = len(line) - len(line.lstrip())
            while line and not last and entries and entries[-1].depth >= indent:
                if index - 1 in code:
                    break
                entries.pop()
            (entries or sections)[-1].body.append((number, line))
    return nodes


def has_box(line: str) -> bool:
    entry = _entry(line, 0)
    return entry is not None and entry.box is not None


def _is_wrapped(above: str, line: str) -> bool:
    """Whether a line carries on the one above it, or is a detail that was given its own line."""
    if not line or _LABELLED.match(line.lstrip()):
        return False
    first_word = line.split(maxsplit=1)[0]
    would_have_fitted = len(above) + len(first_word) < _NARROWEST_WRAP
    return not would_have_fitted or bool(_MID_SENTENCE.match(first_word))


def _with_spaces(line: str) -> str:
    """Returns a line whose margin is spaces alone, with no quotation marks."""
    if not any(odd in line for odd in "\t\xa0>"):
        return line.rstrip()
    margin = _MARGIN.match(line)
    end = margin.end() if margin else 0
    indent = re.sub(r" {0,3}> ?", "", line[:end]).replace("\xa0", " ").expandtabs(4)
    start = line[end : end + 12].replace("\t", " ").replace("\xa0", " ")
    return (indent + start + line[end + 12 :]).rstrip()


def _blocks(lines: list[str]) -> tuple[dict[int, tuple[int, str]], set[int], set[int]]:
    """Returns the headings by line, the lines of code, and the lines that no reader sees."""
    parser = MarkdownIt().disable(["list", "code", "blockquote", "reference", "inline", "lheading"])
    tokens = parser.parse("\n".join(lines))
    headings, code, hidden = {}, set[int](), set[int]()
    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            code.update(range(start, end))
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            hidden.update(range(start, end))
        elif token.type == "heading_open" and not lines[start].startswith("    "):
            headings[start] = (len(token.markup), tokens[position + 1].content)
        elif token.type == "paragraph_open" and not _entry(lines[start], 0):
            # With lists switched off, the library would take an entry for an underlined heading.
            below = "".join(lines[start + 1 : start + 2])
            if re.fullmatch(r"={2,}|-{2,}", below) and not lines[start].startswith(" "):
                headings[start] = (1 if "=" in below else 2, lines[start])
                hidden.add(start + 1)
    return headings, code, hidden


def _entry(line: str, number: int) -> Node | None:
    match = _ENTRY.match(line)
    if match is None or not (match["bullet"] or match["box"] or match["drawn"] in tuple("☐☑☒")):
        return None
    text, box = match["text"], match["box"]
    if match["drawn"]:
        box = " " if match["drawn"] in "☐⬜" else "x"
        if match["drawn"] not in "☐☑☒⬜":  # A tick marks one entry, and makes no checklist.
            text, box = f"{text} ✅", None
    depth, ordinal = len(match["indent"]), match["number"] or ""
    return Node("entry", text, number, depth, None, box, ordinal, [line])
