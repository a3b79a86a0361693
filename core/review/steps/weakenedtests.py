"""Finds in a diff the tests that it deletes, or marks as skipped."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from oa_tui.core.work.patch import FileDiff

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
_MARKS_A_TEST = re.compile(r"\s*(?:#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Theory|Test)\b)")
_MARKED_DEFINITION = re.compile(r"\s*(?:\w+\s+)+(\w+)\(")
_FUNCTION = re.compile(r"\s*(?:async\s+)?(?:def|func|fn|function)\s")
_NAME_OF_TESTS = re.compile(r"(^|/)test_[^/]*\.py$|[._](test|spec)\.(py|go|rb|[cm]?[jt]sx?)$")
"""Matches the files that a test runner finds by their names."""
_ALIKE = 0.7
_NEAR = 10


class Weakened(NamedTuple):
    path: str
    what: str
    """Such as `test_cart is deleted`."""


class _Line(NamedTuple):
    """Holds a line of the old or the new file."""

    text: str
    number: int
    is_changed: bool
    name: str | None
    """Of the test that it defines."""


class _Test(NamedTuple):
    name: str
    words: frozenset[str]
    """Those of its body, as far as the diff shows that."""


class _Skip(NamedTuple):
    how: re.Pattern[str]
    name: str | None
    number: int


def find(files: Sequence[FileDiff]) -> list[Weakened]:
    tests = [file for file in files if _TEST_FILE.search(file.old_path or file.path)]
    old, new = ({file.path: _hunks(file, sign) for file in tests} for sign in "-+")
    gone = {path: list(_changed_tests(hunks)) for path, hunks in old.items()}
    added = [test for hunks in new.values() for test in _changed_tests(hunks)]
    old_names = {test.name for each in gone.values() for test in each}
    new_names = {test.name for test in added}
    fresh = [test for test in added if test.name not in old_names]
    skipped_before = {(skip.how, skip.name) for hunks in old.values() for skip in _skips(hunks)}
    found = []
    for file in tests:
        facts = list(_of_the_whole_file(file))
        for test in gone[file.path]:
            if test.name in new_names:
                continue
            if renamed := next((each for each in fresh if _is_alike(test, each)), None):
                fresh.remove(renamed)
            else:
                facts.append(f"{test.name} is deleted")
        for skip in _skips(new[file.path]):
            if (skip.how, skip.name) not in skipped_before:
                facts.append(f"{skip.name or f'line {skip.number}'} is skipped")
        found += [Weakened(file.path, fact) for fact in dict.fromkeys(facts)]
    return found


def _of_the_whole_file(file: FileDiff) -> Iterator[str]:
    if not _NAME_OF_TESTS.search(file.old_path or file.path):
        return
    if file.kind == "deleted" and file.hidden:
        yield "all of it is deleted"
    elif not _NAME_OF_TESTS.search(file.path):
        yield f"what was {file.old_path} is no longer named as tests are"


def _hunks(file: FileDiff, sign: str) -> list[list[_Line]]:
    """Returns what each hunk shows of the old file, for `-`, or of the new, for `+`."""
    hunks, is_marked = list[list[_Line]](), False
    for line in file.lines:
        if line.sign == "@":
            hunks.append([])
            is_marked = False
        elif hunks and line.sign in (sign, " "):
            text = line.text[:500]
            name = _name_in(text, is_marked=is_marked)
            hunks[-1].append(_Line(text, line.number, line.sign == sign, name))
            is_marked = not name and (is_marked or bool(_MARKS_A_TEST.match(text)))
    return hunks


def _name_in(text: str, *, is_marked: bool) -> str | None:
    if match := _DEFINITION.match(text):
        return match["name"] or f'"{match["words"]}"'
    match = _MARKED_DEFINITION.match(text) if is_marked else None
    return match[1] if match else None


def _changed_tests(hunks: list[list[_Line]]) -> Iterator[_Test]:
    for lines in hunks:
        for at, line in enumerate(lines):
            if line.name and line.is_changed:
                body = takewhile(partial(_is_inside, line), islice(lines, at + 1, None))
                words = re.findall(r"\w+", " ".join(each.text for each in body))
                yield _Test(line.name, frozenset(words))


def _is_inside(definition: _Line, line: _Line) -> bool:
    depth = len(definition.text) - len(definition.text.lstrip())
    return not line.name and not line.text[: depth + 1].strip(" \t)")


def _is_alike(one: _Test, other: _Test) -> bool:
    """Tells whether two bodies have so many words in common that they are taken for one test."""
    return 2 * len(one.words & other.words) >= _ALIKE * (len(one.words) + len(other.words))


def _skips(hunks: list[list[_Line]]) -> Iterator[_Skip]:
    """Yields the skips on changed lines. A condition excuses a new test, and no old one."""
    for lines in hunks:
        for at, line in enumerate(lines):
            if not line.is_changed:
                continue
            if _ALWAYS_SKIPS.match(line.text):
                below = _nearest_test(lines[at : at + _NEAR])
                yield _Skip(_ALWAYS_SKIPS, below.name if below else None, line.number)
            elif _SKIPS_IF.match(line.text):
                if (below := _nearest_test(lines[at : at + _NEAR])) and not below.is_changed:
                    yield _Skip(_SKIPS_IF, below.name, line.number)
            elif _SKIPS_WHEN_RUN.match(line.text):
                above = _nearest_test(lines[max(0, at - _NEAR) : at][::-1])
                has_a_condition = lines[at - 1].text.lstrip().startswith(("if ", "except"))
                if not has_a_condition or (above and not above.is_changed):
                    yield _Skip(_SKIPS_WHEN_RUN, above.name if above else None, line.number)


def _nearest_test(lines: list[_Line]) -> _Line | None:
    """Returns the first line that defines a test, unless another function comes before it."""
    first = next((line for line in lines if line.name or _FUNCTION.match(line.text)), None)
    return first if first and first.name else None
