"""Pushes what oa is about to land. It is never forced, and publishes nothing else."""

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, conflict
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
    upstream = repo.ask("config", "--get", f"branch.{branch}.merge") or branch
    try:
        send(repo, remote, tip, upstream.removeprefix("refs/heads/"), "nothing was merged")
    except OaError as error:
        if error.details["was_refused"]:
            error.remediation += " If it is protected, accept with --pull-request."
            error.details["offers_a_pull_request"] = True
        raise
    return None


def send(repo: Repo, remote: str, commit: str, branch: str, consequence: str) -> str:
    """Pushes a commit to a remote's branch, and returns what the remote said."""
    words = ("push", "--porcelain", "--no-follow-tags", "--", remote)
    done = repo.attempt(*words, f"{commit}:refs/heads/{branch}")
    said = without_passwords(done.stderr.strip())
    if done.returncode:
        verdicts = [line.split("\t")[-1] for line in done.stdout.split("\n") if line[:1] == "!"]
        raise conflict(
            f"The push to {remote} failed, so {consequence}:\n"
            + shorten("\n".join([*verdicts, said]), 600),
            f"The work is not at fault. Check that you can push {branch}, then try again.",
            check="push",
            was_refused=any(verdict.startswith("[remote rejected]") for verdict in verdicts),
        )
    return said
