"""Reads the proposals in local/proposals/, one a file, and waits for a decision on one."""

import time
from functools import partial
from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json, explain
from oa_tui.core.store.reader import Reader
from oa_tui.core.store.store import Store
from oa_tui.core.workers.proposals import freshness, seals
from oa_tui.core.workers.proposals.model import Proposal


def _load(
    root: Path, path: Path, previous: Proposal | Problem | None = None, data: bytes | None = None
) -> Proposal | Problem:
    try:
        proposal = Proposal.model_validate(jsontext.loads_readable(data or disk.read(path) or b""))
        _ = proposal.typed  # Raises if the result does not fit the capability.
        if proposal.id != path.stem:
            raise ValueError("its id is not its file's name")
        if not proposal.id.startswith("p-"):  # Or it could pass for the version of other work.
            raise ValueError("a proposal's id starts with p-")
    except (OaError, ValueError) as error:
        cause = explain(error) if isinstance(error, ValueError) else error.reason
        return Problem("unreadable_proposal", f"local/proposals/{path.name}", cause)
    proposal = proposal.model_copy(update={"measured": seals.is_measured(root, proposal)})
    return previous if isinstance(previous, Proposal) and previous == proposal else proposal


def load_all(reader: Reader) -> dict[str, Proposal | Problem]:
    """Returns each proposal's file by name."""
    return reader.folder(reader.project.proposals, partial(_load, reader.project.root))


def everything(reader: Reader) -> list[Proposal]:
    """Returns every readable proposal, the oldest first."""
    found = (p for p in load_all(reader).values() if not isinstance(p, Problem))
    return sorted(found, key=lambda proposal: (proposal.created_at, proposal.id))


def of_task(reader: Reader, task_id: str) -> list[Proposal]:
    return [proposal for proposal in everything(reader) if proposal.task_id == task_id]


def listing(store: Store, *, decided: bool = False) -> list[Proposal]:
    store.project.require()
    return [p for p in everything(store.reader) if decided or p.status == "pending"]


def find(reader: Reader, text: str) -> Proposal:
    """Returns the proposal that has this id, or the only one whose id contains it."""
    files = load_all(reader)
    names = [name for name in files if text and text in name.removesuffix(".json")]
    if len(names) != 1 and f"{text}.json" not in files:
        reason = (
            f"{text} could mean several proposals." if names else f"There is no proposal {text!r}."
        )
        raise OaError("not_found", reason, "See `oa proposals --all`.")
    proposal = files.get(f"{text}.json") or files[names[0]]
    if isinstance(proposal, Problem):
        raise OaError("io_error", f"{proposal}.", "Delete that file, and propose again.")
    return proposal


def shown(store: Store, proposal: Proposal) -> Json:
    """Returns a proposal as callers see it, with its status as of now."""
    board = store.board()
    data = proposal.to_json() | {"status": freshness.current_status(board, proposal)}
    data["measured"] = proposal.measured
    if data["status"] != proposal.status:
        data["feedback"] = f"Outdated: {freshness.why_outdated(board, proposal)}."
    return {key: value for key, value in data.items() if key != "basis"}


def wait(store: Store, text: str, seconds: float) -> Proposal:
    """Returns a proposal once it is no longer pending, or as it is when the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        # The board is written first, so for a moment an approved proposal can look outdated.
        proposal = find(store.reader, text)
        if freshness.current_status(store.board(), proposal) != "pending":
            return store.apply(lambda draft: find(draft.reader, text))
        if not time.monotonic() < deadline:
            return proposal
        time.sleep(0.1)
