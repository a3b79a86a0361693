"""Reads what a line of a Markdown plan says besides its title: a number, tags, links, a status."""

import re
from itertools import chain, islice, product

from oa_tui.core.base.model import Json
from oa_tui.core.plans import values

GROUPS = ("phase", "stage", "epic")
"""The words of headings that are numbered apart from the tasks under them."""

_IN_OTHER_LANGUAGES = {
    "task": "任务 任務 タスク 작업 aufgabe tâche tarea tarefa задача",
    "step": "步骤 步驟 ステップ 단계 schritt étape paso passo шаг",
    "phase": "阶段 階段 フェーズ fase фаза этап",
}
_WORDS = {word: word for word in ("step", "task", "story", *GROUPS)}
_WORDS |= {word: ours for ours, words in _IN_OTHER_LANGUAGES.items() for word in words.split()}
_CODE = r"(?:TASK(?:-[0-9]{1,6})+|[A-Z]{1,6}-?[0-9]{1,6}[a-z]?(?:\.[0-9]+)*)"
_DOTTED = r"[0-9]{1,6}(?:\.[0-9]{1,6})*"
_NUMBER = re.compile(
    rf"(?:(?P<code>T-?[0-9]{{2,}}[a-z]?|T[0-9]+(?:\.[0-9]+)+|TASK(?:-[0-9]+)+)[:.]?"
    rf"|\[(?P<boxed>T-?[0-9]+)\]|(?P<whole>{_DOTTED})[.)]|(?P<dotted>[0-9]+\.{_DOTTED}):?)"
    r"(?: +|： *)(?:[-–—] +)?(?=\S)"
)
# Formatters escape a number's dot, and Chinese and Japanese put no space after it.
_BARE_NUMBER = re.compile(r"([0-9]{1,6})(?:\\\. +(?=\S)|[.．、](?=[^\W\d\x00-\x7f]))")
_STEP = re.compile(
    rf"\W*({'|'.join(_WORDS)})(?:[ -]#?|(?<![a-z]))({_DOTTED}[a-z]?)(?![0-9a-z])", re.IGNORECASE
)
_FOREIGN_WORD = re.compile("|".join(" ".join(_IN_OTHER_LANGUAGES.values()).split()), re.IGNORECASE)
_TAG = re.compile(r"\[(P|US[0-9]+|P[0-4])\](?!\() *")
_PRIORITY = re.compile(r" ?[(\[](?:priority: *(\w+)|(P[0-4]))[)\]]", re.IGNORECASE)
_REFERENCE = (
    r"(?:(?:tasks?|steps?|phases?|stages?|story|stories|epics?) )?#?"
    rf"(?:{_CODE}|{_DOTTED})(?![^\W_]|%|[._]\w)"
)
_REFERENCES = rf"{_REFERENCE}(?:(?:[,&+/–-]|and\b| )++{_REFERENCE})*+"
_WAITS = re.compile(
    r"(?<!not )(?<![^\W_])(?:depends on|blocked by|(?:depends|dependencies|deps|after|requires):"
    rf"|(?<=\()(?:after|needs|requires))[:*_ ]*+({_REFERENCES})",
    re.IGNORECASE,
)
_SAYS_ONLY = r"(?:depends on|blocked by|depends|dependencies|deps|after|needs|requires)[: ]++"
_ASIDE = re.compile(
    rf" [*_]?[(\[]{_SAYS_ONLY}{_REFERENCES}[)\]][*_]?(?!\()"
    rf"|(?:[,;]| [-–—]) {_SAYS_ONLY}{_REFERENCES}\.?$",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    rf"(?:^[-*+ ]*+|[,;] |\()({_REFERENCES})(?: \([^()]{{0,80}}\))?:? ", re.IGNORECASE
)
_VERB = (
    r"(?:(?P<waits>depends? on|requires?|(?:can |must )?starts? after)"
    rf"|blocks?|(?:must (?:be )?\w+ )?before) (?P<others>{_REFERENCES})"
)
_PLAIN_LINK = re.compile(rf"(?<![\w.])({_REFERENCES}) depends? on ({_REFERENCES})", re.IGNORECASE)
_FIRST_CLAUSE = re.compile(_VERB, re.IGNORECASE)
_LATER_CLAUSE = re.compile(rf"(?: [-–—] |[.;] |, (?:and |but )?| and )(?:also )?{_VERB}", re.I)
_NAMED_PHASE = re.compile(
    rf"(^[-*+ ]*+|\b(?:on|after|before) )(?:(?! on | after | before )[\w &-]){{1,40}} "
    rf"\((phase {_DOTTED})\)",
    re.IGNORECASE,
)
_STORY = re.compile(r"\b(?:user story |US ?)([0-9]+)\b", re.IGNORECASE)
_FACT = re.compile(
    r"[-*+_ ]*+(status|priority|files?|depends on|depends|dependencies|blocked by|requirements"
    r"|why|notes?|estimate|goal)[*_]*+:[*_ ]*+(.*)",
    re.IGNORECASE,
)
_FINISHED = re.compile(
    r" ?(?:✅ ?(?i:done|completed?)?|[(\[](?i:done|completed?)[)\]]|[-–—] (?:DONE|COMPLETED?))$"
    r"|^(?:✅|\[(?i:done)\]|DONE:) *"
)
_BOLD = re.compile(r"(`[^`]*+`)|(?<![\w/*])\*\*(?=[^\s/*])((?:[^*]|\*(?!\*)){1,500}+)\*\*")


