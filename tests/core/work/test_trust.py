"""Which step asks about what, and what each answer does."""

import pytest

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.project import agreements
from oa_tui.core.work import powers, trust
from oa_tui.core.work.manifests import registry
from tests.core.workers.crew import Crew, refusal
from tests.support import Scratch


@pytest.fixture
def crew(scratch):
    return Crew(scratch)


def workers(crew):
    return list(registry.load(crew.scratch.project).workers.values())


def asked(crew, purpose):
    try:
        trust.require(crew.person, purpose, workers(crew))
    except OaError as error:
        return [change.key for change in trust.asked_in(error)]
    return []


def waiting(crew):
    return [change.key for change in trust.waiting(crew.person)]


def refuse_all(crew):
    trust.refuse(crew.person, trust.waiting(crew.person))


def test_set_up_the_folder_and_the_worker_are_asked_about_only_if_something_runs(crew):
    crew.configure(setupCommands=["true"], rootDir="web")
    crew.register(command=["true"])
    assert asked(crew, "land") == []
    crew.configure(testCommands=["true"])
    assert asked(crew, "land") == ["worker bot", "setupCommands", "testCommands", "rootDir"]


def test_agreed_tests_that_were_removed_still_count_as_running(crew):
    crew.configure(testCommands=["true"])
    crew.agree()
    crew.configure(testCommands=[], setupCommands=["true"])
    assert asked(crew, "accept") == ["setupCommands", "testCommands"]


def test_a_worker_is_asked_about_before_it_runs_unless_it_only_proposes(crew):
    crew.register("idle")
    crew.register(command=["true"])
    assert asked(crew, "work") == ["worker bot"]
    crew.agree()
    assert asked(crew, "work") == []


def test_a_push_is_asked_about_by_itself_and_only_for_a_merge_that_would_push(crew):
    crew.configure(allowForcePush=True)
    assert asked(crew, "accept") == []
    crew.configure(allowPush=True, testCommands=["true"])
    assert asked(crew, "accept") == ["testCommands"]
    agreements.agree(crew.scratch.project, {"testCommands": ["true"]})
    assert asked(crew, "tests") == []
    assert asked(crew, "accept") == asked(crew, "land") == ["allowPush", "allowForcePush"]


@pytest.mark.parametrize(
    ("settings", "purpose", "check", "advice"),
    [
        ({"testCommands": ["true"]}, "land", "trust", "add --yes"),
        ({"allowPush": True}, "accept", "consent", "`oa trust --yes allowPush`"),
    ],
)
def test_a_refusal_says_how_to_agree(crew, settings, purpose, check, advice):
    crew.configure(**settings)
    error = refusal(trust.require, crew.person, purpose)
    assert error["check"] == check and advice in error["remediation"]


def test_no_other_error_is_taken_for_a_question():
    changes = [{"setting": "allowPush", "old": False, "new": True}]
    assert trust.asked_in(invalid("No.", "Stop.", check="merge", changes=changes)) == []


def test_the_command_line_warns_of_refused_tests_where_they_would_have_run(crew):
    def warnings(purpose, person=False):
        trust.require(crew.scratch.store(person=person, warn=(said := []).append), purpose)
        return said

    assert warnings("accept") == []
    crew.configure(testCommands=["true"])
    refuse_all(crew)
    assert warnings("accept") == [agreements.UNTESTED]
    assert warnings("hand-out") == warnings("accept", person=True) == []


def test_only_what_has_an_earlier_form_can_be_refused(crew):
    crew.register(command=["true"], limits={"sandbox": True})
    crew.configure(allowPush=True)
    (crew.root / ".worktreeinclude").write_text(".env\n")
    refuse_all(crew)
    assert waiting(crew) == ["worker bot", ".worktreeinclude"]
    assert not any(map(trust.can_refuse, trust.waiting(crew.person)))
    assert trust.refused(crew.person) == [("allowPush", False, True)]


def test_a_worker_whose_change_was_refused_stays_as_it_was(crew):
    crew.register(command=["old"])
    crew.agree()
    crew.register(command=["new"])
    refuse_all(crew)
    assert waiting(crew) == []
    assert trust.as_agreed(crew.scratch.project, *workers(crew)).command == ("old",)


def test_a_worker_is_asked_about_only_with_the_limits_that_it_sets(crew):
    crew.register(command=["true"], limits={"max_cpu_minutes": 3})
    assert powers.of_worker(*workers(crew))["limits"] == {"max_cpu_minutes": 3}


def test_ignored_files_are_asked_about_only_when_a_sandbox_would_get_new_ones(crew):
    (included := crew.root / ".worktreeinclude").write_text(".env\n")
    crew.register(command=["true"])
    assert waiting(crew) == ["worker bot"]
    crew.register(command=["true"], limits={"sandbox": True})
    assert waiting(crew) == ["worker bot", ".worktreeinclude"]
    crew.agree()
    assert waiting(crew) == []
    included.unlink()
    assert waiting(crew) == []


def test_ignored_files_are_named_at_the_top_of_the_repository(tmp_path):
    crew = Crew(Scratch.create(tmp_path / "web"))
    Scratch(tmp_path).git("init", "-q")
    (tmp_path / ".worktreeinclude").write_text(".env\n")
    crew.register(command=["true"], limits={"sandbox": True})
    assert ".worktreeinclude" in waiting(crew)


def test_a_link_is_asked_about_first_and_counts_only_for_its_target(crew, tmp_path):
    project, key = crew.scratch.project, "link .openagents/tasks.jsonl"
    crew.configure(allowPush=True)
    project.tasks.symlink_to(project.tasks.rename(tmp_path / "board"))
    assert (waiting(crew), list(trust.agreed(project))) == ([key], [])
    crew.agree()
    assert (waiting(crew), list(trust.agreed(project))) == (["allowPush"], [key])
    project.tasks.unlink()
    project.tasks.symlink_to(tmp_path / "other")
    assert (waiting(crew), list(trust.agreed(project))) == ([key], [])


def test_agreeing_to_a_setting_vouches_for_no_link_of_that_name(crew):
    crew.configure(rootDir="web")
    crew.agree()
    assert not authority.is_vouched(crew.root, "link", "rootDir", "web")


def test_yes_is_bound_to_what_the_person_was_shown_and_not_an_agent(crew):
    crew.configure(testCommands=["shown"])
    trust.note_printed(crew.person, trust.waiting(crew.person))
    crew.configure(testCommands=["swapped"])
    changes = trust.waiting(crew.person)
    trust.note_printed(crew.scratch.store(session="s1"), changes)
    assert refusal(trust.agree_ahead, crew.person, changes)["check"] == "outdated"
    trust.agree_ahead(crew.person, changes)
    assert trust.agreed(crew.scratch.project) == {"testCommands": ["swapped"]}


def test_showing_nothing_writes_nothing(crew, home):
    trust.note_printed(crew.person, [])
    assert not list(home.rglob("consent.json"))


def test_giving_up_a_permission_does_not_free_yes_from_what_was_shown(crew):
    crew.configure(autoApprove=["plan"])
    crew.agree()
    crew.configure(autoApprove=["plan", "summarize"])
    trust.note_printed(crew.person, trust.waiting(crew.person))
    crew.configure(autoApprove=["execute"])
    changes = trust.waiting(crew.person)
    assert refusal(trust.agree_ahead, crew.person, changes)["check"] == "outdated"
