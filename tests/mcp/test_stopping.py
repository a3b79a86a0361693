"""A script stops when no one waits for it any more."""

import time

from tests.mcp.client import connected

LOOP = "for (let n = 0; ; n++) await tasks.create({ description: `Task ${n}` })"
PATIENCE = 60
# Runs the server, and notes if it ends by itself. A client that has to kill it kills the shell too.
NOTING_THE_END = ("sh", "-c", '"$@"; echo $? > status', "sh")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_cancelled_script_makes_no_more_calls(agent, scratch):
    call = agent.begin(LOOP)
    wait_until(lambda: len(scratch.tasks) >= 3)

    call.cancel()
    for _ in range(3):  # The server reads in order, so it has the cancellation after these.
        agent.run("return 1")
    before = len(scratch.tasks)
    for _ in range(10):
        agent.run("return 1")

    assert len(scratch.tasks) <= before + 1  # One create may have been under way.


def test_a_cancellation_leaves_other_calls_running(agent, scratch):
    other = agent.begin("while (!(await tasks.search('Go')).length) {}; return 'went'")
    call = agent.begin(LOOP)
    wait_until(lambda: scratch.tasks)

    call.cancel()
    agent.run("await tasks.create({ description: 'Go' })")

    assert other.result(PATIENCE).content[0].text == '"went"'


def test_closing_the_client_stops_the_script_and_the_server(scratch, tmp_path):
    (home := tmp_path / "home").mkdir()
    with connected(home, launcher=NOTING_THE_END) as agent:
        agent.visit(scratch.root).begin("for (;;) {}")
        agent.begin(LOOP)
        wait_until(lambda: len(scratch.tasks) >= 3)

    assert (home / "status").read_text() == "0\n"
    assert {entry["task"] for entry in scratch.ledger} == set(scratch.tasks)
