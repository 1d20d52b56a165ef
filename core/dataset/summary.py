"""What a set of labels holds, and where it is thin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.dataset.attributes import Attribute
from faceloupe.core.dataset.filters import FaceFilter, quoted
from faceloupe.core.dataset.splits import SPLITS, TEST
from faceloupe.core.dataset.table import FaceTable

THIN_SHARE = 0.05
THIN_COUNT = 200  # faces; so many are not thin however large the set
_MOST_VALUES = 12  # of one attribute; the rarer ones share a line
# A column's title, its unit, and the edges between its bands.
_BANDS = {
    "size": ("Size", " px", (32, 64, 128, 256)),
    "roll": ("Roll", "°", (10, 30)),
    "turn": ("Turn", "°", (15, 35)),
}


class Line(NamedTuple):
    """The faces of one kind."""

    topic: str
    value: str
    filter: str  # the text of the filter that chooses them
    faces: int
    by_split: tuple[int, ...]  # in the order of SPLITS
    thin: str  # why there are too few; empty if there are enough


@dataclass(frozen=True)
class Summary:
    """A set's faces, counted by size, pose, attribute, tag, split and author."""

    faces: int
    images: int  # that have any
    lines: tuple[Line, ...]

    def headline(self) -> str:
        """How much the set holds, in a phrase."""
        return f"{counted(self.faces, 'confirmed face')} on {counted(self.images, 'image')}"

    def table(self) -> list[list[str]]:
        """The headings, and then a row for each line. Only the parts that hold a face have a column."""
        parts = [index for index in range(len(SPLITS)) if any(line.by_split[index] for line in self.lines)]
        rows = [["", "", "Faces", "Share", *(SPLITS[index].capitalize() for index in parts), "Thin"]]
        previous = ""
        for line in self.lines:
            counts = [f"{line.faces:,}", f"{line.faces / self.faces:.0%}"]
            counts += [f"{line.by_split[index]:,}" for index in parts]
            rows.append(["" if line.topic == previous else line.topic, line.value, *counts, line.thin])
            previous = line.topic
        return rows


def summarise(labels: LabelSet, attributes: Sequence[Attribute] = ()) -> Summary:
    """Count the faces of each kind. A value that one of `attributes` defines has its line even if no face has it."""
    table = FaceTable(labels.images, labels.scheme)
    total = len(table.faces)
    in_split = [table.text("split").where(split.__eq__)[table.face_rows] for split in SPLITS]
    has_test_part = in_split[SPLITS.index(TEST)].any()
    defined = [attribute.name for attribute in attributes]
    lines = []
    for topic, value, text, is_wanted in _kinds(table, attributes) if total else ():
        passed = FaceFilter.parse(text, defined).passes(table)[table.face_rows]
        count = int(passed.sum())
        by_split = tuple(int((passed & part).sum()) for part in in_split)
        thin = ""
        if is_wanted and count < min(THIN_SHARE * total, THIN_COUNT):
            thin = "few" if count else "none"
        elif is_wanted and has_test_part and not by_split[SPLITS.index(TEST)]:
            thin = "none to test on"
        if count or is_wanted:
            lines.append(Line(topic, value, text, count, by_split, thin))
    return Summary(total, int(np.count_nonzero(table.face_counts)), tuple(lines))


class _Kind(NamedTuple):
    topic: str
    value: str
    filter: str
    is_wanted: bool = True  # a set can be thin in it


def _kinds(table: FaceTable, attributes: Sequence[Attribute]) -> Iterator[_Kind]:
    for name, (title, unit, edges) in _BANDS.items():
        if np.isnan(table.numbers(name)).all():
            continue
        for low, high in pairwise((0, *edges, math.inf)):
            if high == math.inf:
                yield _Kind(title, f"{low}{unit} or more", f"{name}>={low}")
            elif low:
                yield _Kind(title, f"{low} to {high}{unit}", f"{name}>={low} {name}<{high}")
            else:
                yield _Kind(title, f"under {high}{unit}", f"{name}<{high}")
    landmarks = len(table.scheme)
    yield _Kind("Points", "all placed", f"points={landmarks}")
    yield _Kind("Points", "some absent", f"points>0 points<{landmarks}", is_wanted=False)
    yield _Kind("Points", "only a box", "points=0", is_wanted=False)
    yield _Kind("Points", "some occluded", "occluded")

    defined = {attribute.name: attribute.values for attribute in attributes}
    for name in {**defined, **dict.fromkeys(sorted(table.names))}:
        yield from _values(table, name, topic=name, defined=defined.get(name, ()))
    for name in ("split", "author"):
        if len(table.text(name).values) > 1:
            yield from (kind._replace(is_wanted=False) for kind in _values(table, name, topic=name.capitalize()))
    yield _Kind("Comments", "with a comment", "comment", is_wanted=False)


def _values(table: FaceTable, name: str, *, topic: str, defined: Sequence[str] = ()) -> Iterator[_Kind]:
    column = table.text(name)
    counts = np.bincount(column.codes[table.face_rows], minlength=len(column.values))
    used = [column.values[code] for code in np.argsort(-counts, kind="stable") if code and counts[code]]
    values = list(dict.fromkeys((*defined, *used)))
    listed = [value for value in values if len(value) <= 100][:_MOST_VALUES]
    word = quoted(name)
    for value in listed:
        yield _Kind(topic, value, f"{word}={quoted(value)}", is_wanted=len(values) <= _MOST_VALUES)
    if len(listed) < len(values):
        others = f"{word}!=" + ",".join(map(quoted, ("", *listed)))
        yield _Kind(topic, f"{len(values) - len(listed):,} more", others, is_wanted=False)
    yield _Kind(topic, "not set", f'{word}=""', is_wanted=False)
