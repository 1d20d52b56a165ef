"""Training faces held in memory."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.shapes import MEAN_SHAPE, fill_missing, fit_pose, to_complex
from faceloupe.core.media.warp import warp

_LARGEST_SIZE = 52.0  # pixels; the finest patches gain nothing from more
_SPAN = 4.0  # face sizes across a crop


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """A square grey crop around one face."""

    pixels: np.ndarray
    shape: np.ndarray  # complex (landmarks,), with the mean shape's guess for each point that is not known
    known: np.ndarray  # bool (landmarks,): labelled and visible


def is_usable(face: Face) -> bool:
    """Whether a face can teach: confirmed, with at least two visible points that are apart."""
    visible = to_complex(face.visible_points)
    visible = visible[np.isfinite(visible)]
    return face.confirmed and len(visible) >= 2 and bool(np.abs(visible - visible[0]).max() > 2)


def crop_face(grey: np.ndarray, face: Face) -> FaceCrop:
    """The crop of a usable face."""
    visible = to_complex(face.visible_points)
    shape = fill_missing(visible)
    centre, axis = (value.item() for value in fit_pose(shape))
    step = max(1.0, abs(axis) / _LARGEST_SIZE)
    side = max(16, round(_SPAN * abs(axis) / step))
    corner = np.round(centre - step * side * (0.5 + 0.5j))
    pixels = warp(grey, geometry.similarity(scale=step, shift=(corner.real, corner.imag)), (side, side))
    return FaceCrop(pixels, (shape - corner) / step, np.isfinite(visible))


def with_more_turned(portraits: list[FaceCrop]) -> list[FaceCrop]:
    """The portraits, with the fifth that is furthest from the mean shape twice and the furthest of those thrice."""
    shapes = np.array([portrait.shape for portrait in portraits])
    centres, axes = fit_pose(shapes)
    order = np.argsort(-np.abs((shapes - centres) / axes - MEAN_SHAPE).sum(axis=1), kind="stable")
    return portraits + [portraits[index] for index in (*order[: len(order) // 5], *order[: len(order) // 15])]
