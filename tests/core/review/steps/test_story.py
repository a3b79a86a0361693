"""Which step each change is put down to, and what is flagged."""

import json

import pytest

from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import reading, sendback
from oa_tui.core.review import work as works
from oa_tui.core.store.commands import todos
from oa_tui.core.work import notes
from tests.core.review.steps.agent import AtWork, files_by_step, flags_of
from tests.core.review.test_accepting import accept


def test_each_step_has_its_own_files_and_commands_and_honest_work_has_no_flag(agent):
    agent.tool("Read", {"file_path": "shared"})
    agent.plan(">read write check document")
    agent.tool("Read", {"file_path": "shared"})
    agent.plan("+read >write check document")
    agent.edit("cart.py", "one\ntwo\n")
    agent.says_it_ran("pytest -q", failed=True)
    agent.plan("+read +write >check document")
    agent.edit("cart.py", "one\n2\n")
    agent.says_it_ran("cd . && python -m pytest")
    agent.plan("+read +write +check >document")
    agent.edit("README.md", "words\n")
    agent.plan("+read +write +check +document")
    review = agent.hand_in()
    expected = [("read", []), ("write", ["cart.py"]), ("check", ["cart.py"])]
    assert files_by_step(review) == [*expected, ("document", ["README.md"])]
    assert review["steps"][2]["files"] == [{"path": "cart.py", "added": 1, "removed": 1}]
    assert review["steps"][1]["commands"] == [{"command": "pytest -q", "failed": True}]
    assert review["flags"] == review["warnings"] == []


def test_a_careless_run_raises_exactly_its_three_flags(shop, no_recorder):
    (shop.root / "test_cart.py").write_text("def test_total():\n    assert total()\n")
    shop.commit()
    agent = AtWork(shop)
    agent.plan(">fix check document tidy")
    agent.edit("test_cart.py", "@pytest.mark.skip\ndef test_total():\n    assert total()\n")
    agent.plan("+fix >check document tidy")
    agent.plan("+fix +check >tidy")
    agent.edit("cart.py", "1")
    agent.plan("+fix +check +tidy")
    review = agent.hand_in()
    expected = [("nothing_done", "check"), ("dropped", "document"), ("tests_weakened", "fix")]
    assert flags_of(review) == expected
    assert review["flags"][2]["text"] == "In test_cart.py, test_total is skipped"
    assert accept(shop).closed


@pytest.mark.parametrize("ticks", [["+a +b +c"], ["+a b c", "+a +b c", "+a +b +c"]])
def test_steps_that_are_ticked_at_once_or_in_turn_are_shown_together(agent, ticks):
    agent.plan("a b c")
    agent.edit("new", "1")
    for short in ticks:
        agent.plan(short)
    review = agent.hand_in()
    assert files_by_step(review) == [("a", ["new"]), ("b", []), ("c", [])]
    assert review["steps"][1]["together"] == ["a", "b", "c"] and review["flags"] == []


def test_a_step_that_is_only_ticked_after_one_that_was_worked_on_is_flagged(agent):
    agent.plan(">a b")
    agent.edit("new", "1")
    agent.plan("+a b")
    agent.says_it_ran("oa todo read")
    agent.plan("+a +b")
    assert flags_of(agent.hand_in()) == [("nothing_done", "b")]


def test_changes_with_no_step_in_progress_are_a_part_of_their_own(agent):
    agent.edit("before", "1")
    agent.plan(">a")
    agent.edit("during", "1")
    agent.plan("+a")
    agent.edit("after", "1")
    review = agent.hand_in()
    assert files_by_step(review) == [(None, ["before"]), ("a", ["during"]), (None, ["after"])]
    assert [f["text"] for f in review["flags"]] == [
        "before, after changed while no step was in progress"
    ]


def test_a_step_that_is_ticked_after_the_hand_in_keeps_its_work(agent):
    agent.plan("a")
    agent.edit("new", "1")
    agent.hand_in()
    agent.plan("+a")
    review = agent.scratch.oa("review", "a")
    assert files_by_step(review) == [("a", ["new"])] and review["flags"] == []


