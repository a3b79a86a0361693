"""The program started afresh, which most other tests spare themselves by forking."""

import pytest

from oa_tui.cli.index import SECTIONS
from tests import forking
from tests.support import OA, task

COMMAND_OF_MODULE = {
    place.partition(":")[0]: name
    for section in SECTIONS.values()
    for name, place in section.items()
}


@pytest.mark.parametrize("command", COMMAND_OF_MODULE.values(), ids=COMMAND_OF_MODULE)
def test_each_module_of_commands_loads_by_itself(scratch, command):
    done = forking.run_afresh([OA, command, "--help"], "", cwd=scratch.root)
    assert (done.returncode, done.stderr) == (0, "") and f"oa {command}" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status"), [("show a", 0), ("close b", 1), ("create --json-input", 1), ("--x", 2)]
)
def test_a_fork_answers_as_a_fresh_start_does(scratch, arguments, status):
    scratch.write(task("a", "Pay in 円"))
    forked = scratch.run(*arguments.split(), stdin='{"tïtle": 1}')
    fresh = forking.run_afresh(forked.args, '{"tïtle": 1}', cwd=scratch.root)
    assert vars(forked) == vars(fresh) and forked.returncode == status
