"""Keys and text from keyboards other than the American one."""

import pytest

from tests.ui.driver import unchanged, write_settings


@pytest.mark.parametrize("key", ["о", "ξ", "ח", "ت", "ㅓ", "ｊ"])
def test_the_key_in_the_place_of_j_moves_down(ui, key):
    assert ui.press(key).selected == "oa-page"


def test_capitals_and_the_slash_work_in_russian_and_text_stays_russian(shop, ui):
    assert ui.press("П").selected == "oa-docs"
    assert ui.type(".ол.").nav.preferences.filter == "ол."
    ui.press("escape").type("тзадача").press("enter")
    assert list(shop.tasks.values())[-1]["title"] == "задача"


def test_a_full_stop_is_no_slash_on_a_latin_layout(ui):
    assert ". does nothing" in ui.type("оk.")


def test_a_dialog_takes_them_too(ui):
    assert ui.select("oa-ship").type("ып").selected == "oa-cart"


def test_a_persons_own_binding_wins(shop, open_ui):
    write_settings('[keys]\nhelp = "ч"\n')
    with unchanged(shop):
        assert open_ui(shop).press("ч").view == "help"


@pytest.mark.parametrize("space", ["\u3000", "\u00a0", "\u2009"])
def test_any_space_separates_the_markers_of_a_new_task(shop, ui, space):
    ui.type(f"n修复登录{space}p1").press("enter")
    made = list(shop.tasks.values())[-1]
    assert (made["title"], made["priority"]) == ("修复登录", 1)


def test_joiners_arrive_in_every_kind_of_field_and_an_override_in_none(shop, ui):
    word = "می\u200cخواهم"
    ui.type(f"n{word}\u202e").press(*["tab"] * 5).type(f"{word}\u3000!").press("ctrl+s")
    made = list(shop.tasks.values())[-1]
    assert (made["title"], made["description"]) == (word, f"{word}\u3000!")
