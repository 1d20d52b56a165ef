"""A picture of a labelled face that shows how far the prediction is from it."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.evaluation.metrics import FOUND, Match
from faceloupe.core.media.images import read_image
from faceloupe.core.media.warp import warp

LEGEND = "A dot is the label, and a ring the prediction."

_FRACTION_BITS = 4  # OpenCV draws between pixels in fixed point


def close_up(root: Path, match: Match, side: int) -> np.ndarray:
    """RGB, `side` pixels square. The prediction is drawn only if it is on this face."""
    image = read_image(root / match.file)
    low, high = np.nanmin(match.truth, axis=0), np.nanmax(match.truth, axis=0)
    extent = max(float((high - low).max()), 12.0)
    step = 1.9 * extent / side
    to_image = geometry.similarity(scale=step, shift=tuple((low + high - step * (side - 1)) / 2))
    picture = warp(image, to_image, (side, side), border=cv2.BORDER_CONSTANT)
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)

    truth, predicted = geometry.apply(geometry.invert(to_image), np.array([match.truth, match.predicted]))
    if not (np.linalg.norm(match.predicted - match.truth, axis=1) <= 2 * FOUND * extent).any():
        predicted[:] = np.nan
    unit = side / 128
    for name, label, answer in zip(FIVE_POINTS.colours, truth, predicted, strict=True):
        for colour, width in ((0, 0, 0), round(1.8 * unit)), (ImageColor.getrgb(name), max(1, round(unit))):
            _draw_point(picture, label, answer, colour, width, unit)
    return picture


def _draw_point(
    picture: np.ndarray, label: np.ndarray, answer: np.ndarray, colour: tuple[int, ...], width: int, unit: float
) -> None:
    scale = 1 << _FRACTION_BITS
    marks = [
        (np.rint(point * scale).astype(int).tolist(), radius)
        for point, radius in ((label, 0.7), (answer, 4.0))
        if np.abs(point).max() < 1e4
    ]
    for centre, radius in marks:
        cv2.circle(picture, centre, round(radius * unit * scale), colour, width, cv2.LINE_AA, _FRACTION_BITS)
    if len(marks) == 2:
        cv2.line(picture, marks[0][0], marks[1][0], colour, max(1, width - 1), cv2.LINE_AA, _FRACTION_BITS)
