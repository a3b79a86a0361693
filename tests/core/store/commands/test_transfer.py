import json
import subprocess

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import removal, transfer
from tests.core.plans import reading
from tests.support import OA, Scratch, line, task
from tests.wholeboards import each_board


@pytest.fixture
def fresh(tmp_path):
    return Scratch.create(tmp_path / "fresh")


def bring(scratch, data, **options):
    return reading.bring(scratch, data, **options).to_json()


def test_an_export_restores_a_board_whole(scratch, fresh):
    learnt = [{"id": "lrn_1", "taskId": "a", "content": "Round last"}]
    scratch.write(
        task("a", "Café", learnings=learnt, mine={"k": None}),
        task("old", status="closed"),
        task("b", status="parked", blocks=["old"]),
    )
    scratch.store().apply(removal.archive, 0)
    scratch.project.config.write_text('{"projectId": "other", "tool": {"x": 1}}')
    scratch.project.agents.write_text('{"wipLimit": 2}')
    backup = scratch.root / "backup.json"
    assert scratch.oa("export", "-o", backup) == {"path": str(backup), "tasks": 2}
    assert fresh.oa("import", backup)["imported"] == ["a", "b"]
    assert fresh.data == scratch.data
    assert fresh.project.archive.read_bytes() == scratch.project.archive.read_bytes()
    assert fresh.oa("export") == json.loads(backup.read_text())
    assert bring(fresh, backup.read_bytes())["imported"] == []
    assert fresh.project.archive.read_bytes() == scratch.project.archive.read_bytes()


@each_board("large")
def test_a_large_board_survives_the_round_trip(scratch, fresh, name, use_board):
    use_board(scratch)
    bring(fresh, scratch.store().dry_run(transfer.export))
    assert fresh.tasks == scratch.tasks


def test_a_task_that_differs_is_replaced_only_on_request(scratch, fresh):
    backup = scratch.write(task("a", "Theirs")).store().dry_run(transfer.export)
    report = bring(fresh.write(task("a", "Ours")), backup)
    assert report["skipped"] == ["a"] and "--overwrite" in report["unmapped"][0]
    assert fresh.tasks["a"]["title"] == "Ours"
    bring(fresh, backup, overwrite=True)
    assert fresh.tasks["a"]["title"] == "Theirs"


def test_another_boards_task_file_is_taken_as_it_is(fresh):
    data = f"{line(task('a', type='bug'))}\n{line(task('b', blocks=['a']))}\n".encode()
    assert bring(fresh, data)["unmapped"] == []
    assert fresh.data == data


def test_missing_links_are_reported(fresh):
    links = [{"depends_on_id": "x"}, {"depends_on_id": "y", "type": "parent-child"}]
    report = bring(fresh, {"id": "oa-export", "title": "Export", "dependencies": links})
    assert report["unmapped"] == [
        "oa-export waits on x, which is missing",
        "oa-export belongs to y, which is missing",
    ]


def test_a_dry_run_from_a_pipe_changes_nothing(fresh):
    script = """"$0" import <(echo '{"id": "bd-1", "title": "Till"}') --dry-run --json"""
    done = subprocess.run(["bash", "-c", script, OA], cwd=fresh.root, capture_output=True)
    report = {"imported": ["bd-1"], "skipped": [], "unmapped": [], "dryRun": True}
    assert (json.loads(done.stdout), fresh.data) == (report, b"")


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"id,title\n1,Till\n",
        b'{"format": "oa-export", "version": 1, "tasks": [',
        {"format": "oa-export", "version": 2},
        {"format": "oa-export", "version": 1, "tasks": [task("a"), {"id": "b"}]},
        {"format": "oa-export", "version": 1, "tasks": [task("a")], "agents": {"wipLimit": 0}},
    ],
)
def test_a_bad_file_is_refused_whole(fresh, data):
    with pytest.raises(OaError):
        bring(fresh, data)
    assert fresh.data == b"" and not fresh.project.agents.exists()
