"""Which of an agent's commands run tests, and when their status is that of the tests."""

import pytest

from oa_tui.core.sessions import testruns

NAMED = ["./check all", "cd web && ./verify", "./run"]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q 2>&1\n",
        "cd api && .venv/bin/python3 -u -m pytest -k 'a | b; c' > log",
        "CI=1 timeout 60 uv run --frozen --extra dev pytest  # all; of them",
        "env CI=1 npx jest \\\n  --ci && git status",
        "npm --prefix web run test:unit",
        "pnpm exec vitest",
        "make -j4 lint test",
        "cargo nextest run",
        "node --test",
        "python manage.py test",
        "bash -lc 'cd api && go test ./...'",
        "set -o pipefail; pytest | tail",
        "cat > a.py <<'END'\nit's | here\nEND\n(cd . && pytest)",
        "cat <<< word\necho $((1 << 2))\npytest",
        "./run",
        "FAST=1 ./check all -v",
        "cd web && ./verify",
    ],
)
def test_tests_that_decide_the_status(command):
    assert testruns.in_command(command, NAMED) == "with its status"


@pytest.mark.parametrize(
    "command",
    [
        "pytest 2>&1 | tail -20",
        "pytest || true",
        "pytest; echo $?",
        "pytest\ngit status",
        "pytest one; pytest two",
        "pytest &",
        "test -e passed || pytest",
        "sh -c 'pytest' | head",
        "if pytest; then echo fine; fi",
        "./check all | cat",
    ],
)
def test_tests_whose_status_is_lost(command):
    assert testruns.in_command(command, NAMED) == "with another status"


@pytest.mark.parametrize(
    "command",
    [
        "grep -E 'nose|pytest' setup.cfg",
        'git commit -m "Fix it\n\npytest passes"',
        "cat > Makefile <<END\npytest\nEND",
        "pytest --version",
        "pytest --collect-only",
        "uv run --with pytest python tool.py",
        "uv add pytest",
        "npm install jest",
        "make -C tests clean",
        "echo ./check all",
        "cd web && ls",
        "echo 'pytest",
        "",
    ],
)
def test_commands_that_only_speak_of_tests(command):
    assert testruns.in_command(command, NAMED) == "none"
