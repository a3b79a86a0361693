"""The dashboard's loop of rounds."""

import socket
from contextlib import contextmanager

from oa_tui.core.store.sync import settings
from oa_tui.ui.live.syncer import Syncer
from tests.core.store.sync.fleet import eventually


@contextmanager
def running(clone, pause=0.05):
    reports = []
    syncer = Syncer(clone.store(), reports.append, pause)
    syncer.start()
    try:
        yield syncer, reports
    finally:
        syncer.stop()


def test_it_keeps_syncing_and_reports_a_failure_its_end_and_being_turned_off(desk, laptop):
    with running(laptop) as (_, reports):
        laptop.unplug()
        eventually(lambda: reports and reports[-1].error)
        assert reports[-1].synced_at and "Cannot sync" in reports[-1].error
        desk.edit("aa", priority=0)
        desk.sync()
        laptop.plug_in()
        eventually(lambda: laptop.board["aa"]["priority"] == 0 and not reports[-1].error)
        settings.turn_off(laptop.project)
        eventually(lambda: reports[-1] is None)


def test_an_edit_brings_the_next_round_forward(fleet, desk):
    with running(desk, pause=1000) as (syncer, reports):
        eventually(lambda: len(reports) == 2)
        desk.edit("aa", priority=0)
        syncer.board_changed()
        eventually(lambda: fleet.board["aa"]["priority"] == 0)


def test_stopping_ends_a_fetch_that_hangs_and_records_no_failure(desk):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        desk.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        silent.settimeout(30)
        with running(desk):
            connection = silent.accept()[0]
        with connection:
            connection.settimeout(30)
            while connection.recv(1000):
                pass
    assert desk.oa("sync", "--status")["lastError"] is None
