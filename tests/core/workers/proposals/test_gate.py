"""A registered worker proposes and waits, on every route."""

import json
import subprocess

import pytest

from oa_tui.api import ProjectService, TaskService, TodoService
from tests.core.workers.crew import eventually, refusal
from tests.mcp.client import connected
from tests.support import OA, items, line, task

GATED = ("permission_denied", "worker_must_propose")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("server"), "bot") as agent:
        yield agent


@pytest.fixture
def agent(server, crew):
    return server.visit(crew.root)


def is_gated(error):
    return (error["error"], error["check"]) == GATED and "oa propose" in error["remediation"]


@pytest.mark.parametrize(
    "command",
    [
        "next",
        "create --title New",
        "update a --status closed",
        "close a",
        "reopen z",
        "comment:add a --text Hi",
        "delete a",
        "archive --days 0",
        "start a",
        "complete a",
        "import more.jsonl",
        "config:set allowPush true",
        "workers add friend",
    ],
)
def test_the_command_line_is_gated(crew, command):
    scratch = crew.scratch
    scratch.write(task("a"), task("z", status="closed", closedAt="2025-01-02T00:00:00Z"))
    (crew.root / "more.jsonl").write_text(line(task("b")) + "\n")
    head = scratch.commit()
    assert is_gated(scratch.refused(*command.split(), "--as", "bot"))
    assert scratch.git("status", "--short") == ""
    assert scratch.git("branch", "--format=%(objectname)") == head


def test_a_running_worker_is_gated_under_any_name(crew, monkeypatch):
    proposal = crew.propose(to_stage="closed")
    monkeypatch.setenv("OA_WORKER", "bot")
    assert is_gated(crew.scratch.refused("close", "a", "--as", "dev"))
    assert crew.scratch.refused("approve", proposal.id, "--as", "dev")["check"] == "person_decides"


def test_the_api_is_gated(crew):
    service = TaskService(crew.root, actor="bot")
    assert is_gated(refusal(service.update, "a", status="closed"))
    assert is_gated(refusal(service.claim_next))


def test_the_api_knows_a_running_worker(crew, monkeypatch):
    monkeypatch.setenv("OA_WORKER", "bot")
    assert is_gated(refusal(TaskService(crew.root).close, "a"))
    settings = ProjectService(crew.root)
    assert is_gated(refusal(settings.save, settings.load().model_copy(update={"allow_push": True})))


@pytest.mark.parametrize(
    "call", ["claimNext()", "close('a')", "update('a', {priority: 0})", "delete('a')", "start('a')"]
)
def test_mcp_is_gated(agent, call):
    assert is_gated(agent.fails(f"await tasks.{call}"))


def test_a_broken_manifest_still_gates(crew):
    crew.register(limits="none")
    assert is_gated(refusal(TaskService(crew.root, actor="bot").close, "a"))


def test_its_own_todos_and_other_agents_need_no_approval(crew):
    TodoService(crew.root, session="s", actor="bot").write(items("in_progress"))
    assert crew.scratch.statuses("s") == ["in_progress"]
    assert TaskService(crew.root, actor="claude").close("a").closed


@pytest.mark.parametrize("verb", ["approve", "reject"])
@pytest.mark.parametrize(("proposer", "decider"), [("bot", "bot"), ("x", "bot"), ("x", "x")])
def test_neither_a_worker_nor_the_proposer_decides(crew, verb, proposer, decider):
    proposal = crew.propose(by=proposer, to_stage="closed")
    assert crew.scratch.refused(verb, proposal.id, "--as", decider)["check"] == "person_decides"


def test_mcp_has_no_way_to_decide(agent):
    assert agent.run("return Object.keys(proposals).sort()") == ["list", "propose", "wait"]


def test_mcp_validates_proposes_and_reads_the_feedback(agent, crew):
    assert agent.run("return (await tasks.validate('a', 'closed')).result") == "pass"
    move = {"capability": "propose_move", "task_id": "a", "to_stage": "closed"}
    made = agent.run(f"return proposals.propose({json.dumps(move)})")["id"]
    assert agent.run(f"return proposals.wait('{made}', 0.2)")["status"] == "pending"
    crew.reject("Add a test")
    seen = agent.run(f"return proposals.wait('{made}')")
    assert (seen["status"], seen["feedback"]) == ("rejected", "Add a test")


@pytest.mark.parametrize(
    ("decision", "expected"),
    [(["approve"], ("approved", None)), (["reject", "--reason", "Later"], ("rejected", "Later"))],
)
def test_the_command_line_waits_for_the_decision(crew, decision, expected):
    command = [OA, "propose", "--json-input", "--wait", "--timeout", "90", "--as", "bot"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=crew.root, **pipes) as worker:
        worker.stdin.write(b'{"capability": "propose_move", "task_id": "a", "to_stage": "closed"}')
        worker.stdin.close()
        crew.scratch.oa(*decision, eventually(lambda: crew.pending)[0]["id"])
        seen = json.load(worker.stdout)
    assert (seen["status"], seen.get("feedback"), seen["decided_by"]) == (*expected, "dev")


def test_a_wait_that_runs_out_is_a_timeout(crew):
    made = crew.propose(to_stage="closed").id
    error = crew.scratch.refused("proposals", made, "--wait", "--timeout", "0")
    assert (error["error"], error["id"]) == ("timeout", made)
