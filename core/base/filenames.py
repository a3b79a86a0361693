"""Makes file names from ids that others chose, and spells a path as the disk does."""

import os
import re
from contextlib import suppress

from oa_tui.core.base.errors import invalid

_MAX_NAME = 200


def file_name(name: str, suffix: str = ".json") -> str:
    """Turns any text into the name of one visible file: never a path, and never another's name."""
    if not name:
        raise invalid("A session id or name cannot be empty.", "Give one.")
    encoded = re.sub(
        rb"^\.|[^A-Za-z0-9._-]", lambda m: b"%%%02X" % m[0][0], name.encode(errors="surrogatepass")
    )
    if len(encoded) > _MAX_NAME:
        import hashlib

        encoded = encoded[:100] + b"~" + hashlib.sha256(encoded).hexdigest().encode()
    return encoded.decode() + suffix


def name_of(file: str) -> str:
    """Returns the text that `file_name` made a name from, unless that was too long to keep."""
    from urllib.parse import unquote

    return unquote(file)


def real_path(path: str | os.PathLike[str]) -> str:
    """Returns a path with its links followed, and each name spelt as its folder lists it.

    macOS opens `~/shop` as `~/Shop` too, but git and the system report it in one spelling only.
    """
    found = "/"
    for name in filter(None, os.path.realpath(path).split("/")):
        found = os.path.join(found, _as_listed(found, name))
    return found


def _as_listed(folder: str, name: str) -> str:
    with suppress(OSError):
        given = os.lstat(os.path.join(folder, name))
        if name.isascii():  # Most disks are ruled out by this, with no need to list the folder.
            other = name.swapcase()
            if other == name or not os.path.samestat(given, os.lstat(os.path.join(folder, other))):
                return name
        with os.scandir(folder) as entries:
            alike = [entry for entry in entries if _folded(entry.name) == _folded(name)]
        if alike:
            best = max(alike, key=lambda entry: (entry.inode() == given.st_ino, entry.name == name))
            return best.name
    return name


def _folded(name: str) -> str:
    """Returns a name without what macOS ignores: its case, and how its accents are coded."""
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFD", name).casefold()
