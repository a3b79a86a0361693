from types import SimpleNamespace

import pytest

from oa_tui.core.base.files import disk

WRITTEN_NS = 1_700_000_000 * 10**9


@pytest.fixture
def coarse(tmp_path, monkeypatch):
    """A cached file on a disk whose clock never ticks, so no write changes its signature."""
    state = SimpleNamespace(path=tmp_path / "file", now=WRITTEN_NS + 1_000_000, loads=0)
    state.path.write_text("one")

    def load(path, _previous):
        state.loads += 1
        return path.read_text()

    frozen = disk.FileSignature(inode=1, size=3, modified_ns=WRITTEN_NS, changed_ns=WRITTEN_NS)
    monkeypatch.setattr(disk, "signature", lambda _path: frozen)
    monkeypatch.setattr(disk, "time", SimpleNamespace(time_ns=lambda: state.now))
    state.cached = disk.Cached(state.path, load)
    return state


@pytest.mark.parametrize("seconds_later", [0, 60])
def test_a_second_write_within_one_clock_tick_is_seen(coarse, seconds_later):
    assert coarse.cached.get() == "one"
    coarse.path.write_text("two")
    coarse.now += seconds_later * 10**9
    assert coarse.cached.get() == "two"


def test_a_file_that_has_settled_is_read_once(coarse):
    coarse.now += 10**9
    assert [coarse.cached.get(), coarse.cached.get(), coarse.loads] == ["one", "one", 1]


def test_a_signature_names_the_files_inode_size_and_times(tmp_path):
    path = tmp_path / "file"
    assert (disk.signature(path), disk.size(path), disk.modified_ns(path)) == (None, 0, 0)
    path.write_text("four")
    status = path.stat()
    assert disk.signature(path)._asdict() == {
        "inode": status.st_ino,
        "size": 4,
        "modified_ns": status.st_mtime_ns,
        "changed_ns": status.st_ctime_ns,
    }
    assert (disk.size(path), disk.modified_ns(path)) == (4, status.st_mtime_ns)
