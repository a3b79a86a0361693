"""Every kind of thing that needs a person: how bad it is, and the way out."""

from typing import Literal, NamedTuple

Remedy = Literal[
    "go to the agent",
    "read the proposal",
    "review",
    "pull request",
    "dismiss launch",
    "launch again",
    "retry",
    "release",
    "reopen",
    "follow up",
    "repair",
    "dismiss notice",
    "break the cycle",
    "unlink",
    "reopen the container",
    "put back",
    "edit the file",
    "trust",
    "explain",
]


class Kind(NamedTuple):
    weight: Literal["decision", "warning", "fault"]
    """Only a fault makes `oa doctor` fail."""
    remedy: Remedy
    offer: str
    """The remedy as the dashboard words it."""
    advice: str
    """The same for the command line."""
    dismissal: str = ""
    """What dismissing it does, where a person may."""


_ANSWER = "Answer it in the dashboard, or in the agent's own screen."
_EDIT = "open the file in your editor"
_REPAIR = "repair, keeping a backup"
_CLEAR = "`oa doctor --fix` clears this notice."

# fmt: off
KINDS = {
    "waiting": Kind("decision", "go to the agent", "go to its pane", _ANSWER, "dismiss"),
    "stalled": Kind("warning", "go to the agent", "go to its pane", "Give it a new prompt.", "dismiss"),
    "failed": Kind("warning", "go to the agent", "go to its pane", "Prompt it again when it can go on.", "dismiss"),
    "silent_launch": Kind("warning", "go to the agent", "go to its pane", "Look at its pane, or run `oa setup` for that agent.", "dismiss"),
    "left_open": Kind("warning", "go to the agent", "go to its pane", "Tell it to go on with `oa send`, or see its work with `oa review ID`.", "dismiss"),
    "review": Kind("decision", "review", "review it", "See `oa review ID`."),
    "pull_objections": Kind("decision", "pull request", "read it", "Send it to the agent with `oa pr ID --send`."),
    "pull_ready": Kind("decision", "pull request", "merge it", "Merge it with `oa pr ID --merge`."),
    "pull_behind": Kind("decision", "pull request", "update it", "Update its branch with `oa pr ID --update`."),
    "pull_ended": Kind("decision", "review", "review it", "Accept it again for a new pull request, or close it with `oa close ID --merged` or `--wont-do`."),
    "worker_failed": Kind("warning", "retry", "try again", "Put that right, and run `oa work` again.", "dismiss"),
    "launch_failed": Kind("warning", "dismiss launch", "dismiss", "Put that right, and run `oa dispatch ID` again."),
    "handed_back": Kind("decision", "launch again", "let it be launched again", "See `oa show ID`. When an agent can finish it, run `oa dispatch ID`."),
    "proposal": Kind("decision", "read the proposal", "read it", "See `oa proposals ID`."),
    "blocked": Kind("warning", "reopen", "reopen it", "Clear the way, then run `oa reopen ID`.", "dismiss"),
    "stale_claim": Kind("warning", "release", "release it", "Release it with `oa release ID` if its holder has gone."),
    "open_steps": Kind("warning", "follow up", "make them follow-up tasks", "See `oa show ID`, and create tasks for what is left.", "drop them"),
    "board_behind": Kind(
        "fault",
        "repair",
        "write them into the file now",
        "If a `git stash pop` or a switch back is coming, do nothing. Otherwise "
        "`oa doctor --fix` writes the changes in, and `oa doctor --accept-file` drops them.",
    ),
    "board_replaced": Kind("warning", "dismiss notice", "dismiss", f"`oa import` brings its tasks back. {_CLEAR}"),
    "settings_went_back": Kind("warning", "dismiss notice", "dismiss", _CLEAR),
    "local_state_lost": Kind("warning", "dismiss notice", "dismiss", _CLEAR),
    "safe_copy_damaged": Kind("fault", "dismiss notice", "dismiss", f"Compare the board with `oa log`. {_CLEAR}"),
    "conflict_markers": Kind("fault", "repair", _REPAIR, "`oa doctor --fix` keeps both sides' changes, and `oa init --merge-driver` has git merge them next time."),
    "duplicate_id": Kind("fault", "repair", _REPAIR, "`oa doctor --fix` drops the outdated copy."),
    "id_collision": Kind("fault", "repair", _REPAIR, "`oa doctor --fix` gives the newer task an id of its own."),
    "cycle": Kind("fault", "break the cycle", "choose a link to remove", "Remove one link on the path: `oa update ID --remove-dep ID`."),
    "missing_dependency": Kind("fault", "unlink", "remove the link", "Remove the link: `oa update ID --remove-dep ID`."),
    "closed_container": Kind("fault", "reopen the container", "reopen the container", "Reopen the container, or close or move the task."),
    "single_in_progress": Kind("fault", "release", "release the first", "Release all but one, or raise wipLimit in agents.json."),
    "todos_in_progress": Kind("fault", "put back", "put back all but the first", "Put all but one back to pending."),
    "unagreed_link": Kind("fault", "trust", "see where it leads", "If it is yours, run `oa trust`. If not, put a file or folder in its place."),
    "unagreed_setting": Kind("decision", "trust", "see the change", "See `oa trust`."),
    "local_link": Kind("fault", "explain", "see what to do", "Remove that link. What it leads to is not touched."),
    "local_tracked": Kind("fault", "explain", "see what to do", "Run `git rm -r --cached .openagents/local`, and commit. The files stay."),
    "unreadable_file": Kind("fault", "edit the file", _EDIT, "Correct the file, or restore it from git."),
    "unreadable_line": Kind("fault", "edit the file", _EDIT, "Correct or delete that line in an editor. Until then it is kept as it is."),
    "unreadable_todos": Kind("fault", "edit the file", _EDIT, "Correct or delete that file."),
    "unreadable_proposal": Kind("fault", "edit the file", _EDIT, "Delete that file, and have the worker propose again."),
    "bad_setting": Kind("fault", "edit the file", _EDIT, "Correct your settings file."),
}
# fmt: on
