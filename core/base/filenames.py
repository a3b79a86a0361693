"""Makes file names from ids that others chose."""

import re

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
