"""The index saves work, and changes no answer."""

import json
import os
import shutil
from contextlib import ExitStack, suppress
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.overview import events, findings
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.storage import index, tasklines
from oa_tui.core.store.commands import removal, tasks
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.queries import columns, selection
from oa_tui.core.tasks.rules import ready
from oa_tui.ui.kit.state.scene import prepare
from oa_tui.ui.settings import Settings
from tests.core.boards import fresh_project
from tests.core.tasks.test_board import IDS, TASKS
from tests.support import STRESS, Scratch, line, task
from tests.ui.driver import Driver

NEVER = float("inf")


def indexing_from(size):
    return mock.patch.object(index, "SMALLEST", size)


def answers(snapshot):
    """What the index holds comes first, before a walk through all tasks could have filled it in."""
    board = snapshot.board
    kinds = (board.unfinished, board.closed, board.held, board.blocked_in_a_session)
    return {
        "columns": columns.of(board),
        "findings": findings.find(snapshot),
        "ready": list(ready.ready(board)),
        "next": selection.pick_next(board, Actor("new"), selection.Filter()),
        "kinds": [list(kind) for kind in kinds],
        "links": {key: (board.children(key), board.dependents(key)) for key in board.tasks},
        "texts": [board.text_of(key) for key in board.tasks],
        "tasks": list(board.tasks.items()),
    }


def index_files(scratch):
    return sorted(scratch.project.index_folder.glob("*.board"))


picks = st.integers(0, 30)
odd_lines = st.sampled_from(["", "{oops", "<<<<<<< HEAD", '{"id":"b","title":7}'])
same_size_edits = st.sampled_from(
    [
        (b'"priority":2', b'"priority":0'),
        (b'"priority":0', b'"priority":1'),
        (b'"status":"open",', b'"status":"shut",'),
        (b'"status":"closed"', b'"status":  "open"'),
        (b'"id":"a"', b'"id":"d"'),
        (b'"id":"b"', b'"id":"c"'),
        (b'"title"', b'"titel"'),
    ]
)


class Edits(RuleBasedStateMachine):
    """oa, an editor and git take turns at one board, and the index is damaged now and then."""

    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.cleanup.enter_context(indexing_from(1))
        self.scratch = self.cleanup.enter_context(fresh_project())
        self.scratch.project.make_local()
        self.open_all_day = self.scratch.store()
        self.seen = None

    def teardown(self):
        self.cleanup.close()

    @initialize(records=st.lists(TASKS, min_size=1, max_size=7))
    def begin(self, records):
        self.commits = [self.scratch.write(*records).commit()]

    def apply(self, is_one_off, command, *arguments):
        with suppress(OaError):
            store = self.scratch.store() if is_one_off else self.open_all_day
            store.apply(command, *arguments)

    @rule(
        is_one_off=st.booleans(),
        command=st.sampled_from([tasks.start, tasks.close, tasks.reopen, removal.delete]),
        key=IDS,
    )
    def oa_moves(self, is_one_off, command, key):
        self.apply(is_one_off, command, key)

    @rule(is_one_off=st.booleans(), key=IDS, other=IDS, how=st.integers(0, 4))
    def oa_links(self, is_one_off, key, other, how):
        command = [
            (tasks.add_dependency, key, other),
            (tasks.remove_dependency, key, other),
            (tasks.update, key, {"parentId": other, "priority": 1}),
            (tasks.create, {"title": "New", "parentId": key}),
            (removal.archive_these, [key]),
        ][how]
        self.apply(is_one_off, *command)

    @rule(pick=picks, replaced=st.integers(0, 1), new=st.lists(TASKS | odd_lines, max_size=2))
    def editor_saves(self, pick, replaced, new):
        lines = self.scratch.data.decode().splitlines()
        at = pick % (len(lines) + 1)
        lines[at : at + replaced] = new
        self.scratch.write(*lines)

    @rule()
    def editor_reverses_the_lines_and_ends_them_in_crlf(self):
        self.scratch.write_bytes(b"\r\n".join(reversed(self.scratch.data.splitlines())))

    @rule(edit=same_size_edits)
    def editor_keeps_the_size_and_time(self, edit):
        path = self.scratch.project.tasks
        before, data = path.stat(), path.read_bytes().replace(*edit, 1)
        with open(path, "r+b") as file:
            file.write(data)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert path.stat().st_size == before.st_size

    @rule()
    def git_commits(self):
        self.commits.append(self.scratch.commit())

    @rule(pick=picks)
    def git_resets(self, pick):
        self.scratch.git("reset", "-q", "--hard", self.commits[pick % len(self.commits)])

    @rule(pick=picks, how=st.sampled_from(["delete", "cut", "flip", "swap"]))
    def index_is_damaged(self, pick, how):
        files = index_files(self.scratch)
        contents = [path.read_bytes() for path in files]
        for path, data, another in zip(files, contents, contents[::-1], strict=True):
            at = pick * len(data) // 31
            if how == "delete":
                path.unlink()
            elif how == "cut":
                path.write_bytes(data[:at])
            elif how == "flip":
                path.write_bytes(
                    data[:at] + data[at + 1 : at + 2] + data[at : at + 1] + data[at + 2 :]
                )
            else:
                path.write_bytes(another)

    @invariant()
    def every_reader_agrees(self):
        project = self.scratch.project
        with indexing_from(NEVER):
            plain = take_snapshot(Reader(project))
        expected = answers(plain)
        for _cold_and_then_warm in range(2):
            assert answers(take_snapshot(Reader(project))) == expected
        followed = take_snapshot(self.open_all_day.reader)
        assert answers(followed) == expected
        if self.seen:
            was, now = self.seen[0].board.tasks, plain.board.tasks
            differing = {key for key in {*was, *now} if was.get(key) != now.get(key)}
            assert {event.id for event in events.between(self.seen[1], followed)} == differing
        self.seen = plain, followed


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=150 if STRESS else 10, stateful_step_count=20)


