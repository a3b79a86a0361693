"""Installs the real gh, Gitea and zellij, and GitHub's schema, into build/ on first use."""

import fcntl
import os
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "build" / "forges"
# Taken on import, before a test swaps the home: the installers need the user's own settings.
_ENVIRONMENT = dict(os.environ)
_SCHEMA = "@octokit/graphql-schema@16.0.0"


@contextmanager
def _alone():
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _run(installer, *words):
    path = shutil.which(installer, path=_ENVIRONMENT["PATH"])
    if path is None:
        pytest.skip(f"{installer} is needed to install what this test uses")
    done = subprocess.run([path, *words], env=_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def program(name):
    """Returns the path of `gh`, `gitea` or `zellij`, from conda-forge."""
    prefix, finished = FOLDER / name, FOLDER / f"{name}.installed"
    with _alone():
        if not finished.exists():
            _run("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", name)
            finished.touch()
    return prefix / "bin" / name


def schema():
    """Returns the text of GitHub's GraphQL schema."""
    path = FOLDER / "schema.graphql"
    with _alone():
        if not path.exists():
            name = _run("npm", "pack", "--pack-destination", FOLDER, _SCHEMA).split()[-1]
            with tarfile.open(FOLDER / name) as package:
                path.write_bytes(package.extractfile("package/schema.graphql").read())
    return path.read_text()
