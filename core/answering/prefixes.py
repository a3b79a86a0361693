"""Decides which commands a rule for a program and its subcommand may cover.

Nothing here lists what is dangerous. A command is covered only if its subcommand and options are
named below, and the rest is plain words, which every shell passes on as they stand.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.checkouts import TASK_WORKTREES


class _Program(NamedTuple):
    """Names a program's subcommands and options that take no command, and no folder to work in."""

    subcommands: str
    options: str


_PACKAGE_MANAGER = _Program("test run", "-- --silent --verbose --coverage")
_PROGRAMS = {
    "git": _Program(
        "status diff log show blame add commit",
        "-- -a -am -A -m -n -p -q -s -u -v --all --amend --cached --name-only --name-status "
        "--no-edit --oneline --porcelain --quiet --short --staged --stat",
    ),
    "cargo": _Program(
        "build check clippy doc fmt test",
        "-- -q -v --all-features --all-targets --check --lib --locked --nocapture --offline "
        "--quiet --release --test --verbose",
    ),
    "go": _Program("build fmt test vet", "-cover -race -run -short -v"),
    "npm": _PACKAGE_MANAGER,
    "pnpm": _PACKAGE_MANAGER,
    "yarn": _PACKAGE_MANAGER,
    "ruff": _Program("check format", "-q --check --diff --fix --quiet"),
    "oa": _Program("close comment:add list ready release search show todo", "--json --reason"),
}
"""`make` is not among them, as each further word is another target."""
_NAMES_A_SCRIPT = "run"
"""The word after this subcommand says what runs, so it is part of the prefix."""

_BARE = r"[A-Za-z0-9_.,:/@+-]+"
_PHRASE = r"[A-Za-z0-9_.,:/@+ -]+"
_WORD = rf"""{_BARE}|'{_PHRASE}'|"{_PHRASE}\""""
_COUNT = r"-[0-9]+"
_SCRIPT = r"[A-Za-z0-9][A-Za-z0-9_:-]*"


def prefix_of(command: str, folder: Path, top: Path) -> str | None:
    """Returns the program and subcommand of a plain command that runs in `folder`, else None.

    `top` is the top of the worktree, out of which no argument may lead.
    """
    if not re.fullmatch(rf"(?:{_WORD})(?: (?:{_WORD}))+", command):
        return None
    words = re.findall(_WORD, command)
    program = _PROGRAMS.get(words[0])
    if program is None or words[1] not in program.subcommands.split():
        return None
    length = 2
    if words[1] == _NAMES_A_SCRIPT:
        if len(words) < 3 or not re.fullmatch(_SCRIPT, words[2]):
            return None
        length = 3
    for word in words[length:]:
        is_option = word in program.options.split() or re.fullmatch(_COUNT, word)
        if not is_option and not _is_plain(word.strip("'\""), folder, top):
            return None
    return " ".join(words[:length])


def _is_plain(argument: str, folder: Path, top: Path) -> bool:
    """Whether an argument is no option, and stays in the worktree however it is read as a path."""
    if not re.match(r"[A-Za-z0-9_.]", argument):
        return False
    for path in {argument, *re.split(r"[ ,:@+]", argument)}:
        if path.startswith(("/", "-")) and path != "-":
            return False
        real = Path(os.path.realpath(folder / path))
        if ".." in path.split("/") or not real.is_relative_to(top):
            return False
        if TASK_WORKTREES in real.relative_to(top).parts:
            return False
    return True
