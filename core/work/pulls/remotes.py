"""Finds the remotes that a pull request runs between, and fetches their branches."""

import os
from collections.abc import Iterable

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.text import headline, shell_word, without_passwords
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.store.sync import timedgit
from oa_tui.core.work import target as targets
from oa_tui.core.work.pulls.record import Route

_HEADS = "refs/heads/"


def route_for(repo: Repo, target: str, branch: str) -> Route:
    """Returns the route that git's own settings give. A push remote makes it one from a fork."""

    def setting(name: str) -> str | None:
        return repo.ask("config", "--get", name)

    remote = setting(f"branch.{target}.remote") or "origin"
    fork = setting(f"branch.{target}.pushRemote") or setting("remote.pushDefault")
    for name in (remote, fork or remote):
        if name not in repo.run("remote").split("\n"):
            reason = f"There is no remote {name!r} to open a pull request through."
            remedy = "Add it with `git remote add`, or set `landing` to merge."
            raise invalid(reason, remedy, check="no_remote")
    # Work is measured against the upstream. Without one, teammates' commits would pass for its own.
    if (upstream := setting(f"branch.{target}.merge")) is None:
        name = shell_word(target)
        raise invalid(
            f"{target} has no upstream for a pull request to go into.",
            f"Run `git branch -u origin/{name} {name}`, or if origin lacks it, "
            f"`git push -u origin {name}`.",
            check="no_upstream",
        )
    base = upstream.removeprefix(_HEADS)
    return Route(target=target, remote=remote, base=base, push_remote=fork or remote, branch=branch)


def tips(repo: Repo, routes: Iterable[Route]) -> dict[str, str]:
    """Fetches the routes' branches. Returns the commit of each that exists, by `remote/branch`.

    While none has moved, this is one request to each remote.
    """
    wanted: dict[str, dict[str, str]] = {}
    push_urls: dict[str, str | None] = {}
    for route in routes:
        if route.push_remote not in push_urls:
            key = f"remote.{route.push_remote}.pushurl"
            push_urls[route.push_remote] = repo.ask("config", "--get", key)
        source = push_urls[route.push_remote] or route.push_remote
        wanted.setdefault(route.remote, {})[route.base] = route.base_name
        wanted.setdefault(source, {})[route.branch] = route.branch_name
    found: dict[str, str] = {}
    for source, names in wanted.items():
        found |= _fetch(repo, source, names)
    return found


def _fetch(repo: Repo, source: str, names: dict[str, str]) -> dict[str, str]:
    """Fetches the branches that have moved. `names` gives each its `remote/branch`."""
    listing = _run(repo, source, "ls-remote", "--heads", "--", source, *(_HEADS + b for b in names))
    there = {ref.removeprefix(_HEADS): commit for commit, ref in map(str.split, listing)}
    present, here = [branch for branch in names if branch in there], _as_last_fetched(repo)
    if moved := [branch for branch in present if there[branch] != here.get(names[branch])]:
        specs = [f"+{_HEADS}{branch}:refs/remotes/{names[branch]}" for branch in moved]
        _run(repo, source, "fetch", *targets.FETCH_OPTIONS, "--", source, *specs)
        here = _as_last_fetched(repo)
    return {names[branch]: here[names[branch]] for branch in present}


def _as_last_fetched(repo: Repo) -> dict[str, str]:
    listing = repo.run(
        "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/remotes/"
    )
    return {name: commit for name, _, commit in (x.partition(" ") for x in listing.split("\n"))}


def fetch_commit(repo: Repo, remote: str, commit: str) -> None:
    """Fetches a commit whose branch may have been deleted, unless it is here already."""
    if repo.ask("cat-file", "-e", commit) is None:
        _run(repo, remote, "fetch", *targets.FETCH_OPTIONS, "--", remote, commit)


def _run(repo: Repo, source: str, *words: str) -> list[str]:
    """Runs git against a remote, with no prompt, and returns the lines that it prints."""
    settings = [word for each in NO_HOOKS for word in ("-c", each)]
    deadline, name = timedgit.Deadline(), without_passwords(source)
    if (done := timedgit.run([*settings, *words], repo.folder, deadline)) is None:
        raise deadline.missed(f"{name} did not answer")
    if done.returncode:
        said = without_passwords(headline(done.stderr.decode(errors="replace")))
        remedy = "Check that `git fetch` works, then try again. Nothing is lost."
        raise OaError("io_error", f"{name} could not be fetched: {said}", remedy, check="remote")
    return os.fsdecode(done.stdout).splitlines()
