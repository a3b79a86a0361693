"""The wait for review, and `oa review`, with real git."""

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import accepting, overlaps
from oa_tui.core.store.commands import tasks, undo
from oa_tui.core.work import patch
from tests.hooks.driver import Hooked, told
from tests.hooks.standin import standing_in
from tests.support import OA, Scratch, task


@pytest.mark.parametrize(
    "command", [("close",), ("complete",), ("update", "--status", "closed")], ids=lambda c: c[0]
)
def test_finished_work_waits_for_review_and_so_do_its_dependants(shop, command):
    shop.write(task("e"), task("e.1"), task("b", blocks=["e.1"]))
    tree = shop.prepare("e.1")
    (tree / "new").write_text("work")
    assert shop.oa(command[0], "e.1", *command[1:], cwd=tree)["status"] == "commit_pending"
    assert shop.oa("close", "e.1")["status"] == "commit_pending"
    assert shop.status("e") == "open" and "b" not in [each["id"] for each in shop.oa("ready")]
    assert [(need["kind"], need["holdsUp"]) for need in shop.oa("needs")] == [("review", 1)]
    assert shop.refused("update", "e.1", "--status", "in_progress")["check"] == "in_review"
    shop.oa("review", "e.1", "--accept")
    assert shop.status("e") == "closed" and (shop.prepare("b") / "new").read_text() == "work"


def test_released_work_is_still_reviewed_and_other_tasks_close_at_once(shop):
    tree = shop.prepare("a")
    shop.oa("release", "a")
    (tree / "draft").write_text("work")
    assert [each["status"] for each in shop.oa("close", "a", "c")] == ["commit_pending", "closed"]
    shop.oa("review", "a", "--accept")
    assert shop.on_main("draft") == "work"


def test_unwanted_work_is_dropped_as_wont_do_and_stays_on_disk(shop):
    tree = shop.hand_in("a", new="work")
    assert shop.oa("close", "a", "--reason", "Second thoughts")["review"]["result"] == "Did it"
    assert shop.oa("close", "a", "--wont-do")["status"] == "closed"
    assert (tree / "new").exists() and shop.on_main("new") == ""
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    assert str(tree) in shop.run("delete", "a").stderr


def test_a_merge_is_not_undone(shop):
    shop.hand_in("a", new="work")
    accepting.accept(person := shop.store("dev", person=True), "a", None)
    with pytest.raises(OaError, match="Revert it in git"):
        person.apply(undo.undo)


@pytest.mark.parametrize("is_asking", [False, True])
def test_an_agent_that_was_prompted_again_is_not_cut_off(shop, is_asking):
    (agent := Hooked(shop, cwd=str(shop.prepare("a")))).prompt()
    shop.oa("close", "a", "--session", "s1")
    agent.send("Stop")
    agent.prompt("One more thing")
    if is_asking:
        agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    with pytest.raises(OaError, match="still at work"):
        accepting.accept(shop.store("dev", person=True), "a", None)


def test_a_review_warns_of_what_the_diff_does_not_show(shop):
    (shop.root / ".gitignore").write_text("reports/\n")
    shop.commit()
    tree = Scratch(shop.hand_in("a", first="work"))
    tree.commit()
    tree.git("switch", "-qc", "other", "main")
    (tree.root / "reports").mkdir()
    (tree.root / "reports/audit.md").write_text("The only copy")
    left, ignored = shop.oa("review", "a")["warnings"]
    assert "has left task/a" in left and "reports/" in ignored
    assert "kept for 14 days" in shop.run("review", "a", "--accept").stderr
    assert list(shop.root.glob(".git/oa/kept/*/reports/audit.md"))


def test_work_that_git_cannot_read_can_still_be_sent_back(shop):
    shop.hand_in("a")
    next(shop.root.glob(".git/worktrees/*/index")).write_text("damaged")
    assert "index" in shop.refused("review", "a")["reason"]
    assert shop.oa("review", "a", "--send-back", "Mend the index")["status"] == "in_progress"


