"""The table of actions, which is gathered from the pages."""

import inspect

from oa_tui.ui.pages.table import ACTIONS


def test_each_action_names_a_function_that_takes_its_arguments():
    for action in ACTIONS:
        run = action.run
        bound = inspect.signature(run.load()).bind("the context", *run.args, **run.options)
        assert bound.arguments["context"] == "the context", action.id


def test_no_two_actions_share_an_id():
    ids = [action.id for action in ACTIONS]
    assert sorted(ids) == sorted(set(ids))
