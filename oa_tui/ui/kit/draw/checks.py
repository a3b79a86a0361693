"""Words the checks and findings that come with a worker's proposal, each with a mark."""

from collections.abc import Iterator

from oa_tui.core.workers.proposals.model import Check, Move, Proposal
from oa_tui.ui.kit.lines import Span

_CHECK_MARKS = {"pass": ("✓ ", "good"), "fail": ("✗ ", "bad"), "warn": ("▲ ", "warn")}


def findings_of(proposal: Proposal) -> Iterator[tuple[Span, str]]:
    """Yields a mark and a line for each check, checklist item and learning of a proposal."""
    if proposal.result.get("tests_passed") is False:
        yield _CHECK_MARKS["fail"], f"{proposal.worker or 'The worker'} says that tests fail."
    if isinstance(move := proposal.typed, Move):
        for item in move.checklist:
            yield _CHECK_MARKS["pass" if item.checked else "fail"], item.item
        yield from map(marked, move.checks)
    if found := proposal.findings:
        yield from map(marked, found.checks)
        for text in found.learnings:
            yield ("+ ", "good"), f"Learning, by {found.learner}: {text}"


def marked(check: Check) -> tuple[Span, str]:
    text = ": ".join(filter(None, (check.check.replace("_", " "), check.reason)))
    return _CHECK_MARKS[check.status], text
