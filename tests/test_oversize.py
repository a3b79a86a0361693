"""Oversize and malformed input gets its answer from the real program, under a cap on memory."""

import json

import pytest

from oa_tui.core.base.files import jsontext
from oa_tui.core.base.files.jsontext import MAX_OBJECTS
from oa_tui.core.storage import ledger
from tests import capped
from tests.capped import MB, many, members
from tests.support import line, task


def task_with(field, value):
    return b'{"id":"a","title":"Big","%s":%s}\n' % (field.encode(), value)


def list_with(scratch, big_line):
    scratch.write_bytes(big_line + line(task("b")).encode() + b"\n")
    done = capped.run(scratch, "list", "--json")
    return {task["id"]: task for task in json.loads(done.stdout)}, done.stderr.decode().splitlines()


@pytest.mark.parametrize(
    ("field", "unit", "times", "cause"),
    [
        ("deps", b"0", 800_000, "800,000 entries"),
        ("deps", b'"b"', 2_000_000, "2,000,000 entries"),
        ("deps", b'{"id":[],"type":0}', 150_000, "deps.0.id: should be"),
        ("labels", b"0", 4_000_000, "labels.0: should be"),
        ("commits", b"0", 4_000_000, "commits.0: should be"),
        ("comments", b"{}", 2_700_000, "limit of 320,000"),
        ("learnings", b'""', 2_700_000, "limit of 320,000"),
        ("unknown", b"[[[[]]]]", 900_000, "limit of 320,000"),
    ],
)
def test_a_line_with_a_huge_bad_list_is_one_warning(scratch, field, unit, times, cause):
    tasks, [warning] = list_with(scratch, task_with(field, many(unit, times)))
    assert list(tasks) == ["b"]
    assert "line 1" in warning and cause in warning


def test_the_fullest_line_that_we_could_write_opens_whole(scratch):
    smallest = b'{"id":"b","type":"blocks"}'
    times = (8 * MB - 100) // (len(smallest) + 1)
    tasks, warnings = list_with(scratch, task_with("deps", many(smallest, times)))
    assert (len(tasks["a"]["deps"]), warnings) == (times, [])


def test_a_huge_list_of_missing_dependencies_is_one_finding(scratch):
    scratch.write(task("a", deps=[f"{n:x}x" for n in range(300_000)]))
    [problem] = json.loads(capped.run(scratch, "doctor", "--json").stdout)["problems"]
    assert "299,997 more" in problem["message"]


def test_a_record_may_have_as_many_objects_as_the_limit():
    assert len(jsontext.loads_readable(many(b"{}", MAX_OBJECTS - 1))) == MAX_OBJECTS - 1
    assert jsontext.loads_readable(many(rb'"\\\"{["', MAX_OBJECTS))[0] == '\\"{['
    with pytest.raises(ValueError, match="320,001 entries"):
        jsontext.loads_readable(many(b"{}", MAX_OBJECTS))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (rb"\ud83d\uDE00", "😀"),
        (rb"\uD83D!\ude00", "\ufffd!\ufffd"),
        (rb"\ud83d\ud83d\ude00", "\ufffd😀"),
        (rb"\\ud83d\ude00", "\\ud83d\ufffd"),
        (rb"\ud7ff", "\ud7ff"),
    ],
)
def test_only_half_a_surrogate_pair_is_replaced(text, value):
    assert jsontext.loads_readable(b'"%s"' % text) == value


def proposal(capability, basis=b"{}", result=b"{}"):
    head = b'{"id":"p","task_id":"b","created_at":"2025-01-01T00:00:00Z"'
    return head + b',"capability":"%s","basis":%s,"result":%s}' % (capability, basis, result)


def wrong(field):
    return b'{"%s":%s}' % (field, many(b"0", 4_000_000))


