"""The `tasks:*` names, used as a script written for the original command line uses them."""

import json
import re

from tests.support import Scratch


def test_init_makes_a_cautious_project_and_is_safe_to_repeat(tmp_path):
    fresh = Scratch(tmp_path)
    made = fresh.oa("tasks:init", "--project-id", "kiosk")
    paths = {"projectPath": str(fresh.project.config), "tasksPath": str(fresh.project.tasks)}
    assert made == {"projectId": "kiosk", **paths}
    settings = json.loads(fresh.project.config.read_text())
    assert (settings["testCommands"], settings["allowPush"], fresh.data) == ([], False, b"")
    fresh.write({"id": "t1", "title": "Stays"})
    assert fresh.oa("tasks:init") == made
    assert list(fresh.tasks) == ["t1"]


def test_a_task_goes_from_creation_to_closed(scratch):
    def piped(name, value):
        return json.loads(scratch.run(name, "--json-input", stdin=value).stdout)

    flags = ("--title", "Mend the till", "--type", "bug", "--priority", "1", "--labels", "pos,cash")
    till = scratch.oa("tasks:create", *flags)
    assert re.fullmatch("oa-[0-9a-f]{6}", till["id"])
    assert (till["type"], till["priority"], till["labels"]) == ("bug", 1, ["pos", "cash"])
    given = {"title": "Gift cards", "description": "Sell them.", "type": "feature", "priority": 3}
    cards = piped("tasks:create", given | {"labels": ["pos"]})
    assert cards.items() >= given.items()

    assert scratch.oa("tasks:list", "--status", "open", "--priority-max", "2") == [till]
    assert scratch.oa("tasks:ready", "--limit", "10") == [till, cards]
    taken = scratch.oa("tasks:next")
    assert (taken["id"], taken["status"]) == (till["id"], "in_progress")

    start = {"id": cards["id"], "status": "in_progress", "assignee": "aux"}
    assert piped("tasks:update", start).items() >= start.items()
    assert scratch.oa("tasks:next") is None
    finish = {
        "id": cards["id"],
        "status": "closed",
        "commits": ["0a1b2c3...", "4d5e6f7..."],
        "closedAt": "2025-03-04T05:06:07.000Z",
    }
    assert piped("tasks:update", finish).items() >= finish.items()
    assert scratch.tasks[cards["id"]].items() >= finish.items()
