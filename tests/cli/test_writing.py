import json

from tests.support import line, task


def test_update_changes_several_tasks_as_one_change(scratch):
    scratch.write(task("t1", labels=["a", "b"]), task("t2"), task("t3"))
    flags = ("-p", "0", "--add-label", "c", "--remove-label", "a", "--add-dep", "t3:related")
    first, second = scratch.oa("update", "t1", "t2", *flags)
    assert (first["labels"], second["labels"]) == (["b", "c"], ["c"])
    assert (second["priority"], second["deps"]) == (0, [{"id": "t3", "type": "related"}])
    assert len({entry["change"] for entry in scratch.ledger}) == 1
    assert scratch.oa("update", "t1", "--remove-dep", "t3")["deps"] == []
    scratch.refused("update", "t1", "t3", "--add-dep", "t3")


def test_a_task_named_in_both_places_is_one_task(scratch):
    scratch.write(task("t1"))
    given = {"id": "t1", "title": "From JSON", "priority": 4}
    changed = scratch.oa("update", "t1", "-p", "1", "--json-input", stdin=given)
    assert (changed["title"], changed["priority"]) == ("From JSON", 1)


def test_an_edit_keeps_unknown_fields_and_other_lines(scratch):
    parked = line(task("t2", status="parked")).replace(",", ", ")
    scratch.write(task("t1", mine={"a": [1]}, labels=["x", "x"]), parked)
    scratch.oa("update", "t1", "-p", "0")
    assert (scratch.tasks["t1"]["mine"], scratch.tasks["t1"]["labels"]) == ({"a": [1]}, ["x", "x"])
    assert scratch.data.split(b"\n")[1] == parked.encode()


def test_huge_and_unusual_text_survives_an_edit(scratch):
    scratch.write(task("t1", "one\u2028two", description="x" * 2_000_000))
    changed = scratch.oa("update", "t1", "-p", "1")
    assert (changed["title"], len(changed["description"])) == ("one\u2028two", 2_000_000)


def test_create_takes_a_parent_and_dependencies_by_part_of_their_ids(scratch):
    scratch.write(task("oa-aaa111"), task("oa-bbb222"))
    made = scratch.oa("create", "Child", "--parent", "aaa", "--deps", "bbb")
    assert (made["id"], made["deps"]) == ("oa-aaa111.1", [{"id": "oa-bbb222", "type": "blocks"}])


def test_close_records_head_unless_told_otherwise(scratch):
    scratch.write(task("t1"), task("t2"), task("t3"))
    earlier, head = scratch.commit(), scratch.commit()
    closed = scratch.oa("close", "t1", "--reason", "Done")
    assert (closed["status"], closed["closeReason"]) == ("closed", "Done")
    assert closed["commits"] == [head]
    assert scratch.oa("close", "t2", "--commit", "HEAD~1,abc1234")["commits"] == [
        earlier,
        "abc1234",
    ]
    assert scratch.oa("close", "t3", "--no-commit")["commits"] == []


def test_release_close_and_reopen_take_json(scratch):
    scratch.write(task("t1", status="in_progress", assignee="aux", session="s1"))
    released = scratch.oa("release", "--json-input", stdin={"id": "t1"})
    assert released["status"] == "open" and not {"assignee", "session"} & released.keys()
    given = {"id": "t1", "reason": "Done", "commits": ["abc1234"]}
    closed = scratch.oa("close", "--json-input", stdin=given)
    assert (closed["closeReason"], closed["commits"]) == ("Done", ["abc1234"])
    reopened = scratch.oa("reopen", "--json-input", stdin={"id": "t1"})
    assert (reopened["status"], reopened["closedAt"]) == ("open", None)


def test_comments_keep_their_authors_and_times(scratch):
    scratch.write(task("t1"))
    first = scratch.oa("comment:add", "t1", "Looks", "fine", "--as", "aux")
    second = scratch.oa("comment:add", "--id", "t1", "--text", "Agreed", "--as", "bot")
    assert scratch.oa("comment:list", "t1") == [first, second]
    assert (first["author"], first["text"], second["author"]) == ("aux", "Looks fine", "bot")
    assert first["createdAt"] <= second["createdAt"]


def test_delete_and_archive_have_a_dry_run(scratch):
    before = scratch.write(task("t1"), task("t2", status="closed")).data
    assert scratch.oa("delete", "t1", "--dry-run") == {"deleted": ["t1"], "dryRun": True}
    assert scratch.oa("archive", "--dry-run") == {"archived": ["t2"], "dryRun": True}
    assert scratch.data == before
    assert scratch.run("delete", "t1").stdout.startswith("Deleted 1 task")
    assert scratch.oa("archive")["archived"] == ["t2"]
    assert scratch.tasks == {}


def test_settings_are_stored_as_their_real_type(scratch):
    assert scratch.oa("config:set", "allowPush", "yes") == {"key": "allowPush", "value": True}
    scratch.oa("config:set", "defaultModel", "4")
    scratch.oa("config:set", "--key", "cloud.ports", "--value", "[80]")
    stored = json.loads(scratch.project.config.read_text())
    assert (stored["allowPush"], stored["defaultModel"]) == (True, "4")
    assert scratch.oa("config:get", "cloud.ports") == [80]
    assert scratch.oa("config:list")["staleMinutes"] == 30
    assert scratch.oa("config:set", "cloud", "null")["value"] is None


def test_block_stores_a_reason_that_show_gives(scratch):
    scratch.write(task("t1"))
    scratch.refused("update", "t1", "--block", "No key", "--status", "open", status=2)
    assert scratch.oa("update", "t1", "--block", "No key")["status"] == "blocked"
    assert scratch.oa("show", "t1")["whyNotReady"] == "marked blocked: No key"


def test_several_tasks_move_above_or_below_another_in_the_order_given(scratch):
    scratch.write(*(task(f"t{n}") for n in range(1, 5)))
    for flag, expected in (("--above", "t4 t3 t1 t2"), ("--below", "t1 t4 t3 t2")):
        scratch.oa("update", "t4", "t3", flag, "t1")
        assert [found["id"] for found in scratch.oa("ready")] == expected.split()