TODOS, PROPOSAL = "local/todos/s.json", "local/proposals/p.json"
FILES = {
    "told": (TODOS, lambda: wrong(b"told"), "told.0"),
    "agent's list": (
        TODOS,
        lambda: b'{"agentTodos":%s}' % many(b'{"id":1,"content":""}', 300_000),
        "at most 10000",
    ),
    "test commands": ("project.json", lambda: wrong(b"testCommands"), "testCommands.0"),
    "wrong agents": ("agents.json", lambda: b'{"agents":%s}' % members(b"0", 800_000), "agents.0"),
    "many agents": ("agents.json", lambda: members(b"{}", 700_000), "limit of 320,000"),
    "permissions": ("agents.json", lambda: b'{"a":%s}' % wrong(b"permissions"), "permissions.0"),
    "basis": (PROPOSAL, lambda: proposal(b"plan", basis=members(b"null", 600_000)), "basis.0"),
    "risks": (
        PROPOSAL,
        lambda: proposal(b"plan", result=b'{"risks":%s}' % many(b"null", 1_500_000)),
        "risks.0",
    ),
    "unknown fields": (
        PROPOSAL,
        lambda: proposal(b"plan", result=members(b"0", 800_000)),
        "800,000 fields",
    ),
    "artifacts": (
        PROPOSAL,
        lambda: proposal(b"execute", result=b'{"artifacts":%s}' % many(b'"a"', 2_000_000)),
        "at most 320000",
    ),
}


@pytest.mark.parametrize(("name", "content", "cause"), FILES.values(), ids=FILES)
def test_a_file_with_a_huge_bad_list_is_reported(scratch, name, content, cause):
    path = scratch.write(task("b")).project.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content())
    done = capped.run(scratch, "doctor", "--json")
    assert path.name.encode() in done.stdout and cause.encode() in done.stdout, done.stdout[:500]


@pytest.mark.parametrize("field", [b"before", b"desc"])
def test_a_ledger_entry_with_a_huge_bad_list_is_passed_over(scratch, field):
    scratch.oa("create", "--title", "Kept")
    with open(scratch.project.ledger, "ab") as file:
        entry = b'{"ts":"2025-01-01T00:00:00Z","event":"x","%s":%s}\n'
        file.write(entry % (field, many(b"0", 3_000_000)))
    assert b"Kept" in capped.run(scratch, "log", "--json").stdout
    assert [entry.event for entry in ledger.newest_first(scratch.project.ledger)] == [
        "task.created"
    ]


@pytest.mark.parametrize(
    "command",
    [
        "todo write --session s",
        "create --json-input",
        "update b --json-input",
        "close b --json-input",
        "propose",
    ],
)
def test_thirty_megabytes_on_stdin_are_refused(scratch, command):
    before = scratch.write(task("b")).data
    done = capped.run(scratch, *command.split(), "--json", stdin=many(b"{}", 10 * MB))
    error = json.loads(done.stdout)
    assert (error["error"], error["limit_value"]) == ("resource_limit_exceeded", 8 * MB)
    assert scratch.data == before


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("todo write --session s", lambda: many(b"{}", 2_700_000), "limit of 320,000"),
        ("todo write --session s", lambda: many(b'{"content":"x"}', 300_000), "limit of 1,000"),
        ("create --json-input", lambda: wrong(b"labels"), "labels: expected text"),
        ("create --json-input", lambda: wrong(b"deps"), "limit of 320,000"),
        ("create --json-input", lambda: b'{"%s":0}' % (b"title" * MB), "is not a field"),
    ],
)
def test_bad_input_just_within_the_size_limit_is_refused(scratch, command, content, cause):
    done = capped.run(scratch, *command.split(), "--json", stdin=content())
    assert cause in json.loads(done.stdout)["reason"]


def test_long_input_within_the_limit_is_stored(scratch):
    fields = {"title": "Long", "description": "x" * 7 * MB}
    capped.run(scratch, "create", "--json-input", stdin=json.dumps(fields).encode())
    assert [len(task["description"]) for task in scratch.tasks.values()] == [7 * MB]


def test_import_takes_more_than_one_request_may_hold(scratch):
    scratch.write(*(task(name, description="x" * 5 * MB) for name in "ab"))
    backup = capped.run(scratch, "export").stdout
    capped.run(scratch.write(), "import", "-", stdin=backup)
    assert list(scratch.tasks) == ["a", "b"]


@pytest.mark.parametrize(
    ("head", "unit", "times"),
    [
        (b"", b"- [ ] a\n", 2_100_000),
        (b"", b"- [ ] a\n", 100_001),
        (b"", b"{cut\n", 3_000_000),
        (b"Title,Status\n", b"a,Done\n", 100_001),
        (b"[", b'{"title":"a"},', 3_000_000),
    ],
)
def test_a_plan_of_too_many_tasks_is_refused_with_the_limit(scratch, head, unit, times):
    done = capped.run(scratch, "import", "-", stdin=head + unit * times)
    assert b"00,000" in done.stderr and b"which is the limit" in done.stderr
    assert scratch.data == b""
