"""Making labels of what was read: in a scheme, on the images, and checked against both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.data.scheme_inference import scheme_from_labels
from faceloupe.core.dataset.splits import SPLITS
from faceloupe.core.exchange.face_finding import five_points_near
from faceloupe.core.exchange.resolve_images import Placement
from faceloupe.core.exchange.shape_check import shape_problem
from faceloupe.core.formats.attributes import SPLIT
from faceloupe.core.formats.boxes import are_estimated
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.file_points import FilePoints, file_points, in_numbered_order
from faceloupe.core.formats.landmarks import landmark_named, map_points

_MOST_OUTSIDE = 0.25  # the share of images whose labels may miss them before the whole file is taken to be wrong
_LARGEST_SHARE = 1.5  # Coordinates that are all smaller are shares of the image's size.
_SHARES = "its coordinates run from 0 to 1, as shares of the image's size; they should be pixels"


class Misfit(ValueError):
    """A file's points are not the scheme's landmarks. A person can say which is which, or keep the file's own."""


class Misshapen(Misfit):
    """A file's points are taken for the scheme's landmarks, but are not arranged as those are."""


class Implausible(ValueError):
    """Labels that fail a check against the images."""


class Example(NamedTuple):
    """One face with the label file's own points, on which a person can see which is which."""

    file: str
    titles: tuple[str, ...]
    points: np.ndarray  # (points, 2)


