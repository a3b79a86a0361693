"""The server beside other servers, the dashboard and git."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.mcp.client import connected
from tests.support import Scratch, task
from tests.ui.driver import Driver


@pytest.fixture
def ui(agent, shop):
    with closing(Driver(shop.store("dev", person=True))) as driver:
        yield driver.sees("Receipts")


def test_two_servers_never_claim_the_same_task(agent, scratch, tmp_path_factory):
    scratch.write(*(task(f"t{n:02}") for n in range(60)))
    code = """
        const mine = []
        for (let next; (next = await tasks.claimNext()); mine.push(next.id))
          await tasks.close(next.id)
        return mine
    """
    with connected(tmp_path_factory.mktemp("rival")) as rival, ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda each: each.run(code), [agent, rival.visit(scratch.root)])
    assert sorted(first + second) == list(scratch.tasks)


def test_calls_at_the_same_time_to_one_server_keep_their_own_sessions(agent, scratch):
    scratch.write(*(task(f"t{n}") for n in range(4)))
    with ThreadPoolExecutor() as pool:
        claims = pool.map(lambda s: agent.run("return tasks.claimNext()", session=s), "abcd")
        assert [scratch.tasks[claim["id"]]["session"] for claim in list(claims)] == list("abcd")


def test_changes_show_on_an_open_dashboard(agent, ui):
    agent.run("await tasks.create({ description: 'Gift cards' })")
    ui.sees("Gift cards")
    agent.run("await todos.write([{ content: 'Count stock', status: 'in_progress' }])", session="s")
    ui.sees("Count stock")


def test_a_pulled_commit_survives_edits_from_the_dashboard_and_the_server(
    agent, shop, ui, tmp_path
):
    shop.commit()
    assert "m.2" in agent.ids("tasks.list({ ready: true })")
    shop.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Scratch(tmp_path / "clone")
    theirs = clone.tasks | {"m.2": task("m.2", status="closed"), "new": task("new", "Pulled in")}
    clone.write(*theirs.values()).commit()
    ui.select("launch")

    shop.git("pull", "-q", "--ff-only", str(clone.root), "main")
    agent.run("await tasks.update('launch', { description: 'Tell everyone' })")
    ui.press("0").sees("Pulled in").sees("Tell everyone")

    launch = shop.tasks["launch"]
    assert (launch["title"], launch["priority"]) == ("Tell everyone", 0)
    assert shop.tasks == theirs | {"launch": launch}
