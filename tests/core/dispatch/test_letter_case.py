"""A project that is named in another letter case, as macOS allows."""

import json
import shutil
import subprocess

import pytest

from oa_tui.core.project import registry


@pytest.fixture
def in_capitals(shop, home):
    """Runs oa with `--dir SHOP`. Where case matters, a mount that only oa sees gives that name."""
    other, lead = shop.root.with_name("SHOP"), []
    if not other.exists():
        other.mkdir()
        mount = 'mount --bind "$1" "$2" && shift 2 && exec "$@"'
        lead = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh", shop.root, other]
        if not shutil.which("unshare") or subprocess.run([*lead, "true"]).returncode:
            pytest.skip("cannot make a mount namespace")

    def oa(*arguments, inside=""):
        done = shop.run("--dir", other / inside, *arguments, "--json", lead=lead, cwd=home)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return oa


def test_a_task_goes_from_dispatch_to_merge(shop, in_capitals):
    started = in_capitals("dispatch", "a", "--agent", "plain", "--print")
    assert started["worktree"] == str(shop.tree("a"))
    (shop.tree("a") / "new").write_text("work\n")
    in_capitals("close", "a", inside=".oa-worktrees/a")
    in_capitals("review", "a", "--accept")
    assert shop.on_main("new") == "work"
    assert registry.roots() == [shop.root]


def test_a_task_is_dispatched_in_the_checkout_itself(shop, in_capitals):
    started = in_capitals("dispatch", "a", "--agent", "plain", "--print", "--here")
    assert started["worktree"] == str(shop.root)


def test_a_task_is_started_and_completed(shop, in_capitals):
    in_capitals("start", "a")
    (shop.root / "shared").write_text("changed\n")
    in_capitals("complete", "a", "--result", "Did it")
    assert shop.status("a") == "closed"
