"""Builds the environment for programs that we start, without git's pointers to a repository.

Git sets these variables for its aliases and hooks. A child that inherited them would act on the
caller's repository, index and branch, whatever folder it was started in.
"""

import os
import re
from collections.abc import Iterable

# `git rev-parse --local-env-vars`, apart from the two that carry `git -c` settings.
_LOCATION = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
# These belong to one git command too, and change which refs or paths a name stands for.
_MEANING = (
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_QUARANTINE_PATH",
)
WORKTREE = "OA_WORKTREE"
"""Marks a dispatched agent, and so all that it starts, with the path of its task's worktree."""
_IDENTITY = (
    r"OA_(ACTOR|SESSION|DIR|WORKER|RESUMED|WORKTREE)|CLAUDECODE|CLAUDE_(ENV_FILE|PROJECT_DIR|PID)"
    r"|CLAUDE_CODE_(\w*SESSION\w*|MESSAGING_\w+|ENTRYPOINT|SSE_PORT|TASK_LIST_ID|(AGENT|TEAM)_\w+)"
    r"|CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX\w*)|GEMINI_(CLI|SESSION_ID|PROJECT_DIR|CWD)"
    r"|OPENCODE(_PID|_SESSION_ID)?"
)
"""What an agent sets for the commands that it runs."""
_PLAIN = (
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|XDG_[A-Z]+_(HOME|DIRS?)"
    r"|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSL_CERT_(FILE|DIR)"
    r"|VIRTUAL_ENV|PYENV_(ROOT|VERSION)|NVM_DIR|GOROOT|GOPATH|(JAVA|CARGO|RUSTUP)_HOME"
)
"""Variables that say where things are, and hold no secret."""


def for_children() -> dict[str, str]:
    """Returns this process's variables, so that git finds its repository by the working folder.

    The user's identity, configuration and ssh variables stay.
    """
    dropped = {*_LOCATION, *_MEANING}
    return {name: value for name, value in os.environ.items() if name not in dropped}


def without_identity() -> dict[str, str]:
    """Like `for_children`, less whatever says which agent or session the caller is."""
    return {k: v for k, v in for_children().items() if not re.fullmatch(_IDENTITY, k)}


def for_workers() -> dict[str, str]:
    """Like `without_identity`, for a run that belongs to no pane of the caller's either."""
    return {k: v for k, v in without_identity().items() if not k.startswith(("OA_", "TMUX"))}


def plain_minimum(names: Iterable[str]) -> dict[str, str]:
    """Returns what any program needs to find its tools, and the variables that are named."""
    named = set(names)
    return {k: v for k, v in for_workers().items() if k in named or re.fullmatch(_PLAIN, k)}
