import json
import subprocess
import threading

from tests.support import OA, items, task


def test_sessions_and_status_show_progress(scratch):
    scratch.write(task("t1"), task("t2", status="in_progress", assignee="dev"))
    scratch.write_session("s1", items("completed", "in_progress", "pending"))
    [found] = scratch.oa("sessions")
    assert [found[key] for key in ("sessionId", "completed", "total")] == ["s1", 1, 3]
    assert found["current"] == "Step 2"
    assert scratch.run("status").stdout == "1 ready · 1 active · claude 1/3\n"


def test_watch_prints_changes_from_anyone_and_ends_with_its_reader(scratch):
    scratch.write(task("t1"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([OA, "watch"], cwd=scratch.root, **pipes) as watcher:
        (limit := threading.Timer(60, watcher.kill)).start()
        try:
            assert watcher.stderr.readline().startswith(b"Watching")
            scratch.write(task("t1", priority=0))
            event = json.loads(watcher.stdout.readline())
            assert (event["type"], event["after"]) == ("task.updated", {"priority": 0})
            scratch.write_session("s1", items("pending"))
            event = json.loads(watcher.stdout.readline())
            assert event == {"type": "todo.updated", "sessionId": "s1", "todos": items("pending")}
            watcher.stdout.close()
            assert (watcher.wait(), watcher.stderr.read()) == (0, b"")
        finally:
            limit.cancel()
            watcher.kill()
