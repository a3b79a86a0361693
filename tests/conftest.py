"""Every test gets a throwaway home, and none sees the settings of whoever runs it."""

import gc
import itertools
import os
import shutil
import sys
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

# Without bytecode on disk, each `oa` that a test starts would compile the sources again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest.register_assert_rewrite(
    "tests.support",
    "tests.mcp.client",
    "tests.core.store.sync.fleet",
    "tests.ui.driver",
    "tests.core.workers.crew",
)

from tests import forking  # noqa: E402
from tests.support import NO_SHORTCUTS, Scratch  # noqa: E402
from tests.tmux import end_background_servers, own_server  # noqa: E402

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=40, derandomize=True, **_COMMON)
settings.register_profile("stress", max_examples=1000, derandomize=True, **_COMMON)
settings.load_profile("stress" if os.environ.get("STRESS") else "quick")

_OF_AGENTS = ("CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_", "OPENCODE_", "PI_")
_FOREIGN = ("OA_", "XDG_", "GIT_", "TMUX", "ZELLIJ", *_OF_AGENTS)
_TERMINAL = ("NO_COLOR", "FORCE_COLOR", "COLORFGBG", "COLUMNS", "LINES", "EDITOR", "VISUAL")
_NUMBERS = itertools.count()


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """Two more than there are cores, as a test often waits for a process or the disk."""
    return (yield) + 2


def pytest_collection_finish():
    """Keeps the garbage collector from going through the same live objects again and again."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(100_000)


def pytest_sessionfinish():
    """Or pytest's last collections take so long that a worker is interrupted on its way out."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    if NO_SHORTCUTS:
        yield
        return
    # Only a power cut could tell a write that was not flushed. The tests of faults do flush.
    with forking.serving(), mock.patch("os.fsync", os.fstat):
        yield


@pytest.fixture
def _new_folder(request, tmp_path_factory):
    """Makes folders that go when the test has passed, while that is still cheap.

    pytest would list the folders of all earlier tests to name one, and remove them in a later run.
    """
    made, failures = [], request.session.testsfailed

    def new_folder(name):
        made.append(tmp_path_factory.mktemp(f"{name}-{next(_NUMBERS)}", numbered=False))
        return made[-1]

    yield new_folder
    if request.session.testsfailed == failures:
        for folder in made:
            shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def tmp_path(request, _new_folder):
    return _new_folder(request.node.originalname[:30])


@pytest.fixture(autouse=True)
def home(_new_folder, monkeypatch):
    folder = _new_folder("home")
    for name in list(os.environ):
        if name.startswith(_FOREIGN) or name in _TERMINAL:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("LOGNAME", "dev")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text(
        "[user]\nname = dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"  # Or each commit starts a second git.
    )
    yield folder
    end_background_servers(folder)


@pytest.fixture
def scratch(tmp_path):
    """A project with an empty board."""
    return Scratch.create(tmp_path / "shop")


@pytest.fixture
def tmux(monkeypatch):
    """Runs commands on a tmux server of the test's own, as if the test were in its first pane."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with own_server() as run:
        monkeypatch.setenv("TMUX", run("display-message", "-p", "#{socket_path},#{pid},0"))
        monkeypatch.setenv("TMUX_PANE", run.first_pane)
        yield run
