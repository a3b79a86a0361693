from oa_tui.core.store.commands import tasks
from tests.ui.driver import NARROW, unchanged


def test_a_mistaken_close_is_one_key_to_take_back(shop, pane):
    pane.press("x", "u")
    assert (shop.tasks["oa-cart"]["status"], shop.tasks["oa-cart"]["closedAt"]) == ("open", None)
    assert pane.selected == "oa-cart" and "Undid: closed · Fix the cart" in pane
    assert "Redid: closed · Fix the cart" in pane.press("U")
    assert shop.tasks["oa-cart"]["status"] == "closed"


def test_undo_and_redo_last_across_restarts(shop, open_ui):
    open_ui(shop).press("4").close()
    open_ui(shop).press("u").close()
    assert shop.tasks["oa-cart"]["priority"] == 1
    open_ui(shop, NARROW).press("ctrl+r")
    assert shop.tasks["oa-cart"]["priority"] == 4


def test_with_no_edit_of_ones_own_there_is_nothing_to_undo(shop, pane):
    shop.store("codex").apply(tasks.close, "oa-page")
    with unchanged(shop):
        assert "Nothing to undo." in pane.press("u")
        assert "Nothing to redo." in pane.press("U")


def test_a_refusal_gives_the_reason_and_can_be_skipped(shop, pane):
    pane.command("type").press(*"epic", "enter", "0")
    shop.store("codex").apply(tasks.update, "oa-cart", {"priority": 3})
    with unchanged(shop):
        assert "The priority of oa-cart" in pane.press("u").dialog
    pane.press("s", "u")
    assert (shop.tasks["oa-cart"]["priority"], shop.tasks["oa-cart"]["type"]) == (3, "bug")


def test_a_todo_edit_is_undone_and_redone(shop, pane):
    assert 'Undid: completed "Step 2"' in pane.press("t", "x", "u")
    assert shop.statuses("s1") == ["completed", "in_progress", "pending"]
    assert 'Redid: completed "Step 2"' in pane.press("U")
    assert shop.statuses("s1") == ["completed", "completed", "pending"]
