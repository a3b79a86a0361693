"""What a newcomer meets first on the command line."""

import re

import pytest

from oa_tui.cli import index, root
from oa_tui.core.tasks import history


def test_the_help_leads_with_the_loop_and_names_the_rest_on_one_screen(scratch):
    text = scratch.run("--help").stdout
    commands = text[text.index("From a plan to merged code:") : text.index("Options:")]
    described = re.findall(r"^  ([a-z]\S*)  ", commands, re.MULTILINE)
    named = re.findall(r"[^\s,]+", " ".join(re.findall(r"^  [A-Z]\S+  (.*)", commands, re.M)))
    assert described[:3] == ["demo", "setup", "import"] and len(described) < 15
    everything = {name for section in index.SECTIONS.values() for name in section}
    assert sorted(described + named) == sorted(everything - index.UNLISTED.keys())
    assert len(text.splitlines()) <= 50


@pytest.mark.parametrize("command", [[], ["create"], ["todo"], ["workers"]])
def test_the_help_fits_a_side_pane(command, monkeypatch, capfd):
    monkeypatch.setenv("COLUMNS", "40")
    assert root.run([*command, "--help"], None) == 0
    wrapped, _, _ = capfd.readouterr().out.partition("Examples:")  # Those stay whole, to be copied.
    assert max(map(len, wrapped.splitlines())) <= 40


@pytest.mark.parametrize("word", index.GUESSES)
def test_a_guessed_command_is_answered_with_one_that_exists(word, capfd):
    assert root.run([word], None) == 2
    (suggested,) = re.findall(r"Try `oa(.*?)`", " ".join(capfd.readouterr().err.split()))
    assert root.run([*suggested.split(), "--help"], None) == 0


@pytest.mark.parametrize(
    ("given", "stored"),
    [("make test", ["make test"]), ("true", ["true"]), ('"a"', ["a"]), ('["a", "b"]', ["a", "b"])],
)
def test_one_command_needs_no_brackets(scratch, given, stored):
    assert scratch.oa("config:set", "testCommands", given)["value"] == stored


@pytest.mark.parametrize("given", ['["make test"', "", "{}"])
def test_a_broken_list_is_not_taken_for_a_command(scratch, given):
    assert "testCommands" in scratch.refused("config:set", "testCommands", given)["reason"]


def test_set_up_names_the_board_as_it_names_the_other_files(scratch, tmp_path):
    (folder := tmp_path / "new").mkdir()
    assert "\ncreate .openagents/: the board\n" in scratch.run("setup", "codex", cwd=folder).stdout


def test_history_says_that_a_claim_passed_to_the_agents_own_session():
    said = history.describe_task({"session": "launch-1"}, {"session": "s1"})
    assert said == "noted the session that holds it"
