"""Importing a plan again, and taking an import back."""

import pytest

from oa_tui.core.plans import formats, provenance
from oa_tui.core.store.commands import importing, removal, tasks, undo
from tests.core.boards import refusal
from tests.core.plans.reading import bring, outline, titled
from tests.support import Scratch, task

PLAN = "## Till\n- [ ] 1. Drawer\n- [ ] 2. Write tests\n## Door\n- [ ] 3. Hinge\n"


def change(scratch, command, title, *arguments):
    scratch.store().apply(command, titled(scratch)[title]["id"], *arguments)


def added(outcome):
    return [each.title for each in outcome.tasks]


def test_only_what_is_new_is_added_and_edits_stay(scratch):
    bring(scratch, PLAN)
    change(scratch, tasks.update, "Drawer", {"title": "Cash drawer", "priority": 0})
    later = "## Roof\n- [ ] 1. Write tests (after 2)\n## Till\n- [ ] 2. Drawer\n"
    later += "- [ ] 3. Write tests\n## Door\n- [ ] 4. Hinge\n"
    assert added(bring(scratch, later)) == ["Roof", "Write tests"]
    assert titled(scratch)["Cash drawer"]["priority"] == 0
    assert outline(scratch)[-1] == "  waiting Write tests < Cash drawer"


