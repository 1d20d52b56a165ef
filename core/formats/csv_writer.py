"""Writing CSV that a spreadsheet opens safely."""

import csv
import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.media.folders import is_image

PREDICTED = "predicted"  # the status of a row that no person has seen


def safe_name(file: str) -> str:
    """The same path, written so that no spreadsheet runs it as a formula and no reader trims it."""
    if file[0] in "=+-@" or file[0].isspace():
        return f"./{file}"
    return file


def point_columns(scheme: Scheme) -> list[str]:
    """The headings of the coordinate columns, in the scheme's order."""
    return [f"{name}_{axis}" for name in scheme.names for axis in "xy"]


def point_cells(points: np.ndarray) -> list[str]:
    """The cells under `point_columns`: to a thousandth of a pixel, and empty for an absent point."""
    return [f"{value:.3f}" if value == value else "" for value in points.ravel().tolist()]


def check_output(path: Path) -> None:
    """Refuse, before any work is done, to write labels over a folder, a device or an image."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_file():
        raise FaceloupeError(f"{path}: this is a device or a pipe; name a file for the output")
    if is_image(path.name):
        raise FaceloupeError(f"{path}: this is the name of an image; choose another name for the output")


@contextmanager
def writing_table(path: Path, header: Sequence[str]) -> Iterator[Any]:
    """A `csv.writer` with the header written. The table appears at `path` only if the block succeeds."""
    check_output(path)
    # A file name that is not UTF-8 keeps its bytes, so that it still names its file.
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(header)
        yield rows
