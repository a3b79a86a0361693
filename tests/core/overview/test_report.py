from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from oa_tui.core.base import clock
from oa_tui.core.overview import report, report_text
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks
from oa_tui.core.workers.proposals import submitting
from tests.core.plans.reading import bring
from tests.support import items, task


def ago(hours):
    return clock.iso(clock.now() - timedelta(hours=hours))


def markdown(scratch):
    found = report.gather(take_snapshot(scratch.store().reader), clock.since("1d", clock.now()))
    return report_text.markdown(found)


@pytest.fixture
def day(scratch):
    said = [
        {"id": "1", "text": "Old news", "author": "aux", "createdAt": ago(30)},
        {"id": "2", "text": "Use the\nnew key", "author": "aux", "createdAt": ago(2)},
    ]
    scratch.write(
        task(
            "done", "Till", status="closed", closedAt=ago(3), closeReason="Adds up", assignee="aux"
        ),
        task("old", "Sign", status="closed", closedAt=ago(30), updatedAt=ago(1)),
        task("wont", "Fax", status="closed", closedAt=ago(3), resolution="wont_do"),
        task("run", "Door", status="in_progress", assignee="claude", session="s1"),
        task("held", "Roof", status="blocked", blockedReason="Rain"),
        task("wait", "Bell", blocks=["run"], comments=said),
        task("rev", "Mat", status="commit_pending", assignee="codex", review={"result": "Laid"}),
        task("job", "Lamp", status="in_progress", assignee="bot"),
        task("later", "Path", blocks=["wait"]),
        task("box", "Yard"),
        task("box.1", "Gate"),
    )
    scratch.write_session("s1", items("completed", "in_progress", "cancelled", "pending"))
    work = {"capability": "execute", "task_id": "job", "summary": "Wired"}
    submitting.submit(scratch.store("bot"), work)
    return scratch


def test_a_report_tells_of_the_day(day):
    heading, _, body = day.run("report").stdout.partition("\n")
    assert heading.startswith("# shop since ")
    assert [line for line in body.splitlines() if line] == [
        "## Done (1)",
        "- **Till** (done, aux): Adds up",
        "## In progress (1)",
        "- **Door** (run, claude, 1/3 steps)",
        "  - [x] Step 1",
        "  - [ ] Step 2 (in progress)",
        "  - [ ] Step 4",
        "## Blocked (2)",
        "- **Roof** (held): Rain",
        '- **Bell** (wait): waits on run "Door"',
        "## New comments (1)",
        "- **Bell** (wait, aux): Use the new key",
        "## Waiting for review (2)",
        "- **Mat** (rev, codex): Laid",
        "- **Lamp** (job, bot): Wired",
        "## Next up (1)",
        "- **Gate** (box.1)",
    ]


def test_json_has_every_section_with_whole_texts(day):
    found = day.oa("report", "--since", "2d")
    assert [entry["id"] for entry in found["done"]] == ["old", "done"]
    assert [entry["text"] for entry in found["comments"]] == ["Old news", "Use the\nnew key"]
    assert found["inProgress"][0]["steps"][1] == {"content": "Step 2", "status": "in_progress"}


def test_a_stale_claim_says_why_it_is_stale(scratch):
    scratch.write(
        task("gone", "Door", status="in_progress", assignee="claude", session="s1"),
        task("mute", "Roof", status="in_progress", assignee="aux", startedAt=ago(3)),
        task("busy", "Bell", status="in_progress", assignee="codex", startedAt=ago(0)),
    )
    scratch.write_session("s1", [], state="ended")
    assert {entry["id"]: entry["text"] for entry in scratch.oa("report")["inProgress"]} == {
        "gone": "the session of claude has ended",
        "mute": "no sign of aux for 3h",
        "busy": None,
    }


def test_list_and_log_take_since(day):
    day.store("aux").apply(tasks.comment, "held", "Dry now")
    assert [each["id"] for each in day.oa("list", "--since", "2h", "--limit", "1")] == ["held"]
    assert [each["id"] for each in day.oa("list", "--since", "2h")] == ["held", "old"]
    old = '{"ts":"2020-01-01T00:00:00Z","event":"task.updated","desc":"touched"}\n'
    day.project.ledger.write_text(old + day.project.ledger.read_text())
    assert len(day.oa("log")) == len(day.oa("log", "--since", "1h")) + 1
    assert day.run("log", "held", "--since", "1h").stdout.endswith("commented: Dry now\n")
    assert "'soon' is not" in day.refused("report", "--since", "soon", status=2)["reason"]


def test_work_that_a_plan_had_finished_was_not_done_today(scratch):
    bring(scratch, "- [x] Till\n")
    assert markdown(scratch).endswith("\nNothing to report.\n")


@pytest.mark.parametrize(
    "title", ["*a* _b_ c_d_ `e`", "[x](y) ![z](w) <b>", "~~s~~ &amp; \\", "\x1b[31m # red **"]
)
def test_a_title_stays_text(scratch, title):
    scratch.write(task("a", title))
    *_, inline = (t for t in MarkdownIt().parse(markdown(scratch)) if t.type == "inline")
    assert {part.type for part in inline.children} == {"text", "strong_open", "strong_close"}
    assert "".join(part.content for part in inline.children) == title.replace("\x1b", "␛") + " (a)"


def test_a_long_section_is_cut_and_counted(scratch):
    scratch.write(*(task(f"t{n}", status="blocked") for n in range(14)))
    assert "## Blocked (14)" in markdown(scratch) and "- and 4 more" in markdown(scratch)


NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "hours"), [("90m", 1.5), ("2H", 2), ("1.5d", 36), ("1w", 168), ("2026-03-09", 36)]
)
def test_since_is_a_length_or_a_time(text, hours):
    assert NOON - clock.since(text, NOON) == timedelta(hours=hours)


def test_today_and_yesterday_begin_at_local_midnight():
    today, yesterday = (clock.since(word, NOON).astimezone() for word in ("today", "yesterday"))
    assert (today.hour, today.date()) == (0, NOON.astimezone().date())
    assert today.date() - yesterday.date() == timedelta(days=1)


@pytest.mark.parametrize("text", ["", "3", "-1d", "1mo", "9" * 400 + "w", "01/02/2026"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="such as"):
        clock.since(text, NOON)
