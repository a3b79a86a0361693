"""Serves the stand-in for GitHub to the project in the working folder, for a benchmark.

It prints the variables that gh needs. For each line that it is then given, it prints how many
requests it has had.
"""

import json
import sys
from pathlib import Path

from tests.forges import server

if __name__ == "__main__":
    with server.serving(Path.cwd(), Path.home()) as running:
        print(json.dumps(server.variables(Path.home())), flush=True)
        for _ in sys.stdin:
            print(len(running.requests), flush=True)
