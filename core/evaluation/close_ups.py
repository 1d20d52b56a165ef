"""A picture of a labelled face that shows how far the prediction is from it."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import face_size, is_same_face
from faceloupe.core.evaluation.metrics import Match
from faceloupe.core.media.images import read_image
from faceloupe.core.media.warp import warp

LEGEND = "A dot is the label, and a ring the prediction."

_SPAN = 2.1  # face sizes across the picture, unless the label needs more
_FEW_POINTS = 12  # More are drawn smaller.
_FRACTION_BITS = 4  # OpenCV draws between pixels in fixed point
_FURTHEST = 1e4  # pixels; fixed point would overflow far beyond this
_BLACK = (0, 0, 0)


def close_up(root: Path, match: Match, side: int) -> np.ndarray:
    """An RGB picture of a match, `side` pixels square. The prediction is drawn only if it is on this face."""
    square = _square(match)
    step = square.width / side
    to_image = geometry.similarity(scale=step, shift=(square.left + step / 2, square.top + step / 2))
    picture = warp(read_image(root / match.file), to_image, (side, side), border=cv2.BORDER_CONSTANT)
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)

    to_picture = geometry.invert(to_image)
    truth = geometry.apply(to_picture, match.truth)
    predicted = geometry.apply(to_picture, match.predicted)
    if not is_same_face(match.truth, match.predicted, match.scheme):
        predicted[:] = np.nan
    unit = side / (128 if len(match.scheme) <= _FEW_POINTS else 320)
    for colour, label, prediction in zip(match.scheme.colours, truth, predicted, strict=True):
        draw = partial(_draw_point, picture, label, prediction, unit=unit)
        draw(colour=_BLACK, width=max(2, round(1.8 * unit)))
        draw(colour=ImageColor.getrgb(colour), width=max(1, round(unit)))
    return picture


def _square(match: Match) -> Box:
    size = np.nan_to_num(face_size(Face(match.truth, box=match.box), match.scheme), nan=40.0)
    return square_around(match.truth, scale=1.15, least_extent=max(_SPAN * size / 1.15, 20.0))


def _draw_point(
    picture: np.ndarray,
    label: np.ndarray,
    prediction: np.ndarray,
    *,
    colour: tuple[int, ...],
    width: int,
    unit: float,
) -> None:
    """Draw a dot on the label, a ring on the prediction and a line between them, leaving out what is NaN."""
    scale = 1 << _FRACTION_BITS
    centres = []
    for point, radius in ((label, 0.7), (prediction, 4.0)):
        if np.abs(point).max() < _FURTHEST:
            centre = np.rint(point * scale).astype(int).tolist()
            cv2.circle(picture, centre, round(radius * unit * scale), colour, width, cv2.LINE_AA, _FRACTION_BITS)
            centres.append(centre)
    if len(centres) == 2:
        cv2.line(picture, centres[0], centres[1], colour, max(1, width - 1), cv2.LINE_AA, _FRACTION_BITS)
