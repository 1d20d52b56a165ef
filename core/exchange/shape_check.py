"""Checking that a label file's points are arranged as a face's are, at any size, roll or turn of the head."""

from functools import cache
from itertools import permutations

import numpy as np

from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import to_complex

_MOST_FACES = 300  # that are looked at
_MOST_REORDERED = 0.1  # the share of faces that may be slips of labelling
_DEPTH = np.array([0.0, 0.0, 0.42, 0.05, 0.05])  # of the five points, in eye distances towards the camera
_TURNS = np.radians(np.arange(-90, 91, 10))
_NODS = np.radians(np.arange(-45, 46, 15))
_MOST_ROLL = np.radians(40)
_ROUNDING = 0.7  # pixels by which any point may be off, which matters on a tiny face
# Misfits are shares of the points' spread.
_MOST_MISFIT = 0.33
_LEEWAY = 0.12  # for a file of one face, which may be a hard one
_MOST_FRONTAL_MISFIT = 0.17
_MOST_DENSE_MISFIT = 0.45
_LEAST_DENSE = 8  # landmarks; an affine fit makes any fewer look right


def shape_problem(points: np.ndarray, scheme: Scheme) -> str:
    """Why `points`, (faces, landmarks, 2), cannot be faces of `scheme`; empty if they can.

    It judges the file as a whole. A few bad faces are mistakes of labelling, which are for the audit.
    """
    points = points[np.isfinite(points[..., 0]).any(axis=1)]
    points = points[:: len(points) // _MOST_FACES + 1]
    if not len(points):
        return ""
    return _five_point_problem(to_complex(scheme.to_five(points)), scheme) or _dense_problem(points, scheme)


def seem_rolled(labels: LabelSet) -> bool:
    """Whether most faces lie on their side or upside down, as upright ones do in some wrong orders of points."""
    images = labels.images[:: len(labels.images) // _MOST_FACES + 1]
    points = np.array([image.faces[0].points for image in images if image.faces]).reshape(-1, len(labels.scheme), 2)
    shapes, rows = _commonest_complete(to_complex(labels.scheme.to_five(points)), least=4)
    return bool(len(shapes)) and not _are_upright(shapes, to_complex(FIVE_POINTS.mean_shape)[rows])


def _five_point_problem(shapes: np.ndarray, scheme: Scheme) -> str:
    shapes, rows = _commonest_complete(shapes, least=4)
    if not len(shapes):
        return ""
    frontal = to_complex(FIVE_POINTS.mean_shape)[None, rows]
    as_given = _misfits(shapes, _views()[:, rows])
    misfit = _usual(as_given)
    # In another order, a frontal face can pass for one that is turned far away, or that lies on its side.
    orders = [list(order) for order in permutations(range(len(rows)))]
    frontal_misfits = [_upright_misfit(shapes[:, order], frontal) for order in orders]
    best = int(np.argmin(frontal_misfits))
    if best and frontal_misfits[best] < min(_MOST_FRONTAL_MISFIT, misfit / 2) and misfit > 0.1:
        if scheme.ids != FIVE_POINTS.ids:
            return "its points are in another order than the scheme's"
        meant = [FIVE_POINTS.names[rows[orders[best].index(index)]] for index in range(len(rows))]
        swapped = [
            f"{FIVE_POINTS.names[row]} lies where {name} would"
            for row, name in zip(rows, meant, strict=True)
            if name != FIVE_POINTS.names[row]
        ]
        return f"its points are in another order: {', '.join(swapped)}"
    if misfit > _MOST_MISFIT + _LEEWAY / len(shapes):
        return "its points do not lie as a face's eyes, nose and mouth corners do; they may be others, such as ears"
    reordered = _are_reordered(shapes, as_given, frontal[0], orders)
    if reordered.sum() > max(1, _MOST_REORDERED * len(shapes)):
        return f"{reordered.mean():.0%} of its faces have their points in another order, as if two files were joined"
    return ""


def _are_reordered(
    shapes: np.ndarray, as_given: np.ndarray, frontal: np.ndarray, orders: list[list[int]]
) -> np.ndarray:
    """Whether each shape is no face from any side, but in another order is an upright, frontal one.

    `as_given` has each shape's misfit in its own order.
    """
    best = np.ones(len(shapes))
    for order in orders[1:]:
        is_upright = np.abs(_rolls(shapes[:, order], frontal)) < _MOST_ROLL
        best = np.where(is_upright, np.minimum(best, _misfits(shapes[:, order], frontal[None])), best)
    return (as_given > _MOST_FRONTAL_MISFIT) & (best < np.minimum(_MOST_FRONTAL_MISFIT, as_given / 2))


def _dense_problem(points: np.ndarray, scheme: Scheme) -> str:
    shapes, rows = _commonest_complete(to_complex(points), least=_LEAST_DENSE)
    if not len(shapes):
        return ""
    # An affine fit allows for the head's turn.
    design = np.c_[scheme.mean_shape[rows], np.ones(len(rows))]
    residuals = shapes - shapes @ (design @ np.linalg.pinv(design))
    misfits = residuals.std(axis=1) / np.maximum(shapes.std(axis=1), 1e-9)
    if _usual(misfits) > _MOST_DENSE_MISFIT:
        return f"its points do not lie as the scheme's {len(scheme)} landmarks do; they are others, or in another order"
    return ""


def _commonest_complete(shapes: np.ndarray, *, least: int) -> tuple[np.ndarray, list[int]]:
    """The landmarks that most faces have, if there are `least`, and those of the faces that have them all."""
    known = np.isfinite(shapes)
    enough = known.sum(axis=1) >= least
    if not enough.any():
        return shapes[:0], []
    patterns, counts = np.unique(known[enough], axis=0, return_counts=True)
    rows = np.flatnonzero(patterns[counts.argmax()]).tolist()
    return shapes[known[:, rows].all(axis=1)][:, rows], rows


def _misfits(shapes: np.ndarray, views: np.ndarray) -> np.ndarray:
    """Each shape's Procrustes distance from the nearest of `views`, less what rounding can explain."""
    shapes = shapes - shapes.mean(axis=1, keepdims=True)
    views = views - views.mean(axis=1, keepdims=True)
    sizes = np.maximum(np.linalg.norm(shapes, axis=1), 1e-9)
    cosines = np.abs(shapes @ views.conj().T / np.linalg.norm(views, axis=1)).max(axis=1) / sizes
    rounding = _ROUNDING**2 * shapes.shape[1] / sizes**2
    return np.sqrt(np.maximum(1 - cosines**2 - rounding, 0))


def _upright_misfit(shapes: np.ndarray, frontal: np.ndarray) -> float:
    """The usual misfit from the frontal face, or 1 if it would have to be rolled far."""
    return _usual(_misfits(shapes, frontal)) if _are_upright(shapes, frontal[0]) else 1.0


def _are_upright(shapes: np.ndarray, frontal: np.ndarray) -> bool:
    return _usual(np.abs(_rolls(shapes, frontal))) < _MOST_ROLL


def _rolls(shapes: np.ndarray, frontal: np.ndarray) -> np.ndarray:
    return np.angle(shapes @ (frontal - frontal.mean()).conj())


def _usual(misfits: np.ndarray) -> float:
    return float(np.median(misfits))


@cache
def _views() -> np.ndarray:
    """The five points of the mean face from every side, as complex shapes."""
    x, y = FIVE_POINTS.mean_shape.T
    turn = _TURNS[:, None, None]
    nod = _NODS[:, None]
    across = x * np.cos(turn) + (_DEPTH * np.cos(nod) - y * np.sin(nod)) * np.sin(turn)
    down = y * np.cos(nod) + _DEPTH * np.sin(nod)
    return (across + 1j * down).reshape(-1, len(FIVE_POINTS))
