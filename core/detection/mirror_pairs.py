"""How the five points share the parts of a model.

A mirror pair has one cascade and one fine regressor. They are trained for the pair's first landmark, and find the
second in a mirror image.
"""

import numpy as np

from faceloupe.core.data.scheme import FIVE_POINTS

_FIRST_OF_PAIR = [min(landmark, partner) for landmark, partner in enumerate(FIVE_POINTS.mirror)]

# The landmarks that have parts of their own: the first of each pair, and those on the midline.
UNMIRRORED = sorted(set(_FIRST_OF_PAIR))
# For each landmark, the index of its parts, and whether they see it in a mirror.
PART_OF = [UNMIRRORED.index(first) for first in _FIRST_OF_PAIR]
MIRRORED = np.array([first != landmark for landmark, first in enumerate(_FIRST_OF_PAIR)])


def pair_mask(landmark: int) -> np.ndarray:
    """A bool for each of the five points, true for `landmark` and its mirror partner."""
    return np.array(PART_OF) == PART_OF[landmark]
