"""Copies an agent's own TODO list into its session, and tells it what a person changed."""

from oa_tui.core.sessions import items, steering
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.observation import ListChange


def mirrored(record: Json, change: ListChange) -> Json:
    """Returns the fields that store the agent's list as it comes, under a person's edits."""
    shown = record["todos"]
    agents = shown if record.get("agentTodos") is None else record["agentTodos"]
    new = change(agents)
    items.check_count(len(new))
    new = items.with_ids(items.identify(agents, steering.recognise(agents, shown, new)))
    told = record.get("told") or ()
    heard = {i.gist for i in steering.instructions(agents, shown) if i.text in told}
    merged = steering.merge(agents, shown, new, {todo for todo, _ in heard if todo})
    items.check_count(len(merged))
    still_told = [i.text for i in steering.instructions(new, merged) if i.gist in heard]
    return {"agentTodos": new, "todos": merged, "told": still_told or None, "keptBy": None}


def deliver(record: Json) -> tuple[str, Json]:
    """Returns the person's edits that the agent has not heard, and the fields that say it has."""
    if record.get("agentTodos") is None:
        return "", {}
    edits = steering.instructions(record["agentTodos"], record["todos"])
    pending = [edit for edit in edits if edit.text not in (record.get("told") or ())]
    lines = [f"- {edit.text}" for edit in pending]
    fields: Json = {"told": [edit.text for edit in edits] or None}
    head = "The user changed your TODO list. Make the same changes in it, with this exact wording:"
    if record.get("keptBy") is not None:
        # The agent keeps its list with `oa todo`, so it has no copy to bring up to date.
        fields = {"agentTodos": None, "told": None}
        head = "The user made these changes to your TODO list. `oa todo read` shows the result:"
    return "\n".join([head, *lines]) if lines else "", fields
