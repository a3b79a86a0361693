"""Finds a pull request's work on its target, whether it was merged, squashed or rebased."""

from oa_tui.core.git.repo import Repo
from oa_tui.core.work.notes import Span
from oa_tui.core.work.pulls.record import PullRequest


def where_it_landed(repo: Repo, pull: PullRequest, tip: str) -> Span | None:
    """Returns where the target, whose remote is at `tip`, got the round that was last pushed.

    The forge's word that it is merged is not enough: a round may have been pushed just too late.
    """
    push, status = pull.pushed, pull.status
    if push is None:
        return None
    head, end = push.commit, None
    if status.head and repo.is_ancestor(push.commit, status.head):
        head = status.head  # With what others have added.
        if status.merge_commit and repo.is_ancestor(status.merge_commit, tip):
            end = status.merge_commit
    looked_at = None if status.state == "merged" else pull.target_tip
    for work in dict.fromkeys([head, push.commit]):
        end = end or _first_with(repo, work, tip, looked_at)
    if end is None:
        return None
    reviewed = push.reviewed
    base = push.base if repo.is_ancestor(end, head) else _start_of(repo, head, end)
    return Span(base=base, end=end, copied_head=reviewed.copied_head, reviewed=reviewed)


def has_landed(repo: Repo, commit: str, tip: str) -> bool:
    """Tells whether the target, whose remote is at `tip`, has at some time got a commit's work."""
    return _first_with(repo, commit, tip, None) is not None


def _first_with(repo: Repo, work: str, tip: str, looked_at: str | None) -> str | None:
    """Returns the target's first commit that has all of a commit's work, of those that are new."""
    if repo.is_ancestor(work, tip):
        later = repo.run("rev-list", "--ancestry-path", f"{work}..{tip}", "--").split()
        trunk = repo.run("rev-list", "--first-parent", f"{work}..{tip}", "--").split()
        merges = [commit for commit in trunk if commit in set(later)]
        is_on_the_trunk = not merges or repo.run("rev-parse", f"{merges[-1]}^") == work
        return work if is_on_the_trunk else merges[-1]
    if (fork := repo.ask("merge-base", work, tip)) is None:
        return None
    paths = set(repo.changed_paths(fork, work))
    old = [fork, looked_at] if looked_at and repo.is_ancestor(looked_at, tip) else [fork]
    new = repo.run("rev-list", "--reverse", "--no-merges", tip, "--not", *old, "--").split()
    for commit, changed in repo.changed_by_each(new).items():
        if changed & paths and _holds(repo, commit, work, paths):
            return commit
    return None


def _holds(repo: Repo, commit: str, work: str, paths: set[str]) -> bool:
    """Tells whether merging the work into a commit would change nothing."""
    if paths.isdisjoint(repo.changed_paths(commit, work)):
        return True
    merged = repo.ask("merge-tree", "--write-tree", commit, work)  # Since git 2.38.
    return merged == repo.run("rev-parse", f"{commit}^{{tree}}")


def _start_of(repo: Repo, head: str, end: str) -> str:
    """Returns the target's commit from before the work. A rebase lands it as several commits."""
    listing = ("log", "--no-show-signature", "--format=%H %at %s")
    own = repo.run(*listing, f"{end}^..{head}", "--").split("\n")
    authored = {line.partition(" ")[2] for line in own}
    trunk = repo.run(*listing, "--first-parent", f"-{len(own) + 1}", f"{end}^", "--").split("\n")
    earlier = (line for line in trunk if line.partition(" ")[2] not in authored)
    return next(earlier, trunk[0]).partition(" ")[0]
