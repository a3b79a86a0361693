"""Reads the files in local/proposals/, one per proposal."""

from functools import partial
from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.files.disk import Problem
from oa_tui.core.base.model import explain
from oa_tui.core.store.reader import Reader
from oa_tui.core.workers.proposals import seals
from oa_tui.core.workers.proposals.model import Proposal


def load(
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
    return reader.folder(reader.project.proposals, partial(load, reader.project.root))
