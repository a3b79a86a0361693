import fcntl
import json
import os
import shutil
import socket
import sys
from contextlib import suppress

import pytest

from tests.core.workers.crew import WRITES, eventually, needs_sandbox, refusal
from tests.support import forward_to

CONFINED = {"sandbox": True}
PROBE = """
def works(act):
    try:
        act()
    except OSError:
        return False
    return True
"""


def probe(shop, expression, fields=None, **limits):
    """The value of an expression in a sandboxed worker."""
    code = f"{PROBE}import socket\nanswer = {{'steps': [json.dumps({expression})]}}"
    shop.hire(plan=code, limits=CONFINED | limits, fields=fields)
    assert shop.work()["errors"] == []
    return json.loads(shop.pending[-1]["result"]["steps"][0]["action"])


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@needs_sandbox
def test_only_the_workspace_and_a_scratch_home_are_writable(shop, home, tmp_path):
    closed = [
        *(shop.root / name for name in ("README.md", "new", ".git/config", ".git/hooks/new")),
        shop.scratch.project.tasks,
        shop.scratch.project.local / "new",
        shop.workspace / ".git",
        tmp_path / "beside",
        home / "new",
    ]
    paths = ["inside", "~/file", *map(str, closed)]
    got = probe(shop, f"[works(lambda: open(os.path.expanduser(p), 'a')) for p in {paths}]")
    assert got == [True, True] + [False] * len(closed)


@needs_sandbox
def test_its_tmp_is_part_of_the_scratch_home(shop):
    assert probe(shop, "os.path.samefile('/tmp', Path.home() / 'tmp')") is True


@needs_sandbox
def test_it_reads_the_board_and_read_paths_but_not_the_home(shop, home, tmp_path):
    for path in (home / "private", tmp_path / "lent", tmp_path / "kept"):
        path.write_text("x")
    paths = [shop.scratch.project.tasks, tmp_path / "lent", tmp_path / "kept", home / "private"]
    expression = f"[os.path.exists(p) for p in {list(map(str, paths))}]"
    assert probe(shop, expression, {"read_paths": ["../lent"]}) == [True, True, False, False]


@needs_sandbox
def test_it_gets_only_the_variables_that_the_manifest_names(shop, monkeypatch):
    monkeypatch.setenv("LENT", "1")
    monkeypatch.setenv("KEPT", "1")
    expression = "[os.environ.get(name) for name in ('LENT', 'KEPT', 'OA_WORKER')]"
    assert probe(shop, expression, {"env": ["LENT"]}) == ["1", None, "bot"]


@needs_sandbox
@pytest.mark.parametrize("network", [False, True])
def test_it_reaches_a_server_only_if_the_manifest_allows(shop, port, network):
    expression = f"works(lambda: socket.create_connection(('127.0.0.1', {port}), 5))"
    assert probe(shop, expression, network=network) is network


@needs_sandbox
def test_the_tests_of_its_work_are_confined_too(shop, port, tmp_path):
    connect = f"import socket; socket.create_connection(('127.0.0.1', {port}), 5)"
    commands = [f"! touch {tmp_path}/out", f'! {sys.executable} -c "{connect}"', "test -f login.py"]
    shop.configure(testCommands=commands[:2], e2eCommands=commands[2:])
    shop.hire(limits=CONFINED)
    assert shop.execute()["errors"] == []
    assert [run["passed"] for run in shop.pending[0]["result"]["tests"]] == [True] * 3
    assert not (tmp_path / "out").exists()


MEMORY = {
    "one process": "kept = b'x' * 200 * 2**20",
    "shared memory": """
        import mmap
        kept = mmap.mmap(-1, 200 * 2**20)
        kept[::4096] = b'x' * len(kept[::4096])
        time.sleep(60)""",
    "many processes": """
        os.fork(), os.fork()
        kept = b'x' * 45 * 2**20
        time.sleep(60)""",
}
CPU = {
    "one process": "while True: pass",
    "many processes": """
        for _ in range(100):
            if not os.fork():
                while time.process_time() < 0.1: pass
                os._exit(0)
            os.wait()""",
}


@needs_sandbox
@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [pytest.param("max_memory_mb", 100, c, id=f"memory, {n}") for n, c in MEMORY.items()]
    + [pytest.param("max_cpu_minutes", 0.01, c, id=f"cpu, {n}") for n, c in CPU.items()],
)
def test_memory_and_cpu_time_are_capped(shop, limit, value, code):
    shop.hire(plan=code, limits=CONFINED | {limit: value})
    report = shop.work()
    assert report["error"] == "resource_limit_exceeded"
    assert (report["limit_type"], report["limit_value"]) == (limit, value)


@needs_sandbox
def test_memory_that_processes_share_counts_once(shop):
    code = """
        kept = b'x' * 45 * 2**20
        for _ in range(4):
            if not os.fork():
                time.sleep(0.7)
                os._exit(0)
        os.wait()"""
    shop.hire(plan=code, limits=CONFINED | {"max_memory_mb": 100})
    assert shop.work()["errors"] == []


@needs_sandbox
def test_a_process_in_a_session_of_its_own_ends_with_the_sandbox(shop):
    code = """
        import fcntl
        held = open('held', 'w')
        fcntl.flock(held, fcntl.LOCK_EX)
        subprocess.Popen(['sleep', '60'], stdout=held, start_new_session=True)
        time.sleep(60)"""
    shop.hire(execute=code)
    shop.step()
    shop.hire(execute=code, limits=CONFINED | {"max_execution_time_minutes": 0.04})
    assert shop.work()["error"] == "timeout"
    with open(shop.workspace / "held") as file:
        eventually(lambda: can_lock(file))


