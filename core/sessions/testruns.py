"""Tells whether an agent's shell command runs tests, and whether its exit status is theirs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from oa_tui.core.sessions import commandline
from oa_tui.core.sessions.commandline import Simple

Run = Literal["none", "with its status", "with another status"]

_RUNNERS = {"pytest", "unittest", "tox", "nox", "jest", "vitest", "mocha", "rspec", "phpunit"}
_RUNNERS |= {"ctest", "nextest"}
_WITH_A_SUBCOMMAND = {"npm", "pnpm", "yarn", "bun", "deno", "go", "cargo", "dotnet", "swift", "mix"}
_WITH_A_SUBCOMMAND |= {"manage.py", "rails"}
_WITH_TARGETS = {"make", "just", "rake", "mvn", "mvnw", "gradle", "gradlew"}
_STARTERS = {"env", "time", "timeout", "nice", "exec", "run", "npx", "bunx", "coverage", "if", "do"}
_STARTERS |= {"uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "bundle", "then", "{"}
"""The words that may stand before a program, as may their options and numbers."""
_OPTIONS_WITH_A_VALUE = {"--with", "--extra", "--group", "--project", "--directory", "--prefix"}
_OPTIONS_WITH_A_VALUE |= {"--filter", "--workspace", "-C"}
_ONLY_ASKS = {"--help", "--version", "--collect-only", "--co", "--list", "--listTests", "--no-run"}
_HINTS = ("test", "jest", "ox", "mocha", "spec", "unit")


def in_command(command: str, named: Sequence[str]) -> Run:
    """Says if a command runs a known test runner, or one of the project's `named` commands."""
    firsts = [word for each in named for word in each.split()[:1]]
    if not any(hint in command for hint in (*_HINTS, *firsts)):
        return "none"  # Most commands are spared the parsing.
    parts = commandline.split(command)
    wanted = list(filter(None, map(commandline.split, named)))
    for at, part in enumerate(parts):
        ends = [at + len(each) - 1 for each in wanted if _begins_with(parts[at:], each)]
        if (ends or _is_a_runner(part.words)) and _ONLY_ASKS.isdisjoint(part.words):
            is_theirs = _decides_the_status(parts, max(ends, default=at))
            return "with its status" if is_theirs else "with another status"
    return "none"


def _begins_with(parts: Sequence[Simple], wanted: Sequence[Simple]) -> bool:
    given = [_from_its_program(part.words) for part in parts[: len(wanted)]]
    starts = [_from_its_program(part.words) for part in wanted]
    pairs = zip(given, starts, strict=False)
    is_each_there = all(words[: len(start)] == start for words, start in pairs)
    return len(given) == len(starts) and is_each_there


def _from_its_program(words: list[str]) -> list[str]:
    """Returns a command without the variables and wrappers that it starts with."""
    for at, word in enumerate(words):
        name = word.rpartition("/")[2]
        is_a_starter = name in _STARTERS or name.startswith("python") or "=" in word
        is_an_option = word[:1] in "-0123456789" or words[at - 1] in _OPTIONS_WITH_A_VALUE
        if not is_a_starter and not (at and is_an_option):
            return words[at:]
    return words


def _is_a_runner(words: list[str]) -> bool:
    words = _from_its_program(words)
    program, arguments = words[0].rpartition("/")[2], words[1:]
    if program in _WITH_TARGETS:
        return any(_names_tests(word) for before, word in pairwise(words) if before != "-C")
    if program in _WITH_A_SUBCOMMAND:
        subcommand = "".join(_from_its_program(["run", *arguments])[:1])
        return subcommand in _RUNNERS or _names_tests(subcommand)
    return program in _RUNNERS or (program == "node" and "--test" in arguments)


def _names_tests(word: str) -> bool:
    """Tells whether a word is such as `test`, `tests` or `test:unit`."""
    return word.replace("-", ":").partition(":")[0] in ("test", "tests")


def _decides_the_status(parts: Sequence[Simple], at: int) -> bool:
    """Tells whether the whole fails if this part does, which `| tail` or `; echo` undoes."""
    passing_it_on = ["&&"]
    if any(part.words[0] == "set" and "pipefail" in part.words for part in parts[:at]):
        passing_it_on += ["|", "|&"]
    may_be_left_out = at > 0 and parts[at - 1].then == "||"
    is_passed_on = all(part.then in passing_it_on for part in parts[at:-1])
    return is_passed_on and parts[-1].then == ";" and not may_be_left_out