def test_the_live_board_that_an_agent_commits_is_left_out_of_the_merge(shop):
    shop.prepare("a", "--here")
    (shop.root / "new").write_text("work")
    shop.commit("Everything")
    shop.oa("close", "a")
    shop.oa("review", "a", "--accept")
    assert shop.git("diff", "--name-only", "main^", "main") == "new"
    shop.git("switch", "main")
    assert shop.status("a") == "closed"


def test_a_persons_close_does_not_pass_for_a_merge(shop):
    shop.hand_in("a", new="work")
    with pytest.raises(OaError, match="not merged yet"):
        shop.store("dev", person=True).apply(tasks.close, "a")


def test_a_review_shows_all_the_work_and_touches_nothing(shop):
    (shop.root / "old name").write_text("a line\n" * 20)
    shop.write(task("a", acceptanceCriteria="Totals add up"))
    shop.commit()
    tree = Scratch(shop.prepare("a"))
    (tree.root / "committed").write_text("one\n")
    tree.git("mv", "old name", 'new "näme"')
    tree.commit()
    (tree.root / "shared").write_text("one\n2\nthree\n")
    (tree.root / "picture").write_bytes(b"\x89PNG\0")
    (tree.root / "long").write_text("line\n" * (patch.MOST_LINES + 1))
    (tree.root / "wide").write_text("x" * 600_000)
    (shop.root / "elsewhere").write_text("not this task's")
    shop.git("add", "elsewhere")
    shop.git("commit", "-qm", "other work")
    shop.oa("close", "a", "--reason", "Did it")
    before = tree.git("status", "--porcelain"), tree.git("rev-parse", "HEAD")
    shown = shop.oa("review", "a")
    assert {f["path"]: (f["change"], f["hidden"], bool(f["diff"])) for f in shown["files"]} == {
        "committed": ("added", None, True),
        'new "näme"': ("renamed", None, False),
        "shared": ("modified", None, True),
        "picture": ("added", "binary", False),
        "long": ("added", "huge", False),
        "wide": ("added", "huge", False),
    }
    assert (shown["result"], shown["acceptanceCriteria"]) == ("Did it", "Totals add up")
    assert shown["conflicts"] == [] and [w["taskId"] for w in shop.oa("review")] == ["a"]
    assert (tree.git("status", "--porcelain"), tree.git("rev-parse", "HEAD")) == before


def test_content_never_passes_for_a_diffs_header(shop):
    tricky = "diff --git a/x b/x\n@@ -1 +1 @@\n++ b/y\n\x1b[2J\rBinary files differ\n"
    tree = shop.hand_in("a", **{"a b/c".replace("/", " "): tricky})
    (tree / "shared").unlink()
    (tree / "shared").symlink_to("a b c")
    files = shop.oa("review", "a")["files"]
    assert [(f["path"], f["added"], f["removed"]) for f in files] == [
        ("a b c", 4, 0),
        ("shared", 1, 3),
    ]
    assert "\x1b" not in shop.run("review", "a").stdout


def test_accepting_tests_the_merged_result_then_merges_closes_and_tidies(shop, home):
    shop.configure(testCommands=[f"cat new later > {home}/tested"])
    shop.hand_in("a", new="work ")
    (shop.root / "later").write_text("on main")
    shop.git("add", "later")
    shop.git("commit", "-qm", "later")
    assert shop.refused("review", "a", "--accept")["check"] == "consent"
    closed = shop.oa("review", "a", "--accept", "--yes")
    assert (home / "tested").read_text() == "work on main"
    assert (closed["status"], closed["closeReason"]) == ("closed", "Did it")
    assert closed["commits"] == [shop.git("rev-parse", "main")]
    assert (shop.root / "new").exists() and shop.traces == []
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]


