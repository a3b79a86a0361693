import pytest

from tests.support import task


@pytest.fixture
def shop(scratch):
    return scratch.write(
        task("oa-shop", "Checkout"),
        task("oa-shop.1", "Cart", status="closed"),
        task("oa-shop.2", "Pay"),
        task("oa-shop.3", "Ship \x1b[2J", blocks=["oa-shop.2"]),
    )


def test_a_milestone_goes_from_creation_to_completion(scratch):
    scratch.commit()
    goal = scratch.oa("create", "Search")["id"]
    step = scratch.oa("create", "Index", "--parent", goal)["id"]
    assert f"on task/{step}" in scratch.run("start", goal, "--as", "aux").stdout
    (scratch.root / "index.py").write_text("pass\n")
    done = scratch.oa("complete", step, "--result", "Built", "--learning", "A", "--learning", "B")
    assert (done["closeReason"], done["commits"]) == ("Built", [scratch.git("rev-parse", "HEAD")])
    assert scratch.tasks[goal]["status"] == "closed"
    assert [each["content"] for each in scratch.tasks[goal]["learnings"]] == ["A", "B"]


def test_refusals_name_their_cause(shop):
    assert shop.refused("start", "shop")["check"] == "NotARepository"
    shop.commit()
    assert "pending children" in shop.refused("complete", "shop")["reason"]
    (shop.root / "draft.txt").write_text("half done")
    assert shop.refused("start", "shop")["check"] == "DirtyWorkingCopy"


def test_git_runs_in_the_folder_given_as_dir(shop, home):
    shop.commit()
    (home / "link").symlink_to(shop.root)
    shop.oa("start", "shop", "--dir", "~/link", cwd=home)
    assert shop.git("branch", "--show-current") == "task/oa-shop.2"


def test_the_tree_shows_state_and_progress(shop):
    assert shop.run("tree").stdout.splitlines() == [
        "○ oa-shop  Checkout  1/3",
        "  ○ oa-shop.2  Pay",
        "  ◌ oa-shop.3  Ship ␛[2J",
        "  ✓ oa-shop.1  Cart",
    ]


def test_the_tree_as_json_is_a_list_or_one_root(shop):
    [tree] = shop.oa("tree")
    assert shop.oa("tree", "shop") == tree
    assert [child["task"]["title"][:3] for child in tree["children"]] == ["Pay", "Shi", "Car"]


def test_progress_counts_a_task_and_its_contents(shop):
    assert shop.oa("progress", "shop.2") == {"total": 1, "completed": 0, "ready": 1, "blocked": 0}
    assert shop.run("progress").stdout == "1 of 4 completed, 2 ready, 1 blocked\n"


def test_an_empty_board_has_an_empty_tree(scratch):
    assert scratch.oa("tree") == []
