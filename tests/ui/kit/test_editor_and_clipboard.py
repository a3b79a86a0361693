"""Quick entry, the user's editor, and the clipboard."""

from oa_tui.core.store.commands import tasks
from oa_tui.ui.kit import editor
from tests.ui.driver import unchanged


def newest(scratch):
    return list(scratch.tasks.values())[-1]


def test_one_line_makes_a_task_with_completed_names(shop, pane):
    pane.press(*"nFix the redirect p1 #we", "tab", *" @cl", "tab", *" bug")
    assert "→ P1 bug #web @claude" in pane and "enter save" in pane
    pane.press("enter")
    fields = [newest(shop)[key] for key in ("title", "priority", "labels", "assignee", "type")]
    assert fields == ["Fix the redirect", 1, ["web"], "claude", "bug"]
    assert pane.selected == newest(shop)["id"]


def test_a_long_field_names_the_key_that_saves_there(pane):
    assert "ctrl+s save" in pane.press("n", *["tab"] * 5)


def test_markers_alone_make_no_task(shop, pane):
    with unchanged(shop):
        assert "title" in pane.press(*"np1 #web", "enter").dialog


def test_the_editor_writes_the_description(shop, ui, monkeypatch):
    monkeypatch.setenv("EDITOR", r"printf 'One\n\nTwo\n' >")
    ui.command("$EDITOR")
    assert shop.tasks["oa-cart"]["description"] == "One\n\nTwo"


def test_the_editor_fills_a_forms_long_field(shop, ui, monkeypatch):
    monkeypatch.setenv("EDITOR", "echo Long >")
    ui.press(*"nShort", "ctrl+o", "enter")
    assert (newest(shop)["title"], newest(shop)["description"]) == ("Short", "Long")


def test_an_editor_that_fails_or_saves_nothing_changes_nothing(shop, ui, monkeypatch):
    with unchanged(shop):
        assert "Nothing changed." in ui.command("$EDITOR")
        monkeypatch.setenv("EDITOR", "false")
        assert "false exited with status 1" in ui.command("$EDITOR").dialog


def test_text_from_the_editor_outlives_a_conflict(shop, ui, monkeypatch):
    def edit(_app, _text):
        shop.store("codex").apply(tasks.update, "oa-cart", {"description": "Theirs"})
        return "Mine"

    monkeypatch.setattr(editor, "edit_text", edit)
    assert "Their description: Theirs" in ui.command("$EDITOR").dialog
    assert shop.tasks["oa-cart"]["description"] == "Theirs"
    ui.press("ctrl+s")
    assert shop.tasks["oa-cart"]["description"] == "Mine"


def test_ids_and_a_prompt_are_copied(pane):
    assert pane.press("y").app.clipboard == "oa-cart"
    prompt = pane.command("copy a prompt").app.clipboard
    assert prompt.startswith("Work on task oa-cart: Fix the cart\n\n")
    assert "oa close oa-cart" in prompt
    assert pane.press("space", "space", "y").app.clipboard == "oa-cart oa-page"
