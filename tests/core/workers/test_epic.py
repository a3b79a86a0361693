"""An epic through all six types of worker, each a real process, under the real `oa work`."""

import json

from oa_tui.core.workers.proposals import decisions
from tests.core.workers.crew import Crew, eventually
from tests.support import task

PLAN = """
card = request['package']['card']
if card['type'] == 'epic':
    answer = {'subtasks': [{'title': 'Prices', 'acceptance_criteria': 'In cents'}, 'Receipt']}
else:
    answer = {'steps': ['Write ' + card['title']]}"""
VALIDATE = """
is_done = request['action'] == 'move_to_current' or Path('shop.txt').read_text() != 'base\\n'
answer = {'result': 'pass' if is_done else 'fail'}"""
EXECUTE = """
learnt = [each['content'] for each in request['package']['context']['learnings']]
if request['task_id'] == 'e.1':
    Path('shop.txt').write_text('cents\\n' if request['feedback'] else 'euros\\n')
else:
    Path('receipt.txt').write_text(' / '.join([request['plan']['steps'][0]['action'], *learnt]))"""
MERGE = """
for name in request['conflicts']:
    lines = Path(name).read_text().splitlines(keepends=True)
    Path(name).write_text(''.join(line for line in lines if line[0] not in '<=>'))"""
LEARN = """
said = [entry['desc'] for entry in request['package']['ledger'] if 'rejected' in entry['event']]
answer = {'learnings': [text.rpartition(': ')[2] for text in said]}"""
SUMMARIZE = "answer = {'one_line': request['package']['card']['title'] + ' works'}"


def hire_the_team(crew):
    crew.hire_as("planner", "planning", plan=PLAN)
    crew.hire_as("checker", "validation", validate=VALIDATE)
    fields = {"capabilities": ["execute", "summarize"]}
    crew.hire("coder", fields=fields, execute=EXECUTE, summarize=SUMMARIZE)
    crew.hire_as("critic", "review", review="answer = {'result': 'approve'}")
    crew.hire_as("joiner", "integration", merge=MERGE)
    crew.hire_as("owl", "learning", document_learnings=LEARN)


def test_an_epic_passes_through_the_whole_team(scratch):
    (scratch.root / "shop.txt").write_text("base\n")
    scratch.write(task("e", "Checkout", type="epic")).commit()
    crew = Crew(scratch)
    crew.configure(testCommands=["! grep '<<<' shop.txt"], maxTasksPerRun=2)
    hire_the_team(crew)

    def waiting(*capabilities):
        """The first pending proposal, once exactly these wait."""
        eventually(lambda: [p["capability"] for p in crew.pending] == list(capabilities))
        return crew.pending[0]["id"]

    scratch.oa("work", "planner", "--once", "--yes")
    scratch.oa("approve", waiting("plan"))
    assert scratch.tasks["e.1"]["acceptanceCriteria"] == "In cents"

    with crew.working("coder") as runner:
        scratch.oa("approve", waiting("plan"))
        assert scratch.tasks["e.1"]["assignee"] == "coder"
        decisions.reject(crew.person, waiting("execute", "review"), "Prices are in cents")
        work = waiting("execute", "review")
        crew.commit_on_main("shop.txt", "taxes\n")
        assert "joiner will resolve" in scratch.run("approve", work, "--merge").stderr
        scratch.oa("approve", waiting("merge"))

        scratch.oa("approve", waiting("plan"))
        scratch.oa("approve", waiting("execute", "review"), "--merge")
        report = json.loads(runner.communicate(timeout=60)[0])

    assert (report["finished"], report["errors"]) == (["e.1", "e.2"], [])
    assert (scratch.root / "shop.txt").read_text() == "cents\ntaxes\n"
    assert (scratch.root / "receipt.txt").read_text() == "Write Receipt / Prices are in cents"
    assert [each["status"] for each in scratch.tasks.values()] == ["closed"] * 3
    decided = [p for p in crew.proposals if p.get("decided_by") == "dev"]
    assert [(p["task_id"], p["worker"], p["capability"], p["status"]) for p in decided] == [
        ("e", "planner", "plan", "approved"),
        ("e.1", "planner", "plan", "approved"),
        ("e.1", "coder", "execute", "rejected"),
        ("e.1", "coder", "execute", "approved"),
        ("e.1", "joiner", "merge", "approved"),
        ("e.2", "planner", "plan", "approved"),
        ("e.2", "coder", "execute", "approved"),
    ]
    assert {p["worker"] for p in crew.proposals if p not in decided} == {"checker", "critic"}
    assert [e["learner"] for e in scratch.ledger if e["event"] == "learned"] == ["owl"]
    changers = {e["user"] for e in scratch.ledger if e["event"].startswith("task.")}
    assert changers == {"dev"}
    lines = {
        proposal.task_id: line
        for proposal in decisions.inbox.everything(crew.person.reader)
        if proposal.status in ("pending", "approved") and (line := proposal.summary_line)
    }
    assert lines == {"e.1": "Prices works", "e.2": "Receipt works"}
    assert scratch.tasks["e.1"]["closeReason"] == "Prices works"
