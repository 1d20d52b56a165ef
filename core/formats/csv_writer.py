"""Writing CSV that a spreadsheet opens safely."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from faceloupe.core.data.scheme import Scheme

PREDICTED = "predicted"  # the status of a row that no person has seen
IMAGE_FOLDER = "image_folder"  # the column that leads from a table to the folder that its files are relative to
BOX_COLUMNS = ("box_left", "box_top", "box_right", "box_bottom")
TAG_PREFIX = "tag:"
ATTRIBUTE_PREFIX = "attribute:"  # for an attribute whose bare name would head another kind of column

_FORMULA = re.compile(r"'*\s*(?:[=@]|[-+](?![\d.]+$))")
_BUFFER_BYTES = 2**13  # so that a slow batch's draft is seen to grow; Python 3.14 would hold back 128 KB


def safe_name(file: str) -> str:
    """The same path, written so that no spreadsheet runs it as a formula and no reader trims it."""
    if file[0] in "=+-@" or file[0].isspace():
        return f"./{file}"
    return file


def safe_text(text: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def plain_text(cell: str) -> str:
    """The text from which `safe_text` made a cell."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def point_columns(scheme: Scheme) -> list[str]:
    """The headings of the coordinate columns, in the scheme's order."""
    return [safe_text(f"{name}_{axis}") for name in scheme.names for axis in "xy"]


def point_cells(points: np.ndarray) -> list[str]:
    """The cells under `point_columns`: to a thousandth of a pixel, and empty for an absent point."""
    return [f"{value:.3f}" if value == value else "" for value in points.ravel().tolist()]


def path_from(start: Path, folder: Path) -> str:
    """The way from the folder `start` to `folder`, with forward slashes."""
    try:
        return Path(os.path.relpath(folder.resolve(), start.resolve())).as_posix()
    except ValueError:  # another drive
        return folder.resolve().as_posix()


@contextmanager
def writing_table(path: Path, header: Sequence[str]) -> Iterator[Any]:
    """A `csv.writer` with the header written. `path` should be a draft's."""
    # A file name that is not UTF-8 keeps its bytes, so that it still names its file.
    with path.open("w", _BUFFER_BYTES, encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(header)
        yield rows
