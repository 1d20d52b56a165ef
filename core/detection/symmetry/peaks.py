"""Maxima of maps, to a fraction of a pixel."""

import cv2
import numpy as np


def subpixel_peak(values: np.ndarray, index: int) -> float:
    """The top of the parabola through `values[index]` and its neighbours, at most half a step from `index`."""
    if not 0 < index < len(values) - 1:
        return float(index)
    before, here, after = values[index - 1 : index + 2].tolist()
    curvature = 2 * here - before - after
    if not curvature > 0:
        return float(index)
    offset = (after - before) / (2 * curvature)
    return index + min(0.5, max(-0.5, offset))


def highest_peaks(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The (x, y) of one to `count` local maxima of a float32 map, highest first, and their heights."""
    highest_nearby = cv2.dilate(values, np.ones((3, 3), np.uint8))
    maxima = np.flatnonzero(values >= highest_nearby)
    order = np.argsort(-values.flat[maxima])
    maxima = maxima[order[:count]]
    positions = []
    for index in maxima.tolist():
        row, column = divmod(index, values.shape[1])
        x = subpixel_peak(values[row], column)
        y = subpixel_peak(values[:, column], row)
        positions.append((x, y))
    return np.array(positions), values.flat[maxima]
