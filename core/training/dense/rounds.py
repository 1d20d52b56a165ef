"""Fitting a round of local regression to labelled faces."""

from collections.abc import Sequence

import numpy as np

from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.detection.dense.patches import LENGTH, PosedFace, Round, interleaved

_STARTS = 4  # for each label: where the earlier stages would leave the point, and places like it
_PENALTY = LENGTH / 12  # of the ridge regressions, for each row that a face gives them
_LARGE = 30
_SMOOTHING_WIDTHS = (0.08, 0.25)  # face sizes
_REACH = 0.6  # face sizes: beyond this, answers that seemed to predict a point's error are taken for chance
_MIXING_PENALTY = 20.0


def known_mean(values: np.ndarray) -> np.ndarray:
    """The mean of each column over its values that are not NaN; zero if it has none."""
    return np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)


def fit_round(
    faces: Sequence[PosedFace],
    labels: np.ndarray,
    misses: np.ndarray,
    *,
    partners: np.ndarray,
    random: np.random.Generator,
) -> tuple[Round, np.ndarray]:
    """A round that mends `misses`, and what it leaves of them when each face is left out.

    `labels` and `misses` are complex (faces, points), in local coordinates, and NaN where there is no label. A miss
    runs from where the earlier stages put a point to its label. Mirror `partners` share a regression.
    """
    known = np.isfinite(misses)
    spreads = np.sqrt(known_mean(np.abs(misses) ** 2) + 1e-4)
    spreads = (spreads + spreads[partners]) / 2
    mirrored = partners < np.arange(len(partners))
    sides = (np.where(mirrored, -1, 1) * np.sqrt(1.25 * spreads)).astype(np.float32)
    shifts = _draw_shifts(np.nan_to_num(misses), spreads, random)
    starts = np.nan_to_num(labels)[..., None] - shifts
    descriptors = np.empty((len(partners), len(faces), _STARTS, LENGTH), np.float32)
    for index, face in enumerate(faces):
        described = face.describe(starts[index].ravel(), np.repeat(sides, _STARTS))
        descriptors[:, index] = described.reshape(-1, _STARTS, LENGTH)

    signs = np.where(mirrored[:, None], [-1, 1], 1).astype(np.float32)
    targets = to_points(shifts.swapaxes(0, 1)).astype(np.float32) * signs[:, None, None]
    slopes, intercepts = np.zeros((len(partners), 2, LENGTH), np.float32), np.zeros((len(partners), 2), np.float32)
    answers = np.zeros((*misses.shape, 2))
    for row in np.flatnonzero(~mirrored):
        rows = sorted({row, partners[row]})
        slopes[rows], intercepts[rows], answers[:, rows] = _ridge(descriptors[rows], targets[rows], known.T[rows])
    answers *= signs
    places = known_mean(labels)
    mixing, left = _fit_mixing(to_complex(answers) / spreads, misses / spreads, places, spreads, partners)
    scales = np.repeat(spreads, 2)
    mixing = (mixing * scales / scales[:, None]).astype(np.float16).astype(np.float32)
    slopes = (slopes * signs[..., None]).astype(np.float16).astype(np.float32)
    return Round(sides, slopes, intercepts * signs, mixing), left * spreads


def _draw_shifts(misses: np.ndarray, spreads: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Shifts to learn, (faces, points, starts): each face's own miss, then other faces' misses with noise."""
    size = (*misses.shape, _STARTS)
    others = np.take_along_axis(misses[..., None], random.integers(len(misses), size=size), axis=0)
    noise = random.normal(size=size) + 1j * random.normal(size=size)
    shifts = 0.7 * others * random.choice([-1, 1], size) + 0.45 * spreads[:, None] * noise
    shifts[..., 0] = misses
    return shifts


def _ridge(descriptors: np.ndarray, targets: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, ...]:
    """One regression for a point and its partner: slopes, an intercept for each, and left-out answers at first starts.

    `descriptors` are (sides, faces, starts, LENGTH), `targets` (sides, faces, starts, 2) and `known` (sides, faces).
    """
    sides, faces = known.shape
    mask = known[..., None, None].astype(np.float32)
    means = (descriptors * mask).sum(axis=(1, 2)) / np.maximum(_STARTS * mask.sum(axis=(1, 2)), 1)
    # Large constants stand for the intercepts. Without them, centred inputs give away the face that was left out.
    constants = np.broadcast_to(_LARGE * np.eye(sides, dtype=np.float32)[:, None, None], (sides, faces, _STARTS, sides))
    inputs = np.concatenate([descriptors - means[:, None, None], constants], axis=-1) * mask
    inputs = inputs.swapaxes(0, 1).reshape(faces, -1, LENGTH + sides)
    outputs = (targets * mask).swapaxes(0, 1).reshape(faces, -1, 2)
    rows, penalty = inputs.reshape(-1, LENGTH + sides), np.float32(_PENALTY * sides * _STARTS)
    if len(rows) < LENGTH:  # The same answer from the smaller system.
        solver = np.linalg.inv(rows @ rows.T + penalty * np.eye(len(rows), dtype=np.float32)) @ rows
    else:
        solver = rows @ np.linalg.inv(rows.T @ rows + penalty * np.eye(LENGTH + sides, dtype=np.float32))
    slopes = solver.T @ outputs.reshape(-1, 2)
    leverages = solver.reshape(inputs.shape) @ inputs.swapaxes(1, 2)
    left_out = outputs - np.linalg.solve(np.eye(sides * _STARTS) - leverages, outputs - inputs @ slopes)
    return slopes[:LENGTH].T, _LARGE * slopes[LENGTH:] - means @ slopes[:LENGTH], left_out[:, ::_STARTS]


def _fit_mixing(
    answers: np.ndarray, misses: np.ndarray, places: np.ndarray, spreads: np.ndarray, partners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix from left-out `answers` to `misses`, both complex and in `spreads`, and the misses that remain."""
    known = np.isfinite(misses)
    seen = known.any(axis=0)
    distances = np.abs(places[:, None] - places)
    # First one blend, for all points, of a point's own answer and its neighbours'.
    smoothers = [np.diag(seen.astype(float))]
    for width in _SMOOTHING_WIDTHS:
        shares = np.exp(-0.5 * (distances / width) ** 2) * np.outer(seen / spreads**2, seen)
        smoothers.append(shares / np.maximum(shares.sum(axis=0), 1e-9) * spreads[:, None] / spreads)
    smoothed = np.stack([(answers @ smoother)[known] for smoother in smoothers], axis=1)
    weighted = smoothed.conj().T / np.maximum(np.abs(misses[known]), 0.5)
    blend = np.linalg.solve((weighted @ smoothed).real + 2 * np.eye(len(smoothers)), (weighted @ misses[known]).real)
    smoothing = np.tensordot(blend, smoothers, axes=1)
    answers = answers @ smoothing
    left = misses - answers

    # Then a regression of what is left on the answers nearby, which learns such things as sliding along an outline.
    paired = partners != np.arange(len(partners))
    inputs, outputs = (
        interleaved(np.concatenate([each, -each[:, partners].conj() * paired]))
        for each in (answers * known, np.nan_to_num(left))
    )
    taper = np.kron(np.exp(-0.5 * (distances / _REACH) ** 2), np.ones((2, 2)))
    gram = inputs.T @ inputs * taper + _MIXING_PENALTY * np.eye(len(taper))
    further = np.linalg.solve(gram, inputs.T @ outputs * taper)
    return np.kron(smoothing, np.eye(2)) @ (np.eye(len(taper)) + further), left
