"""What the tests of pull requests do again and again."""


def refresh(shop):
    """Runs a round, and returns what it found of the only pull request."""
    (found,) = shop.oa("review", "--refresh")
    return found


def needs(shop):
    return [(need["kind"], need["text"].partition(" · ")[0]) for need in shop.oa("needs")]


def todos(shop, task_id="a"):
    return [todo["content"] for todo in shop.session(shop.tasks[task_id]["session"])["todos"]]


def hand_in_again(shop, task_id="a", **files):
    """Plays the agent of a task that was sent back."""
    for name, text in files.items():
        (shop.tree(task_id) / name).write_text(text)
    shop.oa("close", task_id, "--reason", "Did more", cwd=shop.tree(task_id))


def another_round(shop, task_id="a", **files):
    shop.oa("review", task_id, "--send-back", "More")
    hand_in_again(shop, task_id, **files)
