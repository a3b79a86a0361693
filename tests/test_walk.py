"""The commands of docs/walk.md, run in order beside tmux, with a stand-in agent."""

import re
import subprocess
from pathlib import Path

from tests.core.dispatch.shop import install_stand_in
from tests.support import Scratch
from tests.tmux import eventually

WALK = (Path(__file__).parents[1] / "docs" / "walk.md").read_text()


def test_the_walk_leads_from_a_plan_to_merged_code(tmp_path, home, monkeypatch, tmux):
    install_stand_in(home, monkeypatch)
    project, said = Scratch(tmp_path / "greeter"), {}

    def task(number):
        return list(project.tasks.values())[number - 1]

    for block in re.findall(r"```sh\n(.*?)```", WALK, re.DOTALL):
        script = block.replace("91f147", task(1)["id"]) if "91f147" in block else block
        # With no terminal to answer at, this stands for the `y`.
        script = script.replace("--accept", "--accept --yes")
        folder = project.root if project.root.exists() else tmp_path
        done = subprocess.run(
            ["sh", "-ec", script], cwd=folder, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, block + done.stdout + done.stderr
        said[block.split("\n")[0]] = done.stdout
        if "oa dispatch" in block:
            (project.project.worktree_for(task(1)["id"]) / "greet.py").write_text("print('Hi')\n")
            eventually(lambda: task(1)["status"] == "commit_pending")
            eventually(lambda: project.oa("sessions")[0]["state"] == "idle")

    assert "2 ready" in said["oa import PLAN.md"]
    assert task(1)["title"] in said["oa needs"]
    assert "+print('Hi')" in said["oa review 91f147"]
    assert task(2)["title"] in said["oa review 91f147 --accept"]
    assert "## Done (1)" in said["oa report"]
    assert project.git("show", "main:greet.py") == "print('Hi')"
    assert project.git("status", "--short") == ""
    assert len(tmux("list-panes", "-a").splitlines()) == 2
