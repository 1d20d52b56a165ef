"""Reading and writing small files by the hundred thousand. Paths stay strings, as a Path costs as much as a read."""

import os
import stat

# Without O_NONBLOCK, opening a pipe that is named like an image would wait for ever.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def regular_file_size(status: os.stat_result, path: str | os.PathLike[str]) -> int:
    """The size in bytes that `status` gives. Raises OSError if `path` is no regular file, such as a pipe."""
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "this is not a file", os.fspath(path))
    return status.st_size


def read_start(path: str | os.PathLike[str], limit: int) -> tuple[bytes, int]:
    """The first `limit` bytes of a regular file, and its size."""
    # A file object would make reading a small image's header a quarter slower.
    descriptor = os.open(path, _READ_FLAGS)
    try:
        size = regular_file_size(os.fstat(descriptor), path)
        wanted = min(limit, size)
        data = b""
        while len(data) < wanted:
            more = os.read(descriptor, wanted - len(data))
            if not more:
                break
            data += more
        return data, size
    finally:
        os.close(descriptor)


def write_new(path: str, data: bytes) -> None:
    """Write a file that must not exist yet."""
    with open(path, "xb") as file:  # noqa: PTH123
        file.write(data)
