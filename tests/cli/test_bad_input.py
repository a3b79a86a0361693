import json
import os
import subprocess
import sys
import tempfile

import pytest

from tests.support import Scratch, task

INVALID = "validation_failed"


@pytest.fixture(autouse=True)
def board(scratch):
    scratch.write(task("t1"), task("t2"))


@pytest.mark.parametrize(
    ("arguments", "stdin", "kind", "named"),
    [
        ("close nope", "", "not_found", "nope"),
        ("show t", "", INVALID, "t1, t2"),
        ("update t1 --status finished", "", INVALID, "finished"),
        ("list --status finished", "", INVALID, "finished"),
        ("create Title -p 9", "", INVALID, "priority"),
        ("ready --priority-max 9", "", INVALID, "priority"),
        ("create", "", INVALID, "title"),
        ("create --json-input", '{"title": "x", "priorty": 1}', INVALID, "priorty"),
        ("create --json-input", '{"title": ', INVALID, "broken JSON"),
        ("create --json-input", "[]", INVALID, "object"),
        ("update --json-input", '{"id": 1, "title": "x"}', INVALID, "id must be text"),
        ("close --json-input", '{"id": "t1", "title": "x"}', INVALID, "title"),
        ("config:set staleMinuts 5", "", INVALID, "staleMinuts"),
        ("config:set staleMinutes soon", "", INVALID, "soon"),
        ("config:get nothing", "", "not_found", "nothing"),
        ("import absent.jsonl", "", "not_found", "absent.jsonl"),
        ("export -o .openagents/tasks.jsonl", "", INVALID, "board's files"),
    ],
)
def test_a_refusal_names_its_cause(scratch, arguments, stdin, kind, named):
    error = scratch.refused(*arguments.split(), stdin=stdin)
    assert error["error"] == kind
    assert named in error["reason"]


@pytest.mark.parametrize(
    "arguments", ["list --colour", "redy", "close", "update t1", "todo read", "stale --days nan"]
)
def test_wrong_usage_exits_2(scratch, arguments):
    assert scratch.refused(*arguments.split(), status=2)["check"] == "usage"


def test_without_json_an_error_goes_to_stderr(scratch):
    done = scratch.run("show", "nope")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: There is no task 'nope'.\n")


def test_no_project_is_an_error_and_none_is_made(scratch, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    assert scratch.refused("ready", cwd=empty)["check"] == "project"
    assert scratch.refused("create", "x", cwd=empty)["check"] == "project"
    assert scratch.refused("init", "--merge-driver", cwd=empty)["check"] == "NotARepository"
    assert list(empty.iterdir()) == []


def test_export_does_not_replace_a_named_pipe(scratch):
    os.mkfifo(pipe := scratch.root / "pipe")
    assert scratch.refused("export", "-o", pipe)["check"] == "output"
    assert pipe.is_fifo()


# Root ignores modes. Another user may be unable to read the program, so root first loads what
# a change and an error need.
UNPRIVILEGED = """
import os, sys
from oa_tui.cli import root
root.run(["create", "Warm up", "--dir", sys.argv[1]], None)
root.run(["show", "no-such-task", "--json", "--dir", sys.argv[1]], None)
if os.getuid() == 0:
    os.setgid(65534)
    os.setuid(65534)
sys.exit(root.run(["create", "Refused", "--json", "--dir", sys.argv[2]], None))
"""


def test_a_read_only_folder_is_an_error(scratch):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        locked = Scratch.create(f"{folder}/shop").write(task("t1"))
        before = locked.data
        locked.project.folder.chmod(0o555)
        command = [sys.executable, "-c", UNPRIVILEGED, scratch.root, locked.root]
        done = subprocess.run(command, capture_output=True, text=True)
        locked.project.folder.chmod(0o755)
        assert (done.returncode, done.stderr, locked.data) == (1, "", before)
    error = json.loads(done.stdout.splitlines()[-1])
    assert error["error"] == "io_error"
    assert ".openagents" in error["reason"] and "Permission denied" in error["reason"]
