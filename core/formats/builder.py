"""What readers fill in: faces under the names that the label file gives their images."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.sides import mirrored_names

MAX_COORDINATE = 1_000_000  # pixels
ANY_SUFFIX = ".*"  # ends the name of an image that is known only by its stem

_NONE_OCCLUDED = (False,) * len(FIVE_POINTS)


class LabelBuilder:
    """Faces are gathered in flat lists and become arrays once, which is what makes large files quick."""

    def __init__(self, root: Path) -> None:
        self.root = root  # what the names are relative to
        self.faces_of: dict[str, list[int]] = {}  # an image's name → its faces, as indices into `arrays()`
        self.sizes: dict[str, tuple[int, int]] = {}  # (width, height), where the file states it
        self.no_face: set[str] = set()
        self.unconfirmed: set[int] = set()
        self.normalised = False  # coordinates are shares of the image's size, from its corner
        self.ignored_names: set[str] = set()  # of points that mean no landmark
        self.left_out: Counter[str] = Counter()  # by a plural noun phrase, such as "faces without landmarks"
        self.memo: dict[str, Any] = {}  # for a reader to keep what it learns from one file to the next
        self._values: list[float] = []
        self._occluded: list[bool] = []
        self._offsets: list[float] = []
        self._doubted: list[int] = []

    def add_image(self, written: str, width: Any = None, height: Any = None, *, no_face: bool = False) -> str:
        """Note an image, and return the name under which to add its faces."""
        if not written or "\0" in written:
            raise ValueError("the image's file name is missing or broken")
        name = posixpath.normpath(written.replace("\\", "/"))
        self.faces_of.setdefault(name, [])
        if width and height and min(size := (int(float(width)), int(float(height)))) > 0:
            self.sizes[name] = size
        if no_face:
            self.no_face.add(name)
        return name

    def add_face(
        self,
        name: str,
        values: Sequence[float],
        occluded: Sequence[bool] = (),
        sides_in_doubt: bool = False,
        *,
        offset: float = 0.0,
        confirmed: bool = True,
    ) -> None:
        """Add x, y, x, y… in the scheme's order, NaN where absent. `offset` is what the format adds to ours."""
        total = sum(values)
        present = values if total == total else [value for value in values if value == value]
        if not present:
            self.left_out["faces without any of our landmarks"] += 1
            return
        if max(present) > MAX_COORDINATE or min(present) < -MAX_COORDINATE:
            raise ValueError(f"a coordinate of {max(present, key=abs):g} is beyond the limit of {MAX_COORDINATE:,}")
        if len(present) < len(values):
            for title, x, y in zip(FIVE_POINTS.titles, values[::2], values[1::2], strict=True):
                if (x == x) != (y == y):
                    raise ValueError(f"the {title.lower()} has only one of x and y")
        index = len(self._offsets)
        self.faces_of[name].append(index)
        self._values += values
        self._occluded += occluded or _NONE_OCCLUDED
        self._offsets.append(offset)
        if sides_in_doubt:
            self._doubted.append(index)
        if not confirmed:
            self.unconfirmed.add(index)

    def extend(self, other: "LabelBuilder") -> None:
        """Add what was read from further files of the same set."""
        start = len(self._offsets)
        for name, faces in other.faces_of.items():
            self.faces_of.setdefault(name, []).extend([start + index for index in faces])
        self.sizes |= other.sizes
        self.no_face |= other.no_face
        self.unconfirmed.update(start + index for index in other.unconfirmed)
        self.ignored_names |= other.ignored_names
        self.left_out += other.left_out
        self._values += other._values
        self._occluded += other._occluded
        self._offsets += other._offsets
        self._doubted += [start + index for index in other._doubted]

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Points (faces, landmarks, 2) in our origin and sides, and occlusion (faces, landmarks)."""
        points = np.array(self._values, float).reshape(-1, len(FIVE_POINTS), 2) - np.array(self._offsets)[:, None, None]
        occluded = np.array(self._occluded, bool).reshape(-1, len(FIVE_POINTS)) & np.isfinite(points[..., 0])
        if self._doubted:
            doubted = np.array(self._doubted)[:, None]
            order = np.where(
                mirrored_names(points[self._doubted], FIVE_POINTS), FIVE_POINTS.mirror, np.arange(len(FIVE_POINTS))
            )
            points[self._doubted], occluded[self._doubted] = points[doubted, order], occluded[doubted, order]
        return points, occluded

    def notes(self) -> list[str]:
        """What the file held that was not read, as lines for the user."""
        notes = [f"Left out {what}: {count:,}." for what, count in self.left_out.items()]
        if self.ignored_names:
            names = ", ".join(repr(name[:40]) for name in sorted(self.ignored_names)[:12])
            notes.append(f"Left out points that are none of our landmarks: {names}.")
        return notes
