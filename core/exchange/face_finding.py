"""What an import asks of the face finder: whether labels lie on faces, and where a box's landmarks are."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face, LabelSet
from faceloupe.core.data.matching import mean_shape_in
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.media.images import ImageError, read_image, read_preview

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

Item = TypeVar("Item")

_IMAGES_TRIED = 8
_ENOUGH_FITS = 2
_ENOUGH_MISSES = 5
_PREVIEW_SIDE = 640
_SURE = 0.7  # a found face's confidence
# Mean distances between a label and a found face, in face sizes. What a box says of the points is twice as rough.
_IN_PLACE = 0.3
_IN_PLACE_WHEN_SCALED = 0.15
_NEAR = 0.75  # Any further, and an eye's label is nearer the other eye than rough work would put it.
_LEAST_SCALING = 0.06  # A smaller change of size may only carry a label over to the next face in a crowd.


def placement_problem(labels: LabelSet) -> str:
    """Why the labels cannot have been made on these images, judging by a few of them; empty if they can."""
    verdicts: Counter[str] = Counter()
    example = ""
    for image in _spread_out([image for image in labels.images if image.faces]):
        shapes, roughness = _five_point_shapes(image.faces, labels)
        found = _found_in(labels.root / image.file) if len(shapes) else shapes
        if not len(found):
            continue
        verdict, scale = _compare(shapes, found, roughness)
        verdicts[verdict] += 1
        if verdict == "scaled":
            example = f"on {image.file} they would fit if multiplied by {scale[0]:.2g} across and {scale[1]:.2g} down"
        if verdicts["fits"] == _ENOUGH_FITS:
            return ""
    if verdicts["scaled"] > verdicts["fits"] and 2 * verdicts["scaled"] >= verdicts.total():
        return f"its labels were made for another size of the images: {example}"
    if verdicts["reordered"] > verdicts["fits"] and 2 * verdicts["reordered"] >= verdicts.total():
        return "its points lie on the eyes, the nose and the mouth corners, but in another order"
    if verdicts["elsewhere"] + verdicts["scaled"] == verdicts.total() >= _ENOUGH_MISSES:
        return "its labels do not lie on the faces in these images; they may be for cropped or turned copies"
    return ""


def five_points_near(points: np.ndarray, paths: Sequence[Path]) -> np.ndarray:
    """For a few of these faces, (faces, landmarks, 2), the five points that are found on their images; else NaN."""
    five = np.full((len(points), 5, 2), np.nan)
    for index in _spread_out(range(len(points))):
        found = _found_in(paths[index])
        shape = to_complex(points[index])
        if len(found) and np.isfinite(shape).any():
            distances = np.abs(found.mean(axis=1) - np.nanmean(shape)) / found.std(axis=1)
            if distances.min() < 3:
                nearest = found[distances.argmin()]
                five[index] = np.c_[nearest.real, nearest.imag]
    return five


def with_landmarks(labels: LabelSet, model: "Model", progress: Reporter) -> LabelSet:
    """The labels with the model's points in each box that had none. Those faces are still to be confirmed."""
    from faceloupe.core.detection.pipeline import place_in_box  # Late, since it imports Numba.

    def filled(face: Face, pixels: np.ndarray) -> Face:
        if not (face.box and np.isnan(face.points).all()):
            return face
        placed = place_in_box(pixels, model, face.box)
        return replace(face, points=placed.points, occluded=placed.occluded, confirmed=False)

    images = []
    for done, image in enumerate(labels.images):
        progress(Progress("Placing landmarks", done / len(labels.images)))
        if any(np.isnan(face.points).all() for face in image.faces):
            with suppress(ImageError):  # Its boxes stay as they are, and whoever opens it will name the cause.
                pixels = read_image(labels.root / image.file)
                image = replace(image, faces=tuple(filled(face, pixels) for face in image.faces))
        images.append(image)
    return replace(labels, images=tuple(images))


def _spread_out(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: max(len(items) - 1, 0) // _IMAGES_TRIED + 1]


def _found_in(path: Path) -> np.ndarray:
    """The five points of the faces that are surely in an image, as complex shapes."""
    from faceloupe.core.detection.pipeline import detect  # Late, since it imports Numba.

    try:
        pixels, (width, height) = read_preview(path, _PREVIEW_SIDE)
    except ImageError:
        return np.zeros((0, 5), complex)
    to_image = geometry.magnify(width / pixels.shape[1], height / pixels.shape[0])
    faces = [face for face in detect(pixels, None) if (face.face_confidence or face.confidence) > _SURE]
    points = np.array([face.points for face in faces if np.isfinite(face.points).all()]).reshape(-1, 5, 2)
    return to_complex(geometry.apply(to_image, points))


def _five_point_shapes(faces: Sequence[Face], labels: LabelSet) -> tuple[np.ndarray, np.ndarray]:
    """The faces that say where two or more of the five points are, as complex shapes, and how roughly each does."""
    shapes = []
    roughness = []
    for face in faces[:200]:
        shape = to_complex(labels.scheme.to_five(face.points))
        if np.isfinite(shape).sum() >= 2:
            shapes.append(shape)
            roughness.append(1.0)
        elif face.box:
            shapes.append(mean_shape_in(face.box))
            roughness.append(2.0)
    return np.array(shapes), np.array(roughness)


def _compare(labelled: np.ndarray, found: np.ndarray, roughness: np.ndarray) -> tuple[str, tuple[float, float]]:
    """Whether any label "fits" a found face, would if "reordered" or "scaled", is "near" one or "elsewhere"."""
    labels = labelled[:, None] + (0.5 + 0.5j)  # Resizing keeps the image's corner in place.
    faces = np.where(np.isfinite(labels), found + (0.5 + 0.5j), np.nan)
    sizes = found.std(axis=1) / 0.63  # the five points' spread, in face sizes

    def distances(moved: np.ndarray) -> np.ndarray:
        return np.nanmean(np.abs(moved - faces), axis=2) / sizes / roughness[:, None]

    as_they_are = distances(labels)
    if as_they_are.min() < _IN_PLACE:
        return "fits", (1.0, 1.0)
    to_nearest = np.abs(labels[..., None] - found[:, None] - (0.5 + 0.5j)).min(axis=3)
    unordered = np.nanmean(to_nearest, axis=2) / sizes
    if (unordered[roughness == 1] < _IN_PLACE_WHEN_SCALED).any():
        return "reordered", (1.0, 1.0)
    across = np.nansum(faces.real * labels.real, axis=2) / (np.nansum(labels.real**2, axis=2) + 1e-9)
    down = np.nansum(faces.imag * labels.imag, axis=2) / (np.nansum(labels.imag**2, axis=2) + 1e-9)
    scaled = distances(across[..., None] * labels.real + 1j * down[..., None] * labels.imag)
    shifted = distances(labels + np.nanmean(faces - labels, axis=2, keepdims=True))
    best = np.unravel_index(scaled.argmin(), scaled.shape)
    change = max(abs(across[best] - 1), abs(down[best] - 1))
    if scaled[best] < min(_IN_PLACE_WHEN_SCALED, shifted[best]) and change > _LEAST_SCALING * roughness[best[0]]:
        return "scaled", (float(across[best]), float(down[best]))
    return "near" if as_they_are.min() < _NEAR else "elsewhere", (1.0, 1.0)
