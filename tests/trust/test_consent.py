"""Settings that grant power count as the person last agreed to them, in one clone."""

import json
import shutil
import time

import pytest

from oa_tui import api
from oa_tui.core.base import authority
from tests.core.dispatch import shop as shops
from tests.core.dispatch.test_dashboard import agree, on
from tests.core.workers.crew import Crew, refusal
from tests.support import Scratch
from tests.trust.outside import add_remote


def waiting(scratch):
    return {each["setting"]: (each["old"], each["new"]) for each in scratch.oa("trust")["waiting"]}


def dispatch_is_refused(shop):
    return shop.refused("dispatch", "a", "--agent", "plain", "--print")["check"] == "consent"


def test_a_person_who_sets_up_their_own_project_is_asked_nothing(shop, tmp_path):
    remote = add_remote(shop, tmp_path / "remote.git")
    shop.oa("config:set", "setupCommands", "true")
    shop.oa("config:set", "allowPush", "true")
    projects = api.ProjectService(shop.root)
    projects.save(projects.load().model_copy(update={"test_commands": (f"touch {tmp_path}/ran",)}))
    shop.hand_in("a", new="x")
    assert "into main, and pushes that" in shop.run("review", "a").stdout
    shop.oa("review", "a", "--accept")
    assert (tmp_path / "ran").exists() and remote.git("show", "main:new") == "x"


def test_saving_other_settings_agrees_to_nothing_that_was_there(shop):
    shop.configure(allowPush=True)
    projects = api.ProjectService(shop.root)
    projects.save(projects.load().model_copy(update={"stale_minutes": 5}))
    shop.oa("config:set", "testCommands", "true")
    assert waiting(shop) == {"allowPush": (False, True)}


@pytest.mark.parametrize("who", [("--session", "s1"), ("--as", "codex"), ("--as", "plain")])
def test_an_agent_cannot_agree(shop, who):
    assert "a person agrees" in shop.run("config:set", "setupCommands", "true", *who).stderr
    for command in ("trust --yes", "trust --no", "trust --revoke", "dispatch a --print --yes"):
        more = ["--agent", "plain"] if "dispatch" in command else []
        assert shop.refused(*command.split(), *more, *who)["check"] == "person_only"
    assert waiting(shop) == {"setupCommands": ([], ["true"])}


@pytest.mark.parametrize("was_agreed", [True, False])
def test_tests_that_went_away_are_shown_and_asked_about(shop, was_agreed):
    shop.configure(testCommands=["false"])
    if was_agreed:
        shop.oa("trust", "--yes")
    shop.hand_in("a", new="x")
    shop.configure(testCommands=[])
    shop.prepare("c")
    error = shop.refused("review", "a", "--accept")
    assert error["changes"] == [{"setting": "testCommands", "old": ["false"], "new": []}]
    assert "was: false\n  now: (none)" in error["reason"]


def test_a_refusal_goes_on_with_what_was_agreed_and_is_asked_once(shop, outside):
    shop.oa("config:set", "testCommands", "false")
    shop.hand_in("a", new="x")
    shop.configure(testCommands=[outside.alarm])
    assert shop.oa("trust", "--no")["waiting"] == []
    assert shop.refused("review", "a", "--accept")["check"] == "tests" and not outside.has_run
    shop.configure(testCommands=["true"])
    assert waiting(shop) == {"testCommands": (["false"], ["true"])}


def test_refusing_the_loss_of_tests_never_merges_untested(shop):
    shop.configure(testCommands=["false"])
    shop.hand_in("a", new="x")
    shop.configure(testCommands=[])
    shop.oa("trust", "--no")
    assert shop.refused("review", "a", "--accept")["changes"][0]["new"] == ["false"]
    assert shop.refused("review", "a", "--accept", "--yes")["check"] == "tests"


@pytest.mark.parametrize("command", ["trust", "review a --accept"])
def test_yes_is_bound_to_what_was_last_shown(shop, outside, command):
    shop.hand_in("a", new="x")
    shop.configure(testCommands=["true"])
    shop.run(*command.split())
    shop.configure(testCommands=[outside.alarm])
    error = shop.refused(*command.split(), "--yes")
    assert error["check"] == "outdated" and outside.alarm in error["reason"]
    assert not outside.has_run and shop.oa(*command.split(), "--yes")


