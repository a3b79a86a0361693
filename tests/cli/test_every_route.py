"""No route gets round a rule, and no id is guessed or given twice."""

import pytest

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.overview import stale
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import removal, tasks, undo
from tests.core.boards import refusal
from tests.support import items, line, task

LATER = "2025-02-01T00:00:00.000Z"


@pytest.fixture
def passed_on(scratch):
    """`aux` held task a, and `bot` holds it now."""
    scratch.write(task("aa"), task("bb")).store("aux").apply(tasks.start, "aa")
    scratch.store().apply(tasks.release, "aa")
    scratch.store("bot").apply(tasks.start, "aa")
    return scratch


def test_a_former_holder_cannot_delete_what_another_holds(passed_on):
    assert passed_on.refused("delete", "aa", "--as", "aux")["check"] == "claim_lost"
    assert passed_on.oa("delete", "aa", "--as", "bot")["deleted"] == ["aa"]


@pytest.mark.parametrize("who", [["--as", "rival"], []])
def test_update_does_not_reopen_anothers_claim_but_release_does(passed_on, who):
    assert passed_on.refused("update", "aa", "--status", "open", *who)["check"] == "already_claimed"
    assert passed_on.oa("release", "aa", *who)["status"] == "open"


def test_a_holder_may_put_its_own_task_back_by_update(passed_on):
    assert passed_on.oa("update", "aa", "--status", "open", "--as", "bot")["status"] == "open"


def test_an_import_does_not_take_over_a_claim(passed_on):
    theirs = line(task("aa", status="in_progress", assignee="rival"))
    error = passed_on.refused("import", "-", "--overwrite", "--as", "rival", stdin=theirs)
    assert error["check"] == "already_claimed"


def merge_into(scratch, *incoming, output="--current"):
    (scratch.root / "base").write_bytes(scratch.data)
    (scratch.root / "theirs").write_text("".join(line(record) + "\n" for record in incoming))
    live = scratch.project.tasks
    ours = ["--current", live] if output == "--current" else ["--current=base", "--output", live]
    return ["merge", "--base=base", "--incoming=theirs", *ours]


@pytest.mark.parametrize("output", ["--current", "--output"])
def test_a_merge_into_the_live_board_meets_the_rules_and_is_logged(passed_on, output):
    held = passed_on.tasks["aa"]
    closing = merge_into(passed_on, held | {"status": "closed"}, task("bb"), output=output)
    assert passed_on.refused(*closing, "--as", "aux")["check"] == "claim_lost"
    passed_on.project.workers.mkdir()
    (passed_on.project.workers / "scribe.manifest.yaml").write_text("{}")
    assert passed_on.refused(*closing, "--as", "scribe")["check"] == "worker_must_propose"
    passed_on.oa(*merge_into(passed_on, held, task("cc", type="spike"), output=output))
    assert list(passed_on.tasks) == ["aa", "cc"]
    assert {entry["event"] for entry in passed_on.ledger[-2:]} == {"task.created", "task.deleted"}


def test_deleting_twice_does_not_reach_a_longer_id(scratch):
    scratch.write(task("sh-1"), task("sh-12"), task("oa-ab"), task("oa-abc"))
    for key in ("sh-1", "oa-ab"):
        scratch.oa("delete", key)
        assert "no longer" in scratch.refused("delete", key)["reason"]


def test_ids_that_the_first_release_deleted_are_not_guessed_either(scratch):
    scratch.write(task("oa-abc"), task("p")).project.local.mkdir()
    gone = ({"ts": LATER, "event": "task.deleted", "before": task(k)} for k in ("oa-ab", "p.1"))
    scratch.project.ledger.write_text("".join(line(entry) + "\n" for entry in gone))
    assert scratch.refused("close", "oa-ab")["error"] == "not_found"
    assert scratch.oa("create", "Child", "--parent", "p")["id"] == "p.2"
    scratch.project.ledger.unlink()
    assert scratch.refused("close", "oa-ab")["error"] == "not_found"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("91f", "oa-91f147"),
        ("F14", "oa-91f147"),
        ("8200", "oa-820036"),
        ("sh-12", "sh-12"),
        ("12", "sh-12"),
        ("m.10", "m.10"),
        ("sh-1", None),
        ("h-1", None),
        ("m.1", None),
        ("job5", None),
        ("75", None),
        ("f", None),
    ],
)
def test_a_part_of_an_id_names_a_task_to_change_only_if_it_is_no_guess(scratch, text, meant):
    keys = ("oa-91f147", "oa-820036", "sh-12", "m.10", "job575")
    store = scratch.write(*map(task, keys)).store()
    if meant:
        assert store.resolve(text, to_change=True) == meant
    else:
        with pytest.raises(OaError):
            store.resolve(text, to_change=True)


def test_one_character_may_still_name_a_task_to_read(scratch):
    assert scratch.write(task("oa-91f147")).oa("show", "f")["task"]["id"] == "oa-91f147"


@pytest.mark.parametrize("way", ["delete", "undo", "editor"])
def test_a_childs_number_is_not_given_again(scratch, way):
    store = scratch.write(task("p")).store("dev", person=True)
    first = store.apply(tasks.create, {"title": "First", "parentId": "p"}).id
    if way == "delete":
        store.apply(removal.delete, first)
    elif way == "undo":
        store.apply(undo.undo)
    else:
        store.apply(tasks.comment, "p", "Later")
        scratch.write_bytes(scratch.data.splitlines(keepends=True)[0])
    assert store.apply(tasks.create, {"title": "Second", "parentId": "p"}).id == "p.2"
    assert refusal(store, tasks.close, first).error == "not_found"


def test_replacing_notes_warns_of_what_went_and_appending_keeps_both(scratch):
    scratch.write(task("aa"))
    assert scratch.run("update", "aa", "--notes", "Use the queue").stderr == ""
    assert '"Use the queue"' in scratch.run("update", "aa", "--notes", "Try Redis").stderr
    done = scratch.run("update", "aa", "--append-notes", "Or Postgres")
    assert (done.stderr, scratch.tasks["aa"]["notes"]) == ("", "Try Redis\nOr Postgres")


@pytest.mark.parametrize("command", [["reopen"], ["update", "--status", "blocked"]])
def test_a_result_stays_as_history_when_its_task_is_reopened(scratch, command):
    scratch.write(task("aa", status="closed", closeReason="Fixed the redirect")).oa(*command, "aa")
    assert "Fixed the redirect" in scratch.run("show", "aa").stdout
    assert "closeReason" not in scratch.tasks["aa"]


@pytest.mark.parametrize("ahead", ["updatedAt", "startedAt", "session"])
def test_a_date_in_the_future_is_no_sign_of_life(scratch, ahead):
    future = "2999-01-01T00:00:00.000Z"
    claim = {"status": "in_progress", "assignee": "aux", "session": "s1"}
    if ahead == "session":
        scratch.write(task("aa", **claim)).write_session("s1", items("pending"), updatedAt=future)
    else:
        scratch.write(task("aa", **claim, **{ahead: future}))
    assert [warning["task_id"] for warning in scratch.oa("doctor")["warnings"]] == ["aa"]


def test_a_new_claim_on_a_task_from_the_future_is_not_stale(scratch):
    store = scratch.write(task("aa", updatedAt="2999-01-01T00:00:00.000Z")).store("aux")
    store.apply(tasks.start, "aa")
    assert stale.silences(take_snapshot(store.reader), clock.now()) == {}
