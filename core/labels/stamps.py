"""Telling, without reading a file, whether it may have changed."""

import os
from pathlib import Path
from typing import NamedTuple

from faceloupe.core.data.picture_names import split_name


class Stamp(NamedTuple):
    """What the file system says of a file. Size and time alone are the same for all frames of an unzipped clip."""

    size: int  # bytes
    modified: int  # nanoseconds
    status_changed: int  # nanoseconds; a rename changes it too, and no program can set it
    inode: int


def stat_file(folder: Path | str, file: str) -> Stamp | None:
    """The stamp of a file, or of a frame's video; None if it is not there."""
    path = f"{folder}/{file}"
    if path[-1].isdecimal():
        path, _ = split_name(path)
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path per file would triple the time
    except (OSError, ValueError):
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
