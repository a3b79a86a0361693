"""Settles a tasks.jsonl that lacks changes which oa has kept: writes them in, or drops them."""

from pathlib import Path

from oa_tui.core.storage.safecopy import saving, timing
from oa_tui.core.store.draft import Draft


def write_in(draft: Draft) -> bool:
    """Writes the kept changes into the files at once. Returns whether there were any."""
    if draft.live.behind:
        draft.recovery = "write_in"
        draft.note("board.recovered", "wrote the kept changes into the file")
    return draft.live.behind


def write_in_if_safe(draft: Draft) -> bool:
    """Calls `write_in`, unless that could get in the way of git or of a person's choice."""
    return is_safe(draft) and write_in(draft)


def is_safe(draft: Draft) -> bool:
    live = draft.live
    if not live.behind or live.file.conflicted:
        return False
    return timing.may_catch_up(live, with_a_change=False) and not timing.git_is_at_work(
        live.project
    )


def accept_file(draft: Draft) -> Path | None:
    """Drops the kept changes. Returns the backup that holds them, if there were any."""
    if not draft.live.behind:
        return None
    backup = saving.back_up(draft.live, draft.live.file, draft.now)
    draft.recovery = "accept_file"
    draft.note("board.accepted", "went back to the file as it is", backup=str(backup))
    return backup


def dismiss_notices(draft: Draft) -> None:
    """Notes that a person has read what happened to the board, or to local/."""
    if any(problem.kind != "board_behind" for problem in draft.live.problems):
        draft.dismissing = True