@pytest.fixture
def large(scratch):
    """2,000 tasks, of which every third is closed, every tenth waits and a few are nested."""
    records = [task(f"t{n:04}", status="open" if n % 3 else "closed") for n in range(2000)]
    for number in range(10, 2000, 10):
        records[number]["deps"] = [{"id": f"t{number - 5:04}", "type": "blocks"}]
        records[number + 1]["parentId"] = f"t{number + 2:04}"
    scratch.write(*records).project.make_local()
    return scratch


@pytest.fixture
def parses():
    """Counts the lines that are parsed one by one. A parse of the whole file fails the test."""

    def count(work):
        with (
            mock.patch.object(tasklines, "parse_line", wraps=tasklines.parse_line) as one,
            mock.patch(
                "oa_tui.core.storage.taskfile._parse_every_line", side_effect=AssertionError
            ),
        ):
            work()
        return one.call_count

    return count


def test_work_follows_what_is_asked_for(large, parses):
    large.store().board()

    def first_twenty():
        board = large.store().board()
        assert len(selection.Filter(limit=20).select(board, ready.ready(board))) == 20

    assert 20 <= parses(first_twenty) < 40
    # Each write leaves an index for the next command, even as it adds a link.
    assert parses(lambda: large.store("aux").apply(tasks.claim_next)) < 100
    assert parses(lambda: large.store().apply(tasks.close, "t0005")) < 100
    assert parses(lambda: large.store().apply(tasks.add_dependency, "t0007", "t0020")) < 100
    assert parses(lambda: large.store().apply(tasks.create, {"title": "New"})) < 100
    # Only the containers that the file has closed too early are read, to word their findings.
    assert parses(lambda: prepare(take_snapshot(Reader(large.project)), Settings())) < 150


def test_an_editors_change_costs_an_open_dashboard_only_its_own_lines(large, parses):
    large.store().apply(tasks.close, "t0005")
    reader = Reader(large.project)
    first = prepare(take_snapshot(reader), Settings())
    large.write_bytes(large.data.replace(b"Task t1000", b"Another title"))

    def follow():
        scene = prepare(take_snapshot(reader), Settings(), first)
        (event,) = events.between(first.snapshot, scene.snapshot)
        assert event.after.title == "Another title"

    assert parses(follow) < 100


