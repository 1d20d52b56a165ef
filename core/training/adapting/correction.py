"""Learning where a user puts each point, from how their labels differ from the model's answers."""

import numpy as np

_TYPICAL_MISS = 0.04  # face sizes: the scatter that is assumed until the faces show their own
_PRIOR_FACES = 4
_PENALTIES = (10.0, 3.0, 1.0, 0.3, 0.1)  # for ridge regression, relative to a descriptor's variance
_LEAST_GAIN = 0.03
_FEWEST_FOR_RIDGE = 15
_MOST_FOR_RIDGE = 1000  # The offset uses every face; capping the regression keeps the cost linear.


def fit_correction(descriptors: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """`Refiner.correction` for faces with these `descriptors`, (n, length), and complex `misses`, (n, landmarks).

    A miss runs from the model's point to the label, in the face's frame, and is NaN where the label is not visible.
    What the faces do not show clearly is left at zero.
    """
    correction = np.zeros((descriptors.shape[1] + 1, misses.shape[1]), np.complex64)
    for landmark, column in enumerate(misses.T):
        known = np.flatnonzero(np.isfinite(column))
        if not len(known):
            continue
        offset, weights = _robust_mean(column[known])
        count, scatter = weights.sum(), weights @ np.abs(column[known] - offset) ** 2
        variance = (scatter + _PRIOR_FACES * _TYPICAL_MISS**2) / (count + _PRIOR_FACES - 1)
        # An offset counts only beyond a few squared standard errors: more of them for few faces, as in a t-test.
        doubt = (2.5 + 20 / (count + 1)) * variance / count
        correction[-1, landmark] = offset * (1 - (doubt / max(abs(offset) ** 2, doubt)) ** 2)
        trusted = known[weights > 0.2]
        if len(trusted) >= _FEWEST_FOR_RIDGE:
            trusted = trusted[:: -(-len(trusted) // _MOST_FOR_RIDGE)]
            mean = descriptors[trusted].mean(axis=0)
            slopes = _ridge((descriptors[trusted] - mean).astype(float), column[trusted] - offset)
            correction[:-1, landmark] = slopes
            correction[-1, landmark] -= mean @ slopes
    return correction


def _robust_mean(misses: np.ndarray) -> tuple[complex, np.ndarray]:
    """Tukey's biweight, started at the median, and each miss's weight. Wrong labels get none."""
    centre = complex(np.median(misses.real), np.median(misses.imag))
    for _ in range(5):
        distances = np.abs(misses - centre)
        weights = np.clip(1 - (distances / max(0.15, 3 * float(np.median(distances)))) ** 2, 0, None) ** 2
        centre = complex(np.average(misses, weights=weights))
    return centre, weights


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Slopes under the penalty that best predicts faces left out one at a time; zero if none clearly helps."""
    kernel = inputs @ inputs.T
    variance = max(float(kernel.trace()) / len(kernel), 1e-6)
    # The large constant stands for the intercept. Without it, centred inputs give away the face that was left out.
    values, vectors = np.linalg.eigh(kernel + 100 * variance)
    best = np.abs(targets - targets.mean()).mean() * len(targets) / (len(targets) - 1) * (1 - _LEAST_GAIN)
    duals = np.zeros_like(targets)
    for penalty in _PENALTIES:
        scaled = vectors / (values + penalty * variance)
        tried = scaled @ (vectors.T @ targets)
        left_out = np.abs(tried / (scaled * vectors).sum(axis=1)).mean()
        if left_out < best:
            best, duals = left_out, tried
    return duals @ inputs
