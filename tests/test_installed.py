"""The program as people get it: built from a copy of the sources, and run somewhere else."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from benchmarks.install import CHECKOUT, copy_checkout
from benchmarks.terminal import Terminal
from tests.support import Scratch, task

pytestmark = pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="not a git checkout")

PLACES = {"oa_tui": "oa_tui", "core": "oa_tui/core", "styles": "oa_tui/styles"}


def python(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def wheel_from_sdist(source):
    # Asked for neither, `build` makes the sdist, and then the wheel from that alone.
    python("-m", "build", "--no-isolation", source, cwd=source.parent)
    assert len(list(source.glob("dist/*.tar.gz"))) == 1
    (wheel,) = source.glob("dist/*.whl")
    return wheel


def git_url(source):
    Scratch(source).commit()
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel_from_sdist, git_url])
def test_an_installed_copy_is_complete_and_runs_by_itself(tmp_path, scratch, package):
    source, target = tmp_path / "source", tmp_path / "installed"
    names = copy_checkout(source)
    options = ("--no-index", "--no-build-isolation", "--no-deps", "--no-compile", "--no-cache-dir")
    python("-m", "pip", "install", *options, "--target", target, package(source), cwd=tmp_path)

    top_level = {path.name for path in target.iterdir() if path.suffix != ".dist-info"}
    assert top_level == {"bin", "oa_tui"}
    installed = {path.relative_to(target) for path in target.glob("oa_tui/**/*") if path.is_file()}
    assert installed == {
        Path(PLACES[name.parts[0]], *name.parts[1:]) for name in names if name.parts[0] in PLACES
    }

    # -S skips the .pth file of the editable install, and leaves only its dependencies in reach.
    libraries = [str(target), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env["PYTHONPATH"] = os.pathsep.join(libraries)
    scratch.write(task("a", "Mend the gate"))
    with Terminal([sys.executable, "-S", target / "bin" / "oa"], scratch.root, env) as terminal:
        terminal.wait_for(lambda text: "P2 Mend the gate" in text)
        assert terminal.settle()
        assert colour_of(terminal, "P2 Mend") != colour_of(terminal, "Mend the gate")
        assert "? help" in terminal.text.split("\n")[-1]
        terminal.send("x")
        terminal.wait_for(lambda text: "1 done" in text)
        terminal.send("q")
        assert terminal.process.wait(60) == 0

    assert scratch.tasks["a"]["status"] == "closed"
    # Nothing was compiled on install, so these show which copy ran.
    for module in (
        "ui/shell/__pycache__/app",
        "core/store/__pycache__/store",
        "styles/__pycache__/__init__",
    ):
        assert list(target.glob(f"oa_tui/{module}.*.pyc"))


def colour_of(terminal, words):
    y, line = next((y, line) for y, line in enumerate(terminal.text.split("\n")) if words in line)
    return terminal.screen.buffer[y][line.index(words)].fg
