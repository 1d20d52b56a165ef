"""The mean shape of labelled faces, in the frame of the five points. Shapes are complex, with NaN where absent."""

import numpy as np

from faceloupe.core.data.face_parts import part_samples
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import to_complex

_FIVE = to_complex(FIVE_POINTS.mean_shape)
_ROUNDS = 3
_FAR = 0.25  # a point further from every part counts as no further
_MOST_POINTS_SEARCHED = 80


def aligned_to(shapes: np.ndarray, sources: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`shapes`, (faces, n), each moved by the similarity that best carries its row of `sources` onto `target`.

    A face that shares fewer than two points with the target becomes NaN.
    """
    known = np.isfinite(sources + target)
    counts = known.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        source_centres = np.where(known, sources, 0).sum(axis=1, keepdims=True) / counts
        target_centres = np.where(known, target, 0).sum(axis=1, keepdims=True) / counts
        start = np.where(known, sources - source_centres, 0)
        end = np.where(known, target - target_centres, 0)
        # The inverse of the fit from the target, which unlike the direct fit does not shrink a noisy face.
        axes = (end.conj() * start).sum(axis=1, keepdims=True) / (np.abs(end) ** 2).sum(axis=1, keepdims=True)
        moved = (shapes - source_centres) / axes + target_centres
    return np.where(np.isfinite(moved), moved, np.nan)


def median_shape(shapes: np.ndarray) -> np.ndarray:
    """Each landmark's median place over aligned `shapes`; NaN for one that no face has."""
    median = np.full(shapes.shape[1], np.nan, complex)
    seen = np.isfinite(shapes).any(axis=0)
    values = shapes[:, seen]
    imaginary = np.where(np.isfinite(values), values.imag, np.nan)
    median[seen] = np.nanmedian(values.real, axis=0) + 1j * np.nanmedian(imaginary, axis=0)
    return median


def procrustes_mean(shapes: np.ndarray) -> np.ndarray:
    """The mean of `shapes` by generalised Procrustes analysis, turned as most of them are in their images."""
    mean = shapes[np.isfinite(shapes).sum(axis=1).argmax()]
    for _ in range(_ROUNDS):
        median = median_shape(aligned_to(shapes, shapes, mean))
        mean = np.where(np.isfinite(median), median, mean)
    centred = mean - np.nanmean(mean)
    products = centred.conj() * shapes
    known = np.isfinite(products)
    whole = known.sum(axis=1) == np.isfinite(mean).sum()
    turns = np.where(known, products, 0).sum(axis=1)[whole]
    turns = turns[turns != 0]
    if not len(turns):
        return centred
    usual = np.exp(1j * np.angle((turns / np.abs(turns)).sum()))
    return centred * usual * np.exp(1j * np.median(np.angle(turns / usual)))


def mean_by_five(shapes: np.ndarray, five: np.ndarray) -> np.ndarray:
    """The mean shape, given two or more of the five points, (faces, 5), on some of the same faces."""
    mean = median_shape(aligned_to(shapes, five, _FIVE))
    # Faces without the five may still show a landmark that the others lack.
    return np.where(np.isfinite(mean), mean, median_shape(aligned_to(shapes, shapes, mean)))


def laid_on_face(mean: np.ndarray) -> np.ndarray:
    """An upright mean shape of any size, scaled and shifted to where it best follows the parts of the mean face."""
    points = mean[np.isfinite(mean)]
    spread = points.std()
    if spread == 0:
        return mean - points[0]
    midline = (points.real.min() + points.real.max()) / 2
    unit = (mean - complex(midline, points.imag.mean())) / spread
    sample = unit[np.isfinite(unit)][:: 1 + len(points) // _MOST_POINTS_SEARCHED]
    places, _ = part_samples()
    best = (np.inf, 1.0, 0.0)
    for scale in np.geomspace(0.15, 1.6, 40):
        for drop in np.arange(-1.0, 1.3, 0.05):
            distances = np.abs((scale * sample + 1j * drop)[:, None] - places).min(axis=1)
            # In eye distances the shape would shrink onto one line, and in its own unit it would swell.
            cost = np.minimum(distances / np.sqrt(scale), _FAR).mean()
            best = min(best, (cost, scale, drop))
    _, scale, drop = best
    return scale * unit + 1j * drop
