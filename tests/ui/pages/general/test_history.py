"""Taking back an archiving by key, and the name that history gives a person."""


def test_undo_brings_an_archived_task_back_and_selects_it(shop, ui):
    ui.select("oa-node").command("archive task").press("u")
    assert ui.selected == "oa-node" and shop.tasks["oa-node"]["status"] == "closed"


def test_an_edit_by_command_and_one_by_key_have_one_name(shop, ui):
    shop.oa("update", "oa-cart", "-p", "0")
    ui.catch_up().press("3", "enter")
    assert "dev priority 1 → 0" in ui and "dev priority 0 → 3" in ui