@pytest.mark.parametrize(
    ("failed", "afterwards", "text"),
    [
        (True, None, "The agent's last test run failed: make test"),
        (False, "late.py", "late.py changed after the agent's last test run: make test"),
        (False, "NOTES.md", None),
    ],
)
def test_work_that_is_not_known_to_pass_is_flagged(agent, failed, afterwards, text):
    agent.plan(">a")
    agent.edit("new.py", "1")
    agent.says_it_ran("make test", failed=failed)
    agent.says_it_ran("grep -r pytest . && cat test.txt")
    if afterwards:
        agent.edit(afterwards, "1")
    assert [flag["text"] for flag in agent.hand_in()["flags"]] == ([text] if text else [])


def test_the_projects_own_test_command_counts_even_in_the_call_that_hands_in(shop, agent):
    shop.oa("config:set", "testCommands", '["./check all"]')
    agent.plan(">a")
    agent.hand_in()
    agent.says_it_ran("oa close a ; ./check all", failed=True)
    assert flags_of(shop.oa("review", "a")) == [("untested", None)]


@pytest.mark.parametrize(
    ("given", "failed"),
    [
        ({"command": "pytest 2>&1 | tail -5"}, False),
        ({"command": "pytest | grep FAILED"}, True),
        ({"command": "pytest", "run_in_background": True}, False),
    ],
)
def test_a_status_that_is_not_the_tests_own_says_nothing_of_them(shop, agent, given, failed):
    agent.plan(">a")
    if failed:
        agent.says_it_ran(given["command"], failed=True)
    else:
        agent.tool("Bash", given)
    assert agent.hand_in()["flags"] == []
    assert "a [in_progress]  ran tests\n" in shop.run("review", "a").stdout


def test_tests_at_the_end_of_a_long_command_count(agent):
    agent.plan(">a")
    agent.says_it_ran("pytest", failed=True)
    agent.edit("cart.py", "1")
    agent.says_it_ran(f"cat > /tmp/notes <<'END'\n{'words ' * 100}\nEND\npytest")
    assert agent.hand_in()["flags"] == []


def test_a_step_that_only_uses_the_board_has_done_something(agent):
    agent.plan(">file report idle")
    agent.says_it_ran("oa create 'A follow-up'")
    agent.plan("+file >report idle")
    agent.tool("mcp__oa__oa", {"method": "tasks.comment"})
    agent.plan("+file +report >idle")
    agent.says_it_ran("oa todo read && oa todo done 3")
    agent.plan("+file +report +idle")
    review = agent.hand_in()
    assert flags_of(review) == [("nothing_done", "idle")] and review["steps"][0]["commands"] == []


@pytest.mark.parametrize("is_another_tasks", [False, True])
def test_a_call_from_another_folder_is_its_steps_but_tests_none_of_the_work(
    shop, agent, is_another_tasks
):
    folder = shop.prepare("c") if is_another_tasks else shop.root
    agent.plan(">compare")
    ran = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "cwd": str(folder)}
    agent.send("PostToolUseFailure", **ran, error="Exit code 1")
    agent.plan("+compare")
    review = agent.hand_in()
    assert review["steps"][0]["commands"] == [{"command": "pytest", "failed": True}]
    assert review["flags"] == []


def test_an_outcome_that_the_agent_does_not_tell_is_null(shop, no_recorder):
    (agent := AtWork(shop, "codex")).plan(">a")
    agent.says_it_ran("pytest")
    assert agent.hand_in()["steps"][0]["commands"] == [{"command": "pytest", "failed": None}]


def test_codex_tells_an_outcome_in_its_transcript(shop, no_recorder, tmp_path):
    (agent := AtWork(shop, "codex")).plan(">a")
    items = [{"id": "one", "exit_code": 1}, {"id": "two", "exit_code": 0, "output": "one"}]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("".join(json.dumps({"payload": {"item": i}}) + "\n" for i in items))
    ran = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "transcript_path": str(transcript)}
    for call in ("one", "two", "three"):
        agent.send("PostToolUse", tool_use_id=call, **ran)
    commands = agent.hand_in()["steps"][0]["commands"]
    assert [command["failed"] for command in commands] == [True, False, None]


