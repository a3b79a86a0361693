"""Splits an agent's shell command into its simple commands. It only reads, and guards nothing."""

import re
from typing import NamedTuple

_HEREDOC = r"""(?ms)(?<!<)<<-?[ \t]*["'\\]?([A-Za-z_]\w*)["']?([^\n]*)\n.*?(?:^[ \t]*\1$|\Z)"""
_TOKEN = r"""(?sx)
    (?P<ignored> \#[^\n]* | \\\n )
    | (?P<word> (?: '[^']*' | "(?:\\.|[^"\\])*" | \\. | \$\([^()]*\) | [<>]& | &> | [^\s;&|()] )+ )
    | (?P<operator> && | \|\| | \|&? | [;&\n] )
"""
_LONGEST = 100_000


class Simple(NamedTuple):
    words: list[str]
    then: str = ";"
    """The operator after it. A line break, and the end, read as `;`."""


def split(command: str) -> list[Simple]:
    """Returns the commands in order, with those in a shell's `-c`, and no here-document's text."""
    found, words = list[Simple](), list[str]()
    text = re.sub(_HEREDOC, r"\2", command[:_LONGEST]) if "<<" in command else command[:_LONGEST]
    for token in re.finditer(_TOKEN, f"{text}\n"):
        if word := token["word"]:
            words.append(word[1:-1] if word[0] == word[-1] and word[0] in "'\"" else word)
        elif token["operator"] and words:
            inner = split(words[2]) if _is_a_shells_script(words) else []
            *first, last = inner or [Simple(words)]
            found += [*first, last._replace(then=token["operator"].replace("\n", ";"))]
            words = []
    return found


def _is_a_shells_script(words: list[str]) -> bool:
    is_a_shell = words[0].rpartition("/")[2] in ("sh", "bash", "zsh")
    return is_a_shell and len(words) > 2 and words[1] in ("-c", "-lc", "-ec")
