"""Training faces held in memory."""

from dataclasses import dataclass

import numpy as np

from core import geometry
from core.faces import Face
from core.shapes import MEAN, filled, frames, to_complex
from core.warp import warp

_LARGEST_SIZE = 52.0  # pixels; the finest patches gain nothing from more
_SPAN = 4.0  # face sizes across a crop


@dataclass(frozen=True, eq=False)
class Portrait:
    """A square grey crop around one face."""

    pixels: np.ndarray
    shape: np.ndarray  # complex (landmarks,), with the mean shape's guess for each point that is not known
    known: np.ndarray  # bool (landmarks,): labelled and visible


def is_usable(face: Face) -> bool:
    """Whether a face can teach: confirmed, with at least two visible points that are apart."""
    visible = to_complex(face.visible_points)
    visible = visible[np.isfinite(visible)]
    return face.confirmed and len(visible) >= 2 and bool(np.abs(visible - visible[0]).max() > 2)


def cut_portrait(grey: np.ndarray, face: Face) -> Portrait:
    """The crop of a usable face."""
    visible = to_complex(face.visible_points)
    shape = filled(visible)
    centre, axis = (value.item() for value in frames(shape))
    step = max(1.0, abs(axis) / _LARGEST_SIZE)
    side = max(16, round(_SPAN * abs(axis) / step))
    corner = np.round(centre - step * side * (0.5 + 0.5j))
    pixels = warp(grey, geometry.similarity(scale=step, shift=(corner.real, corner.imag)), (side, side))
    return Portrait(pixels, (shape - corner) / step, np.isfinite(visible))


def with_more_turned(portraits: list[Portrait]) -> list[Portrait]:
    """The portraits, with the fifth that is furthest from the mean shape twice and the furthest of those thrice."""
    shapes = np.array([portrait.shape for portrait in portraits])
    centres, axes = frames(shapes)
    order = np.argsort(-np.abs((shapes - centres) / axes - MEAN).sum(axis=1), kind="stable")
    return portraits + [portraits[index] for index in (*order[: len(order) // 5], *order[: len(order) // 15])]
