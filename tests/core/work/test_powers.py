"""The words in which the person is asked."""

import pytest

from oa_tui.core.project.agreements import Proposed
from oa_tui.core.work import powers


def described(key, old, new):
    return [line.strip() for line in powers.describe([Proposed(key, old, new)]).split("\n")]


def test_a_setting_is_shown_with_its_meaning_and_both_values():
    assert described("allowPush", False, True) == [
        *("allowPush (push after each merge)", "was: false", "now: true")
    ]
    assert described("rootDir", ".", "web")[1:] == ["was: .", "now: web"]


def test_each_command_has_one_line_even_if_it_holds_a_break():
    assert described("testCommands", [], ["make", "echo\nrm x"])[1:] == [
        *("was: (none)", "now: make", r"now: 'echo\nrm x'")
    ]


def test_a_link_is_said_to_be_written_through():
    assert described("link tasks.jsonl", None, "../board") == [
        *("link tasks.jsonl (read and written through)", "was: (none)", "now: ../board")
    ]


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ({}, "NOT sandboxed"),
        ({"network": True}, "NOT sandboxed"),
        ({"sandbox": True}, "sandboxed, no network"),
        ({"sandbox": True, "network": True}, "sandboxed, with network"),
    ],
)
def test_a_worker_is_shown_with_its_confinement(limits, words):
    asked = powers.NONE | {"command": ["run", "a b"], "env": ["KEY"], "limits": limits}
    assert described("worker bot", None, asked) == [
        *("worker bot", "was: (none)", "now: run 'a b'", f"now: {words}, given KEY")
    ]


def test_a_worker_without_a_command_is_said_to_have_none():
    assert "now: (no command)" in described("worker bot", None, powers.NONE)


def test_yes_on_a_command_covers_only_what_is_run():
    keys = ("testCommands", "rootDir", "worker bot", "allowPush", "defaultBranch", "link x")
    covered = [key for key in keys if powers.is_about_commands(Proposed(key, None, None))]
    assert covered == ["testCommands", "rootDir", "worker bot"]