def test_a_test_run_merges_nothing_and_its_outcome_is_for_that_version_only(shop):
    shop.configure(testCommands=["grep -q good new"])
    tree, main = shop.hand_in("a", new="good"), shop.git("rev-parse", "main")
    assert shop.oa("review", "a", "--test", "--yes")["outcome"] == "passed"
    assert [run["passed"] for run in shop.oa("review", "a")["tests"]] == [True]
    (tree / "new").write_text("bad")
    assert shop.oa("review", "a")["tests"] == [] and shop.git("rev-parse", "main") == main


@pytest.mark.parametrize("trouble", ["tests", "merge"])
def test_a_failure_or_a_conflict_changes_nothing_and_goes_back_to_the_agent(shop, trouble):
    shop.configure(testCommands=["echo 1 failed; false"])
    tree = shop.prepare("a")
    (agent := Hooked(shop, cwd=str(tree))).prompt()
    (tree / "shared").write_text("mine\n")
    shop.oa("close", "a", "--session", "s1")
    if trouble == "merge":
        (shop.root / "shared").write_text("theirs\n")
        shop.git("commit", "-qm", "theirs", "shared")
    refs = shop.git("for-each-ref")
    assert shop.refused("review", "a", "--accept", "--yes")["check"] == trouble
    assert shop.git("for-each-ref") == refs and (tree / "shared").read_text() == "mine\n"
    assert shop.oa("review", "a", "--send-back", "")["status"] == "in_progress"
    words = "1 failed" if trouble == "tests" else "resolve conflicts in shared"
    assert len(agent.session.unfinished) == 1 and words in told(agent.tool())


def test_comments_are_held_by_the_stop_guard(shop):
    shop.configure(stopGuard=["claude"])
    (agent := Hooked(shop, cwd=str(shop.prepare("a")))).prompt()
    agent.write("+Build")
    shop.oa("close", "a", "--session", "s1")
    assert not agent.is_sent_on()
    shop.oa("review", "a", "--send-back", "Handle None")
    assert "Handle None" in told(agent.prompt("Go on"))
    assert agent.is_sent_on()
    assert shop.oa("close", "a", "--session", "s1")["review"]["round"] == 2
    assert shop.oa("review", "a")["openSteps"] == ["Review: Handle None"]


def test_comments_wait_on_the_task_for_the_next_agent(shop):
    shop.hand_in("a", new="work")
    assert "No hook reports plain" in shop.run("review", "a", "--send-back", "Add tests").stderr
    shop.oa("release", "a")
    assert "Add tests" in shop.oa("dispatch", "a", "--agent", "plain", "--print")["command"][-1]


def test_only_what_was_shown_is_accepted(shop):
    tree = shop.hand_in("a", new="harmless")
    version = shop.oa("review", "a")["version"]
    (tree / "new").write_text("something else")
    shop.oa("review", "a", "--as", "plain")  # An agent's look does not count as the person's.
    for options in ((), ("--shown", version)):
        assert shop.refused("review", "a", "--accept", *options)["check"] == "outdated"
    shop.oa("review", "a")
    shop.oa("review", "a", "--accept")
    assert shop.on_main("new") == "something else"


def test_an_agent_or_a_worker_cannot_accept(shop, monkeypatch):
    shop.hand_in("a", new="work")
    shop.run("workers", "add", "coder", "--", "true", check=True)
    for who in (("--session", "s9"), ("--as", "codex"), ("--as", "plain"), ("--as", "coder")):
        assert shop.refused("review", "a", "--accept", *who)["check"] == "person_only"
    with standing_in(shop) as agent:
        agent.prompt()
        assert agent._ask([OA, "review", "a", "--accept", "--json"], "")["check"] == "person_only"
    monkeypatch.setenv("CODEX_THREAD_ID", "t1")
    assert shop.refused("review", "a", "--accept")["check"] == "person_only"


def test_unfinished_work_cannot_be_accepted(shop):
    (shop.prepare("a") / "new").write_text("half")
    assert shop.refused("review", "a", "--accept")["check"] == "not_in_review"
    assert shop.refused("review", "c")["check"] == "no_work"


