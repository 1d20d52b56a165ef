"""A label file's own points as arrays, before they are taken for any scheme's landmarks."""

import re
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.scheme_files import MAX_LANDMARKS
from faceloupe.core.formats.builder import LabelBuilder, Layout

_NUMBERED = re.compile(r"(\D*)(\d{1,6})")
_PLACEHOLDERS = (0, -1, -99, -999, -1000, -9999, 9999, 99999)  # What people write as both x and y of an absent point.


class FilePoints(NamedTuple):
    """The faces of a label file that share one list of points, in the format's coordinates."""

    names: tuple[str, ...]  # empty if the points are known only by their order
    faces: np.ndarray  # indices among the builder's faces
    points: np.ndarray  # (faces, points, 2); NaN where absent
    occluded: np.ndarray  # (faces, points)
    sparse: bool  # The file names only the points that are there, so it may have more than these.

    @property
    def size(self) -> int:
        return int(self.points.shape[1])

    @property
    def titles(self) -> tuple[str, ...]:
        """What to call each point in a message."""
        return self.names or tuple(f"point {index + 1}" for index in range(self.size))


def file_points(builder: LabelBuilder) -> list[FilePoints]:
    """The builder's faces that have points: first all with named points, then the others by their count."""
    named: list[FilePoints] = []
    unnamed: list[FilePoints] = []
    for key, faces in builder.lists.items():
        layout = Layout(*key)
        points = np.array(faces.values, float).reshape(-1, layout.size, 2)
        if not builder.conventions.marks_absent:
            x, y = points[..., 0], points[..., 1]
            points[(x == y) & np.isin(x, _PLACEHOLDERS)] = np.nan
        occluded = np.array(faces.occluded, bool).reshape(-1, layout.size)
        part = FilePoints(layout.names, np.array(faces.indices), points, occluded, layout.sparse)
        (named if layout.names else unnamed).append(part)
    return [_joined(named), *unnamed] if named else unnamed


def in_numbered_order(part: FilePoints, *, from_zero: bool) -> FilePoints:
    """The same points without their names, if those are only numbers, as "7" and "kp_7" are."""
    matches = [_NUMBERED.fullmatch(name) for name in part.names]
    stems = {match and match[1].casefold() for match in matches}
    if len(stems) != 1 or None in stems:
        return part
    numbers = np.array([int(match[2]) for match in matches if match])
    if len(set(numbers.tolist())) < len(numbers):
        return part
    columns = numbers - (0 if from_zero else min(numbers.min(), 1))
    if not part.sparse or columns.max() >= min(2 * len(columns) + 4, MAX_LANDMARKS):
        columns = np.argsort(np.argsort(numbers))
    return spread(part, columns, size=columns.max() + 1)._replace(names=())


def spread(part: FilePoints, columns: np.ndarray, *, size: int) -> FilePoints:
    """The same points at these places in a list of `size`, whose others are absent."""
    points = np.full((len(part.faces), size, 2), np.nan)
    occluded = np.zeros((len(part.faces), size), bool)
    points[:, columns] = part.points
    occluded[:, columns] = part.occluded
    return part._replace(points=points, occluded=occluded)


def _joined(parts: list[FilePoints]) -> FilePoints:
    """One list of all the names, in the order of the face that has most."""
    if len(parts) == 1:
        return parts[0]
    fullest_first = sorted(parts, key=lambda part: -part.size)
    names = tuple(dict.fromkeys(name for part in fullest_first for name in part.names))
    if len(names) > MAX_LANDMARKS:
        raise ValueError(f"its points have {len(names):,} different names, and a scheme has {MAX_LANDMARKS} at most")
    column_of = {name: column for column, name in enumerate(names)}
    wide = [spread(part, np.array([column_of[name] for name in part.names]), size=len(names)) for part in parts]
    return FilePoints(
        names=names,
        faces=np.concatenate([part.faces for part in wide]),
        points=np.concatenate([part.points for part in wide]),
        occluded=np.concatenate([part.occluded for part in wide]),
        sparse=any(part.sparse for part in parts),
    )
