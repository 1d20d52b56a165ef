"""Faces that the model places from a person's hints. These run on a worker thread."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing_points, fit_known_pose, to_complex, to_points

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

# How much more confident the model must be of a face that is upside down, which is rare, than of an upright one.
UPSIDE_DOWN_MARGIN = 0.3


def face_from_eyes(grey: np.ndarray, model: "Model | None", eyes: np.ndarray) -> Face:
    """The face with `eyes`, (2, 2), in either order. With no model the mean shape stands in."""
    upright = np.full((len(FIVE_POINTS), 2), np.nan)
    upright[EYES] = eyes[np.argsort(eyes[:, 0])]
    given, guessed = upright, fill_missing_points(upright, FIVE_POINTS)
    if model:
        from faceloupe.core.detection.pipeline import complete

        inverted = upright[FIVE_POINTS.mirror]
        usual, rare = complete(grey, model, upright), complete(grey, model, inverted)
        turned = rare.confidence > usual.confidence + UPSIDE_DOWN_MARGIN
        given, guessed = (inverted, rare.points) if turned else (upright, usual.points)
    placed = np.isfinite(given)
    return Face(np.where(placed, given, guessed), moved=placed[:, 0], confirmed=False)


def refitted(grey: np.ndarray, model: "Model", face: Face) -> Face:
    """`face` with the points that the person has neither moved nor taken away predicted afresh."""
    from faceloupe.core.detection.pipeline import complete, refit

    moved = face.moved[:, None]
    if face.moved.sum() >= 2:
        guessed = complete(grey, model, np.where(moved, face.points, np.nan)).points
    else:
        centre, axis = fit_known_pose(to_complex(face.points), model.scheme)
        mean_face = to_points(centre + axis * to_complex(model.scheme.mean_shape))
        guessed = refit(grey, model, mean_face).points
    return replace(face, points=np.where(moved | np.isnan(face.points), face.points, guessed), confirmed=False)
