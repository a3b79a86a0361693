import gc
import weakref

import pytest

from tests.ui.driver import MEDIUM, NARROW, unchanged


def change_outside(scratch, task_id, **fields):
    tasks = scratch.tasks
    tasks[task_id] |= fields
    scratch.write(*tasks.values())


def test_a_new_task_takes_every_field_and_is_selected(shop, ui):
    before = shop.data
    ui.type("nRefund").press("tab", "backspace", "0", "tab", "ctrl+u", *"bug", "tab")
    ui.press(
        *"zed-bot", "tab", *"pay, ops", "tab", *"One", "enter", *"Two", "tab", *"Note", "ctrl+s"
    )
    expected = {
        "title": "Refund",
        "priority": 0,
        "type": "bug",
        "assignee": "zed-bot",
        "labels": ["pay", "ops"],
        "description": "One\nTwo",
        "notes": "Note",
    }
    assert {name: shop.tasks[ui.selected][name] for name in expected} == expected
    assert shop.data.startswith(before)


def test_tab_completes_a_known_label(shop, ui):
    ui.press("e", *["down"] * 4, *", a", "tab", "enter")
    assert shop.tasks["oa-cart"]["labels"] == ["web", "api"]


def test_a_refused_form_keeps_what_was_typed(shop, ui):
    with unchanged(shop):
        ui.type("nRefund").press("tab", "backspace", "9", "enter")
    assert "▲" in ui.dialog
    ui.press("backspace", "3", "enter")
    assert (shop.tasks[ui.selected]["title"], shop.tasks[ui.selected]["priority"]) == ("Refund", 3)


def test_a_task_needs_a_title(shop, ui):
    with unchanged(shop):
        assert "▲" in ui.press("n", "enter").dialog


def test_escape_asks_before_it_discards_prose(shop, ui):
    with unchanged(shop):
        assert ui.type("e!").press("escape").dialog is None
        ui.press("e", *["tab"] * 5, *"Long", "escape")
        assert "again to discard" in ui.dialog
        assert ui.press("escape").dialog is None


def test_a_form_saves_only_the_edited_fields(shop, ui):
    ui.type("e no")
    change_outside(shop, "oa-cart", priority=4, description="Theirs")
    ui.until(lambda: ui.nav.task.priority == 4).type("w").press("enter")
    saved = shop.tasks["oa-cart"]
    assert saved["title"] == "Fix the cart now"
    assert (saved["priority"], saved["description"]) == (4, "Theirs")


def test_a_form_says_when_someone_changed_the_same_field(shop, ui):
    ui.type("e now")
    change_outside(shop, "oa-cart", title="Mend the basket")
    with unchanged(shop):
        assert "Their title: Mend the basket" in ui.press("enter").dialog
    ui.press("enter")
    assert shop.tasks["oa-cart"]["title"] == "Fix the cart now"


def test_a_form_does_not_bring_back_a_deleted_task(shop, ui):
    ui.type("e now")
    shop.write(shop.tasks["oa-page"])
    with unchanged(shop):
        assert "▲" in ui.press("enter").dialog


def test_text_that_a_form_cannot_show_survives_it(shop, open_ui):
    odd = {"title": "Bell\x07", "description": "a\r\n\tb\x1b", "labels": ["x,y"]}
    change_outside(shop, "oa-cart", **odd)
    open_ui(shop).press("e", "tab", "backspace", "0", "enter")
    assert {name: shop.tasks["oa-cart"][name] for name in odd} == odd
    assert shop.tasks["oa-cart"]["priority"] == 0


def test_pasted_text_lands_in_the_field_once(shop, ui):
    ui.press("n").paste("From the clipboard").press("enter")
    assert shop.tasks[ui.selected]["title"] == "From the clipboard"


def test_a_pasted_comment_keeps_all_its_lines(shop, ui):
    ui.press("c").paste("One\rTwo\r").press("enter")
    assert shop.tasks["oa-cart"]["comments"][0]["text"] == "One Two"


def test_a_long_title_opens_at_its_cursor(shop, open_ui):
    change_outside(shop, "oa-cart", title="A very long title " * 3 + "ends here")
    ui = open_ui(shop, NARROW).press("e")
    ui.until(lambda: "ends here" in ui.dialog)
    assert "enter save" in ui.dialog


@pytest.mark.parametrize("size", [MEDIUM, (40, 15)])
def test_a_forms_complaint_is_in_view_in_a_short_pane(shop, open_ui, size):
    ui = open_ui(shop, size).press("n", "enter")
    ui.until(lambda: "▲" in ui.dialog)
    ui.type("Refund").until(lambda: "Refund" in ui.dialog)


def test_a_closed_form_is_not_kept_in_memory(ui):
    field = weakref.ref(ui.press("n").app.screen.query_one("TextArea"))
    ui.press("escape", "n", "escape")

    def is_freed():
        gc.collect()
        return field() is None

    assert ui.until(is_freed).dialog is None
