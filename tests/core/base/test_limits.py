"""Each stated limit: what is at it is taken, and what is far past it costs little memory."""

import json
import os
import subprocess
import sys

import pytest

from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks, todos
from oa_tui.core.store.reader import Reader
from tests.core.boards import parse, refusal
from tests.support import items, line, task

MB = 1024 * 1024
CAPPED = """
import resource, sys
from pathlib import Path
if sys.platform == "linux":  # macOS has no such cap.
    resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.project.paths import Project
from oa_tui.core.store.reader import Reader
print(*take_snapshot(Reader(Project(Path(sys.argv[1])))).problems, sep="\\n")
"""


def sized(size):
    return task("a", description="x" * (size - len(line(task("a")))))


def nested(depth):
    return '{"id":"a","title":"Deep","x":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def test_a_line_may_be_eight_megabytes():
    assert list(parse(sized(8 * MB)).tasks) == ["a"]
    file = parse(sized(8 * MB + 1), task("b"))
    assert list(file.tasks) == ["b"]
    assert "8 MB" in file.problems[0].message


def test_no_edit_takes_a_line_past_the_limit(scratch):
    store = scratch.write(task("a")).store()
    error = refusal(store, tasks.update, "a", {"description": "x" * 8 * MB})
    assert (error.error, error.details["limit_value"]) == ("resource_limit_exceeded", 8 * MB)


def test_json_may_be_a_hundred_deep(scratch):
    scratch.write(nested(100)).store().apply(tasks.close, "a")
    assert scratch.tasks["a"]["x"] == json.loads(nested(100))["x"]
    assert "limit of 100" in parse(nested(101)).problems[0].message


def test_brackets_in_text_are_not_depth():
    assert parse(task("a", description='\\"[{' * 500)).problems == ()


def test_a_list_may_have_a_thousand_todos(scratch):
    store = scratch.store()
    store.apply(todos.write, "s", items(*["pending"] * 1000))
    assert len(take_snapshot(Reader(scratch.project)).sessions["s"].todos) == 1000
    assert refusal(store, todos.add, "s", "One more").error == "resource_limit_exceeded"
    assert "1,000" in refusal(store, todos.write, "s", items(*["pending"] * 1001)).reason


def huge(path):
    path.touch()
    os.truncate(path, 256 * MB + 1)


def repeated(unit, times, start=b"", end=b""):
    return lambda path: path.write_bytes(start + unit * times + end)


TODOS = "local/todos/s.json"
PAST_A_LIMIT = {
    "a huge board": ("tasks.jsonl", huge, "256 MB"),
    "a huge archive": ("tasks-archive.jsonl", huge, "256 MB"),
    "huge settings": ("project.json", huge, "8 MB"),
    "a huge list": (TODOS, huge, "8 MB"),
    "a long line": ("tasks.jsonl", repeated(b"{},", 15 * MB, b"[", b"{}]\n"), "8 MB"),
    "endless blank lines": ("tasks.jsonl", repeated(b"\n", 50 * MB), "lines"),
    "a deep task": ("tasks.jsonl", repeated(b'{"a":', MB), "limit of 100"),
    "deep settings": ("agents.json", repeated(b"[", MB), "limit of 100"),
    "a deep list": (TODOS, repeated(b"[", MB), "limit of 100"),
    "one item too many": (TODOS, repeated(b'{"content":"x"},', 1000, b"[", b"{}]"), "1,000"),
    "millions of items": (TODOS, repeated(b'{"content":"x"},', 3 * MB, b"[", b"{}]"), "limit"),
}


@pytest.mark.parametrize(("name", "make", "cause"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(scratch, name, make, cause):
    scratch.project.todos.mkdir(parents=True)
    make(path := scratch.project.folder / name)
    command = [sys.executable, "-c", CAPPED, scratch.root]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    path.unlink()
    assert done.returncode == 0, done.stderr[-500:]
    assert done.stdout.startswith(name) and cause in done.stdout
