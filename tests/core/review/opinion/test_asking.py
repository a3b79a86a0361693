"""`oa review ID --ask AGENT`."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from oa_tui.core.base import authority, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import reading
from oa_tui.core.review import work as works
from oa_tui.core.review.opinion import asking
from oa_tui.core.work import notes
from tests.core.dispatch.shop import set_agents
from tests.core.review.opinion.reader import CART, remark, set_settings
from tests.core.review.steps.agent import AtWork
from tests.core.review.steps.conftest import no_recorder  # noqa: F401
from tests.support import OA
from tests.tmux import eventually


@pytest.fixture
def tree(shop, readers):
    return shop.hand_in("a", **{"cart.py": CART, "shared": "one\nthree\n"})


def work_of(shop):
    store = shop.store("dev", person=True)
    snapshot = take_snapshot(store.reader)
    return store, snapshot, works.of_task(snapshot, snapshot.board.task("a"))


def ask(shop, agent="codex"):
    store, snapshot, work = work_of(shop)
    return asking.ask(store, work, reading.read(snapshot, work), agent)


def drafts(shop):
    return [(d["agent"], d["path"], d["line"]) for d in shop.oa("review", "a")["drafts"]]


def test_remarks_become_drafts_that_are_listed_and_never_sent(shop, readers, tree):
    readers.answer(remark(), remark(2, "Why?", "work/shared", removed=True), remark())
    asked, review = shop.oa("review", "a", "--ask", "codex"), shop.oa("review", "a")
    assert asked["drafts"] == [
        {"agent": "codex", "isRemoved": False} | remark(),
        {"agent": "codex", "isRemoved": True} | remark(2, "Why?", "shared"),
    ]
    assert (review["drafts"], review["version"]) == (asked["drafts"], asked["version"])
    assert shop.status("a") == "commit_pending"
    shop.oa("review", "a", "--send-back", "Again")
    assert "Name the unit" not in json.dumps([shop.oa("package", "a"), shop.oa("sessions")])


def test_a_draft_does_not_block_an_accept(shop, tree):
    ask(shop)
    shop.oa("review", "a", "--accept", "--shown", shop.oa("review", "a")["version"])
    assert shop.status("a") == "closed"


def test_drafts_belong_to_a_version_and_replace_only_their_agents_own(shop, readers, tree):
    ask(shop), ask(shop, "pi")
    readers.answer(remark(1))
    ask(shop)
    assert drafts(shop) == [("pi", "cart.py", 2), ("codex", "cart.py", 1)]
    (tree / "cart.py").write_text("total = 2\n")
    assert drafts(shop) == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("It looks fine. \x1b[2J", "no JSON"),
        ('{"comments": [{"path": "cart.py", "line": 1, "text": "Cut', "no JSON"),
        ('{"comments": "none"}', "should be a list"),
        ([remark(True)], "line"),
        ([remark(text=" \u200b")], "no text"),
        ([remark()] * 51, "at most 50"),
        ([remark(1), remark(3)], "cart.py:3"),
        ([remark(0)], "cart.py:0"),
        ([remark(removed=True)], "cart.py:2"),
        ([remark(path="gone\x1b.py")], "no such line"),
        ([remark(1, path="../task.txt")], "no such line"),
        ([remark(1, path=__file__)], "no such line"),
    ],
)
def test_a_faulty_reply_is_reported_and_changes_nothing(shop, readers, tree, answer, cause):
    ask(shop)
    before = notes.load(shop.project, "a")
    readers.say(answer) if isinstance(answer, str) else readers.answer(*answer)
    with pytest.raises(OaError) as failure:
        ask(shop)
    assert cause in failure.value.reason and failure.value.reason.isprintable()
    assert notes.load(shop.project, "a") == before


def test_a_run_that_fails_leaves_no_drafts(shop, readers, tree):
    readers.answer(remark(), script="cat $OWN/answer; echo Log in first >&2; exit 3")
    with pytest.raises(OaError, match="status 3: Log in first"):
        ask(shop)
    assert drafts(shop) == []


def test_a_late_run_is_ended_and_its_copy_removed(shop, readers, tree):
    set_settings("review.ask_minutes = 0.005")
    readers.hold()
    with pytest.raises(OaError) as failure:
        ask(shop)
    assert failure.value.check == "late" and drafts(shop) == []
    assert not list(authority.opinions_folder().iterdir())
    assert not readers.pid or processes.find(readers.pid) is None


def test_the_copy_of_a_killed_run_goes_with_the_next_and_a_live_runs_stays(shop, readers, tree):
    def copies():
        return list(authority.opinions_folder().glob("*/work/cart.py"))

    readers.hold()
    with subprocess.Popen([OA, "review", "a", "--ask", "codex"], cwd=shop.root) as run:
        try:
            eventually(lambda: readers.pid)
            readers.answer(remark())
            ask(shop, "pi")
            assert len(copies()) == 1
        finally:
            run.kill()
            run.wait()
            readers.release()
    assert len(copies()) == 1
    ask(shop, "pi")
    assert not list(authority.opinions_folder().iterdir())


def test_a_remark_holds_nothing_that_cannot_be_seen(shop, readers, tree):
    readers.answer(remark(text="[b]a\x1b[2J\U000e0041\nb"))
    assert ask(shop)[0].comment.text == "[b]a␛[2J ↵ b"


def test_it_reads_a_copy_from_which_nothing_leads_back(shop, readers, tree, monkeypatch):
    (tree / "out").symlink_to(tree)
    (tree / ".codex").mkdir()
    (tree / ".codex/hooks.json").write_text("{}")
    for name in ("OA_DIR", "OA_WORKTREE", "CODEX_CI", "TMUX_PANE", "GIT_DIR"):
        monkeypatch.setenv(name, str(shop.root / ".git" if name == "GIT_DIR" else shop.root))
    readers.answer(script="cp -RP . $OWN/seen; env > $OWN/vars; echo changed > work/cart.py")
    ask(shop)
    seen = readers.folder / "seen"
    assert sorted(path.name for path in seen.iterdir()) == ["change.txt", "task.txt", "work"]
    assert (seen / "work/cart.py").read_text() == (tree / "cart.py").read_text() == CART
    assert "2 +total = 1" in (seen / "change.txt").read_text()
    assert not [p for p in seen.rglob("*") if p.is_symlink() or p.name in (".git", ".openagents")]
    variables = (readers.folder / "vars").read_text()
    assert "PATH=" in variables and str(shop.root) not in variables


def test_its_hooks_report_no_session(shop, readers, tree):
    payload = '{\\"hook_event_name\\": \\"SessionStart\\", \\"session_id\\": \\"asked\\", '
    payload += '\\"cwd\\": \\"$PWD\\"}'
    readers.answer(script=f'echo "{payload}" | {shlex.quote(str(OA))} hook codex --user')
    ask(shop)
    assert not list(Path.home().rglob("asked*"))


def test_only_the_person_can_ask(shop, readers, tree):
    done = shop.run("review", "a", "--ask", "codex", "--as", "claude", "--json")
    assert "person_only" in done.stdout + done.stderr and readers.runs == []


def test_a_missing_program_is_named(shop, tree):
    with pytest.raises(OaError, match="gemini is not on PATH"):
        ask(shop, "gemini")


def test_work_that_is_accepted_meanwhile_gets_no_notes_again(shop, readers, tree):
    store, snapshot, work = work_of(shop)
    read = reading.read(snapshot, work)
    accept = [OA, "--dir", shop.root, "review", "a", "--accept", "--shown", read.version]
    readers.answer(remark(), script=shlex.join(map(str, accept)))
    asking.ask(store, work, read, "codex")
    assert shop.status("a") == "closed" and not notes.load(shop.project, "a").drafts


def turn(shop, *wanted):
    found = asking.take_turn(*work_of(shop), wanted)
    return found and found.agent


def test_each_version_has_one_turn_and_a_task_only_a_few(shop, tree):
    assert [turn(shop, "gemini", "pi", "codex") for _ in range(2)] == ["pi", None]
    turns = []
    for number in range(asking.MOST_UNPROMPTED):
        (tree / "cart.py").write_text(f"total = {number}\n")
        turns.append(turn(shop, "pi"))
    assert turns == [*["pi"] * (asking.MOST_UNPROMPTED - 1), None]


def test_the_vendor_that_did_the_work_gets_no_turn(shop, readers, no_recorder):  # noqa: F811
    agent = AtWork(shop, "codex")
    agent.edit("cart.py", CART)
    agent.hand_in()
    assert [turn(shop, "codex"), turn(shop, "codex", "pi")] == [None, "pi"]


def test_nor_does_one_that_did_it_under_a_name_of_the_users(shop, readers):
    set_agents(fast=["codex", "{prompt}"])
    tree = Path(shop.oa("dispatch", "a", "--agent", "fast", "--print")["worktree"])
    (tree / "cart.py").write_text(CART)
    shop.oa("close", "a", cwd=tree)
    assert turn(shop, "codex", "pi") == "pi"
