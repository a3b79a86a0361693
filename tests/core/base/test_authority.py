"""A voucher stands for exactly the facts that it was given."""

import pytest

from oa_tui.core.base import authority

FACTS = [
    (),
    ("",),
    ("", ""),
    ("a",),
    ("a", ""),
    ("a", "b"),
    ("a+b",),
    ("ab",),
    ("../../a", "b"),
    ("a" * 150, "b" * 150),
    ("a" * 150, "b" * 151),
]


@pytest.mark.parametrize("kind", ["processes", "message"])
def test_a_voucher_stands_for_no_other_facts(scratch, kind):
    for facts in FACTS:
        authority.vouch(scratch.root, kind, *facts)
        assert [each for each in FACTS if authority.is_vouched(scratch.root, kind, *each)] == [
            facts
        ]
        authority.withdraw(scratch.root, kind, *facts)


def test_no_files_name_gives_a_persons_words_away(scratch):
    authority.vouch(scratch.root, "message", "s1", "secret")
    names = [path.name for path in authority.state_folder().rglob("*")]
    assert "message" in names and not any("secret" in name for name in names)
