import json

import pytest

from oa_tui.core.base.actor import Actor
from oa_tui.mcp.server import execute_in


@pytest.mark.parametrize(
    "endless",
    [
        "for (;;) {}",
        "for (;;) await tasks.list()",
        "for (;;) console.log('again')",
        "/(a+)+$/.test('a'.repeat(60) + '!')",
    ],
)
def test_an_endless_script_is_stopped_and_its_writes_stay(scratch, endless):
    code = f"await tasks.create({{ description: 'Kept' }}); {endless}"
    for seconds in (0.7, 3, 15):  # On a busy machine, the first limit may pass before the write.
        outcome = execute_in(scratch.root, Actor("claude"), code, seconds=seconds)
        if scratch.tasks:
            break
    error = json.loads(outcome.text)
    assert outcome.failed and error["error"] == "timeout" and "stay" in error["reason"]
    assert len(outcome.text + outcome.console) <= 50_000
    assert execute_in(scratch.root, Actor(), "return (await tasks.list()).length").text == "1"


@pytest.mark.parametrize(
    ("code", "kind", "words"),
    [
        ("const all = []; for (;;) all.push(new Array(1e6).fill(1))", "resource", "memory"),
        ("let all; for (;;) all = { all, text: 'x'.repeat(999) }", "resource", "memory"),
        ("new ArrayBuffer(2 ** 30)", "resource", "memory"),
        ("const down = n => down(n + 1) + 1; down(0)", "resource", "recursion"),
        ("const down = async () => await down(); await down()", "resource", "recursion"),
        ("let a = []; for (let n = 0; n < 1e5; n++) a = [a]; return a", "resource", "recursion"),
        ("await new Promise(() => {})", "validation", "never settles"),
        ("return (", "validation", "SyntaxError"),
        ("throw 'plain words'", "validation", "plain words"),
        ("throw new Error('the server ran out of memory')", "validation", "the server ran"),
        ("const a = {}; a.a = a; return a", "validation", "circular"),
        ("const e = new Error('Knotted'); e.e = e; throw e", "validation", "Knotted"),
        ("throw Object.create(null)", "validation", "Uncaught"),
        ("Object.prototype.toJSON = () => 1; await tasks.get('a')", "not_found", "no task"),
    ],
)
def test_a_runaway_or_broken_script_gets_a_clear_error_and_the_next_works(agent, code, kind, words):
    error = agent.fails(code)
    assert error["error"].startswith(kind) and words in error["reason"], error
    assert agent.run("return tasks.list()") == []


@pytest.mark.parametrize("fault", ["null.x", "let let", "await tasks.get('zzz')"])
def test_an_error_names_its_line(agent, fault):
    assert agent.fails(f"const a = 1\n\n{fault}\nreturn a")["line"] == 3


def test_there_is_no_way_to_files_or_the_network(agent, scratch):
    names = "require process fetch XMLHttpRequest WebSocket std os Deno setTimeout __call __send"
    assert agent.run(f"return {names.split()}.filter(name => name in globalThis)") == []
    (module := scratch.root / "module.js").write_text("export default 1")
    for name in ("std", "os", "qjs:std", "qjs:os", "node:fs", str(module)):
        agent.fails(f"return await import({name!r})")


def test_nothing_carries_over_between_calls(agent):
    agent.run("globalThis.kept = 1; delete tasks.list")
    assert agent.run("return [typeof kept, typeof tasks.list]") == ["undefined", "function"]


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("", None),
        ("return 'é界😀\\u0000' // and a comment", "é界😀\0"),
        ("return [new Map([['a', 1]]), new Set([2]), 3n]", [{"a": 1}, [2], "3"]),
        ("return { all: tasks.list() }", {"all": "[Promise: await it]"}),
        ("return new RangeError('Far')", {"name": "RangeError", "message": "Far"}),
    ],
)
def test_a_value_comes_back_as_json(agent, code, value):
    assert agent.run(code) == value


def test_the_console_is_captured_even_when_the_script_fails(agent):
    answer = agent.call("console.log('n =', 1, { a: [] }); console.error(undefined); throw 1")
    assert answer.is_error
    assert answer.content[1].text == 'console:\nn = 1 {"a":[]}\nundefined'


def test_a_result_at_the_limit_is_whole(agent):
    assert agent.run("return 'x'.repeat(49_998)") == "x" * 49_998


@pytest.mark.parametrize(("text", "size"), [("x", 60_002), ('"', 120_002), ("😀", 60_002)])
def test_a_long_result_gives_a_preview_and_its_true_size(agent, text, size):
    [content] = agent.call(f"return '{text}'.repeat(60_000)").content
    cut = json.loads(content.text)
    assert (cut["truncated"], cut["size"]) == (True, size)
    assert json.dumps(text * 60_000, ensure_ascii=False).startswith(cut["preview"])
    assert 10_000 < len(content.text) <= 50_000


def test_a_long_console_is_cut_before_the_result_is(agent):
    answer = agent.call(
        "for (let n = 0; n < 1000; n++) console.log('y'.repeat(99)); return 'x'.repeat(45_000)"
    )
    result, console = (content.text for content in answer.content)
    assert json.loads(result) == "x" * 45_000
    assert "99,999 characters" in console
    assert len(result + console) <= 50_000
