import random
from typing import get_args

import pytest

from oa_tui.core.base.errors import ErrorKind
from oa_tui.mcp.methods import METHODS
from tests.model import BoardModel
from tests.support import STRESS

IDS = ["'m'", "'m.1'", "'m.1.1'", "'m.1.2'", "'m.2'", "'launch'", "'old'"]
ODD = [
    *("undefined", "null", "true", "0", "2", "-1", "1.5", "1e300", "NaN", "10n", "() => 1"),
    *("''", "' '", "'--help'", "'\\0'", "'\\ud800'", "'x'.repeat(600)", "'task'", "'closed'"),
    *("[]", "{}", "new Date(0)", "JSON.parse('['.repeat(200) + ']'.repeat(200))"),
]
KEYS = [
    *("description", "context", "priority", "parentId", "blockedBy", "labels", "result"),
    *("learnings", "ready", "depth", "type", "id", "content", "status", "todos"),
]


def value(rng, depth=0):
    roll = rng.random()
    if roll < 0.6 or depth > 1:
        return rng.choice(rng.choice([IDS, ODD]))
    if roll < 0.7:
        return f"[{', '.join(value(rng, depth + 1) for _ in range(rng.randint(1, 2)))}]"
    return record(rng, depth)


def record(rng, depth=0, *keys):
    keys = [*keys, *rng.sample(KEYS, rng.randint(0, 2))]
    return "{" + ", ".join(f"{key}: {value(rng, depth + 1)}" for key in keys) + "}"


def call(rng):
    name = rng.choice([name for name in METHODS if name != "proposals.wait"])
    likely = {
        "tasks.create": [record(rng, 1, "description")],
        "todos.write": [f"[{record(rng, 1, 'content')}]"],
    }.get(name, [rng.choice(IDS), value(rng)][: rng.randint(1, 2)])
    wild = [value(rng) for _ in range(rng.randint(0, 3))]
    return f"{name}({', '.join(likely if rng.random() < 0.6 else wild)})"


@pytest.mark.parametrize("seed", range(40 if STRESS else 4))
def test_any_arguments_give_a_result_or_one_of_our_errors(agent, shop, seed):
    rng = random.Random(seed)
    calls = [call(rng) for _ in range(200)]
    attempts = ",\n".join(
        f"await {text}.then(() => null, e => e.error ?? `${{e}}`)" for text in calls
    )
    for text, kind in zip(calls, agent.run(f"return [{attempts}]"), strict=True):
        assert kind is None or kind in get_args(ErrorKind), text
    model = BoardModel(shop.tasks.values())
    assert not model.waits_on_loops()
    assert agent.ids("tasks.list({ ready: true })") == model.ready()
