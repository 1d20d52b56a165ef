"""What readers fill in: faces under the names that the label file gives their images."""

import posixpath
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.sides import mirrored_names
from faceloupe.core.formats.landmarks import LandmarkMapper, MappedFace

MAX_COORDINATE = 1_000_000  # pixels
ANY_SUFFIX = ".*"  # ends the name of an image that is known only by its stem


class LabelBuilder:
    """Collects the images and faces that a reader finds, as landmarks of `scheme`.

    Faces are gathered in flat lists and become arrays once, which is what makes large files quick.
    """

    def __init__(self, root: Path, scheme: Scheme) -> None:
        self.root = root  # what the names are relative to
        self.scheme = scheme
        self.mapper = LandmarkMapper(scheme)
        self.faces_of: dict[str, list[int]] = {}  # an image's name → its faces, as indices into `arrays()`
        self.sizes: dict[str, tuple[int, int]] = {}  # (width, height), where the file states it
        self.no_face: set[str] = set()
        self.unconfirmed: set[int] = set()
        self.normalised = False  # coordinates are shares of the image's size, from its corner
        self.left_out: Counter[str] = Counter()  # by a plural noun phrase, such as "faces without landmarks"
        self.cache: dict[str, Any] = {}  # for a reader to keep what it learns from one file to the next
        self._none_occluded = (False,) * len(scheme)
        self._values: list[float] = []
        self._occluded: list[bool] = []
        self._offsets: list[float] = []
        self._sides_in_doubt: list[int] = []

    def add_image(self, written: str, width: Any = None, height: Any = None, *, no_face: bool = False) -> str:
        """Note an image, and return the name under which to add its faces."""
        if not written or "\0" in written:
            raise ValueError("the image's file name is missing or broken")
        name = posixpath.normpath(written.replace("\\", "/"))
        self.faces_of.setdefault(name, [])
        if width and height:
            size = int(float(width)), int(float(height))
            if min(size) > 0:
                self.sizes[name] = size
        if no_face:
            self.no_face.add(name)
        return name

    def add_face(self, name: str, face: MappedFace, *, offset: float = 0.0, confirmed: bool = True) -> None:
        """Add a face to the image `name`. `offset` is what the format adds to our coordinates."""
        values, occluded, sides_in_doubt = face
        present = values
        total = sum(values)
        if total != total:
            present = [value for value in values if value == value]
        if not present:
            self.left_out["faces without any of our landmarks"] += 1
            return
        if max(present) > MAX_COORDINATE or min(present) < -MAX_COORDINATE:
            raise ValueError(f"a coordinate of {max(present, key=abs):g} is beyond the limit of {MAX_COORDINATE:,}")
        if len(present) < len(values):
            self._check_whole_points(face)
        index = len(self._offsets)
        self.faces_of[name].append(index)
        self._values += values
        self._occluded += occluded or self._none_occluded
        self._offsets.append(offset)
        if sides_in_doubt:
            self._sides_in_doubt.append(index)
        if not confirmed:
            self.unconfirmed.add(index)

    def use_image_folder(self, path: str) -> None:
        """Take names as relative to `path`, which the label file gives, if that folder exists."""
        folder = self.root / path
        if folder.is_dir():
            self.root = folder

    def extend(self, other: "LabelBuilder") -> None:
        """Add what was read from further files of the same set."""
        start = len(self._offsets)
        for name, faces in other.faces_of.items():
            self.faces_of.setdefault(name, []).extend([start + index for index in faces])
        self.sizes |= other.sizes
        self.no_face |= other.no_face
        self.unconfirmed.update(start + index for index in other.unconfirmed)
        self.mapper.ignored_names |= other.mapper.ignored_names
        self.left_out += other.left_out
        self._values += other._values
        self._occluded += other._occluded
        self._offsets += other._offsets
        self._sides_in_doubt += [start + index for index in other._sides_in_doubt]

    def drop_unlabelled_images(self) -> None:
        """Forget the images that have no faces and are not marked as holding none."""
        self.faces_of = {name: faces for name, faces in self.faces_of.items() if faces or name in self.no_face}

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Points (faces, landmarks, 2) in our origin and sides, and occlusion (faces, landmarks)."""
        landmarks = len(self.scheme)
        points = np.array(self._values, float).reshape(-1, landmarks, 2)
        points -= np.array(self._offsets)[:, None, None]
        occluded = np.array(self._occluded, bool).reshape(-1, landmarks)
        occluded &= np.isfinite(points[..., 0])
        if self._sides_in_doubt:
            faces = np.array(self._sides_in_doubt)
            swapped = mirrored_names(points[faces], self.scheme)
            order = np.where(swapped, self.scheme.mirror, np.arange(landmarks))
            points[faces] = points[faces[:, None], order]
            occluded[faces] = occluded[faces[:, None], order]
        return points, occluded

    def notes(self) -> list[str]:
        """What the file held that was not read, as lines for the user."""
        notes = [f"Left out {what}: {count:,}." for what, count in self.left_out.items()]
        ignored = sorted(self.mapper.ignored_names)
        if ignored:
            names = ", ".join(repr(name[:40]) for name in ignored[:12])
            notes.append(f"Left out points that are none of our landmarks: {names}.")
        return notes

    def _check_whole_points(self, face: MappedFace) -> None:
        for title, x, y in zip(self.scheme.titles, face.values[::2], face.values[1::2], strict=True):
            if (x == x) != (y == y):
                raise ValueError(f"the {title.lower()} has only one of x and y")
