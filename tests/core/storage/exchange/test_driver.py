import pytest

from oa_tui.core.store.commands import recovery, removal, tasks
from tests.support import Scratch, task


@pytest.fixture
def repo(scratch):
    scratch.write(task("t1"), task("t2")).commit()
    scratch.oa("init", "--merge-driver")
    scratch.commit()
    scratch.git("branch", "side")
    return scratch


def step(repo, command, *arguments):
    result = repo.store("aux").apply(command, *arguments)
    repo.commit()
    return result


def go_to(repo, branch):
    """Switches, and works on that branch's own board, as a second clone would."""
    repo.git("switch", branch)
    repo.store().apply(recovery.accept_file)


def child(repo, title, **fields):
    return step(repo, tasks.create, {"title": title, "parentId": "t1", **fields}).id


def titled(repo):
    return {record["title"]: record for record in repo.tasks.values()}


def test_registering_twice_doubles_nothing(repo):
    repo.oa("init", "--merge-driver")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("onto", "other"), [("main", "side"), ("side", "main")])
@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_a_close_and_a_new_title_both_survive(repo, verb, onto, other):
    step(repo, tasks.close, "t1")
    go_to(repo, "side")
    step(repo, tasks.update, "t1", {"title": "Renamed"})
    repo.git("switch", onto)
    repo.git(verb, other)
    assert (repo.tasks["t1"]["status"], repo.tasks["t1"]["title"]) == ("closed", "Renamed")
    assert repo.data.count(b"\n") == 2


def test_two_clones_that_add_the_same_child_end_with_two(repo, tmp_path):
    repo.git("clone", ".", str(tmp_path / "clone"))
    clone = Scratch(tmp_path / "clone")
    assert child(repo, "Ours") == child(clone, "Theirs") == "t1.1"
    step(clone, tasks.add_dependency, "t2", "t1.1")
    repo.git("pull", "--no-rebase", str(clone.root), "main")
    assert (repo.tasks["t1.1"]["title"], repo.tasks["t1.2"]["title"]) == ("Ours", "Theirs")
    assert repo.tasks["t2"]["deps"] == [{"id": "t1.2", "type": "blocks"}]


@pytest.mark.parametrize("upstream_first", [True, False])
def test_a_rebase_follows_renumbered_tasks_through_later_commits(repo, upstream_first):
    def upstream():
        go_to(repo, "main")
        child(repo, "Upstream")

    def ours():
        go_to(repo, "side")
        first = child(repo, "First")
        second = child(repo, "Second", deps=[first])
        step(repo, tasks.close, first)
        step(repo, tasks.add_dependency, "t2", second)
        step(repo, tasks.comment, second, "Last")

    for work in (upstream, ours) if upstream_first else (ours, upstream):
        work()
    repo.git("rebase", "main", "side")
    found = titled(repo)
    assert len(found) == repo.data.count(b"\n") == 5
    assert (found["First"]["status"], found["Upstream"]["status"]) == ("closed", "open")
    assert [dep["id"] for dep in found["Second"]["deps"]] == [found["First"]["id"]]
    assert [dep["id"] for dep in repo.tasks["t2"]["deps"]] == [found["Second"]["id"]]
    assert [comment["text"] for comment in found["Second"]["comments"]] == ["Last"]


def test_a_cycle_from_a_merge_is_flagged_and_other_work_goes_on(repo):
    step(repo, tasks.add_dependency, "t1", "t2")
    go_to(repo, "side")
    step(repo, tasks.add_dependency, "t2", "t1")
    free = step(repo, tasks.create, {"title": "Free"})
    repo.git("merge", "main")
    assert repo.refused("validate")["check"] == "cycle"
    assert repo.oa("next")["id"] == free.id


def test_archives_begun_on_both_sides_merge(repo):
    for branch, key in (("main", "t1"), ("side", "t2")):
        go_to(repo, branch)
        repo.store().apply(tasks.close, key)
        step(repo, removal.archive, 0)
    repo.git("merge", "main")
    assert (repo.tasks, repo.store().board().archived) == ({}, {"t1", "t2"})


def test_the_command_reports_what_it_settled(scratch):
    later = "2025-02-01T00:00:00.000Z"
    sides = {
        "base": [task("a")],
        "current": [task("a", "Ours"), task("a.1")],
        "incoming": [task("a", "Theirs", updatedAt=later), task("a.1", createdAt=later)],
    }
    for name, records in sides.items():
        (scratch.root / name).write_bytes(scratch.write(*records).data)
    result = scratch.oa("merge", *(f"--{name}={name}" for name in sides))
    assert result == {"renumbered": [{"from": "a.1", "to": "a.2"}], "contested": ["a"]}
    assert (scratch.root / "current").read_text().count("\n") == 3


@pytest.mark.parametrize("puller", ["archiver", "creator"])
def test_a_new_task_with_the_id_of_one_that_the_other_side_archived_is_renumbered(repo, puller):
    repo.git("clone", ".", str(repo.root.parent / "clone"))
    (clone := Scratch(repo.root.parent / "clone")).oa("init", "--merge-driver")
    assert child(repo, "Archived", status="closed") == child(clone, "New") == "t1.1"
    step(repo, tasks.close, "t1")
    step(repo, removal.archive, 0)
    here, there = (repo, clone) if puller == "archiver" else (clone, repo)
    here.git("pull", "--no-rebase", str(there.root), "main")
    assert titled(here)["New"]["id"] == "t1.2"
    exported = here.oa("export")
    assert {"New", "Archived"} <= {t["title"] for t in exported["tasks"] + exported["archive"]}


def test_such_a_collision_that_no_driver_saw_is_named_and_repaired(scratch):
    later = "2025-02-01T00:00:00.000Z"
    scratch.write(task("p.1", "Archived", status="closed")).oa("archive", "--days", "0")
    scratch.write(task("p.1", "New", createdAt=later), task("x", blocks=["p.1"]))
    assert (
        scratch.refused("doctor")["check"] == scratch.refused("export")["check"] == "id_collision"
    )
    assert scratch.oa("doctor", "--fix")["ok"]
    assert (titled(scratch)["New"]["id"], scratch.tasks["x"]["deps"][0]["id"]) == ("p.2", "p.2")


def test_a_clone_is_told_that_it_lacks_the_driver_until_it_has_it(repo):
    repo.git("clone", ".", str(repo.root.parent / "clone"))
    clone = Scratch(repo.root.parent / "clone")
    done = clone.run("doctor")
    assert done.returncode == 0 and "oa init --merge-driver" in done.stdout
    assert "Git now merges it by task" in clone.run("init", "--merge-driver").stdout
    assert "merge-driver" not in clone.run("doctor").stdout
