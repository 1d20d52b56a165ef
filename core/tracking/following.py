"""Following one face from a frame into the next, without searching the frame.

The network places the landmarks afresh in each frame, so they cannot drift, but they shake. Optical flow carries the
last frame's landmarks along with the picture, so they neither shake nor lag, but they drift. The result is a blend.
While a face hardly changes, flow alone serves for a few frames, at a third of the cost.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose, to_complex, to_points
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.dense.reference import find_reference
from faceloupe.core.detection.dense.stage import DenseStage
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import LARGEST_MIN_FACE, Settings
from faceloupe.core.media.images import to_grey
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.tracking.appearance import face_patch
from faceloupe.core.tracking.flow import Crop, carry, crop_face
from faceloupe.core.tracking.poses import pose_of

_REACH = 3.0  # face sizes from the centre that the networks may look
_FIVE = slice(-len(MEAN_SHAPE), None)
# The network's share in the blend.
_STILL_GAIN = 0.12  # where it agrees with the flow
_MOVING_GAIN = 0.35  # the same after the face has moved by its size, and so the flow may have drifted
_DISAGREEMENT = 0.03  # face sizes between the two at which the network gets half of the remaining share
_MISMATCH = 5.0  # grey levels between a point's surroundings in the two frames that have the same effect
# Flow alone serves while all of these hold.
_MOST_CARRIED = 5  # frames
_LEAST_CARRIED_CONFIDENCE = 0.6
_LARGEST_MISMATCH = 5.0  # grey levels, at any point
_LARGEST_DEFORMATION = 0.035  # face sizes, of any point since the network last looked


class _Flow(NamedTuple):
    """The landmarks and then the five points of a face, and what has happened since the network last looked."""

    shape: np.ndarray  # complex, in the image
    crop: Crop
    placed: np.ndarray  # `shape` as it was then, relative to the face's pose
    looks: int  # how often the network has looked
    carried: int = 0  # frames
    travelled: float = 0.0  # face sizes


@dataclass(frozen=True, eq=False)
class Sighting:
    """A face in one frame, with what is needed to follow it into the next."""

    prediction: Prediction
    five: np.ndarray  # complex
    centre: complex
    axis: complex  # one face size long
    patch: np.ndarray  # its appearance
    flow: _Flow | None = None

    @property
    def has_points(self) -> bool:
        """Whether the face has more than a box."""
        return self.flow is not None or bool(np.isfinite(self.prediction.points).any())

    @property
    def size(self) -> float:
        """The face's size in pixels."""
        return abs(self.axis)


def sight(image: np.ndarray, face: Prediction, stage: DenseStage) -> Sighting:
    """The sighting of a face that was detected in `image`."""
    centre, axis = pose_of(face, stage.scheme)
    five = centre + axis * MEAN_SHAPE
    if np.isfinite(face.points).any():
        five = to_complex(stage.rough_five(face.points))
    centre, axis = _pose(five)
    return Sighting(face, five, centre, axis, patch=face_patch(image, centre, axis))


def follow(image: np.ndarray, last: Sighting, stage: DenseStage, *, shift: complex = 0) -> Sighting:
    """The face of `last` in the next frame, where it is expected `shift` further on. Off a face, it is unsure."""
    part, origin = _surroundings(image, last.centre + shift, last.size)
    pyramid = build_pyramid(to_grey(part))
    if last.flow and last.flow.carried < _MOST_CARRIED and last.prediction.confidence >= _LEAST_CARRIED_CONFIDENCE:
        carried = _by_flow(last, last.flow, crop_face(pyramid, origin, last.centre + shift, last.axis), shift)
        if carried:
            return carried

    # The network errs differently in a mirror, so the blend of looks that alternate is better than either.
    looks = last.flow.looks if last.flow else 0
    five = last.five + (shift - origin)
    reference = find_reference(pyramid, five, rough=True, quick=looks > 0, mirrored=looks % 2 == 1)
    placed = stage.prediction(reference)
    shape = np.concatenate([to_complex(placed.points), reference.five]) + origin
    crop = crop_face(pyramid, origin, *_pose(shape[_FIVE]))
    if last.flow:
        shape = _blend(last.flow, shape, crop, size=last.size)
    centre, axis = _pose(shape[_FIVE])
    flow = _Flow(shape, crop, placed=(shape - centre) / axis, looks=looks + 1)
    return _followed(last, placed, flow, patch=face_patch(image, centre, axis))


