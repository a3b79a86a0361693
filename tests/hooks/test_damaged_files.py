"""A session's files may hold valid JSON of the wrong shape."""

import json

import pytest

from oa_tui.core.sessions import activity, handover
from tests.hooks.driver import Hooked, call


@pytest.mark.parametrize(
    "damage",
    [
        {"guard": "on"},
        {"guard": {"nudges": []}},
        {"news": 7},
        {"earlier": [[]]},
        {"taskSteps": [{"content": "cart"}]},
        {"agentTodos": [None]},
        {"todos": [{"content": {"text": "cart"}}]},
    ],
    ids=str,
)
def test_a_misshapen_member_is_named_and_the_event_is_still_recorded(scratch, damage):
    Hooked(scratch).write(">cart")
    file = scratch.project.todos / "s1.json"
    file.write_text(damaged := json.dumps(json.loads(file.read_text()) | damage))
    call(["claude"], Hooked(scratch).payload("Stop"))
    logged = (scratch.project.local / "hook.log").read_text()
    assert f"s1.json: {next(iter(damage))} is not" in logged
    assert activity.read(activity.path_of(scratch.project, "s1")).summary.turn == "idle"
    assert file.read_text() == damaged


@pytest.mark.parametrize(
    "line", ['{"kind":"prompt","at":1e300}', '{"kind":"prompt","at":NaN}', '{"kind":"x","at":1.0}']
)
def test_an_observation_with_an_impossible_time_or_kind_is_skipped(scratch, line):
    (agent := Hooked(scratch)).send("SessionStart")
    before = agent.session.summary
    with activity.path_of(scratch.project, "s1").open("a") as file:
        file.write(line + "\n")
    assert agent.session.summary == before


@pytest.mark.parametrize("note", ['["s1", null]', '["s1", ""]', '"s1"', '{"s1": 1, "s2": 2}', "["])
def test_a_damaged_handover_moves_no_claim(scratch, note):
    (folder := scratch.project.local / "handovers").mkdir(parents=True)
    (folder / "s1.json").write_text(note)
    (folder / "s3.json").write_text('["s3", "s4"]')
    assert handover.pending(scratch.project) == {"s3": "s4"}