def test_a_reworded_step_and_one_that_the_person_cancels_are_not_dropped(shop, no_recorder):
    agent = AtWork(shop, "opencode")  # Claude Code's list has no cancelled items.

    def plan(*steps):
        agent.tool("todowrite", {"todos": [{"content": c, "status": s} for c, s in steps]})

    plan(("Fix the cart", "in_progress"), ("Paint it", "pending"))
    agent.edit("new", "1")
    todo = shop.session("s1")["todos"][1]["id"]
    shop.store("dev", person=True).apply(todos.move, "s1", todo, "cancelled")
    agent.tool()
    plan(("Fix the empty cart", "completed"), ("Paint it", "cancelled"))
    review = agent.hand_in()
    assert files_by_step(review) == [("Fix the empty cart", ["new"]), ("Paint it", [])]
    assert review["flags"] == []


@pytest.mark.parametrize("fields", [{"status": "cancelled"}, {"content": "Something else"}])
@pytest.mark.parametrize("when", ["at work", "at the end", "in review"])
def test_what_the_person_does_to_a_step_is_never_held_against_the_agent(shop, agent, fields, when):
    agent.plan(">one two three")
    agent.edit("new", "1")
    agent.plan("+one two")
    if when == "in review":
        agent.hand_in()
    todo = shop.session("s1")["todos"][1]["id"]
    shop.store("dev", person=True).apply(todos.edit, "s1", todo, fields)
    if when == "at work":
        agent.tool()
    review = shop.oa("review", "a") if when == "in review" else agent.hand_in()
    assert flags_of(review) == [("dropped", "three")]


def test_steps_survive_a_compaction_and_a_change_of_holder(shop, agent):
    agent.plan(">one two three")
    agent.edit("first", "1")
    agent.send("SessionStart", source="compact")
    agent.plan("+one >two three")
    agent.edit("second", "1")
    agent.send("SessionEnd")
    heir = AtWork(shop, "codex", "s2")
    heir.plan(">two rest")
    heir.edit("second", "2")
    heir.plan("+two >rest")
    heir.edit("third", "1")
    heir.plan("+two +rest")
    review = heir.hand_in()
    expected = [("one", ["first"]), ("two", ["second"]), ("rest", ["third"]), ("three", [])]
    assert files_by_step(review) == expected and review["flags"] == []


@pytest.mark.parametrize("is_ticked", [True, False])
def test_a_review_comment_has_the_change_that_answered_it(shop, agent, is_ticked):
    agent.plan(">one")
    agent.edit("first", "1")
    agent.hand_in()
    shop.oa("review", "a", "--send-back", "More")
    agent.prompt()
    agent.think()
    agent.edit("answer", "1")
    if is_ticked:
        done = [{"content": text, "status": "completed"} for text in ("one", "Review: More")]
        agent.tool("TodoWrite", {"todos": done})
    review = agent.hand_in()
    assert files_by_step(review) == [("one", ["first"]), ("Review: More", ["answer"])]
    assert review["flags"] == []


def send_back(agent, *texts):
    store = agent.scratch.store("dev", person=True)
    for line, text in enumerate(texts):
        comment = notes.LineComment(path="", line=line, text=text)
        notes.set_comment(agent.scratch.project, "a", comment)
    snapshot = take_snapshot(store.reader)
    work = works.find(snapshot, "a")
    sendback.send(store, work, reading.read(snapshot, work))
    agent.prompt()
    agent.think()


def set_list(agent, **statuses):
    listed = [
        {"content": f"Review: {name}" if name.istitle() else name, "status": status}
        for name, status in statuses.items()
    ]
    agent.tool("TodoWrite", {"todos": listed})
    agent.think()


def test_each_of_several_comments_is_told_once_and_a_later_round_changes_none(agent):
    agent.plan(">one")
    agent.edit("first", "1")
    agent.plan("+one")
    agent.hand_in()
    send_back(agent, "Cart", "Card")
    agent.tool("Read", {"file_path": "first"})
    set_list(agent, one="completed", Cart="in_progress", Card="pending")
    agent.edit("cart", "1")
    set_list(agent, one="completed", Cart="completed", Card="in_progress")
    agent.edit("card", "1")
    set_list(agent, one="completed", Cart="completed", Card="completed")
    told = [("one", ["first"]), ("Review: Cart", ["cart"]), ("Review: Card", ["card"])]
    assert files_by_step(agent.hand_in()) == told

    send_back(agent, "More")
    set_list(agent, one="completed", Cart="completed", Card="completed", More="completed")
    review = agent.hand_in()
    assert files_by_step(review) == [*told, ("Review: More", [])]
    assert flags_of(review) == [("nothing_done", "Review: More")]


