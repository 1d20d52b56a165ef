"""Telling whether a file is still the image that was labelled."""

import os
from pathlib import Path

from faceloupe.core.labels.entry import Stamp
from faceloupe.core.media.images import ImageError, fingerprint


def stat_file(folder: Path, file: str) -> Stamp | None:
    """A file's size and time, without reading it; None if it is not there."""
    try:
        status = os.stat(f"{folder}/{file}")  # noqa: PTH116 - a Path per file would triple the time
    except (OSError, ValueError):
        return None
    return Stamp(status.st_size, status.st_mtime_ns)


def with_fingerprint(folder: Path, file: str, stamp: Stamp) -> Stamp:
    """`stamp` completed by reading the file, if that is possible."""
    try:
        return stamp._replace(fingerprint=fingerprint(folder / file))
    except ImageError:
        return stamp


def has_changed(folder: Path, file: str, then: Stamp) -> bool:
    """Whether the file is known to have other content than it had `then`. It is read only if that can tell."""
    now = stat_file(folder, file)
    if now is None or looks_alike(then, now):
        return False
    if now.size != then.size:
        return True
    return bool(then.fingerprint) and with_fingerprint(folder, file, now).fingerprint not in ("", then.fingerprint)


def looks_alike(first: Stamp, second: Stamp) -> bool:
    """Whether size and time agree, which saves reading the file."""
    return first.size == second.size and first.modified == second.modified
