"""More context, against what git itself shows."""

import random

import pytest

from oa_tui.core.git.repo import Repo
from oa_tui.core.work import changes, patch
from tests.support import Scratch


@pytest.mark.parametrize("seed", range(6))
def test_more_context_is_what_git_shows_with_as_much(tmp_path, seed):
    scratch, chance = Scratch.create(tmp_path / "shop"), random.Random(seed)
    old = [f"é {number}" if number % 7 else "" for number in range(200)]
    edits = [[]] * 2 + [["new", "lines"]] * 2 + [None] * 100
    new = [each for line in old for each in _or(chance.choice(edits), [line])]
    for lines in (old, new):
        ending = "\r\n" if seed % 3 == 0 else "\n"
        (scratch.root / "file").write_bytes((ending.join(lines) + ending * (seed % 2)).encode())
        scratch.commit()
    repo = Repo(scratch.root)
    change = changes.Change("HEAD^", changes.state_of(repo, "HEAD"))
    (file,) = changes.with_contents(scratch.project, change, changes.files(scratch.project, change))
    for more in (1, 10, 500):
        (expected,) = patch.parse(repo.run("diff", f"-U{3 + more}", "HEAD^", "HEAD"))
        assert _plain(file.with_more_context(more)) == _plain(expected)
    assert file.stretches(is_old=True) == [(1, old)]


def _or(edit, unchanged):
    return unchanged if edit is None else edit


def _plain(file):
    return [line._replace(text="") if line.sign == "@" else line for line in file.lines]
