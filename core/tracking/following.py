"""Following one face from a frame into the next, without searching the frame.

The network places the landmarks afresh in each frame, so they cannot drift, but they shake. Optical flow carries the
last frame's landmarks along with the picture, so they neither shake nor lag, but they drift. The result is a blend.
"""

from dataclasses import dataclass, replace

import cv2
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
from faceloupe.core.media.pyramid import build_pyramid, sample_patches
from faceloupe.core.tracking.appearance import face_patch
from faceloupe.core.tracking.poses import pose_of

_REACH = 3.0  # face sizes from the centre that the networks may look
_FLOW_SIDE = 96  # pixels of the crop in which flow is measured
_FLOW_SPAN = 3.4  # face sizes along that side
_FLOW_WINDOW = (16, 16)
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 4, 0.02)
_LEAST_GAIN = 0.12  # the network's share in the blend where it agrees with the flow
_DISAGREEMENT = 0.05  # face sizes between the two at which the network gets half of the remaining share
_MISMATCH = 14.0  # grey levels between a point's surroundings in the two frames that have the same effect


@dataclass(frozen=True, eq=False)
class _Flow:
    """The landmarks and then the five points of a face, and the upright crop that they were placed in."""

    shape: np.ndarray  # complex, in the image
    crop: np.ndarray
    corner: complex  # of the crop, in the image
    step: complex  # the image vector of one pixel of the crop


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
        return bool(np.isfinite(self.prediction.points).any())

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
    return _sighting(image, face, five, flow=None)


def follow(image: np.ndarray, last: Sighting, stage: DenseStage, *, shift: complex = 0) -> Sighting:
    """The face of `last` in the next frame, where it is expected `shift` further on. Off a face, it is unsure."""
    part, origin = _surroundings(image, last.centre + shift, last.size)
    pyramid = build_pyramid(to_grey(part))
    reference = find_reference(pyramid, last.five + (shift - origin), rough=True, quick=True)
    placed = stage.prediction(reference)
    shape = np.concatenate([to_complex(placed.points), reference.five]) + origin

    step = reference.face.axis * _FLOW_SPAN / _FLOW_SIDE
    middle = reference.face.centre + 0.2j * reference.face.axis
    crop = sample_patches(pyramid, np.array([middle]), np.array([step]), _FLOW_SIDE)[0]
    flow = _Flow(shape, crop, corner=origin + middle - step * (1 + 1j) * (_FLOW_SIDE - 1) / 2, step=step)
    if last.flow:
        flow = replace(flow, shape=_blend(last.flow, flow))

    prediction = replace(placed, points=to_points(flow.shape[: -len(MEAN_SHAPE)]))
    return with_box_of(_sighting(image, prediction, flow.shape[-len(MEAN_SHAPE) :], flow=flow), last)


def find_near(
    image: np.ndarray, last: Sighting, model: Model, *, settings: Settings, stage: DenseStage, shift: complex = 0
) -> Sighting | None:
    """The face that the pipeline finds nearest to where `last` is expected, as for a profile or a tiny face."""
    part, origin = _surroundings(image, last.centre + shift, last.size)
    settings = replace(settings, min_face=min(max(settings.min_face, last.size), LARGEST_MIN_FACE))
    found = []
    for face in pipeline.detect(part, model, settings):
        offset = (origin.real, origin.imag)
        box = Box(*np.add(face.box, offset * 2).tolist()) if face.box else None
        found.append(sight(image, replace(face, points=face.points + offset, box=box), stage))
    return min(found, key=lambda each: abs(each.centre - last.centre - shift), default=None)


def with_box_of(sighting: Sighting, other: Sighting) -> Sighting:
    """`sighting` with the box of another sighting of that face, moved and scaled as the face has been."""
    box = other.prediction.box
    if box is None:
        return sighting
    corners = np.array([complex(box.left, box.top), complex(box.right, box.bottom)])
    first, second = (sighting.centre + (corners - other.centre) * (sighting.size / other.size)).tolist()
    box = Box(first.real, first.imag, second.real, second.imag)
    return replace(sighting, prediction=replace(sighting.prediction, box=box))


def _sighting(image: np.ndarray, face: Prediction, five: np.ndarray, *, flow: _Flow | None) -> Sighting:
    centres, axes = fit_pose(five)
    centre = complex(centres[0])
    axis = complex(axes[0]) or 1
    return Sighting(face, five, centre, axis, patch=face_patch(image, centre, axis), flow=flow)


def _surroundings(image: np.ndarray, centre: complex, size: float) -> tuple[np.ndarray, complex]:
    """The part of `image` round a face, and where that part starts."""
    height, width = image.shape[:2]
    reach = _REACH * size
    # Multiples of 16 keep each level's pixels where they were in the last frame, so that a still face stays still.
    left = int(min(max(centre.real - reach, 0), width - 1)) // 16 * 16
    top = int(min(max(centre.imag - reach, 0), height - 1)) // 16 * 16
    right = max(left, int(centre.real + reach)) + 2
    bottom = max(top, int(centre.imag + reach)) + 2
    return np.ascontiguousarray(image[top:bottom, left:right]), complex(left, top)


def _blend(last: _Flow, now: _Flow) -> np.ndarray:
    """The last frame's shape carried along by the flow, and drawn towards the network's shape for this frame."""
    before = to_points((last.shape - last.corner) / last.step).astype(np.float32)
    measured = (now.shape - now.corner) / now.step
    after, found, mismatch = cv2.calcOpticalFlowPyrLK(
        last.crop,
        now.crop,
        before,
        to_points(measured).astype(np.float32),
        winSize=_FLOW_WINDOW,
        maxLevel=0,
        criteria=_FLOW_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    carried = np.where(found[:, 0], to_complex(after), measured)
    disagreement = np.abs(carried - measured) * (_FLOW_SPAN / _FLOW_SIDE / _DISAGREEMENT)
    doubt = disagreement**2 + np.where(found[:, 0], mismatch[:, 0] / _MISMATCH, 0) ** 4
    kept = (1 - _LEAST_GAIN) / (1 + doubt)
    return now.corner + now.step * (measured + kept * (carried - measured))
