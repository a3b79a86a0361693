"""A person's edits to a mirrored list."""

import pytest

from oa_tui.core.store.commands import todos
from tests.hooks.driver import Hooked, told


@pytest.fixture
def agent(scratch):
    agent = Hooked(scratch)
    agent.write(">cart tax pay")
    return agent


@pytest.fixture
def person(scratch):
    store = scratch.store("dev", person=True)
    return lambda command, *arguments: store.apply(command, "s1", *arguments)


def orders(reply):
    return [line.removeprefix("- ") for line in told(reply).splitlines()[1:]]


def delivered(agent):
    return [done for _, done in agent.session.steering]


@pytest.mark.parametrize(
    ("edit", "order", "shown", "caught_up"),
    [
        ((todos.add, "mail"), 'Add "mail".', ">cart tax pay mail", ">cart tax pay mail"),
        (
            (todos.move, "2", "cancelled"),
            'Drop "tax": it is cancelled.',
            ">cart -tax pay",
            ">cart pay",
        ),
        (
            (todos.shift, "3", -1),
            'Work in this order: "cart", "pay", "tax".',
            ">cart pay tax",
            ">cart pay tax",
        ),
        (
            (todos.edit, "2", {"content": "vat"}),
            'Reword "tax" as "vat".',
            ">cart vat pay",
            ">cart vat pay",
        ),
    ],
    ids=["add", "cancel", "reorder", "reword"],
)
def test_an_edit_survives_a_mirror_is_told_once_and_ends_when_the_agent_catches_up(
    agent, person, edit, order, shown, caught_up
):
    person(*edit)
    assert delivered(agent) == [False]
    assert orders(agent.write(">cart tax pay")) == [order]
    assert agent.write(">cart tax pay") == agent.tool() == {}
    assert (agent.shown, delivered(agent)) == (shown, [True])
    assert agent.write(caught_up) == {}
    assert (agent.shown, delivered(agent)) == (caught_up, [])


@pytest.mark.parametrize("event", ["PostToolUse", "UserPromptSubmit", "Stop"])
def test_an_edit_is_told_at_the_next_event_that_can_carry_it(agent, person, event):
    person(todos.add, "mail")
    assert orders(agent.send(event)) == ['Add "mail".']
    assert not agent.is_sent_on()


def test_an_edit_waits_while_the_agent_asks_a_question(agent, person):
    person(todos.add, "mail")
    assert not agent.is_sent_on(last_assistant_message="Which one?")
    assert orders(agent.prompt()) == ['Add "mail".']


def test_an_edit_taken_back_in_time_is_never_told(agent, person):
    person(todos.move, "2", "cancelled")
    person(todos.move, "2", "pending")
    assert agent.tool() == {}


def test_an_order_is_not_told_again_as_the_agent_works_through_it(agent, person):
    person(todos.shift, "3", -1)
    agent.tool()
    for progress in ("+cart tax >pay", "+cart >tax +pay", "+cart +tax +pay"):
        assert agent.write(progress) == {}
    assert delivered(agent) == []


def test_moving_an_item_past_a_finished_one_is_no_order(agent, person):
    agent.write("+cart tax pay")
    person(todos.shift, "2", -1)
    assert agent.tool() == {}


def test_an_added_item_is_not_told_again_when_its_neighbour_changes(agent, person):
    person(todos.add, "mail")
    person(todos.shift, "p4", -1)
    assert orders(agent.tool()) == ['Add "mail" before "pay".']
    assert agent.write(">cart tax charge") == {}
    assert agent.shown == ">cart tax mail charge"


def test_an_added_item_that_was_then_cancelled_stays_so_when_the_agent_adds_it(agent, person):
    person(todos.add, "mail")
    agent.tool()
    person(todos.move, "p4", "cancelled")
    assert orders(agent.write(">cart tax pay mail")) == ['Drop "mail": it is cancelled.']


def test_a_cancelled_item_that_the_agent_completed_shows_as_completed(agent, person):
    person(todos.move, "2", "cancelled")
    agent.write("+cart +tax pay")
    assert agent.shown == "+cart +tax pay"


def test_a_new_item_in_a_dropped_items_place_is_not_cancelled(agent, person):
    person(todos.move, "2", "cancelled")
    agent.tool()
    agent.write(">cart ship pay")
    assert agent.shown == ">cart ship pay"


def test_an_added_item_is_not_doubled_when_claude_creates_it(scratch, person):
    agent = Hooked(scratch)
    agent.create("1", "cart")
    person(todos.add, "mail")
    agent.create("2", "tax")
    agent.create("3", "Mail.")
    assert (agent.shown, delivered(agent)) == ("cart tax Mail.", [])


def test_the_agents_own_edit_is_not_told_back_to_it(scratch, agent):
    scratch.store("claude", "s1").apply(todos.add, "s1", "mail")
    assert agent.tool() == {}
