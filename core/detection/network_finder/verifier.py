"""The second gate: a network reads an upright crop of each box, scores it, and places its box and five points."""

import cmath
import math

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid, level_for
from faceloupe.core.detection.network_finder.result import Verdicts
from faceloupe.core.detection.network_finder.runtime import open_network, to_patches

CROP = 48
PATCH = 2
FACE_SIZE = 27.0  # the geometric mean of a box's sides in its crop; the rest is context
CROP_CENTRE = complex(CROP - 1, CROP - 1) / 2
EMBEDDING = 160
# The network's outputs. Places are relative to the crop's centre, in face sizes; the extent is a logarithm.
LOGIT = 0
CENTRE = slice(1, 3)
EXTENT = slice(3, 5)
ROLL = slice(5, 7)
POINTS = slice(7, 17)
HIDDEN = slice(17, 22)
LEGIBLE = 22
OUTPUTS = 23
_CENTRE_X, _WIDTH, _COSINE, _POINT_X = CENTRE.start, EXTENT.start, ROLL.start, POINTS.start  # Numba takes no slices.
_BATCH = 32


class Verifier:
    """The verifier network."""

    def __init__(self, model: bytes) -> None:
        self._session = open_network(model)

    def verify(self, pyramid: ImagePyramid, boxes: np.ndarray, rolls: np.ndarray) -> Verdicts:
        """Judge `boxes`, (count, 4), each turned upright by its roll."""
        centres, axes = _frames(np.ascontiguousarray(boxes, float), np.ascontiguousarray(rolls, float))
        outputs = np.empty((len(boxes), OUTPUTS))
        embeddings = np.empty((len(boxes), EMBEDDING), np.float32)
        for start in range(0, len(boxes), _BATCH):
            batch = slice(start, start + _BATCH)
            patches = to_patches(_read_crops(pyramid, centres[batch], axes[batch]), PATCH)
            outputs[batch], embeddings[batch] = self._session.run(None, {"patches": patches})
        boxes, rolls, points = _to_image(outputs, centres, axes)
        return Verdicts(
            logits=outputs[:, LOGIT],
            boxes=boxes,
            rolls=rolls,
            points=points,
            hidden=outputs[:, HIDDEN],
            legible=outputs[:, LEGIBLE],
            embeddings=embeddings,
        )


def _read_crops(pyramid: ImagePyramid, centres: np.ndarray, axes: np.ndarray) -> np.ndarray:
    crops = np.empty((len(centres), CROP, CROP, 3), np.uint8)
    for crop, centre, axis in zip(crops, centres.tolist(), axes.tolist(), strict=True):
        level = level_for(FACE_SIZE / abs(axis))
        step = axis / FACE_SIZE / 2**level
        corner = (centre + 0.5 + 0.5j) / 2**level - 0.5 - 0.5j - step * CROP_CENTRE
        matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop[:] = standardised(cv2.warpAffine(pyramid.level(level), matrix, (CROP, CROP), flags=flags))
    return crops


def standardised(crop: np.ndarray) -> np.ndarray:
    """Return a crop with the brightness and contrast of its middle made standard, so that dark faces use all 8 bits."""
    mean, deviation = cv2.meanStdDev(crop[CROP // 6 : -CROP // 6].reshape(-1, 3 * CROP)[:, CROP // 2 : -CROP // 2])
    gain = 48 / (deviation.item() + 6)
    return cv2.addWeighted(crop, gain, crop, 0, 120 - gain * mean.item())


def turned_extents(extents: np.ndarray, gains: np.ndarray | complex) -> np.ndarray:
    """Return the width and height of faces that are scaled and turned by complex `gains`.

    A face is taken for an ellipse, since the bounds of a turned box would swell.
    """
    return np.sqrt((gains.real * extents) ** 2 + (gains.imag * extents[..., ::-1]) ** 2)


def box_sizes(boxes: np.ndarray) -> np.ndarray:
    """Return the geometric mean of each box's sides, which are taken to be a pixel or more."""
    extents = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    return np.sqrt(extents[:, 0] * extents[:, 1])


@compiled
def _frames(boxes: np.ndarray, rolls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each box's centre, and its x axis with the length of its size, as complex numbers."""
    centres = np.empty(len(boxes), np.complex128)
    axes = np.empty(len(boxes), np.complex128)
    for index in range(len(boxes)):
        left, top, right, bottom = boxes[index]
        size = math.sqrt(max(right - left, 1) * max(bottom - top, 1))
        centres[index] = complex(left + right, top + bottom) / 2
        axes[index] = cmath.rect(size, rolls[index])
    return centres, axes


@compiled
def _to_image(outputs: np.ndarray, centres: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the boxes, rolls and points of `outputs` in image coordinates."""
    boxes = np.empty((len(outputs), 4))
    rolls = np.empty(len(outputs))
    points = np.empty((len(outputs), 5, 2))
    for index in range(len(outputs)):
        centre, axis, output = centres[index], axes[index], outputs[index]
        middle = centre + axis * complex(output[_CENTRE_X], output[_CENTRE_X + 1])
        width, height = math.exp(output[_WIDTH]), math.exp(output[_WIDTH + 1])
        # As in `turned_extents`.
        half_width = math.hypot(axis.real * width, axis.imag * height) / 2
        half_height = math.hypot(axis.real * height, axis.imag * width) / 2
        boxes[index, 0], boxes[index, 2] = middle.real - half_width, middle.real + half_width
        boxes[index, 1], boxes[index, 3] = middle.imag - half_height, middle.imag + half_height
        rolls[index] = cmath.phase(axis * complex(output[_COSINE], output[_COSINE + 1]))
        for landmark in range(5):
            point = centre + axis * complex(output[_POINT_X + 2 * landmark], output[_POINT_X + 2 * landmark + 1])
            points[index, landmark, 0], points[index, landmark, 1] = point.real, point.imag
    return boxes, rolls, points