def plain(text: str) -> str:
    """Returns a line without its bold marks, its comments or any runs of spaces."""
    if "**" in text:
        text = _BOLD.sub(lambda match: match[1] or match[2], text)
    if "<!--" in text:
        text = re.sub(r"<!--[^<>]*+>", "", text)
    return " ".join(text.split())


def split_number(text: str, *, dotted: bool = True) -> tuple[str, str]:
    """Splits off a leading `T001`, `17.` or, where the plan is numbered so, `17.3`."""
    match = _NUMBER.match(text)
    if match is None or (match["dotted"] and not dotted):
        return "", text
    return match[match.lastindex or 0], text[match.end() :]


def bare_number(text: str) -> tuple[str, str]:
    """Returns a leading number whose dot is escaped or has no space after it, and all of that."""
    match = _BARE_NUMBER.match(text)
    return (match[1], match[0]) if match else ("", "")


def story(heading: str) -> str:
    """Returns the key, such as `US2`, of the user story that a heading names."""
    return f"US{match[1]}" if (match := _STORY.search(heading)) else ""


def link_remarks(title: str) -> list[str]:
    """Returns the parts of a title that say nothing but what it waits on."""
    return [remark for remark in _ASIDE.findall(title) if blockers(remark)]


def without_link_remarks(title: str) -> str:
    return _ASIDE.sub("", title)


def step(heading: str) -> tuple[str, str]:
    """Returns the word and the number of a heading such as `Step 2: …`, or two empty texts."""
    match = _STEP.match(heading)
    return (_WORDS.get(match[1].lower(), ""), match[2].upper()) if match else ("", "")


def names_a_task(heading: str) -> bool:
    return step(heading)[0] == "task" or heading.startswith("TASK-")


def title_fields(text: str) -> Json:
    """Returns the title, and what its tags and marks say."""
    fields: Json = {}
    whole = text
    while tag := _TAG.match(text):
        text = text[tag.end() :]
        if (number := values.known_priority(tag[1])) is not None:
            fields["priority"] = number
        else:
            fields.setdefault("labels", []).append("parallel" if tag[1] == "P" else tag[1])
    if named := _PRIORITY.search(text):
        if (number := values.known_priority(named[1] or named[2])) is not None:
            fields["priority"] = number
            text = text[: named.start()] + text[named.end() :]
    text, marks = _FINISHED.subn("", text)
    if marks:
        fields |= values.DONE
    if struck := re.fullmatch(r"~~([^~]+)~~( *(?:[-–—(:].*)?)", text):
        text = struck[1] + struck[2]
        fields = values.WONT_DO | fields if not marks else fields
    return fields | {"title": text.strip() or whole}


def is_fact(text: str) -> bool:
    """Tells whether a line is a detail of the task above it, such as `Files: cart.py`."""
    return _FACT.match(text) is not None


