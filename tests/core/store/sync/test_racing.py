"""Many processes on several clones claim at once."""

from contextlib import nullcontext

import pytest

from tests.cli.racing import together
from tests.core.store.sync.fleet import settle
from tests.support import STRESS


@pytest.mark.parametrize("_again", range(10 if STRESS else 1))
@pytest.mark.parametrize("transport", ["bare", "daemon"] if STRESS else ["daemon"])
def test_sixteen_processes_on_four_clones_get_five_tasks_and_eleven_nulls(fleet, transport, _again):
    with fleet.daemon() if transport == "daemon" else nullcontext() as url:
        clones = [fleet.clone(f"m{number}", url) for number in range(4)]
        answers = together([(clones[n % 4], "next", "--as", f"agent{n}") for n in range(16)])
        won = {a["id"]: (f"agent{n}", f"m{n % 4}") for n, a in enumerate(answers) if a}
        assert (len(won), answers.count(None)) == (5, 11)
        settle(*clones)
    for board in (fleet.board, clones[0].board):
        assert {key: (t["assignee"], t["machine"]) for key, t in board.items()} == won
        assert not any(task.get("comments") for task in board.values())
