"""The second gate: a network reads an upright crop of each box, scores it, and places its box and five points."""

import cv2
import numpy as np

from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid, level_for
from faceloupe.core.detection.network_finder.result import Verdicts
from faceloupe.core.detection.network_finder.runtime import open_session, to_patches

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
_BATCH = 32


class Verifier:
    """The verifier network."""

    def __init__(self, model: bytes) -> None:
        self._session = open_session(model)

    def verify(self, pyramid: ImagePyramid, boxes: np.ndarray, rolls: np.ndarray) -> Verdicts:
        """Judge `boxes`, (count, 4), each turned upright by its roll."""
        centres, axes = _frames(boxes, rolls)
        outputs = np.empty((len(boxes), OUTPUTS))
        embeddings = np.empty((len(boxes), EMBEDDING), np.float32)
        for start in range(0, len(boxes), _BATCH):
            batch = slice(start, start + _BATCH)
            patches = to_patches(read_crops(pyramid, boxes[batch], rolls[batch]), PATCH)
            outputs[batch], embeddings[batch] = self._session.run(None, {"patches": patches})
        middles = (centres + axes * _complex(outputs[:, CENTRE])[:, 0]).view(float).reshape(-1, 2)
        halves = turned_extents(np.exp(outputs[:, EXTENT]), axes[:, None]) / 2
        points = centres[:, None] + axes[:, None] * _complex(outputs[:, POINTS])
        return Verdicts(
            logits=outputs[:, LOGIT],
            boxes=np.column_stack([middles - halves, middles + halves]),
            rolls=np.angle(axes * _complex(outputs[:, ROLL])[:, 0]),
            points=points.view(float).reshape(-1, 5, 2),
            hidden=outputs[:, HIDDEN],
            legible=outputs[:, LEGIBLE],
            embeddings=embeddings,
        )


def read_crops(pyramid: ImagePyramid, boxes: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """Return what the verifier sees of each box: uint8, (count, CROP, CROP, 3)."""
    crops = np.empty((len(boxes), CROP, CROP, 3), np.uint8)
    centres, axes = _frames(boxes, rolls)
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


def _frames(boxes: np.ndarray, rolls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each box's centre, and its x axis with the length of its size, as complex numbers."""
    centres = _complex(boxes[:, :2] + boxes[:, 2:])[:, 0] / 2
    return centres, box_sizes(boxes) * np.exp(1j * rolls)


def _complex(pairs: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pairs, float).view(complex)