def test_an_older_copy_of_the_file_costs_only_the_lines_that_it_lacks(large, parses):
    older = large.data
    large.store().apply(tasks.close, "t0005")
    reader = Reader(large.project)
    take_snapshot(reader)
    large.write_bytes(older)

    def follow():
        snapshot = take_snapshot(reader)
        assert snapshot.board.task("t0005").closed
        assert [notice.kind for notice in snapshot.notices] == ["board_behind"]

    assert parses(follow) < 100


def test_ids_of_any_characters_come_back_from_the_index(large, parses):
    odd = ["é-猫", "a\u2028b", "half\ud83d", 'q"\\', "two\nlines"]
    with open(large.project.tasks, "a") as file:
        for key in odd:
            file.write(json.dumps(task(key, "Odd", blocks=[f"{key}-gone"])) + "\n")
    cold = large.store().board()
    assert "é-猫" in cold.tasks

    def compare():
        warm = large.store().board()
        assert (list(warm.tasks), warm.links) == (list(cold.tasks), cold.links)

    assert parses(compare) < 20


def test_only_the_newest_versions_are_kept(large):
    large.store().board()
    (large.project.index_folder / "left-by-a-kill.tmp").write_text("half")
    for number in range(5):
        large.store().apply(tasks.create, {"title": f"New {number}"})
    assert len(index_files(large)) == 3
    assert not list(large.project.index_folder.glob("*.tmp"))


def test_git_does_not_see_the_index_even_in_a_local_folder_that_oa_did_not_make(large):
    (large.project.local / ".gitignore").unlink()
    large.commit()
    large.store().board()
    assert index_files(large) and large.git("status", "--porcelain") == ""


def test_a_read_only_dashboard_writes_no_index(large):
    ui = Driver(large.store("dev", person=True), read_only=True)
    try:
        ui.sees("Task t0001")
    finally:
        ui.close()
    assert not large.project.index_folder.exists()


@pytest.mark.parametrize("obstacle", ["file", "link"])
def test_an_index_that_cannot_be_written_stops_nothing(large, tmp_path, obstacle):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    if obstacle == "file":
        large.project.index_folder.write_text("mine")
    else:
        large.project.index_folder.symlink_to(elsewhere)
    done = large.run("next", "--as", "aux", "--json")
    assert (json.loads(done.stdout)["id"], done.stderr) == ("t0001", "")
    assert large.oa("show", "t0001")["task"]["assignee"] == "aux"
    assert not os.listdir(elsewhere)


def test_reading_makes_no_local_folder(large):
    shutil.rmtree(large.project.local)
    assert large.oa("ready", "--limit", "1")[0]["id"] == "t0001"
    assert not large.project.local.exists()


def test_an_index_that_came_from_elsewhere_is_not_believed(large, tmp_path, parses):
    large.store().board()
    copy = Scratch(shutil.copytree(large.root, tmp_path / "clone"))
    with pytest.raises(AssertionError):
        parses(copy.store().board)
    copy.store().board()
    assert parses(copy.store().board) < 5


def test_an_index_is_no_more_readable_than_the_board(large):
    large.project.tasks.chmod(0o600)
    large.store().board()
    assert [path.stat().st_mode & 0o777 for path in index_files(large)] == [0o600]


def test_an_index_that_other_code_made_is_not_used(large, parses):
    large.store().board()
    with mock.patch.object(index, "_code_checksum", return_value=7), pytest.raises(AssertionError):
        parses(large.store().board)


def test_a_change_to_the_rules_is_other_code(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "__file__", str(tmp_path / "storage/index.py"))
    (tmp_path / "tasks/rules").mkdir(parents=True)
    before = index._code_checksum.__wrapped__()
    (tmp_path / "tasks/rules/ready.py").write_text("changed")
    assert index._code_checksum.__wrapped__() != before


def test_an_archived_blocker_counts_though_the_task_file_is_the_same(large):
    large.write_bytes(large.data + line(task("late", priority=0, blocks=["old"])).encode() + b"\n")
    assert "late" in columns.of(large.store().board()).waiting
    large.project.archive.write_text(line(task("old", status="closed")) + "\n")
    assert columns.of(large.store().board()).ready[0] == "late"
