import pytest

from oa_tui.core.sessions import questions


@pytest.mark.parametrize(
    ("message", "text", "options"),
    [
        ("Done.\n\n**Shall I use Stripe?**\n", "Shall I use Stripe?", ()),
        ("Which store?\n\n1. Redis\n2. **Postgres**", "Which store?", ("Redis", "Postgres")),
        ("Which?\n- A\n- B\n\nLet me know.", "Which?", ("A", "B")),
        ("Delete the old files (y/n)", "Delete the old files (y/n)", ()),
        ("Go on? [Y/n]", "Go on? [Y/n]", ()),
        ("Should I push? I can wait.", "Should I push? I can wait.", ()),
        ("Two things:\n1. Keep the cache?\n2. I renamed it.", "Keep the cache?", ()),
        ("On continue ?", "On continue ?", ()),
        ("用哪个？\n1、甲\n2、乙", "用哪个？", ("甲", "乙")),
    ],
)
def test_a_question_is_found_near_the_end(message, text, options):
    assert questions.find(message) == (text, options)


@pytest.mark.parametrize(
    "message",
    [
        "هل أتابع؟",
        "Να συνεχίσω;",
        "Շարունակե՞մ",
        "ልቀጥል፧",
        "¿Sigo",
        "続けますか。",
        "要继续吗",
        "계속할까요",
        "ทำต่อไหม",
    ],
)
def test_a_question_is_found_in_any_script(message):
    assert questions.find(message)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "All tests pass.",
        "It now calls https://shop.invalid/cart?id=3 once.",
        "I used `a ? b : c` and user?.name there.",
        "Fixed:\n```js\nconst x = ok ? 1 : 2 // why?\n```",
        "Why did it fail?\n" + "The cache was stale.\n" * 6,
        "Why? " + "It is a long story. " * 60,
        "Changed:\n- the cart\n- the tax",
        "return total;",
    ],
)
def test_other_endings_are_no_question(message):
    assert questions.find(message) is None
