"""Readers of the public data sets that train the finder. Each yields photos with their faces."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

HELD_OUT_FAIRFACE = 2000
# FairFace's crops are aligned, so one box, in shares of the crop's side, is roughly right for all of them.
_FAIRFACE_BOX = np.array([0.14, -0.02, 0.86, 0.92])
_BOX_COLUMNS = ("box_left", "box_top", "box_right", "box_bottom")
_POINT_NAMES = ("image_left_eye", "image_right_eye", "nose_tip", "image_left_mouth", "image_right_mouth")
_POINT_COLUMNS = tuple(f"{name}_{axis}" for name in _POINT_NAMES for axis in "xy")


class Source(IntEnum):
    """The data set that a photo comes from, which says how far its labels can be trusted."""

    WIDER = 0
    CUHK = 1
    IBUG = 2
    FAIRFACE = 3
    BACKGROUND = 4

    @property
    def fully_labelled(self) -> bool:
        """Whether all that lies outside the boxes is known to be no face."""
        return self in (Source.WIDER, Source.BACKGROUND)


class LabelledPhoto(NamedTuple):
    """A photo's file and faces. What is not labelled is NaN."""

    path: Path
    source: Source
    boxes: np.ndarray  # (faces, 4): left, top, right, bottom
    points: np.ndarray  # (faces, 5, 2)


def read_table(table: Path, source: Source) -> Iterator[LabelledPhoto]:
    """Yield the photos of a CSV table that has boxes, five points, or both."""
    faces = defaultdict(list)
    with table.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            faces[row["file"]].append([float(row.get(column) or "nan") for column in _BOX_COLUMNS + _POINT_COLUMNS])
    for name, rows in faces.items():
        values = np.array(rows)
        yield LabelledPhoto(table.parent / name, source, values[:, :4], values[:, 4:].reshape(-1, 5, 2))


def read_ibug(folder: Path) -> Iterator[LabelledPhoto]:
    """Yield the photos of a 300-W folder, with their 68 points reduced to five."""
    for path in sorted(folder.iterdir()):
        if path.suffix in (".jpg", ".png"):
            numbers = path.with_suffix(".pts").read_text(encoding="utf-8").split("{")[-1].split("}")[0]
            dense = np.array(numbers.split(), float).reshape(68, 2) - 1
            five = np.array([dense[36:42].mean(axis=0), dense[42:48].mean(axis=0), dense[30], dense[48], dense[54]])
            yield LabelledPhoto(path, Source.IBUG, np.full((1, 4), np.nan), five[None])


def split_fairface(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return FairFace's crops for training, and the highest-numbered ones, which are held out for testing."""
    paths = sorted(folder.glob("*.jpg"), key=lambda path: int(path.stem))
    return paths[:-HELD_OUT_FAIRFACE], paths[-HELD_OUT_FAIRFACE:]


def read_fairface(folder: Path, side: int = 224) -> Iterator[LabelledPhoto]:
    """Yield FairFace's training crops, each with the same rough box."""
    for path in split_fairface(folder)[0]:
        yield LabelledPhoto(path, Source.FAIRFACE, side * _FAIRFACE_BOX[None], np.full((1, 5, 2), np.nan))


def split_backgrounds(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """Return the face-free photos for training (three in five), for choosing the threshold, and for testing."""
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png"))
    return [path for index, path in enumerate(paths) if index % 5 < 3], paths[3::5], paths[4::5]


def read_backgrounds(folder: Path) -> Iterator[LabelledPhoto]:
    """Yield the face-free photos for training."""
    for path in split_backgrounds(folder)[0]:
        yield LabelledPhoto(path, Source.BACKGROUND, np.empty((0, 4)), np.empty((0, 5, 2)))
