"""Maxima of maps, to a fraction of a pixel."""

import cv2
import numpy as np


def summit(values: np.ndarray, index: int) -> float:
    """The top of the parabola through `values[index]` and its neighbours, at most half a step from `index`."""
    if not 0 < index < len(values) - 1:
        return float(index)
    before, here, after = values[index - 1 : index + 2].tolist()
    bend = 2 * here - before - after
    return index + (min(0.5, max(-0.5, (after - before) / (2 * bend))) if bend > 0 else 0.0)


def highest_peaks(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The (x, y) of one to `count` local maxima of a float32 map, highest first, and their heights."""
    found = np.flatnonzero(values >= cv2.dilate(values, np.ones((3, 3), np.uint8)))
    found = found[np.argsort(-values.flat[found])[:count]]
    cells = (divmod(index, values.shape[1]) for index in found.tolist())
    places = [(summit(values[y], x), summit(values[:, x], y)) for y, x in cells]
    return np.array(places), values.flat[found]