def test_a_comment_is_never_taken_for_an_old_step_in_new_words(shop, agent):
    agent.plan(">one Review")
    agent.send("SessionEnd")
    (heir := AtWork(shop, "codex", "s2")).plan(">two")
    heir.edit("first", "1")
    heir.plan("+two")
    heir.hand_in()
    send_back(heir, "More")
    heir.edit("answer", "1")
    told = files_by_step(heir.hand_in())
    assert ("Review", []) in told and ("Review: More", ["answer"]) in told


def test_a_test_that_one_round_added_and_the_next_deletes_is_flagged(agent):
    agent.plan(">one")
    agent.edit("cart.py", "1")
    agent.edit("test_cart.py", "def test_total():\n    assert total()\n")
    agent.hand_in()
    send_back(agent, "More")
    agent.run("rm test_cart.py")
    assert [flag["kind"] for flag in agent.hand_in()["flags"]] == ["tests_weakened"]


def test_a_renamed_file_counts_only_its_changed_lines(agent):
    agent.plan(">one two")
    agent.run("git mv shared moved && echo 1 > new")
    agent.plan("+one >two")
    agent.edit("last", "1\n")
    files = [step["files"] for step in agent.hand_in()["steps"]]
    counts = [[(file["path"], file["added"], file["removed"]) for file in each] for each in files]
    assert counts == [[("moved", 0, 0), ("new", 1, 0)], [("last", 1, 0)]]


@pytest.mark.parametrize(("name", "flags"), [("scratch", []), ("shared", [("untested", None)])])
def test_a_deletion_after_the_tests_counts_unless_the_file_was_only_scratch(agent, name, flags):
    agent.plan(">one")
    agent.edit("cart.py", "1")
    agent.edit(name, "1")
    agent.says_it_ran("pytest")
    agent.think()
    agent.run(f"rm {name}")
    assert flags_of(agent.hand_in()) == flags


def test_failed_tests_are_flagged_for_an_agent_with_no_list_too(agent):
    agent.edit("new", "1")
    agent.says_it_ran("pytest", failed=True)
    review = agent.hand_in()
    assert review["steps"] == [] and flags_of(review) == [("untested", None)]


def test_a_merge_of_the_target_is_no_steps_work(shop, agent):
    agent.plan(">one two")
    agent.edit("shared", "1\ntwo\nthree\n")
    agent.plan("+one >two")
    (shop.root / "shared").write_text("one\ntwo\n3\n")
    (shop.root / "theirs").write_text("1")
    shop.git("add", "shared", "theirs")
    shop.git("commit", "-qm", "Theirs")
    agent.run("git commit -qam Mine && git merge -q main && echo 2 > second")
    review = agent.hand_in()
    assert files_by_step(review) == [("one", ["shared"]), ("two", ["second"])]
    assert review["steps"][0]["files"] == [{"path": "shared", "added": 1, "removed": 1}]


def test_a_merge_in_the_moment_after_a_tick_puts_the_two_steps_together(shop, agent):
    agent.plan(">one two")
    agent.edit("first", "1")
    agent.write("+one >two")
    (shop.root / "theirs").write_text("1")
    shop.git("add", "theirs")
    shop.git("commit", "-qm", "Theirs")
    agent.run("git merge -q main")
    review = agent.hand_in()
    assert files_by_step(review) == [("one", ["first"]), ("two", [])]
    assert review["steps"][0]["together"] == ["one", "two"]


def test_an_agent_with_no_list_gets_the_whole_diff_and_no_warning(agent):
    agent.edit("new", "1")
    agent.says_it_ran("pytest")
    review = agent.hand_in()
    assert review["steps"] == review["flags"] == review["warnings"] == [] and review["files"]


def test_a_list_that_no_hook_reported_is_not_told_by_step_and_the_review_says_why(shop):
    (shop.prepare("a") / "new").write_text("1")
    who = ("--as", "plain", "--session", shop.tasks["a"]["session"])
    shop.oa("todo", "add", "Write it", *who)
    shop.oa("close", "a", *who)
    assert "only an agent's hooks record its steps" in shop.oa("review", "a")["warnings"][0]
