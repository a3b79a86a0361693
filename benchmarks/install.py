"""Installing the programs to measure, under build/bench."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.failure import MeasurementError, last_line, require

CHECKOUT = Path(__file__).resolve().parents[1]
FOLDER = CHECKOUT / "build" / "bench"

_LIMIT = 300


def copy_checkout(target: Path) -> list[Path]:
    """Copy the files that git tracks or would add, so that no leftover of a build gets in."""
    listing = _run("git", "-C", CHECKOUT, "ls-files", "-z", "-co", "--exclude-standard")
    names = [Path(name) for name in listing.split("\0") if (CHECKOUT / name).is_file()]
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, target / name)
    return names


def oa() -> Path:
    """A wheel of the checkout as it is now, installed and byte-compiled."""
    with tempfile.TemporaryDirectory() as folder:
        copy_checkout(Path(folder))
        return _install(Path(folder))


def _install(source: Path) -> Path:
    _run(sys.executable, "-m", "build", "--wheel", source)
    (wheel,) = (source / "dist").glob("*.whl")
    programs = _venv("oa")
    _run(programs / "pip", "uninstall", "--yes", "oa-tui")
    _run(programs / "pip", "install", "--compile", wheel)
    return programs / "oa"


def from_pypi(package: str, program: str) -> Path:
    path = FOLDER / package / "bin" / program
    if not path.exists():
        _run(_venv(package) / "pip", "install", package)
    return path


def from_npm(package: str, program: str) -> Path:
    path = FOLDER / program / "node_modules" / ".bin" / program
    if not path.exists():
        _run("npm", "install", "--prefix", FOLDER / program, "--no-audit", "--no-fund", package)
    return path


def _venv(name: str) -> Path:
    if not (FOLDER / name / "bin" / "pip").exists():
        _run(sys.executable, "-m", "venv", FOLDER / name)
    return FOLDER / name / "bin"


def _run(*command: str | Path) -> str:
    name = Path(command[0]).name
    require(shutil.which(command[0]), f"{name} is not on PATH")
    FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        # Not from the checkout, where `-m build` could mean its build/ folder.
        done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, timeout=_LIMIT)
    except subprocess.TimeoutExpired:
        raise MeasurementError(f"{name} timed out after {_LIMIT} s") from None
    if done.returncode:
        raise MeasurementError(f"{name}: {last_line(done.stderr)}", done.stdout + done.stderr)
    return done.stdout
