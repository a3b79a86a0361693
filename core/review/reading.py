"""Gathers all that a review shows of one version of the work."""

from collections.abc import Sequence
from typing import NamedTuple

from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.review import changes
from oa_tui.core.review import notes as kept_notes
from oa_tui.core.review.changes import Change
from oa_tui.core.review.notes import Notes, TestRun, Trial
from oa_tui.core.review.patch import FileDiff
from oa_tui.core.review.work import Work


class Reading(NamedTuple):
    version: str
    """Names what is shown. A worker's proposal never changes, so its id serves."""
    change: Change | None
    files: Sequence[FileDiff]
    notes: Notes
    is_since_last_round: bool = False
    conflicts: list[str] | None = None
    """The files that conflict with the default branch. None until that is known."""

    @property
    def trial(self) -> Trial | None:
        """What came of merging and testing this very version, if that was tried."""
        trial = self.notes.trial
        return trial if trial and trial.version == self.version else None


def read(snapshot: Snapshot, work: Work, *, since_last_round: bool = False) -> Reading:
    project = snapshot.project
    notes = kept_notes.load(project, work.key)
    change = changes.locate(project, snapshot.config.default_branch, work, notes)
    version = change.version if change else ""
    if work.proposal:
        version = work.proposal.id
    if since_last_round and change and notes.last_round:
        files = changes.files_since(project, change, notes.last_round)
        return Reading(version, change, files, notes, is_since_last_round=True)
    return Reading(version, change, changes.files(project, work, change), notes)


def with_conflicts(snapshot: Snapshot, reading: Reading) -> Reading:
    """Adds whether it would merge. This is a step of its own, so that the diff need not wait."""
    if reading.change is None:
        return reading
    branch = snapshot.config.default_branch
    found = changes.conflicts_with_default(snapshot.project, branch, reading.change)
    return reading._replace(conflicts=found)


def tests(work: Work, reading: Reading) -> list[TestRun]:
    """Returns the tests that were run on this version: by oa, or as its worker reports them."""
    if (execution := work.execution) is None:
        return list(reading.trial.tests) if reading.trial else []
    runs = [TestRun(**run.to_json()) for run in execution.tests]
    if execution.tests_passed is not None and all(r.passed != execution.tests_passed for r in runs):
        runs.append(TestRun(command="as the worker reports it", passed=execution.tests_passed))
    return runs
