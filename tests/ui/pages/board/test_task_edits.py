import pytest

from tests.ui.driver import NARROW, unchanged


@pytest.mark.parametrize(
    ("task_id", "keys", "fields"),
    [
        ("oa-cart", ["s"], {"status": "in_progress", "assignee": "dev"}),
        ("oa-cart", ["x"], {"status": "closed"}),
        ("oa-cart", ["b", "enter"], {"status": "blocked", "blockedReason": None}),
        ("oa-cart", [*"bNo key", "enter"], {"status": "blocked", "blockedReason": "No key"}),
        ("oa-cart", ["X", "enter"], {"status": "closed", "resolution": "wont_do"}),
        ("oa-cart", [*"XToo old", "enter"], {"resolution": "wont_do", "closeReason": "Too old"}),
        ("oa-auth", ["-"], {"status": "open", "assignee": None}),
        ("oa-node", ["-"], {"status": "open", "closedAt": None}),
        ("oa-cart", ["0"], {"priority": 0}),
        ("oa-cart", ["4"], {"priority": 4}),
        ("oa-cart", [*":type", "enter", *"chore", "enter"], {"type": "chore"}),
        ("oa-cart", [*":assign", "enter", *"aux", "enter"], {"assignee": "aux"}),
        ("oa-cart", [*":assign", "enter", *"@zed-bot", "enter"], {"assignee": "zed-bot"}),
        ("oa-docs", [*":assign", "enter", *"no one", "enter"], {"assignee": None}),
        ("oa-cart", [*"#urgent", "enter"], {"labels": ["web", "urgent"]}),
        ("oa-cart", [*"#web", "enter"], {"labels": []}),
        ("oa-cart", [*"dguide", "enter"], {"deps": [{"id": "oa-docs", "type": "blocks"}]}),
        ("oa-ship", [*":remove a dep", "enter", "enter"], {"deps": []}),
        ("oa-cart", [*"e now", "enter"], {"title": "Fix the cart now"}),
        ("oa-cart", ["enter", "3"], {"priority": 3}),
        ("oa-cart", [*":close task", "enter"], {"status": "closed"}),
    ],
    ids=lambda value: "".join(value) if not isinstance(value, dict) else "",
)
def test_an_edit_changes_exactly_one_line(shop, ui, task_id, keys, fields):
    before = shop.data.split(b"\n")
    ui.select(task_id).press(*keys)
    assert {name: shop.tasks[task_id].get(name) for name in fields} == fields
    assert sum(old != new for old, new in zip(before, shop.data.split(b"\n"), strict=True)) == 1
    assert len(shop.ledger) == 1
    assert ui.dialog is None


def test_a_comment_is_signed_and_shown(shop, ui):
    ui.type("cSeen on Safari").press("enter", "enter")
    [comment] = shop.tasks["oa-cart"]["comments"]
    assert (comment["author"], comment["text"]) == ("dev", "Seen on Safari")
    assert "Seen on Safari" in ui


def test_closing_moves_on_to_the_next_task_and_frees_what_waited(ui):
    ui.press("x")
    assert ui.selected == "oa-page"
    assert "Later 0" in ui
    assert "Closed: Fix the cart" in ui


def test_the_selection_follows_a_started_task(shop, open_ui):
    ui = open_ui(shop, NARROW).press("s", "0")
    assert ui.selected == "oa-cart"
    assert shop.tasks["oa-cart"]["priority"] == 0


def test_an_edit_to_the_same_value_writes_nothing(shop, ui):
    with unchanged(shop):
        assert "Nothing changed" in ui.press("1")


def test_an_assignee_that_begins_another_name_can_be_chosen(shop, ui):
    ui.command("assign").type("an").press("down", "enter")
    assert shop.tasks["oa-cart"]["assignee"] == "an"


def test_the_label_typed_in_full_beats_a_longer_one(shop, ui):
    ui.type("#api-v2").press("enter").type("#api").press("enter")
    assert shop.tasks["oa-cart"]["labels"] == ["web", "api-v2", "api"]


def test_keys_typed_ahead_of_a_form_go_into_it(shop, ui):
    before = shop.tasks
    ui.press(*"nfix 0 boxes", "enter", "4")
    [new] = [task for key, task in shop.tasks.items() if key not in before]
    assert (new["title"], new["priority"]) == ("fix 0 boxes", 4)
    assert {key: shop.tasks[key] for key in before} == before


def test_keys_typed_ahead_act_on_the_result_of_the_last(shop, ui):
    ui.press(*"/guide", "enter", "0", "escape", *":oa-page", "enter", "s", "x")
    assert shop.tasks["oa-docs"]["priority"] == 0
    assert [key for key, task in shop.tasks.items() if task["status"] == "closed"] == [
        "oa-page",
        "oa-node",
    ]


def test_a_paste_on_the_board_is_not_a_run_of_keys(shop, ui):
    with unchanged(shop):
        ui.paste("xxx")
