"""Prints the lowest version that pyproject.toml allows of each dependency, for `make test-lowest`.

Each is an exact pin, so a bound that cannot be installed is an error. A resolver's own "lowest"
mode would take a later version and say nothing.
"""

import re
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def pins():
    for requirement in PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]:
        # The exact versions among the development tools are there for the snapshots.
        if "==" not in requirement.partition(";")[0]:
            yield re.sub(r">=([\w.]+)[^;]*", r"==\1", requirement, count=1)


if __name__ == "__main__":
    print(*pins(), sep="\n")