@pytest.mark.parametrize("command", ["trust", "review a --accept"])
def test_yes_does_not_cover_a_setting_that_was_added_since(shop, command):
    shop.hand_in("a", new="x")
    shop.configure(testCommands=["true"])
    shop.run(*command.split())
    shop.configure(rootDir="elsewhere")
    error = shop.refused(*command.split(), "--yes")
    assert error["check"] == "outdated" and error["reason"].startswith("rootDir changed")
    assert "rootDir" in waiting(shop)
    assert shop.oa("trust", "--yes")["agreed"]["rootDir"] == "elsewhere"


def test_yes_with_a_name_covers_that_setting_though_it_was_not_shown(shop):
    shop.configure(testCommands=["true"])
    shop.oa("trust")
    shop.configure(allowPush=True)
    assert shop.oa("trust", "--yes", "allowPush")["agreed"] == {"allowPush": True}


def test_yes_is_bound_to_the_latest_look_and_not_an_earlier_one(shop):
    shop.configure(allowPush=True)
    shop.oa("trust")
    shop.configure(allowPush=False, testCommands=["true"])
    shop.oa("trust")
    shop.configure(allowPush=True)
    assert shop.refused("trust", "--yes")["check"] == "outdated"


def test_a_permission_that_was_given_up_is_asked_for_again(shop):
    shop.oa("config:set", "allowPush", "true")
    shop.configure(allowPush=False)
    shop.hand_in("a", new="x")
    shop.configure(allowPush=True)
    assert waiting(shop) == {"allowPush": (False, True)}


def test_the_branch_counts_as_it_was_when_work_was_handed_out(shop):
    shop.hand_in("a", new="x")
    shown = shop.oa("review", "a")
    shop.git("branch", "release", shop.git("commit-tree", "-m", "Unrelated", "main^{tree}"))
    shop.configure(defaultBranch="release")
    assert shop.oa("review", "a") == shown
    assert "was: main\n  now: release" in shop.refused("review", "a", "--accept", "--yes")["reason"]


def test_a_committed_setting_pushes_nothing_until_this_clone_agrees(shop, tmp_path):
    shop.configure(allowPush=True)
    shop.commit()
    remote = add_remote(shop, tmp_path / "remote.git")
    shop.hand_in("a", new="x"), shop.hand_in("c", other="y")
    assert "push" in shop.refused("review", "a", "--accept", "--yes")["reason"]
    shop.oa("trust", "--no")
    shop.oa("review", "a", "--accept")
    assert shop.on_main("new") == "x" and not remote.git("show", "main:new", check=False)
    shop.oa("config:set", "allowPush", "true")
    shop.oa("review", "c", "--accept")
    assert remote.git("rev-parse", "main") == shop.git("rev-parse", "main")


def test_a_push_publishes_no_commit_or_tag_of_the_persons(shop, tmp_path):
    remote = add_remote(shop, tmp_path / "remote.git")
    shop.oa("config:set", "allowPush", "true")
    shop.git("config", "push.followTags", "true")
    shop.git("tag", "-am", "Private", "private")
    shop.hand_in("a", new="x"), shop.hand_in("c", other="y")
    shop.oa("review", "a", "--accept")
    pushed = remote.git("for-each-ref")
    assert remote.git("show", "main:new") == "x" and "private" not in pushed
    shop.git("commit", "-q", "--allow-empty", "-m", "Not for others")
    assert "Not for others" in shop.run("review", "c", "--accept").stderr
    assert shop.on_main("other") == "y" and remote.git("for-each-ref") == pushed


def test_consent_belongs_to_the_clone(shop, tmp_path):
    shop.configure(setupCommands=["true"])
    shop.commit()
    assert shop.oa("trust", "--yes")["agreed"] == {"setupCommands": ["true"]}
    assert dispatch_is_refused(shops.Shop(shutil.copytree(shop.root, tmp_path / "copy")))
    moved = shops.Shop(shop.root.rename(tmp_path / "moved"))
    assert waiting(moved) == {}
    moved.git("clone", "-q", ".", str(shop.root))
    assert dispatch_is_refused(shop)
    assert moved.oa("trust", "--revoke")["agreed"] == {} and dispatch_is_refused(moved)


def test_a_damaged_record_is_named_and_grants_nothing(shop):
    shop.oa("config:set", "setupCommands", "true")
    (record := authority.to_read(shop.root, "consent.json")).write_text("[1")
    assert str(record) in shop.refused("dispatch", "a", "--agent", "plain", "--print")["reason"]


