"""A face's size, and whether two faces are the same one."""

import math
from collections.abc import Sequence

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fit_known_pose, to_complex

FaceLike = Face | Prediction | np.ndarray  # An array is a face's points.

SAME_FACE = 0.8  # face sizes apart; the middles of two real faces are hardly ever closer than one
_NO_BOX = (math.nan,) * 4
_LARGEST_SIZE_RATIO = 3.0
_LEAST_SPREAD = 0.2  # face sizes; landmarks closer together than this say less about the size than a box does
BOX_SIDE = 2.5  # face sizes: the geometric mean of a usual box's width and height
_MIDDLE_BELOW_BOX_CENTRE = 0.25  # face sizes; a box takes in the forehead


def face_size(face: FaceLike, scheme: Scheme) -> float:
    """A face's size in pixels: the eye distance that it would have from the front. NaN if nothing shows it.

    It compares the spread of the points with that of the mean shape's, so it holds with an eye absent or with the
    sides swapped. A face with too few points is measured by its box.
    """
    shape = _shape(face)
    known = np.isfinite(shape)
    mean_spread = to_complex(scheme.mean_shape)[known].std() if known.any() else 0.0
    if mean_spread < _LEAST_SPREAD and not isinstance(face, np.ndarray) and face.box:
        return math.sqrt(face.box.width * face.box.height) / BOX_SIDE
    if mean_spread == 0:
        return math.nan
    return float(shape[known].std() / mean_spread)


def face_sizes(points: np.ndarray, boxes: np.ndarray, scheme: Scheme) -> np.ndarray:
    """`face_size` for many faces at once, from their points, (n, landmarks, 2), and boxes, (n, 4), NaN if absent."""
    shapes = to_complex(points)
    known = np.isfinite(shapes)
    counts = np.maximum(known.sum(axis=1), 1)

    def spread(values: np.ndarray) -> np.ndarray:
        values = np.where(known, values, 0)
        centred = known * (values - (values.sum(axis=1) / counts)[:, None])
        return np.sqrt((np.abs(centred) ** 2).sum(axis=1) / counts)

    mean_spread = spread(to_complex(scheme.mean_shape))
    by_points = spread(shapes) / np.where(mean_spread > 0, mean_spread, np.nan)
    by_box = np.sqrt(np.abs((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))) / BOX_SIDE
    return np.where((mean_spread < _LEAST_SPREAD) & np.isfinite(by_box), by_box, by_points)


def mean_shape_in(box: Box, scheme: Scheme = FIVE_POINTS) -> np.ndarray:
    """The complex shape of a usual upright face that has this box."""
    size = max(math.sqrt(box.width * box.height), 1.0) / BOX_SIDE
    return complex(*box.centre) + size * (1j * _MIDDLE_BELOW_BOX_CENTRE + to_complex(scheme.mean_shape))


def face_distances(first: Sequence[FaceLike], second: Sequence[FaceLike], scheme: Scheme) -> np.ndarray:
    """How far each of `first` is from each of `second`, (n, m), in face sizes; inf where they are different faces."""
    if not len(first) or not len(second):
        return np.full((len(first), len(second)), np.inf)
    first_points, first_boxes = _stacked(first)
    second_points, second_boxes = _stacked(second)
    first_sizes = face_sizes(first_points, first_boxes, scheme)[:, None]
    second_sizes = face_sizes(second_points, second_boxes, scheme)
    larger = np.fmax(np.fmax(first_sizes, second_sizes), 1.0)
    between_middles = np.subtract.outer(
        _middles(first_points, first_boxes, scheme), _middles(second_points, second_boxes, scheme)
    )
    distances = np.abs(_offsets(to_complex(first_points), to_complex(second_points), between_middles)) / larger
    # A small face in the distance may lie just beside the middle of a large one.
    other_size = np.minimum(first_sizes, second_sizes) * _LARGEST_SIZE_RATIO < larger
    return np.where((distances <= SAME_FACE) & ~other_size, distances, np.inf)


