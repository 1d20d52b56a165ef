"""Faces that the model places from a person's hints.

The pipeline is imported late, so that the window can import this module before Numba.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, no_flags
from faceloupe.core.data.matching import mean_shape_in
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, NOSE, Scheme
from faceloupe.core.data.shapes import fit_known_pose, to_complex, to_points
from faceloupe.core.media.images import to_grey

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

# How much more confident the model must be of a face that is upside down, which is rare, than of an upright one.
UPSIDE_DOWN_MARGIN = 0.3


def face_from_eyes(grey: np.ndarray, model: "Model | None", eyes: np.ndarray, scheme: Scheme = FIVE_POINTS) -> Face:
    """The face with `eyes`, (2, 2), in either order. With no model, the mean shape of `scheme` stands in."""
    given = np.full((len(FIVE_POINTS), 2), np.nan)
    given[EYES] = eyes[np.argsort(eyes[:, 0])]
    if model is None:
        centre, axis = fit_known_pose(to_complex(given), FIVE_POINTS)
        points = to_points(centre + axis * to_complex(scheme.mean_shape))
    else:
        from faceloupe.core.detection.pipeline import complete, place_scheme

        scheme = model.scheme
        five_point = replace(model, dense=None)
        swapped = given[FIVE_POINTS.mirror]
        face = complete(grey, five_point, given)
        upside_down = complete(grey, five_point, swapped)
        if upside_down.confidence > face.confidence + UPSIDE_DOWN_MARGIN:
            given = swapped
            face = upside_down
        points = place_scheme(grey, model, face).points
    rows = np.array([FIVE_POINTS.index_of.get(landmark_id, NOSE) for landmark_id in scheme.ids])
    placed = np.isfinite(given[rows])
    return Face(np.where(placed, given[rows], points), moved=placed[:, 0], confirmed=False)


def face_in_box(pixels: np.ndarray | None, model: "Model | None", box: Box, scheme: Scheme) -> Face:
    """The face in a box that a person drew. With no model, the mean shape of `scheme` stands in."""
    if model is None or pixels is None:
        return Face(to_points(mean_shape_in(box, scheme)), confirmed=False, box=box)
    from faceloupe.core.detection.pipeline import place_in_box

    placed = place_in_box(pixels, model, box)
    return Face(placed.points, placed.occluded, confirmed=False, box=box)


def placed_again(pixels: np.ndarray, model: "Model", face: Face) -> Face:
    """`face` with points in its box if that is all it has, and otherwise `refitted`.

    A confirmed face that has points to do gets new places for those alone.
    """
    if face.confirmed and face.todo.any():
        from faceloupe.core.detection.pipeline import refit

        places = refit(to_grey(pixels), model, face.points).points
        return replace(face, points=np.where(face.todo[:, None], places, face.points))
    if face.box is None or np.isfinite(face.points).any():
        return refitted(to_grey(pixels), model, face)
    placed = face_in_box(pixels, model, face.box, model.scheme)
    return replace(face, points=placed.points, occluded=placed.occluded, todo=placed.todo, confirmed=False)


def refitted(grey: np.ndarray, model: "Model", face: Face) -> Face:
    """`face` with the points that the person has neither moved nor taken away predicted afresh."""
    from faceloupe.core.detection.pipeline import complete, refit

    moved = face.moved[:, None]
    if face.moved.sum() >= 2:
        # Two of many points may lie side by side, and then only the others show where the face is.
        prediction = complete(grey, model, np.where(moved, face.points, np.nan), near=face.points)
    else:
        centre, axis = fit_known_pose(to_complex(face.points), model.scheme)
        start = centre + axis * to_complex(model.scheme.mean_shape)
        prediction = refit(grey, model, to_points(start))
    fixed = moved | np.isnan(face.points)
    return replace(
        face, points=np.where(fixed, face.points, prediction.points), todo=no_flags(len(face.todo)), confirmed=False
    )
