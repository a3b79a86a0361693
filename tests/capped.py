"""Running a program with its address space capped, as on a small machine."""

import subprocess
import sys

from benchmarks import capped
from tests.support import OA

MB = 1024 * 1024
LAUNCHER = capped.LAUNCHER if sys.platform == "linux" else ()
"""macOS has no such cap, so there a test checks only what the program says."""


def run(scratch, *arguments, stdin=b""):
    """Run `oa` under the cap. It must end by itself, with no traceback."""
    command = [*LAUNCHER, OA, *arguments]
    done = subprocess.run(command, input=stdin, cwd=scratch.root, capture_output=True, timeout=120)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr[-500:]
    return done


def many(unit, times):
    """A JSON array of one item, many times over."""
    return b"[" + (unit + b",") * (times - 1) + unit + b"]"


def members(value, times):
    """A JSON object with many keys, which all have one value."""
    after_key = f'":{value.decode()},"'
    return ('{"' + after_key.join(f"{n:x}" for n in range(times)) + '":').encode() + value + b"}"
