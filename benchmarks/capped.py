"""What one run of a program costs, with its address space capped."""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.failure import last_line, require
from benchmarks.sandbox import Command, Sandbox

MEGABYTES = 700
LAUNCHER = ("sh", "-c", f'ulimit -v {MEGABYTES * 1024} && exec "$@"', "sh")

# A child's peak memory starts at its parent's, so the parent has to be a small process.
_PARENT = """
import json, resource, subprocess, sys, time
with open(sys.argv[1], "rb") as stdin, open(sys.argv[2], "wb") as output:
    started = time.perf_counter()
    status = subprocess.call(sys.argv[3:], stdin=stdin, stdout=output, stderr=output)
    wall = time.perf_counter() - started
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([status, wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of resident memory."""


def run(
    box: Sandbox, python: Path, command: Command, cwd: Path, says: str, stdin: bytes = b""
) -> Cost:
    """Run a command that must answer or refuse, with `says` in its output."""
    given, written = box.root / "stdin", box.root / "output"
    given.write_bytes(stdin)
    parent = box.run([python, "-S", "-c", _PARENT, given, written, *LAUNCHER, *command], cwd)
    status, *cost = json.loads(parent.output)
    output = written.read_text(errors="replace")
    answered = status in (0, 1) and "Traceback" not in output
    require(answered, f"exit status {status}: {last_line(output)}")
    require(says in output, f"it did not say {says!r}")
    return Cost(*cost)