class Assembler:
    """Turns a builder's faces into labels. Its methods raise ValueError with the cause."""

    def __init__(self, builder: LabelBuilder, placement: Placement) -> None:
        self.notes = [f"Left out {what}: {count:,}." for what, count in builder.left_out.items()]
        self.drops_points = False
        self._builder = builder
        self._placement = placement
        self._parts = file_points(builder)

    def example(self) -> Example | None:
        """The face with the most points among the first on images that were found, if all faces list the same."""
        if len(self._parts) != 1:
            return None
        (part,) = self._parts
        name_of = self._names_by_face()
        rows = [row for row, face in enumerate(part.faces[:2000].tolist()) if face in name_of]
        if not rows:
            return None
        row = rows[np.isfinite(part.points[rows, :, 0]).sum(axis=1).argmax()]
        name = name_of[int(part.faces[row])]
        return Example(self._placement.files[name], part.titles, self._placement.in_image(name, part.points[row]))

    def own_scheme(self, name: str) -> Scheme | None:
        """The scheme of the file's own points, which may be a built-in one; None if it has only boxes."""
        conventions = self._builder.conventions
        if conventions.scheme or not self._parts:
            return conventions.scheme
        if len(self._parts) > 1:
            sizes = " and ".join(str(part.size) for part in self._parts[:3])
            raise ValueError(f"its faces have {sizes} points, so it has no one scheme of its own")
        part = in_numbered_order(self._parts[0], from_zero=conventions.counts_from_zero)
        built_in = _built_in_named(part)
        if built_in:
            return built_in
        points = np.full((self._builder.face_count, part.size, 2), np.nan)
        points[part.faces] = part.points
        name_of = self._names_by_face()
        faces = [face for face in part.faces.tolist() if face in name_of]
        if not faces:
            return None
        points = self._placement.in_images(points)[faces]
        scheme = scheme_from_labels(points, part.names or None, name=name, curves=conventions.curves)
        if scheme in (FIVE_POINTS, IBUG68):
            return scheme
        five = five_points_near(points, [self._placement.root / self._placement.files[name_of[face]] for face in faces])
        return scheme_from_labels(points, part.names or None, name=name, five=five, curves=conventions.curves)

    def labels(self, scheme: Scheme, *, matches: Sequence[str] | None, check: bool, is_own: bool) -> LabelSet:
        """The faces as landmarks of `scheme`, which `is_own` if `own_scheme` made it."""
        builder = self._builder
        count = builder.face_count
        points = np.full((count, len(scheme), 2), np.nan)
        occluded = np.zeros((count, len(scheme)), bool)
        boxes = np.full((count, 4), np.nan)
        if builder.boxes:
            boxes[list(builder.boxes)] = list(builder.boxes.values())
        if check:
            self._check_units(boxes)
        for part in self._parts:
            try:
                mapped = map_points(part, scheme, builder.conventions, matches)
            except ValueError as error:
                raise Misfit(str(error)) from error
            points[part.faces] = mapped.points
            occluded[part.faces] = mapped.occluded
            self._take_note(mapped.note)
            if mapped.todo.any():
                self.notes.append(f"It lacks {mapped.todo.sum()} of the scheme's landmarks, which are left to do.")
                for face in part.faces.tolist():
                    builder.details.setdefault(face, {})["todo"] = mapped.todo
            if mapped.of_bodies and builder.boxes:
                boxes[:] = np.nan
                self.notes.append("Left out the boxes, which are those of whole bodies.")

        points = self._placement.in_images(points)
        mirrored = self._placement.mirrored_faces()
        points[mirrored] = points[mirrored][:, scheme.mirror]
        occluded[mirrored] = occluded[mirrored][:, scheme.mirror]
        corners = self._placement.in_images(boxes.reshape(-1, 2, 2))
        boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)])
        if builder.conventions.may_estimate_boxes:
            boxes[are_estimated(boxes, points, scheme, self._placement.sizes)] = np.nan
        if check:
            is_inferred = is_own and scheme not in (FIVE_POINTS, IBUG68)
            problem = "" if builder.conventions.ours or is_inferred else shape_problem(points, scheme)
            if problem:
                raise Misshapen(problem)
            self._check_inside(points, boxes)
        return LabelSet(self._placement.root, self._images(points, occluded, boxes), scheme)

    def _take_note(self, note: str) -> None:
        if note and note not in self.notes:
            self.notes.append(note)
            self.drops_points = True

    def _names_by_face(self) -> dict[int, str]:
        return {face: name for name in self._placement.files for face in self._builder.faces_of[name]}

    def _names_of(self, faces: np.ndarray) -> list[str]:
        """The images that were found for these faces, each once."""
        name_of = self._names_by_face() if len(faces) else {}
        return list(dict.fromkeys(name_of[face] for face in faces.tolist() if face in name_of))

    def _check_units(self, boxes: np.ndarray) -> None:
        values = [part.points for part in self._parts] or [boxes]
        largest = np.fmax.reduce([np.fmax.reduce(np.abs(each), axis=None, initial=np.nan) for each in values])
        if largest < _LARGEST_SHARE and not self._builder.conventions.normalised:
            raise Implausible(_SHARES)

    def _check_inside(self, points: np.ndarray, boxes: np.ndarray) -> None:
        """Leave out the images that have a face wholly outside them, or refuse the file if there are many."""
        placement = self._placement
        has_points = np.isfinite(points[..., 0]).any(axis=1, keepdims=True)
        low = np.where(has_points, np.fmin.reduce(points, axis=1), boxes[:, :2])
        high = np.where(has_points, np.fmax.reduce(points, axis=1), boxes[:, 2:])
        # A file that was joined from several may have shares of the size in only some of its rows.
        shares = np.flatnonzero((np.fmax(abs(low), abs(high)) < _LARGEST_SHARE).all(axis=1))
        for name in self._names_of(shares):
            placement.leave_out(name, _SHARES)
        # A face whose box reaches in at the edge may have all of its points outside.
        margin = np.where(has_points, (high - low).max(axis=1, keepdims=True) / 2, 0) * np.isfinite(boxes[:, :1])
        outside = np.flatnonzero(((low - margin > placement.sizes) | (high + margin < -1)).any(axis=1))
        names = self._names_of(outside)
        sizes = {name: "{} × {}".format(*placement.headers[name].size) for name in names}
        if len(names) > _MOST_OUTSIDE * len(placement.headers):
            raise Implausible(
                f"the labels of {counted(len(names), 'image')} lie outside the image, so they are for another size or "
                f"another crop of it; {placement.files[names[0]]} is {sizes[names[0]]}"
            )
        for name, size in sizes.items():
            placement.leave_out(name, f"its labels lie outside the image, which is {size}")

    def _images(self, points: np.ndarray, occluded: np.ndarray, boxes: np.ndarray) -> tuple[LabelledImage, ...]:
        builder = self._builder
        details = builder.details
        has_box = np.isfinite(boxes[:, 0])
        for face, edges in zip(np.flatnonzero(has_box).tolist(), boxes[has_box].round(4).tolist(), strict=True):
            details.setdefault(face, {})["box"] = Box(*edges)
        is_empty = ~has_box & np.isnan(points[..., 0]).all(axis=1)
        if is_empty.any():
            self.notes.append(f"Left out faces without any of the landmarks: {is_empty.sum():,}.")
        empty = set(np.flatnonzero(is_empty).tolist())

        names_of: dict[str, list[str]] = {}
        for name, file in self._placement.files.items():
            names_of.setdefault(file, []).append(name)
        images = []
        for file, names in names_of.items():
            faces = tuple(
                Face(points[face], occluded[face], **details[face])
                if face in details
                else Face(points[face], occluded[face])
                for name in names
                for face in builder.faces_of[name]
                if face not in empty
            )
            if faces and not (builder.tags or builder.ignored):
                images.append(LabelledImage(file, faces))
            elif faces or any(name in builder.no_face or name in builder.ignored for name in names):
                images.append(self._described_image(file, names, faces))
        return tuple(images)

    def _described_image(self, file: str, names: list[str], faces: tuple[Face, ...]) -> LabelledImage:
        builder = self._builder
        tags = {key: value for name in names for key, value in builder.tags.get(name, {}).items()}
        split = tags.pop(SPLIT) if tags.get(SPLIT) in SPLITS else ""
        ignored = []
        for name in names:
            for region in builder.ignored.get(name, ()):
                corners = self._placement.in_image(name, np.reshape(region, (2, 2))).round(4)
                ignored.append(Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()))
        no_face = not faces and any(name in builder.no_face for name in names)
        return LabelledImage(file, faces, no_face=no_face, ignored=tuple(ignored), tags=tags, split=split)


def _built_in_named(part: FilePoints) -> Scheme | None:
    """The built-in scheme that the points' names spell out."""
    for scheme in (FIVE_POINTS, IBUG68):
        if set(part.names) <= set(scheme.names) and part.names and (part.sparse or part.size == len(scheme)):
            return scheme
    rows = {landmark_named(name, FIVE_POINTS) for name in part.names}
    return FIVE_POINTS if rows == set(range(len(FIVE_POINTS))) else None
