"""What a forge can find in text that oa writes there."""

import pytest

from oa_tui.core.work.pulls import wording


@pytest.mark.parametrize(
    "text",
    [
        "@octocat",
        "(@team/owners)",
        "_@octocat_",
        "Fixes #1",
        "FIXED: #1",
        "close team/shop#1",
        "resolves GH-1",
        "Closing issues #1 and #2",
        "implements #1",
        "_fixes_ #1",
        "fix\n#1",
        "Resolved https://github.com/team/shop/issues/1",
    ],
)
def test_a_mention_or_a_closing_word_is_broken_but_reads_the_same(text):
    inert = wording.inert(text)
    assert inert != text and inert.replace("\u2060", "") == text


@pytest.mark.parametrize("text", ["Fix the cart", "see #1", "dev@example.invalid", "a prefix #1"])
def test_other_text_is_left_as_it_is(text):
    assert wording.inert(text) == text
