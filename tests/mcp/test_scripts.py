"""The ways in which agents write a script, and their mistakes with the API's names."""

import pytest

from oa_tui.mcp.methods import METHODS

WRAPPERS = [
    "async () => {BODY}",
    "async()=>{BODY};",
    "// Plan it\n/* in one go */\nasync () => {BODY}; // Done",
    "async (unused) => {BODY}",
    "(async () => {BODY})",
    "(async () => {BODY})();",
    "await (async () => {BODY})()",
    "async function () {BODY}",
    "await (async function () {BODY})()",
    "(async function main() {BODY})()",
    "async function main() {BODY}",
    "async function main() {BODY}\nmain()",
    "async function main() {BODY}\n\n// Go\nawait main();\n",
    "async function main() {BODY}\nreturn main()",
    "const main = async () => {BODY};",
    "const main = async () => {BODY}; main()",
    "export default async function main() {BODY}",
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_script_in_a_function_runs_once_and_gives_its_result_or_its_error(agent, wrapper):
    body = "\nawait tasks.create({ description: 'Once' })\nreturn (await tasks.list()).length\n"
    assert agent.run(wrapper.replace("BODY", body)) == 1
    failing = wrapper.replace("BODY", "\nawait tasks.get('zzz')\n")
    error = agent.fails(failing)
    assert error["error"] == "not_found"
    assert "zzz" in failing.split("\n")[error["line"] - 1]


@pytest.mark.parametrize(
    ("code", "made"),
    [
        ("MAKE\nawait make(1)", 1),
        ("MAKE\n;[1, 2].forEach(make)", 2),
        ("MAKE\nfor (const n of [1, 2, 3])\n  await make()", 3),
        ("MAKE\n(async () => { await make(1) })()", 1),
        ("MAKE\nconst later = () =>\n  make()", 0),
        ("MAKE\nconst never = 1 // ; make()", 0),
        ("(await tasks.create({ description: 'x' })).id", 1),
    ],
)
def test_a_script_that_only_looks_wrapped_runs_as_it_is_written(agent, scratch, code, made):
    make = "async function make() { return tasks.create({ description: 'x' }) }"
    assert agent.run(code.replace("MAKE", make)) is None
    assert len(scratch.tasks) == made


def test_a_mistake_inside_a_function_is_named_with_its_line(agent):
    error = agent.fails("async () => {\n  let let\n}")
    assert "SyntaxError" in error["reason"] and error["line"] == 2


def test_a_returned_function_is_not_called_and_the_agent_is_told(agent, shop):
    before = shop.data
    value, console = agent.call("return tasks.claimNext").content
    assert value.text == "null" and "never ran" in console.text
    assert shop.data == before


@pytest.mark.parametrize("name", ["tasks.finish", "todos.add", "learnings.create"])
def test_an_unknown_method_is_named_with_those_that_exist(agent, name):
    error = agent.fails(f"await tasks.list()\nawait {name}(\n  await tasks.list(),\n)")
    assert (error["check"], error["line"]) == ("unknown_method", 2)
    assert error["reason"].startswith(f"{name} is not a method")
    assert all(method in error["reason"] for method in METHODS)


def test_a_script_can_still_test_for_a_method_or_catch_the_error(agent):
    assert agent.run("return [typeof tasks.finish, tasks.finish?.()]") == ["undefined", None]
    _, console = agent.call("try { await tasks.finish() } catch {}").content
    assert "tasks.finish is not a method" in console.text and "tasks.close" in console.text
    assert len(agent.call("await tasks; return `${tasks}` + JSON.stringify(tasks)").content) == 1


def test_another_fault_is_not_blamed_on_a_method_that_was_tested_for(agent):
    error = agent.fails("if (tasks.finish) return\nconst one = 1; one()")
    assert error["reason"].startswith("TypeError")


def test_an_unknown_global_leads_to_the_help(agent):
    error = agent.fails("return task.list()")
    assert "task is not defined" in error["reason"] and "help()" in error["remediation"]
