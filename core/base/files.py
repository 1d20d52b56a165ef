"""Reading and writing small files by the hundred thousand. Paths stay strings, as a Path costs as much as a read."""

import os
import stat


def regular_file_size(path: str | os.PathLike[str]) -> int:
    """A file's size in bytes. Raises OSError for anything else, such as a pipe, which `open` would wait on for ever."""
    status = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "this is not a file", os.fspath(path))
    return status.st_size


def read_start(path: str | os.PathLike[str], limit: int) -> tuple[bytes, int]:
    """The first `limit` bytes of a regular file, and its size."""
    size = regular_file_size(path)
    # Unbuffered is quicker, but only a buffered read is sure to give all that is asked for.
    if size <= limit:
        with open(path, "rb", buffering=0) as whole_file:  # noqa: PTH123
            return whole_file.readall(), size
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read(limit), size


def write_new(path: str, data: bytes) -> None:
    """Write a file that must not exist yet."""
    with open(path, "xb") as file:  # noqa: PTH123
        file.write(data)