def facts(lines: list[str]) -> Json:
    """Returns the status and the priority that lines such as `**Priority**: high` give."""
    fields: Json = {}
    for fact in filter(None, map(_FACT.match, lines)):
        said = fact[2].partition("(")[0].strip("*_ .")
        if fact[1].lower() == "status":
            fields |= values.known_status(said) or {}
        elif fact[1].lower() == "priority" and (number := values.known_priority(said)) is not None:
            fields["priority"] = number
    return fields


def says_only_a_field(line: str, fields: Json) -> bool:
    """Tells whether a line such as `Priority: high` says nothing that these fields do not."""
    stated = facts([line]) if "(" not in line else {}
    return bool(stated) and (values.OPEN | fields) == values.OPEN | fields | stated


def is_only_keys(text: str) -> bool:
    """Tells whether a field's value is such as `T001, T003` or `tasks 2 and 3`, with no remark."""
    return re.fullmatch(_REFERENCES, text[:1000].strip("*_` ."), re.IGNORECASE) is not None


def blockers(text: str) -> list[str]:
    """Returns the keys after words such as `depends on`. A phase's key is `phase 2`."""
    found = []
    for passage in _WAITS.finditer(text):
        counts_things = passage[1].isdecimal() and re.match(r" [^\W\d]", text[passage.end() :][:2])
        if not counts_things:  # As in `(after 3 failed attempts)`.
            found += _keys(passage[1])
    return found


def stated_links(line: str) -> list[tuple[str, str]]:
    """Returns each waiting task's key and its blocker's, from `T004 depends on T003` or such."""
    line = plain(line[:1000])
    # `Foundations (Phase 2)` is read as `Phase 2`, on either side of the verb.
    line = _STORY.sub(r"US\1", _NAMED_PHASE.sub(r"\1\2", line))
    if len(plain_ones := _PLAIN_LINK.findall(line)) > 1:
        pairs = (product(_keys(waiting), _keys(earlier)) for waiting, earlier in plain_ones)
        return list(islice(chain.from_iterable(pairs), 1000))
    for subject in _SUBJECT.finditer(line):
        first = _FIRST_CLAUSE.match(line, subject.end())
        links = []
        for clause in filter(None, [first, *_LATER_CLAUSE.finditer(line, subject.end())]):
            waiting, earlier = _keys(subject[1]), _keys(clause["others"])
            if not clause["waits"]:
                waiting, earlier = earlier, waiting
            links += [(key, blocker) for key in waiting for blocker in earlier]
        if links:
            return links[:1000]
    return []


def keys_in(text: str) -> list[str]:
    """Returns all that could be keys in a field's value, apart from remarks in brackets."""
    text = re.sub(r"[(（][^()（）]*[)）]", " ", text[:1000])
    text = re.sub(r"(?<=[0-9]) (?:through|thru|to|[-–]) ", "–", text)
    text = _FOREIGN_WORD.sub(lambda match: f" {_WORDS.get(match[0].lower(), '')} ", text)
    text = " ".join(re.sub(r"[^\x00-\x7f–]|[*`\[\]]", " ", text).split())
    found = re.finditer(rf"(?<![\w.-]){_REFERENCES}", text, re.IGNORECASE)
    return [key for references in found for key in _keys(references[0])]


def _keys(references: str) -> list[str]:
    start = next((f"{word} " for word in GROUPS if references.lower().startswith(word)), "")
    found = re.finditer(rf"(?i)(?<=\d)([–-])|{_CODE}|{_DOTTED}", references)
    return _with_ranges([m[1] or start + m[0].upper() for m in found])


def _with_ranges(keys: list[str]) -> list[str]:
    """Spells out each range, such as `T004`, `-`, `T007`."""
    spelt: list[str] = []
    for position, key in enumerate(keys):
        if key not in ("-", "–"):
            spelt.append(key)
        elif spelt and position + 1 < len(keys):
            start = spelt[-1].rstrip("0123456789")
            first, last = spelt[-1][len(start) :], keys[position + 1].removeprefix(start)
            if first and last.isdecimal() and len(first + last) < 12:
                between = range(int(first) + 1, int(last))[:200]
                spelt += [f"{start}{number:0{len(first)}}" for number in between]
    return spelt
