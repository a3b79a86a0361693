"""Finds the lines in a large buffer, and where two versions of it differ."""

from collections.abc import Iterator


def difference(old: bytes, new: bytes) -> tuple[int, int, int]:
    """Returns where the lines that differ start, and where they end in `old` and in `new`."""
    shorter = min(len(new), len(old))
    start = new.rfind(b"\n", 0, _shared(new, old, shorter)) + 1
    end = new.find(b"\n", len(new) - _shared(new, old, shorter - start, from_end=True))
    if end < 0:
        end = len(new)
    return start, len(old) - (len(new) - end), end


def _shared(a: bytes, b: bytes, limit: int, *, from_end: bool = False) -> int:
    """Counts the bytes that two buffers share at one end, to within a small block."""
    view, size = memoryview(b), 0
    for step in (1 << 18, 1 << 12, 1 << 6):
        while size + step <= limit:
            at_a, at_b = (len(a) - size - step, len(b) - size - step) if from_end else (size, size)
            if not a.startswith(view[at_b : at_b + step], at_a):
                break
            size += step
    return size


def lines(data: bytes, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """Yields what `split` would return, without a second copy of the buffer in memory."""
    while (stop := data.find(b"\n", start, end)) >= 0:
        yield data[start:stop]
        start = stop + 1
    yield data[start:end]


def appended(data: bytes | None, more: bytes) -> bytes:
    """Returns a buffer with more lines at its end, even if its last line was not ended."""
    joint = b"\n" if more and data and not data.endswith(b"\n") else b""
    return b"".join([data or b"", joint, more])


def plain(line: bytes) -> bytes:
    """Returns a line without a byte order mark or an ending."""
    return line.removeprefix(b"\xef\xbb\xbf").strip()
