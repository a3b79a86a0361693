"""Runs commands at the same moment, each in a process of its own."""

import json
import os
import sys
import tempfile
from importlib import import_module

from oa_tui.cli.index import SECTIONS
from oa_tui.main import main
from tests.core.processes import spawn


def together(commands):
    """The JSON results of commands `(scratch, *arguments)`, which must all succeed.

    They are forks that wait at a gate, so they meet more closely than programs that start up.
    """
    places = {name: place for section in SECTIONS.values() for name, place in section.items()}
    for _, name, *_ in commands:
        import_module(f"oa_tui.cli.commands.{places[name].partition(':')[0]}")
    gate, opener = os.pipe()
    waits = [spawn(lambda command=command: _run(gate, *command)) for command in commands]
    os.write(opener, bytes(len(commands)))
    os.close(gate)
    os.close(opener)
    outcomes = [wait() for wait in waits]
    assert all("result" in each and each["result"]["status"] == 0 for each in outcomes), outcomes
    return [json.loads(each["result"]["output"]) for each in outcomes]


def _run(gate, scratch, *arguments):
    os.chdir(scratch.root)
    sys.argv = ["oa", *arguments, "--json"]
    with tempfile.TemporaryFile("w+") as output:
        os.dup2(output.fileno(), 1)
        os.read(gate, 1)
        try:
            main()
        except SystemExit as leaving:
            output.seek(0)
            return {"status": leaving.code, "output": output.read()}
