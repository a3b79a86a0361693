"""Agents in task worktrees whose requests a mailbox takes, and rules made from those."""

from oa_tui.core.answering import always, answers, rules
from oa_tui.core.sessions import activity
from tests.core.answering.waiting import asking, decision_of
from tests.hooks.driver import Hooked


def working_on(shop, task_id, name="claude"):
    """Returns an agent in a task's new worktree, which is its `tree`."""
    tree = shop.prepare(task_id)
    agent = Hooked(shop, name, f"on-{task_id}", cwd=str(tree))
    agent.tree = tree
    agent.prompt()
    return agent


def asks(agent, tool="Bash", fields=None, **given):
    """Opens a request in place of any other, with no one listening. Returns session and request."""
    agent.prompt()
    event = "Notification" if agent.name == "opencode" else "PermissionRequest"
    agent.send(event, tool_name=tool, tool_input=given, **(fields or {}))
    return agent.session, answers.open_request(agent.session)


def an_edit(path):
    return {"file_path": str(path), "old_string": "a", "new_string": "b", "replace_all": False}


def board_of(shop):
    return shop.store().board()


def in_force(shop):
    return rules.in_force(shop.project, board_of(shop))


def make_rule(agent, kind="command", *, for_task=False, tool="Bash", **given):
    """Makes a rule as the dashboard does, from a request of a hook that waits."""
    shop = agent.scratch
    with asking(agent, tool, **given) as hook:
        session = agent.session
        request = answers.open_request(session)
        deed = always.offer(shop.project, board_of(shop), session, request)
        (rule,) = [rule for rule in deed.rules if rule.kind == kind]
        rule = rule if for_task else rule.model_copy(update={"task": ""})
        always.allow_always(shop.store("dev", person=True), session, request, rule)
        assert decision_of(hook) == {"behavior": "allow"}
    return rule


def leave(agent):
    """Forgets an agent's process, which is above this one, so that commands are a person's."""
    activity.path_of(agent.scratch.project, agent.id).unlink()


def is_covered(agent, tool="Bash", fields=None, **given):
    shop = agent.scratch
    asked = asks(agent, tool, fields, **given)
    return always.covering(shop.project, board_of(shop), *asked) is not None
