"""Gives the one line that says what was done on a task, for the inbox and for reports."""

from oa_tui.core.base.text import flat, headline
from oa_tui.core.workers.proposals.model import Proposal


def line_of(proposal: Proposal) -> str | None:
    """Returns the line that `summarize` gave for a proposal, if it was called."""
    if proposal.capability == "summarize":
        return flat(proposal.result["one_line"])
    found = proposal.findings
    return flat(found.one_line) if found and found.one_line else None


def of_work(work: Proposal) -> str | None:
    """Returns the result that a task is closed with: that line, else the worker's own first."""
    return line_of(work) or headline(work.result.get("summary", "")) or None
