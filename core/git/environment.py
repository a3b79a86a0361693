"""Builds the environment for programs that we start, without git's pointers to a repository.

Git sets these variables for its aliases and hooks. A child that inherited them would act on the
caller's repository, index and branch, whatever folder it was started in.
"""

import os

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
RUN = "OA_RUN"
"""Marks all that `runCommands` start for one task."""
PORT = "OA_PORT"


def for_children() -> dict[str, str]:
    """Returns this process's variables, so that git finds its repository by the working folder.

    The user's identity, configuration and ssh variables stay.
    """
    dropped = {*_LOCATION, *_MEANING}
    return {name: value for name, value in os.environ.items() if name not in dropped}
