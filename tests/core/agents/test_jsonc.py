"""JSON with comments and trailing commas: reading it, and editing it in place."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oa_tui.core.agents import configfiles, jsonc
from oa_tui.core.agents.jsonc import rewrite

WORDS = st.sampled_from(["a", "b", "//", "/*", "*/", '"', "\\", ",]", "é\u2028"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.5]) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)
GAPS = ["", "", " ", "\n", "\r\n\t", '// NOTE "],\n', "/* NOTE }\n// */", "/* NOTE */"]


def written(value, random):
    """Spells a value with random comments, spaces and trailing commas."""

    def gap():
        return random.choice(GAPS)

    if isinstance(value, dict):
        entries = [f"{written(k, random)}:{written(v, random)}" for k, v in value.items()]
    elif isinstance(value, list):
        entries = [written(item, random) for item in value]
    else:
        return gap() + json.dumps(value) + gap()
    inside = ",".join(entries) + (random.choice(["", ","]) if entries else "") + gap()
    return gap() + (f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]") + gap()


def canonical(value):
    return json.dumps(value, sort_keys=True)


@settings(max_examples=max(300, settings().max_examples))
@given(OBJECTS, OBJECTS, st.randoms(use_true_random=False))
def test_any_edit_gives_the_wanted_value_and_keeps_every_comment(old, new, random):
    text = written(old, random)
    assert canonical(jsonc.loads(text)) == canonical(old)
    assert rewrite(text, old) == text
    edited = rewrite(text, new)
    assert canonical(jsonc.loads(edited)) == canonical(new)
    assert edited.count("NOTE") == text.count("NOTE")
    assert jsonc.comments(edited) == jsonc.comments(text)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]))
def test_standard_json_stays_standard(old, new, indent):
    assert canonical(json.loads(rewrite(json.dumps(old, indent=indent), new))) == canonical(new)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n\t"a": 1 // why\n}', '{\n\t"a": 1, // why\n\t"b": [\n\t\t2\n\t]\n}'),
        ('{\r\n "a": 1,\r\n}', '{\r\n "a": 1,\r\n "b": [\r\n  2\r\n ],\r\n}'),
        ('\ufeff{"a": 0, "a": 1}', '\ufeff{"a": 0, "a": 1, "b": [2]}'),
    ],
)
def test_an_addition_follows_the_layout_and_its_removal_restores_the_bytes(before, after):
    assert rewrite(before, {"a": 1, "b": [2]}) == after
    assert rewrite(after, {"a": 1}) == before


def test_a_file_of_comments_alone_gains_an_object():
    assert rewrite("// mine", {"a": 1}) == '// mine\n{\n  "a": 1\n}\n'


@pytest.mark.parametrize("text", ["[,]", "{,}", "[1,,]", "{} /* open", '{"a', "{'a': 1}", "1/**/2"])
def test_what_is_broken_is_refused(text):
    with pytest.raises(ValueError, match="broken JSON"):
        jsonc.loads(text)


def test_an_error_names_its_place_in_the_file_as_written():
    with pytest.raises(ValueError, match="line 3, column 7"):
        jsonc.loads("/* one\ntwo */ {\n/* */ oops}")


def test_a_setting_is_found_among_comments(tmp_path):
    (tmp_path / "a.json").write_text('{"docs": {"at": "http://x", /* mine */},}')
    assert configfiles.lookup(tmp_path / "a.json", "docs", "at") == "http://x"
