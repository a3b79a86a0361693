import pytest

from oa_tui.core.tasks import quick


@pytest.mark.parametrize(
    ("line", "title", "fields"),
    [
        (
            "Fix the redirect p1 #auth @claude bug",
            "Fix the redirect",
            {"priority": "1", "labels": ["auth"], "assignee": "claude", "type": "bug"},
        ),
        ("P0 #a #b/c  Restore  it", "Restore it", {"priority": "0", "labels": ["a", "b/c"]}),
        ("Tidy type:chore", "Tidy", {"type": "chore"}),
        ("Fix the login bug p2", "Fix the login bug", {"priority": "2"}),
        ("p2 bug in the parser", "bug in the parser", {"priority": "2"}),
        ("#über Größe", "Größe", {"labels": ["über"]}),
        (r"Cache \@property on \p1", "Cache @property on p1", {}),
        ("Ship after:a1,b.2 after:c", "Ship", {"after": ["a1", "b.2", "c"]}),
        (r"Show \after:x, after: lunch", r"Show \after:x, after: lunch", {}),
        ("", "", {}),
    ],
)
def test_markers_become_fields(line, title, fields):
    assert quick.parse(line) == {"title": title} | fields


@pytest.mark.parametrize(
    "line", ["Fix the login bug", "See #12 on p95 p5", "Port C# for a@b.c", r"Bump @types/node \n"]
)
def test_ordinary_words_stay_in_the_title(line):
    assert quick.parse(line) == {"title": line}