def find_near(
    image: np.ndarray, last: Sighting, model: Model, *, settings: Settings, stage: DenseStage, shift: complex = 0
) -> Sighting | None:
    """The face that the pipeline finds nearest to where `last` is expected, as for a profile or a tiny face."""
    part, origin = _surroundings(image, last.centre + shift, last.size)
    settings = replace(settings, min_face=min(max(settings.min_face, last.size), LARGEST_MIN_FACE))
    found = []
    for face in pipeline.detect(np.ascontiguousarray(part), model, settings):
        offset = (origin.real, origin.imag)
        box = Box(*np.add(face.box, offset * 2).tolist()) if face.box else None
        found.append(sight(image, replace(face, points=face.points + offset, box=box), stage))
    return min(found, key=lambda each: abs(each.centre - last.centre - shift), default=None)


def with_box_of(sighting: Sighting, other: Sighting) -> Sighting:
    """`sighting` with the box of another sighting of that face."""
    return replace(sighting, prediction=replace(sighting.prediction, box=_box(other, sighting.centre, sighting.axis)))


def _pose(five: np.ndarray) -> tuple[complex, complex]:
    centres, axes = fit_pose(five)
    return complex(centres[0]), complex(axes[0]) or 1


def _box(other: Sighting, centre: complex, axis: complex) -> Box | None:
    """A sighting's box, moved and scaled as its face has been to get this pose."""
    box = other.prediction.box
    if box is None:
        return None
    scale = abs(axis) / other.size
    first = centre + (complex(box.left, box.top) - other.centre) * scale
    second = centre + (complex(box.right, box.bottom) - other.centre) * scale
    return Box(first.real, first.imag, second.real, second.imag)


def _followed(last: Sighting, judged: Prediction, flow: _Flow, *, patch: np.ndarray) -> Sighting:
    """The sighting after `last` that has the shape of `flow` and the confidences of `judged`."""
    centre, axis = _pose(flow.shape[_FIVE])
    points = to_points(flow.shape[: _FIVE.start])
    face = Prediction(points, judged.confidence, judged.point_confidence, box=_box(last, centre, axis))
    return Sighting(face, flow.shape[_FIVE], centre, axis, patch=patch, flow=flow)


def _by_flow(last: Sighting, flow: _Flow, crop: Crop, shift: complex) -> Sighting | None:
    """The face as flow alone carries it, unless it has changed so much that the network should look."""
    shape, mismatch = carry(flow.shape, flow.crop, crop, flow.shape + shift)
    if mismatch.max() > _LARGEST_MISMATCH or _deformation(shape, flow).max() > _LARGEST_DEFORMATION:
        return None
    travelled = flow.travelled + abs(shift) / last.size
    later = _Flow(shape, crop, flow.placed, flow.looks, carried=flow.carried + 1, travelled=travelled)
    return _followed(last, last.prediction, later, patch=last.patch)


def _deformation(shape: np.ndarray, flow: _Flow) -> np.ndarray:
    """How far each point has moved within the face since the network last looked, in face sizes."""
    centre, axis = _pose(shape[_FIVE])
    return np.abs((shape - centre) / axis - flow.placed)


def _surroundings(image: np.ndarray, centre: complex, size: float) -> tuple[np.ndarray, complex]:
    """The part of `image` round a face, and where that part starts."""
    height, width = image.shape[:2]
    reach = _REACH * size
    # Multiples of 16 keep each level's pixels where they were in the last frame, so that a still face stays still.
    left = int(min(max(centre.real - reach, 0), width - 1)) // 16 * 16
    top = int(min(max(centre.imag - reach, 0), height - 1)) // 16 * 16
    right = max(left, int(centre.real + reach)) + 2
    bottom = max(top, int(centre.imag + reach)) + 2
    return image[top:bottom, left:right], complex(left, top)


def _blend(last: _Flow, measured: np.ndarray, crop: Crop, *, size: float) -> np.ndarray:
    """The last frame's shape carried along by the flow, and drawn towards the network's shape for this frame."""
    carried, mismatch = carry(last.shape, last.crop, crop, measured)
    gain = _STILL_GAIN + (_MOVING_GAIN - _STILL_GAIN) * min(1.0, last.travelled)
    # Where the face has not changed, a disagreement is only the network's own noise.
    change = np.minimum(_deformation(carried, last) / _LARGEST_DEFORMATION, 1)
    doubt = (change * np.abs(carried - measured) / (size * _DISAGREEMENT)) ** 2 + (mismatch / _MISMATCH) ** 4
    return measured + (1 - gain) / (1 + doubt) * (carried - measured)