def can_lock(file):
    with suppress(BlockingIOError):
        return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB) is None


@needs_sandbox
def test_hooks_that_it_writes_are_not_run_by_the_runners_git(shop, tmp_path):
    shop.scratch.git("config", "core.hooksPath", "hooks")
    code = f"""
        os.mkdir('hooks')
        Path('hooks/pre-commit').write_text('#!/bin/sh\\ntouch {tmp_path}/ran')
        os.chmod('hooks/pre-commit', 0o755)"""
    shop.hire(execute=code, limits=CONFINED)
    assert shop.execute()["errors"] == []
    assert not (tmp_path / "ran").exists()


@needs_sandbox
def test_a_repository_that_it_makes_in_a_submodules_place_is_dropped(shop):
    head = shop.scratch.git("rev-parse", "HEAD")
    shop.scratch.git("update-index", "--add", "--cacheinfo", f"160000,{head},vendor")
    shop.scratch.git("commit", "-qm", "vendor")
    shop.hire(execute=f"subprocess.run(['git', 'init', '-q', 'vendor'])\n{WRITES}", limits=CONFINED)
    assert shop.execute()["errors"] == []
    assert os.listdir(shop.workspace / "vendor") == []
    assert [file["path"] for file in shop.pending[0]["result"]["artifacts"]] == ["login.py"]


@pytest.mark.parametrize("cause", ["not installed", "no namespaces"])
def test_without_bubblewrap_the_worker_never_runs(shop, tmp_path, monkeypatch, cause):
    (programs := tmp_path / "programs").mkdir()
    forward_to(shutil.which("git"), programs / "git")
    if cause == "no namespaces":
        (programs / "bwrap").write_text(f"#!/bin/sh\necho {cause} >&2\nexit 1\n")
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    shop.hire(limits=CONFINED)
    error = refusal(shop.work)
    assert (error["error"], error["check"]) == ("permission_denied", "sandbox")
    assert cause in error["reason"]
    assert shop.log == []


def install(home, layout):
    """Puts `greet` in ~/.local/bin as a tool installer would."""
    programs = home / ".local/bin"
    programs.mkdir(parents=True)
    places = {
        "alone": home / "tools/greet",
        "npm": home / ".local/lib/node_modules/greet/cli/greet",
        "pipx": home / ".local/share/venvs/greet/bin/greet",
        "two links": home / "tools/1.0/bin/greet",
    }
    program = places[layout]
    program.parent.mkdir(parents=True)
    script = "#!/bin/sh\necho hello\n"
    if layout != "alone":
        (program.parents[1] / "lib").mkdir()
        (program.parents[1] / "lib/word").write_text("hello\n")
        script = '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/word"\n'
    if layout == "pipx":
        (home / "shells").mkdir()
        shutil.copy("/bin/sh", home / "shells/sh")
        program.with_name("sh").symlink_to(home / "shells/sh")
        script = script.replace("/bin/sh", str(program.with_name("sh")))
    program.write_text(script)
    program.chmod(0o755)
    if layout == "two links":
        (home / "tools/current").symlink_to("1.0")
        program = home / "tools/current/bin/greet"
    (programs / "greet").symlink_to(os.path.relpath(program, programs))
    return programs


@needs_sandbox
@pytest.mark.parametrize("layout", ["alone", "npm", "pipx", "two links"])
def test_a_tool_linked_from_the_path_runs_and_opens_no_more(shop, home, monkeypatch, layout):
    programs = install(home, layout)
    kept = [home / "private", home / "tools/private", home / ".local/share/private"]
    for path in kept:
        path.parent.mkdir(exist_ok=True)
        path.write_text("x")
    (programs / "no-program").symlink_to(kept[0])
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    seen = f"any(map(os.path.exists, {list(map(str, kept))}))"
    assert probe(shop, f"[subprocess.getoutput('greet'), {seen}]") == ["hello", False]


@needs_sandbox
def test_a_failing_test_that_speaks_of_memory_is_a_failing_test(shop):
    shop.configure(testCommands=["echo MemoryError; false"])
    shop.hire(limits=CONFINED)
    assert shop.execute()["error"] == "test_failed"


@needs_sandbox
def test_a_worker_that_speaks_of_memory_and_fails_is_not_over_the_limit(shop):
    shop.hire(plan="print('MemoryError', file=sys.stderr); sys.exit('no key')", limits=CONFINED)
    assert shop.work()["error"] == "io_error"


@needs_sandbox
@pytest.mark.parametrize(("children", "limit"), [(3, None), (4, "max_processes")])
def test_the_number_of_processes_is_capped(shop, children, limit):
    sleep = ["sleep", "60" if limit else "0.7"]
    code = f"for child in [subprocess.Popen({sleep}) for _ in range({children})]: child.wait()"
    shop.hire(plan=code, limits=CONFINED | {"max_processes": 4})
    assert shop.work().get("limit_type") == limit


@needs_sandbox
@pytest.mark.parametrize("path", ["big", "/tmp/big"])
def test_the_size_of_any_file_is_capped_as_it_is_written(shop, path):
    code = f"Path({path!r}).write_bytes(bytes(2**21))"
    shop.hire(plan=code, limits=CONFINED | {"max_written_file_mb": 1})
    report = shop.work()
    assert (report["limit_type"], report["limit_value"]) == ("max_written_file_mb", 1)
