"""Small reads and writes with the fewest system calls. For 100,000 small files, `open` would double the time."""

import os
import stat

_BINARY = getattr(os, "O_BINARY", 0)
# Without this, opening a pipe that is named like an image would wait for ever.
_READ = os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY


def read_start(path: str | os.PathLike[str], limit: int) -> tuple[bytes, int]:
    """The first `limit` bytes of a regular file, and its size."""
    descriptor = os.open(path, _READ)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "this is not a file", os.fspath(path))
        wanted = min(limit, status.st_size)
        data = os.read(descriptor, wanted)
        while len(data) < wanted and (more := os.read(descriptor, wanted - len(data))):
            data += more
        return data, status.st_size
    finally:
        os.close(descriptor)


def write_new(path: str, data: bytes) -> None:
    """Make a file that must not exist yet."""
    descriptor = os.open(path, _CREATE, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)
