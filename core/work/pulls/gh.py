"""Reaches GitHub through the `gh` program, which keeps the credentials.

Text travels as JSON in a file, so that none can be taken for an option.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from oa_tui.core.base.errors import OaError, denied, io_errors
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.git.repo import Repo
from oa_tui.core.store.sync import timedgit
from oa_tui.core.work.pulls.record import Repository

UNUSABLE = ("no_gh", "not_signed_in")
"""The checks of the errors after which oa goes on by git alone."""

_PUBLIC = "github.com"
_NEEDS_SIGN_IN = 4
_HOST = re.compile(r"[a-z0-9][a-z0-9._-]*")
_PATH = re.compile(r"/?([\w-][\w.-]*)/([\w.-]+?)(?:\.git)?/?", re.ASCII)
_VARIABLES = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    # Each of these would change what gh prints.
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "0",
    "CLICOLOR_FORCE": "0",
}
_WITH_ESCAPES = "--allow-escape-sequences"
_AGAIN = "Nothing is lost."


def repository_of(repo: Repo, remote: str, *, for_pushing: bool = False) -> Repository | None:
    """Returns the repository on GitHub that a remote leads to, or None for any other forge."""
    keys = ("pushurl", "url") if for_pushing else ("url",)
    written = next(filter(None, (repo.ask("config", f"remote.{remote}.{k}") for k in keys)), None)
    # `insteadOf` can turn a short name into GitHub's address, or that into a mirror's.
    rewritten = repo.ask("remote", "get-url", *(["--push"] if for_pushing else []), "--", remote)
    for url in dict.fromkeys(filter(None, [written, rewritten])):
        host, path = _host_and_path(url)
        if (names := _PATH.fullmatch(path)) and _is_github(host):
            return Repository(host=host, owner=names[1], name=names[2])
    return None


def _host_and_path(url: str) -> tuple[str, str]:
    if "://" not in url:  # As in `git@host:owner/name`.
        url = "ssh://" + url.replace(":", "/", 1)
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    host = parts.hostname or ""
    if not _HOST.fullmatch(host):
        return "", ""
    if "ssh" in parts.scheme and host != _PUBLIC:  # It may be an alias in ssh's settings.
        real = re.search(r"^hostname (\S+)$", _ask("ssh", "-G", host), re.MULTILINE)
        host = real[1] if real and _HOST.fullmatch(real[1]) else host
    return (_PUBLIC if host == f"ssh.{_PUBLIC}" else host), parts.path


def _is_github(host: str) -> bool:
    """Tells whether a host is GitHub's. gh would send an enterprise token to any other too."""
    if not host or host in (_PUBLIC, os.environ.get("GH_HOST")):
        return bool(host)
    return bool(_ask("gh", "config", "get", "--host", host, "user").strip())


def _ask(program: str, *words: str) -> str:
    """Returns what a program says of its own settings, or nothing if it is missing or fails."""
    done = _run(program, *words) if shutil.which(program) else None
    return done.stdout.decode(errors="replace") if done and not done.returncode else ""


def _run(program: str, *words: str) -> timedgit.Done | None:
    deadline = timedgit.Deadline()
    return timedgit.run(words, Path("/"), deadline, program=program, variables=_VARIABLES)


def _api(host: str, *words: str) -> timedgit.Done:
    if shutil.which("gh") is None:
        remedy = f"Install GitHub's CLI, run `gh auth login`, and try again. {_AGAIN}"
        raise OaError("not_found", "gh is not installed.", remedy, check="no_gh")
    if (done := _run("gh", "api", f"--hostname={host}", *words)) is None:
        raise timedgit.Deadline().missed(f"{host} did not answer")
    return done


def graphql(host: str, query: str, **variables: Any) -> Json:
    """Runs a query or a mutation, and returns its data. What is not found is null in that."""
    with io_errors("write", Path(tempfile.gettempdir())), tempfile.NamedTemporaryFile("w") as file:
        json.dump({"query": query, "variables": variables}, file)
        file.flush()
        done = _api(host, "graphql", f"--input={file.name}")
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        answer = json.loads(done.stdout)
        only_lacks_some = all(e.get("type") == "NOT_FOUND" for e in answer.get("errors", ()))
        if only_lacks_some and any(answer["data"].values()):
            data: Json = answer["data"]
            return data
    raise _failure(host, done)


def download(repository: Repository, path: str) -> str:
    """Returns a text of a repository's from the REST API. It may hold terminal escapes."""
    address = f"repos/{repository.owner}/{repository.name}/{path}"
    done = _api(repository.host, address)
    if _WITH_ESCAPES.encode() in done.stderr:  # An earlier gh needs no such flag, and refuses it.
        done = _api(repository.host, address, _WITH_ESCAPES)
    if done.returncode:
        raise _failure(repository.host, done)
    return done.stdout.decode(errors="replace")


def _failure(host: str, done: timedgit.Done) -> OaError:
    """Names what went wrong. gh tells most causes apart only by its words."""
    said = done.stderr.decode(errors="replace").strip().removeprefix("gh: ")
    said = shorten(one_line(said), 400) or "its answer was not understood"
    if done.returncode == _NEEDS_SIGN_IN or "HTTP 401" in said:
        reason = f"gh is not signed in to {host}."
        remedy = f"Run `gh auth login`, and try again. {_AGAIN}"
        return denied(reason, remedy, check="not_signed_in")
    if "rate limit" in said.lower() or "HTTP 429" in said:
        reason, remedy = f"{host}'s rate limit is reached.", f"Try again later. {_AGAIN}"
        return OaError("resource_limit_exceeded", reason, remedy, check="rate_limit")
    if status := re.search(r"HTTP (5\d\d)", said):
        reason = f"{host} has a server error (HTTP {status[1]})."
        return OaError("io_error", reason, f"Try again later. {_AGAIN}", check="forge")
    return OaError(
        "io_error", f"{host}: {said}", f"Put that right, and try again. {_AGAIN}", check="forge"
    )


@contextmanager
def understanding(host: str) -> Iterator[None]:
    """Turns an answer that lacks the shape which GitHub documents into our error."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        reason = f"{host} gave an answer that oa does not understand ({type(error).__name__})."
        raise OaError("io_error", reason, f"Try again later. {_AGAIN}", check="forge") from error
