"""From log-odds to probabilities. It is apart from the stages, so that layers can use it without Numba."""

import numpy as np


def probability(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
