"""Pushes what oa is about to land. It is never forced, and publishes nothing else."""

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count, shorten, without_passwords
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project


def push(project: Project, branch: str, tip: str) -> str | None:
    """Pushes a commit to a branch's upstream, or else to its name on origin, if there is a remote.

    Returns why that is left to the person. A refusal raises. The caller has the person's consent.
    """
    repo = Repo(project.root)
    remote = repo.ask("config", "--get", f"branch.{branch}.remote") or "origin"
    if remote not in repo.run("remote").split("\n"):
        return None
    unpublished = repo.run(
        "rev-list", "--first-parent", tip, "--not", f"--remotes={remote}"
    ).split()
    if others := [c for c in unpublished if not authority.is_vouched(project.root, "landed", c)]:
        latest = repo.run("log", "-1", "--no-show-signature", "--format=%h %s", others[0])
        return (
            f"Merged, but not pushed: that would also publish {count(len(others), 'commit')} that "
            f"oa did not make, such as {shorten(latest)}. Push {branch} yourself when you mean to."
        )
    upstream = repo.ask("config", "--get", f"branch.{branch}.merge") or f"refs/heads/{branch}"
    done = repo.attempt("push", "--no-follow-tags", "--", remote, f"{tip}:{upstream}")
    if done.returncode:
        said = shorten(without_passwords(done.stderr.strip()), 600)
        raise OaError(
            "conflict",
            f"The push to {remote} failed, so nothing was merged:\n{said}",
            f"The work is not at fault. Check that you can push {branch}, then try again.",
            check="push",
        )
    return None