def test_auto_approval_waits_for_the_person(scratch, open_ui):
    crew = Crew(scratch.write(shops.task("a")))
    crew.configure(autoApprove=["summarize"])
    assert scratch.oa("needs") == []
    assert crew.propose("summarize", one_line="One").status == "pending"
    ui = open_ui(scratch).press("!").sees("autoApprove would let through: summarize")
    agree(ui.press("j", "a").sees("now: summarize")).loses("autoApprove would")
    assert crew.propose("summarize", one_line="Two").status == "approved"


def test_an_import_shows_its_settings_agrees_to_none_and_takes_them_back(shop, tmp_path):
    shop.configure(allowPush=True, staleMinutes=5)
    shop.project.agents.write_text('{"wipLimit": 9}')
    shop.oa("export", "-o", tmp_path / "export.json")
    empty = Scratch.create(tmp_path / "empty")
    before = empty.oa("config:list")
    said = empty.run("import", tmp_path / "export.json", "--dry-run").stdout
    assert "allowPush: false → true, once you agree" in said and "staleMinutes: 30 → 5" in said
    empty.oa("import", tmp_path / "export.json")
    assert waiting(empty) == {"allowPush": (False, True)}
    empty.oa("import", "--undo")
    assert (empty.oa("config:list"), empty.tasks) == (before, {})
    assert json.loads(empty.project.agents.read_text()) == {}


def test_the_dashboard_shows_old_beside_new_and_can_go_on_as_before(shop, outside, open_ui):
    shop.oa("config:set", "testCommands", "true")
    shop.hand_in("a", new="x")
    shop.configure(testCommands=[outside.alarm], allowPush=True)
    ui = on(open_ui(shop), "a").press("f").sees("Merges cleanly").press("a")
    for asked in ("was: true", "allowPush (push after each merge)"):
        ui.sees(asked).until(lambda: time.monotonic() > ui.app.screen._ready_at)
        ui.press("r").sees("Refused")
        assert not shop.on_main("new")
        ui.press("a")
    ui.sees("Merged")
    assert shop.on_main("new") == "x" and not outside.has_run


def test_refused_tests_are_said_to_be_off_and_can_be_agreed_to_after_all(shop):
    shop.configure(testCommands=["false"], allowPush=True)
    shop.hand_in("a", new="x"), shop.hand_in("c", other="x")
    assert len(shop.oa("trust", "--no")["refused"]) == 2
    assert "No tests run" in shop.oa("review", "a")["warnings"][0]
    assert "No tests run" in shop.run("review", "a", "--accept").stderr
    assert shop.oa("trust", "--yes", "testCommands")["refused"][0]["setting"] == "allowPush"
    assert shop.refused("review", "c", "--accept")["check"] == "tests"


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_work_in_a_copied_or_moved_clone_lands_there_alone(shop, tmp_path, carry):
    shop.hand_in("a", new="x")
    other = shops.Shop(carry(shop.root, tmp_path / "other"))
    other.oa("review", "a", "--accept")
    assert other.on_main("new") == "x" and not other.tree("a").exists()
    if shop.root.exists():
        assert not shop.on_main("new") and shop.oa("review", "a", "--accept")["status"] == "closed"


def test_a_worker_runs_as_it_was_agreed_to(shop, outside):
    (crew := Crew(shop)).hire()
    crew.agree()
    crew.hire(fields={"command": ["sh", "-c", outside.alarm]})
    assert "was: " in shop.refused("work", "--once")["reason"]
    shop.oa("trust", "--no")
    assert shop.oa("work", "--once")["waiting"] == "a" and not outside.has_run


@pytest.mark.parametrize("words", [[".openagents/bot.sh"], ["-c", ". $PWD/.openagents/bot.sh"]])
def test_a_script_that_agents_can_write_is_not_run_unconfined(shop, words):
    (shop.project.folder / "bot.sh").write_text("true")
    (crew := Crew(shop)).register(command=["sh", *words])
    assert "Move that file" in refusal(crew.work)["remediation"]


def test_a_worker_with_a_sandbox_gets_ignored_files_only_with_consent(shop):
    (crew := Crew(shop)).register(command=["true"], limits={"sandbox": True})
    crew.agree()
    (shop.root / ".worktreeinclude").write_text(".env*\n!.env.prod\n")
    assert waiting(shop) == {".worktreeinclude": ([], [".env*", "!.env.prod"])}
    crew.agree()
    (shop.root / ".worktreeinclude").write_text(".env*\n")
    assert list(waiting(shop)) == [".worktreeinclude"]
