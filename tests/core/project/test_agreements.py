"""Which value of a setting counts, and what is still to be asked, after each answer."""

import pytest

from oa_tui.core.base import authority
from oa_tui.core.project import agreements
from oa_tui.core.project.config import ProjectConfig


@pytest.fixture
def project(scratch):
    return scratch.project


def config(**settings):
    return ProjectConfig.model_validate({"projectId": "shop"} | settings)


def waiting(project, **settings):
    return list(agreements.read(project).waiting(config(**settings), agreements.SETTINGS))


def in_force(project, **settings):
    return agreements.in_force(project, config(**settings))


def test_until_an_answer_only_the_branch_counts_as_written(project):
    asked = {"defaultBranch": "next", "testCommands": ["make"], "allowPush": True}
    assert in_force(project, **asked) == config(defaultBranch="next")
    assert waiting(project, **asked) == [("testCommands", [], ["make"]), ("allowPush", False, True)]


def test_what_was_agreed_counts_whatever_is_written(project):
    agreements.agree(project, {"testCommands": ["make"], "rootDir": "web"})
    assert in_force(project, testCommands=["true"]) == config(testCommands=["make"], rootDir="web")


def test_settings_that_count_as_written_are_not_copied(project):
    assert agreements.in_force(project, written := config()) is written


def test_a_permission_is_given_up_without_a_question(project):
    agreements.agree(project, {"allowPush": True, "autoApprove": ["plan", "summarize"]})
    assert in_force(project, autoApprove=["plan"]) == config(autoApprove=["plan"])
    assert waiting(project, autoApprove=["plan"]) == []
    assert in_force(project, autoApprove=["plan", "execute"]) == config(autoApprove=["plan"])


def test_a_permission_that_was_given_up_is_forgotten(project):
    agreements.agree(project, {"allowPush": True, "keepCommits": True})
    agreements.forget_what_was_given_up(project, config(keepCommits=True))
    assert agreements.read(project).agreed == {"allowPush": False, "keepCommits": True}


def test_with_nothing_to_forget_no_record_is_written(project):
    agreements.forget_what_was_given_up(project, config(allowPush=True))
    record = authority.to_read(project.root, "consent.json")
    assert not record.exists()
    agreements.agree(project, {"allowPush": True})
    written = record.stat().st_ino
    agreements.forget_what_was_given_up(project, config(allowPush=True))
    assert record.stat().st_ino == written


def test_a_process_that_cannot_write_the_record_forgets_nothing(project, monkeypatch):
    agreements.agree(project, {"allowPush": True})
    monkeypatch.setattr("os.access", lambda _path, _mode: False)  # No mode of a file stops root.
    agreements.forget_what_was_given_up(project, config())
    assert agreements.read(project).agreed == {"allowPush": True}


def test_agreeing_takes_back_the_refusal_of_that_value_alone(project):
    for command in ("one", "two"):
        agreements.refuse(project, {"testCommands": [command]})
    agreements.agree(project, {"testCommands": ["one"]})
    assert waiting(project, testCommands=["two"]) == []
    assert agreements.read(project).refused == {"testCommands": [["two"]]}


def test_tests_that_stood_when_work_was_handed_out_do_not_go_unseen(project):
    agreements.note_before_work(project, config(testCommands=["make"]))
    agreements.note_before_work(project, config())
    assert waiting(project) == [("testCommands", ["make"], [])]
    agreements.refuse(project, {"testCommands": []})
    assert waiting(project) == [("testCommands", [], ["make"])]
    agreements.refuse(project, {"testCommands": ["make"]})
    assert waiting(project) == []


def test_tests_are_off_only_if_some_are_refused_and_none_agreed(project):
    def are_off(*commands):
        return agreements.tests_are_refused(project, config(testCommands=commands))

    for commands in ([], ["make"]):
        agreements.refuse(project, {"testCommands": commands})
    assert (are_off("make"), are_off("other"), are_off()) == (True, False, False)
    agreements.agree(project, {"testCommands": ["true"]})
    assert not are_off("make")


def test_revoking_remembers_only_the_branch_and_the_commands_that_ran(project):
    kept = {"defaultBranch": "main"}
    agreements.agree(project, kept | {"testCommands": ["make"], "e2eCommands": []})
    agreements.agree(project, {"allowPush": True})
    agreements.revoke(project)
    assert agreements.read(project).agreed == kept
    assert waiting(project, e2eCommands=["try"]) == [
        ("testCommands", ["make"], []),
        ("e2eCommands", [], ["try"]),
    ]
    assert agreements.read(project).seen == {"testCommands": ["make"]}
