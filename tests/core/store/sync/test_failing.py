"""A remote that is slow, gone or unwilling gives a clear error, and leaves no claim."""

import http.server
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from oa_tui.core.store.commands import removal, tasks
from oa_tui.core.store.sync import rounds, status, timedgit
from tests.core.store.sync.fleet import REF, eventually, executable, free_port, settle
from tests.support import STRESS


def claims(board):
    return [key for key, task in board.items() if task["status"] != "open" or "machine" in task]


def test_a_closed_port_is_named_and_edits_wait(fleet, desk):
    desk.git("remote", "set-url", "origin", f"git://127.0.0.1:{free_port()}/x")
    desk.edit("aa", priority=0)
    assert "refused" in desk.refused("sync")["reason"]
    failed = desk.oa("sync", "--status")
    assert "Cannot sync with origin" in failed["lastError"] and failed["syncedAt"]
    desk.git("remote", "set-url", "origin", desk.wire)
    mended = desk.oa("sync")
    assert mended["lastError"] is None and mended["syncedAt"] > failed["syncedAt"]
    assert fleet.board["aa"]["priority"] == 0


def test_a_remote_that_never_answers_times_out_and_git_is_ended(desk, monkeypatch):
    monkeypatch.setenv("OA_SYNC_TIMEOUT", "2")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        desk.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        error = desk.refused("next")
        silent.settimeout(30)
        with silent.accept()[0] as connection:
            connection.settimeout(30)
            while connection.recv(1000):
                pass
    assert error["error"] == "timeout"
    assert error["reason"] == "origin did not answer within 2 s. Nothing was claimed."


def test_a_refused_push_gives_the_remotes_words(fleet, desk):
    fleet.hook("pre-receive", "echo 'Read-only today' >&2; exit 1")
    error = desk.refused("next")
    assert error["check"] == "sync_refused" and "Read-only today" in error["reason"]
    assert "Read-only today" in status.read(desk.project).error
    assert claims(fleet.board) == []


def test_no_password_is_asked_for_or_shown(fleet, desk):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    asked = fleet.folder / "asked"
    program = executable(fleet.folder / "askpass", f"#!/bin/sh\ntouch '{asked}'\n")
    env = os.environ | {"GIT_ASKPASS": str(program), "no_proxy": "127.0.0.1"}
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}/x"
        errors = [
            desk.refused("sync", "--enable", f"http://{user}{address}", env=env)
            for user in ("", "me:secret@")
        ]
        server.shutdown()
    assert "terminal prompts disabled" in errors[0]["reason"] and not asked.exists()
    assert "Authentication failed" in errors[1]["reason"] and "secret" not in str(errors)
    assert status.read(desk.project)[:2] == ("origin", "desk")
    assert status.read(desk.project).error is None


@pytest.mark.parametrize("fault", ["kill_after", "no_answer"])
def test_a_claim_that_landed_unconfirmed_is_withdrawn(fleet, desk, laptop, fault):
    assert desk.run("next", "--as", "first", env=fleet.fault(fault, "push")).returncode
    assert (claims(desk.board), claims(fleet.board)) == ([], ["aa"])
    laptop.sync()
    laptop.do(tasks.comment, "aa", "Meanwhile")
    settle(laptop, desk)
    assert (claims(laptop.board), desk.comments("aa")) == ([], ["Meanwhile"])


def test_a_claim_that_lands_after_a_later_round_is_withdrawn_too(fleet, desk):
    desk.refused("next", env=fleet.fault("delayed", "push"))
    desk.sync()
    subprocess.run(["git", *fleet.note.read_text().splitlines()], cwd=desk.root, check=True)
    assert claims(fleet.board) == ["aa"]
    desk.sync()
    assert claims(fleet.board) == claims(desk.board) == []


def test_an_edit_taken_back_after_an_unconfirmed_push_stays_taken_back(fleet, desk):
    desk.edit("aa", labels=["x"], priority=0)
    desk.run("sync", env=fleet.fault("kill_after", "push"))
    assert fleet.board["aa"]["labels"] == ["x"]
    desk.edit("aa", labels=[], priority=2)
    desk.sync()
    assert (fleet.board["aa"]["labels"], fleet.board["aa"]["priority"]) == ([], 2)


def test_a_ref_that_holds_no_board_is_refused(fleet, desk):
    fleet.remote.git("update-ref", REF, "main")
    assert desk.refused("next")["check"] == "sync_not_a_board"


def test_a_lock_that_a_killed_git_left_on_the_remote_is_named(fleet, desk):
    (left := fleet.remote.root / f"{REF}.lock").touch()
    assert f"{REF}.lock" in desk.refused("next")["reason"]
    left.unlink()
    assert desk.oa("next")["id"] == "aa"


def test_giving_up_lets_a_remote_that_holds_its_lock_finish(fleet, desk, monkeypatch):
    monkeypatch.setattr(timedgit, "GRACE", 60)
    called_off = fleet.folder / "called-off"
    wait = f"until [ -e '{called_off}' ]; do sleep 0.05; done; sleep 0.5"
    fleet.hook("reference-transaction", f'[ "$1" != prepared ] || {{ {wait}; }}')
    desk.edit("aa", priority=0)
    lock, deadline = fleet.remote.root / f"{REF}.lock", timedgit.Deadline()
    with ThreadPoolExecutor(1) as pool:
        syncing = pool.submit(rounds.run, desk.store(), deadline)
        eventually(lock.exists)
        deadline.is_called_off = True
        called_off.touch()
        syncing.exception()
    assert fleet.board["aa"]["priority"] == 0 and not lock.exists()


@pytest.mark.parametrize("what", ["commit", "board", "ref", "unsent board"])
@pytest.mark.parametrize("has_moved", [False, True] if STRESS else [False])
def test_a_file_of_the_mirror_that_a_power_cut_left_empty_costs_nothing(
    fleet, desk, what, has_moved
):
    def empty(name):
        (path := mirror / name).parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        path.touch()

    mirror = desk.project.safe_folders()[0] / "sync"
    gone = desk.do(tasks.create, {"title": "New"}).id
    desk.sync()
    commit, board = fleet.remote.git("rev-parse", REF, f"{REF}:tasks.jsonl").split()
    desk.do(removal.delete, gone)
    if has_moved:
        fleet.clone("laptop").do(tasks.start, "ee", by="other")
    if what == "ref":
        empty(f"refs/kept/{commit}")
    else:
        unsent = desk.git("hash-object", desk.project.tasks)
        name = {"commit": commit, "board": board, "unsent board": unsent}[what]
        empty(f"objects/{name[:2]}/{name[2:]}")
    desk.sync()
    assert gone not in fleet.board
    assert desk.do(tasks.claim_next).id == "aa"
