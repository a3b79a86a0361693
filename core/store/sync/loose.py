"""Reads and writes git's loose objects, which spares a claim most of its git processes.

A loose object is one file: its kind, its size and its content, compressed. Whatever is not found
here, such as an object in a pack, is left to git.
"""

import hashlib
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import disk

_HEADER = re.compile(rb"(\w+) (\d{1,20})\0")
_LONGEST_HEADER = 32
_BLOCK = 1 << 20
_PARENT = re.compile(rb"^parent ([0-9a-f]{40,64})$", re.MULTILINE)
_TREE = re.compile(rb"tree ([0-9a-f]{40,64})\n")


class LooseObjects:
    def __init__(self, folder: Path, object_format: str) -> None:
        self._folder, self._format = folder, object_format

    def write(self, kind: str, data: bytes) -> str:
        """Stores an object, and returns its name."""
        whole = b"%s %d\0%s" % (kind.encode(), len(data), data)
        name = hashlib.new(self._format, whole).hexdigest()
        try:
            os.utime(self._path(name))  # So that git does not take it for old rubbish.
        except OSError:
            self.put(self._path(name), zlib.compress(whole, 1))
        return name

    def put(self, path: Path, data: bytes) -> None:
        """Makes a file of the repository appear whole. Like git, it does not wait for the disk."""
        temporary = self._folder / "tmp_obj_oa"
        with io_errors("write", path):
            temporary.write_bytes(data)
            path.parent.mkdir(exist_ok=True)
            try:
                temporary.replace(path)
            except FileNotFoundError:  # Git's garbage collection removes empty folders.
                path.parent.mkdir(exist_ok=True)
                temporary.replace(path)

    def write_tree(self, files: dict[str, bytes]) -> str:
        entries = (
            b"100644 %s\0%s" % (name.encode(), bytes.fromhex(self.write("blob", data)))
            for name, data in sorted(files.items())
        )
        return self.write("tree", b"".join(entries))

    def read(self, kind: str, name: str) -> bytes | None:
        """Returns None unless the object is here, whole, of that kind and within the size limit."""
        with suppress(OaError, zlib.error):
            stored = disk.read(self._path(name)) or b""
            header = _HEADER.match(zlib.decompressobj().decompress(stored[:4096], _LONGEST_HEADER))
            if header and header[1] == kind.encode() and int(header[2]) <= disk.MAX_FILE:
                stream, size = zlib.decompressobj(), header.end() + int(header[2])
                whole = stream.decompress(stored, size + 1)
                if stream.eof and len(whole) == size:
                    return whole[header.end() :]
        return None

    def file(self, commit: str, name: str) -> bytes | None:
        """Returns a file at the top of a commit."""
        tree = _TREE.match(self.read("commit", commit) or b"")
        entries = (tree and self.read("tree", tree[1].decode())) or b""
        for entry in re.finditer(rb"(?s)\d+ ([^\0]*)\0(.{%d})" % (len(commit) // 2), entries):
            if entry[1] == name.encode():
                return self.read("blob", entry[2].hex())
        return None

    def since(self, earlier: str, commit: str, limit: int) -> list[str] | None:
        """Returns the commits that lead straight from `earlier` to `commit`, newest first.

        Returns None if no such line of at most `limit` commits is here.
        """
        found: list[str] = []
        while commit != earlier:
            head = (self.read("commit", commit) or b"").partition(b"\n\n")[0]
            parents = _PARENT.findall(head)
            if len(parents) != 1 or len(found) == limit:
                return None
            found.append(commit)
            commit = parents[0].decode()
        return found

    def has_damage(self) -> bool:
        """Whether any object is empty or cut short, as after a power cut. It reads them all."""
        for path in self._folder.glob("??/" + "[0-9a-f]" * 38 + "*"):
            stream = zlib.decompressobj()
            with suppress(OSError):
                stored = path.read_bytes()
                with suppress(zlib.error):
                    while stream.decompress(stored, _BLOCK):
                        stored = stream.unconsumed_tail
                if not stream.eof:
                    return True
        return False

    def _path(self, name: str) -> Path:
        return self._folder / f"{name[:2]}/{name[2:]}"
