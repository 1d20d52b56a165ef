"""Learning where a user puts each point, from how their labels differ from the model's answers."""

import numpy as np

_TYPICAL_RESIDUAL = 0.04  # face sizes: the scatter that is assumed until the faces show their own
_PRIOR_FACES = 4
_PENALTIES = (10.0, 3.0, 1.0, 0.3, 0.1)  # for ridge regression, relative to a descriptor's variance
_LEAST_GAIN = 0.03
_FEWEST_FOR_RIDGE = 15
_MOST_FOR_RIDGE = 1000  # The offset uses every face; capping the regression keeps the cost linear.


def fit_correction(descriptors: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Fit `Refiner.correction` to faces with `descriptors`, (n, length), and complex `residuals`, (n, landmarks).

    A residual runs from the model's point to the label, relative to the face's pose, and is NaN where the label is not
    visible. What the faces do not show clearly is left at zero.
    """
    correction = np.zeros((descriptors.shape[1] + 1, residuals.shape[1]), np.complex64)
    slopes = correction[:-1]
    intercepts = correction[-1]
    for landmark, column in enumerate(residuals.T):
        known = np.flatnonzero(np.isfinite(column))
        if not len(known):
            continue
        offset, weights = _robust_mean(column[known])
        intercepts[landmark] = _shrunk(offset, column[known], weights)
        trusted = known[weights > 0.2]
        if len(trusted) >= _FEWEST_FOR_RIDGE:
            stride = -(-len(trusted) // _MOST_FOR_RIDGE)
            trusted = trusted[::stride]
            mean = descriptors[trusted].mean(axis=0)
            centred = (descriptors[trusted] - mean).astype(float)
            fitted = _ridge(centred, column[trusted] - offset)
            slopes[:, landmark] = fitted
            intercepts[landmark] -= mean @ fitted
    return correction


def _robust_mean(residuals: np.ndarray) -> tuple[complex, np.ndarray]:
    """Tukey's biweight, started at the median, and each residual's weight. Wrong labels get none."""
    centre = complex(np.median(residuals.real), np.median(residuals.imag))
    for _ in range(5):
        distances = np.abs(residuals - centre)
        cutoff = max(0.15, 3 * float(np.median(distances)))
        weights = np.clip(1 - (distances / cutoff) ** 2, 0, None) ** 2
        centre = complex(np.average(residuals, weights=weights))
    return centre, weights


def _shrunk(offset: complex, residuals: np.ndarray, weights: np.ndarray) -> complex:
    """`offset`, the weighted mean of `residuals`, shrunk towards zero as far as it could be chance."""
    count = weights.sum()
    scatter = weights @ np.abs(residuals - offset) ** 2
    variance = (scatter + _PRIOR_FACES * _TYPICAL_RESIDUAL**2) / (count + _PRIOR_FACES - 1)
    # An offset counts only beyond a few squared standard errors: more of them for few faces, as in a t-test.
    threshold = (2.5 + 20 / (count + 1)) * variance / count
    shrinkage = threshold / max(abs(offset) ** 2, threshold)
    return offset * (1 - shrinkage**2)


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Ridge regression's slopes, under the penalty with the least leave-one-out error; zero if none clearly helps."""
    count = len(targets)
    kernel = inputs @ inputs.T
    variance = max(float(kernel.trace()) / count, 1e-6)
    # The large constant stands for the intercept. Without it, centred inputs give away the face that was left out.
    values, vectors = np.linalg.eigh(kernel + 100 * variance)
    error_without_slopes = np.abs(targets - targets.mean()).mean() * count / (count - 1)
    best_error = error_without_slopes * (1 - _LEAST_GAIN)
    best_duals = np.zeros_like(targets)
    for penalty in _PENALTIES:
        scaled = vectors / (values + penalty * variance)
        duals = scaled @ (vectors.T @ targets)
        inverse_diagonal = (scaled * vectors).sum(axis=1)
        error = np.abs(duals / inverse_diagonal).mean()
        if error < best_error:
            best_error = error
            best_duals = duals
    return best_duals @ inputs