def is_same_face(first: FaceLike, second: FaceLike, scheme: Scheme) -> bool:
    """Whether two labels or predictions are of one face, however well each is placed."""
    first_middle, first_spread = _middle_and_spread(first)
    second_middle, second_spread = _middle_and_spread(second)
    if not (first_spread > 0 and second_spread > 0):
        return bool(np.isfinite(face_distances([first], [second], scheme)[0, 0]))
    # Two whole faces, in plain floats: an import may compare 100,000 pairs, and NumPy would take ten times as long.
    _, mean_spread = _middle_and_spread(scheme.mean_shape)
    smaller = min(first_spread, second_spread) / mean_spread
    larger = max(first_spread / mean_spread, second_spread / mean_spread, 1.0)
    return abs(first_middle - second_middle) <= SAME_FACE * larger and smaller * _LARGEST_SIZE_RATIO >= larger


def match_faces(first: Sequence[FaceLike], second: Sequence[FaceLike], scheme: Scheme) -> dict[int, int]:
    """Pair up the same faces, nearest first and each at most once: an index into `second` by index into `first`."""
    if len(first) == len(second) == 1:
        return {0: 0} if is_same_face(first[0], second[0], scheme) else {}
    distances = face_distances(first, second, scheme)
    rows, columns = np.nonzero(np.isfinite(distances))
    order = np.argsort(distances[rows, columns], kind="stable")
    matches: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in matches and column not in taken:
            matches[row] = column
            taken.add(column)
    return matches


def _stacked(faces: Sequence[FaceLike]) -> tuple[np.ndarray, np.ndarray]:
    """The faces' points, (n, landmarks, 2), and their boxes, (n, 4), NaN if absent."""
    points = [face if isinstance(face, np.ndarray) else face.points for face in faces]
    boxes = [_NO_BOX if isinstance(face, np.ndarray) else face.box or _NO_BOX for face in faces]
    return np.array(points, float), np.array(boxes, float)


def _offsets(first: np.ndarray, second: np.ndarray, between_middles: np.ndarray) -> np.ndarray:
    """The mean offset over the landmarks that each pair of complex shapes shares, or else between their middles."""
    first_known = np.isfinite(first).astype(float)
    second_known = np.isfinite(second).astype(float)
    shared = first_known @ second_known.T
    totals = np.nan_to_num(first) @ second_known.T - first_known @ np.nan_to_num(second).T
    return np.where(shared > 0, totals / np.maximum(shared, 1), between_middles)


def _middles(points: np.ndarray, boxes: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The complex centre of each face's pose, by its points or else by its box."""
    shapes = to_complex(points)
    known = np.isfinite(shapes)
    sizes = np.sqrt(np.abs((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))) / BOX_SIDE
    middles = to_complex((boxes[:, :2] + boxes[:, 2:]) / 2) + 1j * _MIDDLE_BELOW_BOX_CENTRE * sizes
    means = to_complex(scheme.mean_shape)
    centred = means - means.mean()
    fitted_together = known.all(axis=1) & centred.any()
    if fitted_together.any():
        whole = shapes[fitted_together]
        axes = whole @ centred.conj() / np.vdot(centred, centred)
        middles[fitted_together] = whole.mean(axis=1) - axes * means.mean()
    for index in np.flatnonzero(known.any(axis=1) & ~fitted_together):
        middles[index] = fit_known_pose(shapes[index], scheme)[0]
    return middles


def _middle_and_spread(face: FaceLike) -> tuple[complex, float]:
    """The mean and the standard deviation of a face's points; NaN if any is absent."""
    points = _shape(face).tolist()
    middle = sum(points) / len(points)
    distances = [abs(point - middle) for point in points]
    return middle, math.hypot(*distances) / math.sqrt(len(points))


def _shape(face: FaceLike) -> np.ndarray:
    return to_complex(face if isinstance(face, np.ndarray) else face.points)
