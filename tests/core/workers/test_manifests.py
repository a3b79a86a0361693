import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import WORKER_TYPES, Limits, Manifest
from tests.core.boards import fresh_project
from tests.support import task

FULL = """
worker_id: model-2.5
worker_type: execution_worker
version: 1.0
status: active
registered: 2025-01-02T03:04:05Z
availability: on_demand
capabilities: [plan, execute, merge, decompose]
task_types: [implementation, bugfix, refactor]
tools: [read_file]
error_types: [timeout]
limits: {max_file_size_mb: 2, max_files_per_task: 7, max_execution_time_minutes: 5, sandbox: true}
"""


def write(scratch, text, name="bot", folder=".openagents/workers"):
    (scratch.root / folder).mkdir(parents=True, exist_ok=True)
    data = text if isinstance(text, bytes) else text.encode()
    (scratch.root / folder / f"{name}.manifest.yaml").write_bytes(data)


@pytest.mark.parametrize("folder", [".openagents/workers", ".work/tasks/.workers"])
def test_a_full_manifest_is_read_from_either_place(scratch, folder):
    write(scratch, FULL, "model-2.5", folder)
    (worker,) = scratch.oa("workers")
    assert worker["capabilities"] == ["plan", "execute", "merge", "decompose"]
    assert (worker["limits"]["max_files_per_task"], worker["limits"]["sandbox"]) == (7, True)


def test_our_own_folder_wins(scratch):
    write(scratch, "worker_id: bot\nstatus: paused")
    write(scratch, "worker_id: bot", folder=".work/tasks/.workers")
    assert registry.load(scratch.project).get("bot").status == "paused"


def test_each_of_the_six_types_has_capabilities_of_its_own():
    assert len(WORKER_TYPES) == 6
    for kind, usual in WORKER_TYPES.items():
        assert Manifest(worker_id="bot", worker_type=kind).can(usual[0])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("worker_type: wizard", "worker_type"),
        ("limits: {sandbxo: true}", "limits.sandbxo"),
        ("limits: {max_files_per_task: many}", "limits.max_files_per_task"),
        ("limits: {max_execution_time_minutes: .nan}", "limits.max_execution_time_minutes"),
        ("limits: {sandbox: true}\nlimits: {}", "limits is given twice"),
        ("command: python3 bot.py", "command: should be a list"),
        ('read_paths: ["\\0"]', "read_paths.0"),
        ("task_types: [dancing]", "task_types.0"),
        ("tools: [\n", "line"),
        ("tools: &a [*a]", "aliases"),
        ("tools: !!python/name:os.getcwd", "broken YAML"),
    ],
)
def test_a_bad_manifest_names_its_file_and_field(scratch, text, named):
    write(scratch, f"worker_id: bot\n{text}")
    said = str(registry.load(scratch.project).problems["bot"])
    assert said.startswith(".openagents/workers/bot.manifest.yaml: ") and named in said


def test_one_bad_manifest_fails_the_check_and_the_rest_are_listed(scratch):
    write(scratch, "worker_id: other")
    write(scratch, "worker_id: good", "good")
    assert "bot.manifest.yaml: worker_id" in scratch.refused("workers", "check")["reason"]
    listed = scratch.run("workers")
    assert "good" in listed.stdout and "bot.manifest.yaml" in listed.stderr


def test_add_writes_a_manifest_once(scratch):
    scratch.oa("workers", "add", "coder", "--preset", "codex", "--sandbox", "--labels", "a,b")
    worker = registry.load(scratch.project).get("coder")
    assert (worker.command, worker.labels) == (("oa", "adapter", "codex"), ("a", "b"))
    assert worker.limits == Limits(sandbox=True)
    assert scratch.refused("workers", "add", "coder")["error"] == "conflict"
    assert "worker_id" in scratch.refused("workers", "add", "../out")["reason"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.dates() | st.binary(),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from([*Limits.model_fields, 1, None]), inner)
    ),
    max_leaves=5,
)
FIELDS = st.dictionaries(st.sampled_from([*Manifest.model_fields, 1]), VALUES, max_size=3)
TOKENS = [*"[]{}:,-?*&|>'\"\n #", ": ", "<<", "2025-13-45", "0x", "=", '"\\ud800"', "limits", "a"]
TOKENS += [f"!!{tag} " for tag in ("int", "float", "bool", "set", "timestamp", "binary", "omap")]


@given(
    st.binary()
    | st.lists(st.sampled_from(TOKENS)).map(lambda words: "tools: " + "".join(words))
    | FIELDS.map(lambda fields: yaml.safe_dump({"worker_id": "bot"} | fields, sort_keys=False))
)
def test_any_file_is_a_worker_or_a_problem(text):
    with fresh_project() as scratch:
        write(scratch, text)
        known = registry.load(scratch.project)
        assert [*known.workers, *known.problems] == ["bot"]


WORKERS = [
    Manifest(worker_id="any"),
    Manifest(worker_id="builder", task_types=["implementation"]),
    Manifest(worker_id="fixer", task_types=["bugfix"]),
    Manifest(worker_id="tidier", task_types=["refactor"]),
    Manifest(worker_id="web", labels=["web"]),
    Manifest(worker_id="away", labels=["api"], status="paused"),
    Manifest(worker_id="planner", worker_type="planning_worker"),
    Manifest(worker_id="critic", worker_type="review_worker", labels=["api"]),
]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"type": "feature"}, ["builder"]),
        ({"type": "task", "labels": ["api"]}, ["builder"]),
        ({"type": "bug"}, ["fixer"]),
        ({"type": "chore"}, ["tidier"]),
        ({"type": "epic"}, ["planner"]),
        ({"type": "bug", "labels": ["web"]}, ["web"]),
        ({"type": "bug", "assignee": "any"}, ["any"]),
        ({"assignee": "dev"}, []),
        ({"assignee": "away"}, []),
        ({"priority": 0, "assignee": "any"}, []),
    ],
)
def test_a_task_goes_to_its_assignee_or_the_closest_match(fields, expected):
    best = registry.best_for(WORKERS, Task.model_validate(task("a", **fields)))
    assert [worker.worker_id for worker in best] == expected


def test_assign_by_name_or_by_match_but_never_a_p0(crew):
    scratch = crew.scratch.write(task("a"), task("z", priority=0))
    crew.register("web", labels=["web"])
    assert scratch.oa("workers", "assign", "a", "--worker", "web")["assignee"] == "web"
    assert scratch.oa("workers", "assign", "a")["assignee"] == "bot"
    assert "P0" in scratch.refused("workers", "assign", "z", "--worker", "bot")["reason"]
