"""Whole scripts of the kind that agents write."""

import re


def test_a_hierarchy_is_planned_in_one_call(agent, scratch):
    goal, first, second = agent.run("""
        const goal = await tasks.create({ description: "Search", context: "Offline", priority: 0 })
        const parentId = goal.id
        const first = await tasks.create({ description: "Index", parentId, priority: 0 })
        const second = await tasks.create({ description: "Rank", parentId, blockedBy: [first.id] })
        return [goal, first, second]
    """)
    assert [t["depth"] for t in (goal, first, second)] == [0, 1, 1]
    assert [t["priority"] for t in (goal, first, second)] == [0, 0, 1]
    assert [t["parentId"] for t in (goal, first, second)] == [None, goal["id"], goal["id"]]
    assert (second["blockedBy"], second["effectivelyBlocked"]) == ([first["id"]], True)
    assert "blockedBy" not in first and not first["effectivelyBlocked"]
    stored = scratch.tasks[goal["id"]]
    assert (stored["title"], stored["description"]) == ("Search", "Offline")


def test_a_breakdown_is_listed_in_the_order_it_was_made(agent):
    steps = [f"Step {n}" for n in range(12)]
    listed = agent.run(f"""
        const {{ id }} = await tasks.create({{ description: "Move house" }})
        for (const description of {steps}) await tasks.create({{ description, parentId: id }})
        return tasks.list({{ parentId: id }})
    """)
    assert [task["description"] for task in listed] == steps


def test_work_is_found_started_and_completed_with_a_commit(agent, shop):
    base = shop.git("rev-parse", "HEAD")
    started = agent.run("return tasks.start((await tasks.nextReady()).id)")
    assert (started["id"], started["status"]) == ("m.1.1", "in_progress")
    assert (started["bookmark"], started["startCommit"]) == ("task/m.1.1", base)
    assert shop.git("branch", "--show-current") == "task/m.1.1"

    (shop.root / "charge.py").write_text("pass\n")
    done = agent.run("return tasks.complete('m.1.1', { result: 'Charges', learnings: ['Retry'] })")
    assert (done["completed"], done["result"]) == (True, "Charges")
    assert done["completedAt"] >= done["startedAt"]
    assert done["commitSha"] == shop.git("rev-parse", "HEAD") != base
    assert shop.git("show", "--name-only", "--format=") == "charge.py"


def test_completing_with_nothing_to_commit_stores_head(agent, shop):
    assert agent.run("return tasks.complete('m.2')")["commitSha"] == shop.git("rev-parse", "HEAD")


def test_a_subtask_inherits_context_and_what_its_relatives_learned(agent, shop):
    found = agent.run("""
        await tasks.complete("m.2", { learnings: ["Mail is slow"] })
        await tasks.complete("m.1.1", { learnings: ["Retry twice"] })
        return tasks.get("m.1.2")
    """)
    assert found["context"] == {"own": "", "parent": "Use the gateway", "milestone": "Cards only"}
    assert {
        level: [(each["content"], each["taskId"], each["sourceTaskId"]) for each in learned]
        for level, learned in found["learnings"].items()
    } == {
        "own": [],
        "parent": [("Retry twice", "m.1", "m.1.1")],
        "milestone": [("Mail is slow", "m", "m.2")],
    }
    [own] = agent.run("return learnings.list('m.1.1')")
    assert re.fullmatch(r"lrn_[0-9A-Z]{26}", own["id"])
    assert (own["content"], own["sourceTaskId"]) == ("Retry twice", None)


def test_context_stops_at_the_top(agent, shop):
    assert agent.run("return (await tasks.get('m')).context") == {"own": "Cards only"}
    assert agent.run("return Object.keys((await tasks.get('m.1')).context)") == ["own", "parent"]


def test_pending_children_can_be_caught_and_counted(agent, shop):
    left = agent.run("""
        try { await tasks.complete("m") } catch (error) {
          if (!error.message.includes("pending children")) throw error
          return (await tasks.list({ parentId: "m", completed: false })).length
        }
    """)
    assert left == 2


def test_a_batch_of_ready_tasks_is_started_and_completed(agent, shop):
    agent.run("""
        for (const { id, description } of await tasks.list({ ready: true })) {
          if (!/Charge|Receipts/.test(description)) continue
          await tasks.start(id)
          await tasks.complete(id, { result: "Fine" })
        }
    """)
    assert agent.ids("tasks.list({ completed: true })") == ["m.1.1", "m.2", "old"]


def test_a_loop_works_the_board_down_and_containers_close_themselves(agent, shop):
    order = agent.run("""
        const order = []
        for (let next; (next = await tasks.nextReady()); order.push(next.id)) {
          await tasks.start(next.id)
          await tasks.complete(next.id)
        }
        return order
    """)
    assert order == ["m.1.1", "m.1.2", "m.2", "launch"]
    assert {task["status"] for task in shop.tasks.values()} == {"closed"}


def test_starting_a_waiting_task_starts_the_leaf_in_its_way(agent, shop):
    assert agent.run("return tasks.start('launch')")["id"] == "m.1.1"


def test_a_dirty_tree_is_named_in_the_message(agent, shop):
    (shop.root / "draft.txt").write_text("half done")
    assert "DirtyWorkingCopy" in agent.run("return tasks.start('m.2').catch(e => e.message)")


def test_only_start_and_complete_need_git(server, shop):
    agent = server.visit(shop.root)
    for method in ("start", "complete"):
        assert "NotARepository" in agent.run(f"return tasks.{method}('m.2').catch(e => e.message)")
    assert agent.run("return tasks.close((await tasks.claimNext()).id)")["completed"]
