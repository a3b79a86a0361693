"""Chooses the environment variables for a program that must not pass for the agent that ran oa."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from oa_tui.core.agents import catalog
from oa_tui.core.git.environment import PORT, RUN, WORKTREE, for_children

_OUR_IDENTITY = ("OA_ACTOR", "OA_SESSION", "OA_DIR", "OA_WORKER", "OA_RESUMED")
_PLAIN = (
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|XDG_[A-Z]+_(HOME|DIRS?)"
    r"|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSL_CERT_(FILE|DIR)"
    r"|VIRTUAL_ENV|PYENV_(ROOT|VERSION)|NVM_DIR|GOROOT|GOPATH|(JAVA|CARGO|RUSTUP)_HOME"
)
"""Variables that say where things are, and hold no secret."""


def without_identity() -> dict[str, str]:
    """Returns `for_children`, less whatever says which agent or session the caller is."""
    patterns = [*_OUR_IDENTITY, WORKTREE, RUN, PORT]
    for of_agent in catalog.ask_each(lambda agent: agent.identity_variables).values():
        patterns += of_agent
    return {
        name: value
        for name, value in for_children().items()
        if not any(fnmatchcase(name, pattern) for pattern in patterns)
    }


def for_workers() -> dict[str, str]:
    """Like `without_identity`, for a run that belongs to no pane of the caller's either."""
    return {k: v for k, v in without_identity().items() if not k.startswith(("OA_", "TMUX"))}


def plain_minimum(names: Iterable[str]) -> dict[str, str]:
    """Returns what any program needs to find its tools, and the variables that are named."""
    named = set(names)
    return {k: v for k, v in for_workers().items() if k in named or re.fullmatch(_PLAIN, k)}
