"""Finds in a diff the tests that it deletes, or marks as skipped."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oa_tui.core.work.patch import DiffLine, FileDiff

_TEST_FILE = re.compile(
    r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_|[._-](test|spec)s?\.\w+$|Tests?\.\w+$|\.rs$"
)
_DEFINITION = re.compile(
    r"""\s*(?:
        (?:async\s+)?(?:def|func|fn|function|(?:public\s+)?void)\s+(?P<name>[Tt]est\w*)
        | x?(?:it|test)(?:\.\w+)?[\s(]+(?P<quote>["'`])(?P<words>.*?)(?P=quote)
    )""",
    re.VERBOSE,
)
_ALWAYS_SKIPS = re.compile(
    r"""\s*(?:
        (?:@|pytestmark\s*=\s*)(?:pytest\.mark\.|unittest\.)?(?:skip|xfail|expectedFailure)\b
        | (?:it|test|describe)\.(?:skip|todo)\( | x(?:it|test|describe)[\s(]
        | \#\[ignore | @(?:Disabled|Ignore)\b
    )""",
    re.VERBOSE,
)
_SKIPS_IF = re.compile(r"\s*@(?:pytest\.mark\.skipif|(?:unittest\.)?skip(?:If|Unless))\b")
_SKIPS_WHEN_RUN = re.compile(r"\s*(?:pytest\.skip|self\.skipTest|t\.Skip\w*)\(")


class Weakened(NamedTuple):
    path: str
    what: str
    """Such as `test_cart is deleted`."""


def find(files: Sequence[FileDiff]) -> list[Weakened]:
    tests = [file for file in files if _TEST_FILE.search(file.old_path or file.path)]
    added = {name for file in tests for name in _names(file, "+")}
    found = []
    for file in tests:
        before, after = _names(file, "-"), _names(file, "+")
        # As many new ones as have gone are taken for renamed.
        if before.total() > after.total():
            found += [
                Weakened(file.path, f"{name} is deleted") for name in before if name not in added
            ]
        found += [Weakened(file.path, f"{name} is skipped") for name in _skipped(file)]
    return found


def _name_in(line: DiffLine) -> str | None:
    match = _DEFINITION.match(line.text[:500])
    return match and (match["name"] or f'"{match["words"]}"')


def _names(file: FileDiff, sign: str) -> Counter[str]:
    return Counter(filter(None, (_name_in(line) for line in file.lines if line.sign == sign)))


def _skipped(file: FileDiff) -> Iterator[str]:
    """Yields each test that gains a skip. A condition excuses a new test, and no old one."""
    lines = [line for line in file.lines if line.sign != "-"]
    was_there = {line.text.strip() for line in file.lines if line.sign == "-"}
    for at, line in enumerate(lines):
        if line.sign != "+" or line.text.strip() in was_there:
            continue
        below = next((each for each in lines[at : at + 10] if _name_in(each)), None)
        above = next((e for e in reversed(lines[max(0, at - 10) : at]) if _name_in(e)), None)
        if _ALWAYS_SKIPS.match(line.text):
            yield (below and _name_in(below)) or f"line {line.number}"
        elif _SKIPS_IF.match(line.text) and below and below.sign != "+":
            yield str(_name_in(below))
        elif _SKIPS_WHEN_RUN.match(line.text):
            has_a_condition = lines[at - 1].text.lstrip().startswith(("if ", "except"))
            if not has_a_condition or (above and above.sign != "+"):
                yield (above and _name_in(above)) or f"line {line.number}"
