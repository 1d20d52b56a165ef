"""The paper's eq. 1: a sub-classifier's answer from the windows that it accepted."""

import numpy as np

from faceloupe.core.base.compiled import compiled


@compiled
def vote(accepted: np.ndarray, radius: float) -> tuple[complex, int]:
    """The answer, as x + iy in the bool map `accepted`, and how many windows support it; NaN and 0 without any.

    Eq. 1 picks the accepted window that has the most accepted windows within `radius`. The answer is the mean of
    those, which breaks ties evenly and is finer than the grid.
    """
    height, width = accepted.shape
    reach = int(radius)
    answer, most = complex(np.nan, np.nan), 0
    for y in range(height):
        for x in range(width):
            if not accepted[y, x]:
                continue
            count = total_x = total_y = 0
            for near_y in range(max(0, y - reach), min(height, y + reach + 1)):
                for near_x in range(max(0, x - reach), min(width, x + reach + 1)):
                    if accepted[near_y, near_x] and (near_x - x) ** 2 + (near_y - y) ** 2 <= radius * radius:
                        count += 1
                        total_x += near_x
                        total_y += near_y
            if count > most:
                answer, most = complex(total_x / count, total_y / count), count
    return answer, most