@pytest.mark.parametrize("title", ["Bell", "Bell (depends on T001)"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_title_is_the_same_with_or_without_what_it_waits_on(scratch, title, overwrite):
    plan = "- [ ] T001 Drawer\n- [ ] T002 Bell (depends on T001)\n"
    bring(scratch, plan)
    # The digest and the longer title are what boards hold that were imported with the remark.
    digest = provenance.digest("markdown", "Bell (depends on T001)")
    assert titled(scratch)["Bell"]["imported"]["digest"] == digest
    change(scratch, tasks.update, "Bell", {"title": title})
    outcome = bring(scratch, plan, overwrite=overwrite)
    assert (outcome.tasks, outcome.notes) == ([], [])


def test_a_task_is_not_new_because_its_blocker_has_a_new_number(scratch):
    bring(scratch, "1. Drawer\n2. Bell (after 1) for the door\n")
    later = "1. Sign\n2. Drawer\n3. Bell (after 2) for the door\n"
    assert added(bring(scratch, later)) == ["Sign"]


def test_a_title_keeps_naming_a_blocker_that_was_deleted_here(scratch):
    bring(scratch, "1. Drawer\n")
    change(scratch, removal.delete, "Drawer")
    assert added(bring(scratch, "1. Drawer\n2. Bell (after 1)\n")) == ["Bell (after 1)"]


def test_a_title_that_repeats_is_told_apart_by_its_section(scratch):
    bring(scratch, "## Till\n- Test\n")
    bring(scratch, "## Roof\n- Test\n## Till\n- Test\n")
    assert outline(scratch) == ["ready Till", "  ready Test", "ready Roof", "  ready Test"]


def test_a_line_that_moved_or_gained_a_remark_is_not_new(scratch):
    bring(scratch, "## Now\n- [ ] T001 Drawer\n- [ ] T002 Bell\n")
    outcome = bring(scratch, "## Now\n- [x] T001 Drawer, in oak\n## Done\n- [x] Bell\n")
    assert (outcome.tasks, outline(scratch)[1:]) == ([], ["  done Drawer, in oak", "  done Bell"])


def test_a_new_plan_in_the_old_file_is_new(scratch):
    bring(scratch, "1. Drawer\n2. Bell\n")
    assert added(bring(scratch, "1. Roof\n2. Gutter\n")) == ["Roof", "Gutter"]


@pytest.mark.parametrize("second", ["Add the login form here", "Add the logout form here"])
def test_a_new_plan_in_the_old_file_takes_over_nothing_finished(scratch, second):
    bring(scratch, "1. Add the old form here\n2. Write tests\n")
    for each in list(scratch.tasks):
        scratch.store().apply(tasks.close, each)
    for _ in range(2):
        bring(scratch, f"1. {second}\n2. Write tests\n")
        assert outline(scratch) == [
            *("done Add the old form here", "done Write tests"),
            *(f"ready {second}", "ready Write tests"),
        ]


def test_a_corrected_typo_is_the_same_task(scratch):
    bring(scratch, "- [ ] Add the login pgae\n- [ ] Paint wall number 1\n")
    bring(scratch, "- [x] Add the login page\n- [ ] Paint wall number 2\n")
    assert outline(scratch)[0] == "done Add the login page" and len(scratch.tasks) == 3


def test_a_moved_file_is_the_same_plan_but_a_second_file_is_not(scratch):
    bring(scratch, PLAN, "old.md")
    assert bring(scratch, PLAN, "new.md").tasks == bring(scratch, PLAN, "").tasks == []
    (scratch.root / "old.md").write_text(PLAN)
    assert len(bring(scratch, PLAN, "new.md").tasks) == 5


def test_issues_are_known_by_number_within_their_repository(scratch):
    def issues(*titles):
        return [{"number": n, "title": t, "state": "OPEN"} for n, t in enumerate(titles, 1)]

    bring(scratch, issues("Drawer", "Bell", "Sign"), "")
    assert added(bring(scratch, issues("Drawer", "Bell", "Board", "Mat"), "")) == ["Mat"]
    assert added(bring(scratch, issues("Roof"), "")) == ["Roof"]


@pytest.mark.parametrize(
    "plan", ["- Drawer\n- Bell\n", [{"id": "a", "title": "Drawer"}, {"id": "b", "title": "Bell"}]]
)
def test_what_was_deleted_or_archived_stays_away(scratch, plan):
    bring(scratch, plan)
    change(scratch, removal.delete, "Drawer")
    change(scratch, tasks.close, "Bell")
    scratch.store().apply(removal.archive, -1)
    assert bring(scratch, plan).tasks == []
    assert added(bring(scratch, plan, overwrite=True)) == ["Drawer"]


def test_overwriting_takes_the_files_side_but_keeps_comments_and_claims(scratch):
    bring(scratch, "- [ ] Drawer\n- [ ] Bell\n")
    change(scratch, tasks.comment, "Drawer", "Oak")
    change(scratch, tasks.start, "Bell")
    assert added(bring(scratch, "- [x] Drawer\n- [ ] Bell\n", overwrite=True)) == ["Drawer"]
    assert outline(scratch) == ["done Drawer", "active Bell"]
    assert titled(scratch)["Drawer"]["comments"][0]["text"] == "Oak"


def test_what_changed_in_the_file_arrives_and_what_changed_here_stays(scratch):
    bring(scratch, "- [ ] T001 Drawer\n- [ ] T002 Bell\n- [ ] T003 Sign (after T001)\n")
    change(scratch, tasks.update, "Bell", {"priority": 0, "labels": ["mine"]})
    later = "- [x] T001 Drawer\n- [ ] T002 [P] Bell\n  Depends on: T003\n- [ ] T003 Sign\n"
    result = bring(scratch, later)
    assert outline(scratch) == ["done Drawer", "waiting Bell < Sign", "ready Sign"]
    bell = titled(scratch)["Bell"]
    assert (bell["priority"], bell["labels"]) == (0, ["mine", "parallel"])
    assert (len(result.updated), result.tasks, result.clashes) == (3, [], [])
    before = scratch.data
    assert bring(scratch, later).updated == [] and scratch.data == before
    scratch.store().apply(importing.take_back)
    assert outline(scratch) == ["ready Drawer", "ready Bell", "waiting Sign < Drawer"]


def test_a_link_that_was_removed_here_does_not_come_back(scratch):
    bring(scratch, plan := "1. Drawer\n2. Bell (after 1)\n")
    change(scratch, tasks.remove_dependency, "Bell", titled(scratch)["Drawer"]["id"])
    bring(scratch, plan)
    assert outline(scratch) == ["ready Drawer", "ready Bell"]


def test_a_clash_is_named_until_it_is_settled(scratch):
    bring(scratch, "- [ ] Drawer\n  - oak\n- [ ] Bell\n")
    change(scratch, tasks.update, "Drawer", {"description": "ash"})
    change(scratch, tasks.start, "Bell")
    later = "- [ ] Drawer\n  - pine\n- [x] Bell\n"
    for _ in range(2):
        clashes = [line.split(" ", 1)[1] for line in bring(scratch, later).clashes]
        assert clashes == [
            '"Drawer" has another description in the file',
            '"Bell" has another status in the file',
        ]
        assert titled(scratch)["Drawer"]["description"] == "ash"
    assert bring(scratch, later, overwrite=True).clashes == []
    assert titled(scratch)["Drawer"]["description"] == "- pine"


def issue(**fields):
    return [{"id": "b-1", "title": "Drawer", "issue_type": "task", **fields}]


@pytest.mark.parametrize("plan", ["- [ ] Drawer\n", issue()])
@pytest.mark.parametrize("overwrite", [False, True])
def test_what_was_finished_here_is_not_reopened(scratch, plan, overwrite):
    bring(scratch, plan)
    change(scratch, tasks.close, "Drawer")
    assert bring(scratch, plan, overwrite=overwrite).clashes == []
    assert outline(scratch) == ["done Drawer"]


def test_beads_issues_are_merged_too(scratch):
    bring(scratch, issue())
    change(scratch, tasks.update, "Drawer", {"priority": 0})
    bring(scratch, issue(status="closed", comments=[{"text": "Oak"}]))
    found = titled(scratch)["Drawer"]
    assert (found["status"], found["priority"], len(found["comments"])) == ("closed", 0, 1)


def test_a_section_stays_open_for_work_that_was_added_here(scratch):
    bring(scratch, "## Till\n- [ ] Drawer\n")
    scratch.store().apply(tasks.create, {"title": "Key", "parentId": titled(scratch)["Till"]["id"]})
    bring(scratch, "## Till\n- [x] Drawer\n")
    assert outline(scratch) == ["ready Till", "  done Drawer", "  ready Key"]


def test_tasks_that_format_2_imported_take_a_tick_and_keep_their_edits(scratch):
    bring(scratch, "- [ ] Drawer\n- [ ] Bell\n- [ ] Sign\n")
    change(scratch, tasks.close, "Bell")
    stored = list(scratch.tasks.values())
    stored[2]["description"] = "By hand"
    for each in stored:
        del each["imported"]["base"]
    other = Scratch.create(scratch.root.with_name("older")).write(*stored)
    bring(other, "- [x] Drawer\n- [ ] Bell\n- [ ] Sign\n  - oak\n")
    assert outline(other) == ["done Drawer", "done Bell", "ready Sign"]
    assert titled(other)["Sign"]["description"] == "By hand"


def test_a_finished_section_opens_for_new_work(scratch):
    bring(scratch, "## Till\n- [x] Drawer\n")
    bring(scratch, "## Till\n- [x] Drawer\n- [ ] Bell\n")
    assert outline(scratch) == ["ready Till", "  done Drawer", "  ready Bell"]


def test_imports_are_taken_back_newest_first_and_can_be_made_again(scratch):
    empty = scratch.write(task("mine")).tasks
    bring(scratch, PLAN)
    first = scratch.tasks
    bring(scratch, "- Roof\n", "roof.md")
    assert scratch.store().apply(importing.take_back) == "imported 1 task from roof.md"
    assert scratch.tasks == first
    scratch.store().apply(importing.take_back)
    assert scratch.tasks == empty
    assert refusal(scratch.store(), importing.take_back).check == "no_import"
    assert len(bring(scratch, PLAN).tasks) == 5


def test_an_import_that_has_been_worked_on_is_not_taken_back(scratch):
    bring(scratch, PLAN)
    change(scratch, tasks.start, "Drawer")
    assert "Drawer" in refusal(scratch.store(), importing.take_back).reason


def test_a_persons_undo_and_redo_take_a_whole_import(scratch, monkeypatch):
    monkeypatch.setattr(undo, "_LARGE", 1)
    monkeypatch.setattr(undo, "_REACH", 1500)
    person = scratch.store("dev", person=True)
    person.apply(importing.add, formats.read(PLAN.encode()))
    imported = scratch.tasks
    assert person.apply(undo.undo).what == "the change to 5 tasks" and scratch.tasks == {}
    person.apply(undo.redo)
    assert scratch.tasks == imported
    person.apply(importing.take_back)
    assert scratch.tasks == {}


@pytest.mark.parametrize("edit", [None, "Mine"])
def test_lines_that_an_earlier_import_kept_are_no_change(scratch, monkeypatch, edit):
    plan = "1. Drawer\n2. Bell\n   - Blocked by: 1\n"
    with monkeypatch.context() as earlier:
        earlier.setattr("oa_tui.core.plans.links._drop_what_is_taken_in", lambda *_: None)
        bring(scratch, plan)
    if edit:
        change(scratch, tasks.update, "Bell", {"description": edit})
    result = bring(scratch, plan)
    assert (result.updated, result.clashes) == ([], [])
