"""Whatever an agent does, its steps' diffs, applied in order, give exactly the reviewed tree."""

import os
import subprocess
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import reading
from oa_tui.core.review import work as works
from oa_tui.core.work import changes
from tests.core.dispatch import shop as shops
from tests.core.review.steps.agent import AtWork
from tests.forges.github import git

_NAMES = st.sampled_from(["shared", "new", "folder/inner", "a name"])
_ACTS = st.one_of(
    st.tuples(st.sampled_from(["edit", "edit", "delete", "target"]), _NAMES, st.integers(0, 2)),
    st.tuples(st.sampled_from(["tick", "tick", "hurry", "commit", "revert", "merge"])),
)


def _change_a_line(path, number, word):
    lines = path.read_text().split("\n")[:3] if path.exists() else []
    lines = [*lines, "a", "b", "c"][:3]
    lines[number] = word
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([*lines, ""]))


def _commit(tree):
    git(tree, "add", "--all")
    git(tree, "commit", "--allow-empty", "--message", "Work")


def _play(shop, agent, acts):
    done = 0
    agent.plan(">s0")
    for count, (act, *details) in enumerate(acts):
        if act == "edit":
            _change_a_line(agent.tree / details[0], details[1], f"mine {count}")
            agent.says_it_ran(f"edit '{details[0]}'")
        elif act == "delete":
            (agent.tree / details[0]).unlink(missing_ok=True)
        elif act == "target":
            _change_a_line(shop.root / details[0], details[1], f"theirs {count}")
            shop.git("add", details[0])
            shop.git("commit", "--quiet", "--message", "Theirs")
        elif act in ("tick", "hurry"):
            done += 1
            agent.write(" ".join([*(f"+s{n}" for n in range(done)), f">s{done}"]))
            if act == "tick":
                agent.think()
        else:
            _commit(agent.tree)
            if act != "commit":
                words = ("merge", "main") if act == "merge" else ("revert", "--no-edit", "HEAD")
                git(agent.tree, *words, check=False)
                _commit(agent.tree)  # With any conflict's markers.


@settings(max_examples=settings.default.max_examples // 4)
@given(st.lists(_ACTS, min_size=4, max_size=14))
@example(
    [
        *(("edit", "shared", 0), ("tick",), ("edit", "new", 1), ("revert",), ("tick",)),
        *(("edit", "shared", 1), ("edit", "a name", 0), ("tick",), ("target", "shared", 1)),
        *(("target", "a name", 2), ("merge",), ("tick",), ("delete", "shared", 0)),
    ]
)
def test_the_steps_diffs_add_up_to_the_reviewed_tree(no_recorder, tmp_path, home, acts):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    (home / ".config/oa/settings.toml").unlink(missing_ok=True)
    shop = shops.create(folder / "shop")
    _play(shop, AtWork(shop), acts)
    snapshot = take_snapshot(shop.store().reader)
    read = reading.read(snapshot, works.find(snapshot, "a"))
    variables = os.environ | {"GIT_INDEX_FILE": str(folder / "index")}

    def run(*words, patch=None):
        command = ["git", *words]
        return subprocess.check_output(command, cwd=shop.root, env=variables, input=patch)

    run("read-tree", read.change.base)
    for part in read.account.story.parts:
        shown = changes.files_between(shop.project, read.change, part.start, part.end)
        paths = {path for file in shown for path in (file.path, file.old_path) if path}
        assert paths == {file.path for file in part.files}
        if patch := run("diff", "--binary", part.start, part.end):
            run("apply", "--cached", patch=patch)
    assert run("write-tree").decode().strip() == read.change.state.tree