@pytest.mark.parametrize(
    "late_work",
    [
        "echo more > late",
        "git commit -q --allow-empty -m late",
        "echo x >> .openagents/project.json",
        "git update-index --assume-unchanged shared; echo more >> shared",
    ],
)
def test_a_worktree_that_holds_more_than_was_merged_is_kept(shop, late_work):
    tree = shop.hand_in("a", new="work")
    shop.configure(testCommands=[f"cd {tree}; {late_work}"])
    done = shop.run("review", "a", "--accept", "--yes")
    assert done.returncode == 0 and "is kept" in done.stderr
    assert shop.status("a") == "closed" and tree.is_dir() and "task/a" in shop.traces


def test_lent_hook_files_are_no_part_of_the_work_even_if_committed(shop):
    shop.oa("setup", "gemini")
    tree = Scratch(shop.hand_in("a", new="work"))
    settings = tree.root / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace("{", '{\n  "$schema": "schema.json",', 1))
    tree.commit()
    assert ".gemini/settings.json" in tree.git("ls-files")
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    shop.oa("review", "a", "--accept")
    assert shop.git("log", "--full-history", "main", "--", ".gemini") == "" and shop.traces == []


def test_each_pair_of_worktrees_is_judged_by_its_own_changes(shop):
    shop.write(task("a"), task("b"), task("c"))
    texts = {"a": "1\ntwo\nthree\n", "b": "one\ntwo\n3\n", "c": "uno\ntwo\nthree\n"}
    for name, text in texts.items():
        (shop.prepare(name) / "shared").write_text(text)
    finder, snapshot = overlaps.Finder(), take_snapshot(shop.store().reader)
    for _ in range(2):  # The second answer comes from what it has kept.
        found = {o.own.task + o.other.task: o.conflicts for o in finder.find(snapshot)}
        clean = dict.fromkeys(("ab", "ba", "bc", "cb"), ())
        assert found == clean | {"ac": ("shared",), "ca": ("shared",)}


def test_uncommitted_overlaps_and_conflicts_show_before_anyone_has_finished(shop):
    one, other = shop.prepare("a"), shop.prepare("c")
    (one / "shared").write_text("1\ntwo\nthree\n")
    (other / "shared").touch()
    assert shop.oa("review", "a")["overlaps"] == []
    for text, conflicts in (("one\ntwo\n3\n", []), ("uno\ntwo\nthree\n", ["shared"])):
        (other / "shared").write_text(text)
        (overlap,) = shop.oa("review", "a")["overlaps"]
        assert (overlap["taskId"], overlap["files"]) == ("c", ["shared"])
        assert overlap["conflicts"] == conflicts


def test_sending_back_says_at_once_that_an_idle_agent_cannot_be_woken(shop):
    (agent := Hooked(shop, cwd=str(shop.prepare("a")))).prompt()
    shop.oa("close", "a", "--session", "s1")
    agent.send("Stop")
    assert "cannot be woken" in shop.run("review", "a", "--send-back", "Add tests").stderr


def test_a_checkout_in_the_work_that_accepting_would_refuse_is_a_warning(shop):
    tree = Scratch(shop.hand_in("a", new="work"))
    tree.git("init", "-q", "sub")
    (tree.root / "sub/file").write_text("work")
    assert "sub/ is a git checkout of its own" in shop.oa("review", "a")["warnings"][0]
    (tree.root / ".gitignore").write_text("sub/\n")
    assert "checkout" not in str(shop.oa("review", "a")["warnings"])


def test_the_report_keeps_the_results_of_two_rounds_apart(shop):
    tree = shop.hand_in("a", new="work")
    shop.oa("review", "a", "--send-back", "More")
    shop.oa("close", "a", "--reason", "Did more", cwd=tree)
    assert "Did it · Did more" in shop.run("report").stdout
    shop.oa("review", "a", "--accept")
    assert "Did it · Did more" in shop.run("report").stdout
