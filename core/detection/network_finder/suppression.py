"""Non-maximum suppression that records which box suppressed which."""

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.network_finder.result import KEPT


def suppress(boxes: np.ndarray, scores: np.ndarray, *, overlap: float, containment: float = 1.0) -> np.ndarray:
    """Return, for each box, the index of the better box that suppresses it, or `KEPT`.

    A box is suppressed when its intersection with a kept one exceeds `overlap` of their union, or `containment` of
    the smaller one.
    """
    order = (-scores).argsort(kind="stable")
    return _suppress(np.ascontiguousarray(boxes, np.float64), order, overlap, containment)


@compiled
def _suppress(boxes: np.ndarray, order: np.ndarray, overlap: float, containment: float) -> np.ndarray:
    suppressors = np.full(len(boxes), KEPT)
    kept = np.empty(len(boxes), np.int64)
    count = 0
    for index in order:
        left, top, right, bottom = boxes[index]
        area = (right - left) * (bottom - top)
        for other in kept[:count]:
            width = min(right, boxes[other, 2]) - max(left, boxes[other, 0])
            height = min(bottom, boxes[other, 3]) - max(top, boxes[other, 1])
            if width <= 0 or height <= 0:
                continue
            shared = width * height
            other_area = (boxes[other, 2] - boxes[other, 0]) * (boxes[other, 3] - boxes[other, 1])
            if shared > overlap * (area + other_area - shared) or shared > containment * min(area, other_area):
                suppressors[index] = other
                break
        if suppressors[index] == KEPT:
            kept[count] = index
            count += 1
    return suppressors
