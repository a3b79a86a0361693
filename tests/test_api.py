import json
import queue
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from oa_tui import api
from tests.support import items, task

MANUAL = (Path(__file__).parents[1] / "docs" / "api.md").read_text()


def test_the_documented_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, names = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL), {}
    assert examples
    for example in examples:
        exec(example, names)


def test_every_public_name_is_documented():
    assert [name for name in api.__all__ if name not in MANUAL] == []


def test_no_interface_library_is_imported(scratch):
    script = "import sys, oa_tui.api as api; api.TaskService().create('x'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=scratch.root, text=True)
    assert not {"textual", "rich", "click", "mcp"} & set(loaded.split())


def test_threads_that_share_a_service_never_share_a_task(scratch):
    service = api.TaskService(scratch.write(*(task(f"t{n}") for n in range(5))).root)
    with ThreadPoolExecutor(8) as pool:
        claimed = list(pool.map(lambda _: service.claim_next(), range(8)))
    assert sorted(found.id for found in claimed if found) == list(scratch.tasks)


def test_a_service_sees_what_others_wrote_since(scratch):
    service = api.TaskService(scratch.write(task("t1"), task("t2")).root)
    service.load_all()
    scratch.write(task("t1", status="closed"), task("t2"), task("t9"))
    service.update("t2", estimated_minutes=5)
    assert [found.id for found in service.ready()] == ["t2", "t9"]
    assert scratch.tasks["t2"]["estimatedMinutes"] == 5


@pytest.mark.parametrize(
    "call",
    [
        lambda service: service.create("x", priorty=1),
        lambda service: service.create(None),
        lambda service: service.update("t1", priority=9),
        lambda service: service.close("nope"),
        lambda service: service.ready(api.Filter(status="finished")),
        lambda service: service.ready(api.Filter(limit=-1)),
    ],
)
def test_bad_input_raises_the_one_error(scratch, call):
    before = scratch.write(task("t1")).data
    with pytest.raises(api.OaError):
        call(api.TaskService(scratch.root))
    assert scratch.data == before


def test_a_damaged_line_is_a_warning(scratch):
    scratch.write(task("t1"), "{cut")
    with pytest.warns(api.OaWarning, match="line 2"):
        assert len(api.TaskService(scratch.root).load_all()) == 1


def test_without_a_project_load_is_none_and_tasks_are_an_error(tmp_path):
    assert api.ProjectService(tmp_path).load() is None
    with pytest.raises(api.OaError, match=r"No \.openagents"):
        api.TaskService(tmp_path).load_all()


def test_saving_settings_takes_either_spelling_and_keeps_other_keys(scratch):
    scratch.project.config.write_text('{"tool": {"x": null}}')
    api.ProjectService(scratch.root).save(api.ProjectConfig(allow_push=True, idPrefix="k"))
    stored = json.loads(scratch.project.config.read_text())
    assert stored == {"tool": {"x": None}, "allowPush": True, "idPrefix": "k"}


def test_a_list_that_was_read_can_be_written_back(scratch):
    scratch.write_session("s1", items("completed", "in_progress"))
    service = api.TodoService(scratch.root, session="s1")
    service.write([*service.read(), {"content": "More"}])
    assert scratch.statuses("s1") == ["completed", "in_progress", "pending"]


def test_a_subscription_outlives_a_failing_callback(scratch):
    heard, service = queue.Queue(), api.TaskService(scratch.root)

    def fail(event):
        heard.put(event.after.title)
        raise RuntimeError

    with pytest.warns(api.OaWarning), api.subscribe(fail, scratch.root):
        for title in ("One", "Two"):
            service.create(title)
            assert heard.get(timeout=60) == title


def test_a_program_may_end_with_a_subscription_open(scratch):
    script = "import time, oa_tui.api as api; api.subscribe(print); time.sleep(0.7)"
    done = subprocess.run([sys.executable, "-c", script], cwd=scratch.root, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
