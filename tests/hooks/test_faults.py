"""Whatever goes wrong, a hook exits 0, says nothing to the agent, and logs the cause."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.agents import catalog, hooklog
from oa_tui.core.overview.snapshot import take_snapshot
from tests.hooks.driver import Hooked, call, told


@pytest.fixture(autouse=True)
def in_project(scratch, monkeypatch):
    scratch.project.make_local()
    monkeypatch.chdir(scratch.root)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")


def logged(scratch):
    return (scratch.project.local / "hook.log").read_text()


def listing(count=1, **fields):
    tool = {"tool_name": "TodoWrite", "tool_input": {"todos": [{"content": "cart"}] * count}}
    return {"session_id": "s1", "hook_event_name": "PostToolUse"} | tool | fields


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"", "broken JSON"),
        (b'{"session_id": "s', "broken JSON"),
        (b"\xff\x00\x01", "not UTF-8"),
        (b"[]", "not a JSON object"),
        (b"[" * 500, "nested deeper"),
        (listing(session_id=None), "no session_id"),
        (listing(hook_event_name=None), "hook_event_name is None"),
        (listing(hook_event_name="AfterTool"), "not one of SessionStart"),
        (listing(cwd="/no/such/folder"), "not a folder"),
        (listing(1001), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_payload_is_logged(scratch, payload, cause):
    assert call(["claude"], payload) == {}
    assert cause in logged(scratch)


@pytest.mark.parametrize(
    "arguments",
    ["hook", "hook cursor", "hook claude --fast", "--json hook", "--dir . hook cursor --fast"],
)
def test_wrong_usage_exits_0(scratch, arguments):
    done = scratch.run(*arguments.split(), stdin=listing())
    assert (done.returncode, done.stdout) == (0, "")
    assert "usage: oa hook" in logged(scratch)


@pytest.mark.parametrize(
    "arguments", ["hook claude --dir {}", "hook --dir={} claude --json", "--dir {} hook claude"]
)
def test_the_shared_options_work_on_either_side(scratch, tmp_path, arguments):
    scratch.run(*arguments.format(scratch.root).split(), stdin=listing(), cwd=tmp_path)
    assert scratch.statuses("s1") == ["pending"]


def test_an_agent_that_has_stopped_listening_still_gets_0(scratch):
    reading, writing = os.pipe()
    os.close(reading)
    pipes = {"capture_output": False, "stdout": writing, "stderr": writing}
    env = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
    assert scratch.run("hook", "claude", stdin=listing(), env=env, **pipes).returncode == 0
    os.close(writing)


def test_with_no_project_the_log_goes_to_the_home(tmp_path, home):
    (folder := tmp_path / "bare").mkdir()
    assert call(["claude"], listing(cwd=str(folder))) == {}
    assert "No .openagents folder" in (home / ".local/state/oa/hook.log").read_text()
    assert list(folder.iterdir()) == []


def test_a_damaged_session_file_is_left_as_it_is(scratch):
    scratch.project.todos.mkdir(exist_ok=True)
    (file := scratch.project.todos / "s1.json").write_text("{oops")
    assert call(["claude"], listing()) == {}
    assert "s1.json" in logged(scratch)
    assert file.read_text() == "{oops"


def test_a_session_id_is_never_a_path(scratch):
    agent = Hooked(scratch, session="../../out")
    agent.write("cart")
    assert agent.shown == "cart"
    assert len(list(scratch.project.todos.iterdir())) == 1


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


def some(*names, **fields):
    return st.fixed_dictionaries({}, optional=dict.fromkeys(names, anything) | fields)


item = some("id", "content", "step", "description", "subject", "status", "priority")
a_list = st.lists(item | anything, max_size=3) | anything
TOOLS = [
    "TodoWrite",
    "TaskCreate",
    "TaskUpdate",
    "TaskList",
    "update_plan",
    "todowrite",
    "write_todos",
]
payloads = st.builds(
    lambda tool, more: tool | more,
    st.fixed_dictionaries(
        {
            "tool_name": st.sampled_from(TOOLS),
            "tool_input": some("taskId", "status", "subject", todos=a_list, plan=a_list) | anything,
            "tool_response": some("success", task=item, tasks=a_list) | anything,
        }
    ),
    some("prompt", "agent_id", "agent_type", "session_title", "last_assistant_message"),
)


@given(st.sampled_from(catalog.built_in()), st.lists(payloads, max_size=4), st.data())
def test_fields_of_any_type_are_taken_without_a_fault(scratch, name, payloads, data):
    known = catalog.load(name).events
    events = st.just(next(e for e in known if known[e] == "tool_end")) | st.sampled_from(
        list(known)
    )
    for payload in payloads:
        common = {"session_id": "s1", "cwd": str(scratch.root)}
        call([name], common | {"hook_event_name": data.draw(events)} | payload)
    faults = hooklog.recent_faults(scratch.project, name)
    assert [fault for fault in faults if "has changed its shape" not in fault.cause] == []
    assert take_snapshot(scratch.store().reader).problems == ()


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({"hook_event_name": "Daydream"}, "'Daydream', not one of"),
        (listing(tool_input={"steps": []}), "TodoWrite has changed its shape: todos is not a list"),
        (listing(tool_input={"todos": [{"words": "cart"}]}), "no item of todos has content"),
        (listing(tool_name="TaskCreate", tool_response="Done"), "no task with an id"),
        (listing(tool_name="TaskUpdate"), "no taskId"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_something_new_costs_that_event_alone_and_the_doctor_reports_it_once(
    scratch, payload, cause
):
    scratch.oa("setup", "claude")
    assert "session id" in told(call(["claude"], listing()))
    for _ in range(3):
        assert call(["claude"], {"session_id": "s1"} | payload) == {}
    assert scratch.statuses("s1") == ["pending"]
    assert scratch.run("doctor").stdout.count(cause) == 1
    call(["claude"], listing(2))
    assert scratch.statuses("s1") == ["pending", "pending"]
    health = scratch.oa("doctor")["agents"]["claude"]
    (note,) = health["notes"]
    assert health["obstacles"] == [] and "3 events" in note and cause in note
