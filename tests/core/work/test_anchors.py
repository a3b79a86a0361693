"""Where a comment's line is, once its file has changed."""

import difflib
from dataclasses import replace

import pytest

from oa_tui.core.work import anchors
from oa_tui.core.work.notes import LineComment
from oa_tui.core.work.patch import FileDiff


def changed(old, new):
    """Returns the diff of a file in which each letter is a line."""
    body = "\n".join(list(difflib.unified_diff(list(old), list(new), lineterm=""))[2:])
    return FileDiff("f", body=body, content="".join(f"{line}\n" for line in new))


@pytest.mark.parametrize(
    ("before", "line", "after", "found"),
    [
        ("abc", 2, "xyabc", 4),
        ("abc", 2, "axc", 0),
        ("abc", 2, "bxb", 0),
        ("abcdbe", 5, "xabcdbe", 6),
        ("abcdbe", 5, "abc", 0),
        ("abcdbe", 2, "dbe", 0),
        ("b" * 20, 10, "b" * 20, 10),
        ("b" * 20, 10, "b" * 21, 0),
    ],
)
def test_a_line_is_followed_only_where_it_can_be_told_from_the_others(before, line, after, found):
    comment = anchors.comment_on(changed("", before), line, is_removed=False)
    assert anchors.placed(comment, [changed("", after)]).line == found


@pytest.mark.parametrize(("old", "new", "found"), [("xabc", "xac", 3), ("abc", "abcd", 0)])
def test_a_removed_line_is_followed_while_it_stays_removed(old, new, found):
    comment = anchors.comment_on(changed("abc", "ac"), 2, is_removed=True)
    assert anchors.placed(comment, [changed(old, new)]).line == found


def test_a_line_is_found_outside_the_hunks_and_in_no_other_file():
    comment = anchors.comment_on(changed("abcdefghij", "abcdefghiJ"), 9, is_removed=False)
    later = changed("abcdefghij", "xabcdefghij")
    assert anchors.placed(comment, [later]).where == "f:10"
    assert anchors.placed(comment, [replace(later, path="g")]).where == "f"


@pytest.mark.parametrize(("text", "found"), [("abc", 2), ("xabc", 0)])
def test_a_comment_from_an_earlier_release_keeps_its_line_while_that_reads_the_same(text, found):
    stored = {"path": "f", "line": 2, "code": "b", "text": "Why?", "stepTree": ""}
    assert anchors.placed(LineComment.model_validate(stored), [changed("", text)]).line == found
