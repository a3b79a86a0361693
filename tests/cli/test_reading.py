import pytest

from oa_tui.core.base import clock
from tests.support import line, task
from tests.wholeboards import each_board


def ids(found):
    return [record["id"] for record in found]


@pytest.fixture
def shop(scratch):
    note = {"id": "c1", "text": "Seen on Safari", "author": "aux"}
    return scratch.write(
        task("oa-done", status="closed", priority=0),
        task("oa-cart", "Cart total", type="bug", priority=1, labels=["web"], comments=[note]),
        task("oa-pay", priority=0, blocks=["oa-cart"], labels=["api"], design="One\nTwo"),
        task("oa-mail", status="in_progress", assignee="bot", updatedAt=clock.iso(clock.now())),
        task("oa-odd", status="parked", priority=4),
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("list", "pay cart mail odd done"),
        ("list --status Parked,closed", "odd done"),
        ("list --type bug --priority P1", "cart"),
        ("list --labels web,api --limit 1", "pay"),
        ("list --assignee bot", "mail"),
        ("ready", "cart mail"),
        ("ready --unassigned", "cart"),
        ("search SAFARI total", "cart"),
        ("search --query api", "pay"),
        ("stale --days 1", "pay cart odd"),
    ],
)
def test_a_question_gives_its_tasks_in_order(shop, arguments, expected):
    assert ids(shop.oa(*arguments.split())) == [f"oa-{name}" for name in expected.split()]
    assert not shop.project.local.exists()


def test_show_says_what_a_task_waits_on_and_blocks(shop):
    shown = shop.oa("show", "pay")
    assert (shown["ready"], shown["whyNotReady"]) == (False, "waits on oa-cart")
    assert ids(shown["blockedBy"]) == ["oa-cart"]
    assert ids(shop.oa("show", "--id", "cart")["blocking"]) == ["oa-pay"]
    assert "Design\n  One\n  Two" in shop.run("show", "pay").stdout


def test_stats_counts_columns_and_fields(shop):
    stats = shop.oa("stats")
    columns = [stats[key] for key in ("total", "ready", "inProgress", "waiting", "closed")]
    assert columns == [5, 1, 1, 2, 1]
    assert stats["byType"] == {"bug": 1, "task": 4}


def test_shared_options_work_before_the_command_and_from_a_subfolder(shop, tmp_path):
    (inner := shop.root / "src" / "deep").mkdir(parents=True)
    before = shop.run("--json", "--dir", shop.root, "ready", cwd=tmp_path)
    assert before.stdout == shop.run("ready", "--json", cwd=inner).stdout
    assert "oa-cart" in before.stdout


def test_a_cut_line_is_named_and_keeps_its_bytes_through_an_edit(scratch):
    cut = line(task("t3"))[:40]
    scratch.write(task("t1"), task("t2"), cut, task("t4"), task("t5"))
    scratch.oa("update", "t4", "-p", "0")
    done = scratch.run("list")
    assert [row.split("\t")[0] for row in done.stdout.splitlines()] == ["t4", "t1", "t2", "t5"]
    assert "line 3" in done.stderr
    assert scratch.data.split(b"\n")[2] == cut.encode()


@each_board()
def test_ready_matches_each_whole_board(scratch, name, use_board):
    expected = use_board(scratch)
    assert ids(scratch.oa("ready")) == expected
