"""The first gate: a fully convolutional network scans the pyramid and proposes boxes with their roll."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.result import KEPT, Proposals, ScoreMap
from faceloupe.core.detection.network_finder.runtime import open_session, to_patches
from faceloupe.core.detection.network_finder.suppression import suppress

PATCH = 4
STRIDE = 8
# The network's seven outputs share one 8-bit scale. These gains spread each over it: logit, box (4), roll (2).
OUTPUT_GAINS = np.array([16, 40, 40, 40, 40, 80, 80], np.float32)
OUTPUT_ZERO = 128
_ALIGNMENT = 32  # the network's coarsest stride
_TILE, _TILE_MARGIN = 1536, 96  # tiles bound the memory that a huge image takes
_NARROWEST = 10  # the face width, in a level's pixels, down to which that level is reliable
_LARGEST = 80  # the face size up to which it is
_SMALLEST_COARSE = 13  # a smaller face on a coarse level is seen better on the level before
_OVERLAP = 0.4


def scan_levels(pyramid: ImagePyramid, min_face: float) -> list[int]:
    """Return the levels to scan, finest first, for faces from `min_face` pixels wide to those that fill the frame."""
    shorter = min(pyramid.height, pyramid.width)
    levels = [max(math.floor(math.log2(max(min_face, 1) / _NARROWEST)), 0)]
    while _LARGEST * 2 ** levels[-1] < 1.1 * shorter:
        # A level spans more than two octaves, so the costly second one can go. The rest are cheap second looks.
        levels.append(levels[-1] + (2 if len(levels) == 1 else 1))
    return levels


class Proposer:
    """The proposal network."""

    def __init__(self, model: bytes) -> None:
        self._session = open_session(model)

    def propose(
        self, pyramid: ImagePyramid, levels: Sequence[int], *, threshold: float, keep_maps: bool = False
    ) -> Proposals:
        """Return the boxes on `levels` whose logit reaches `threshold`, after non-maximum suppression."""
        rows, maps = [], []
        for level in levels:
            outputs = self._scan(pyramid.level(level))
            smallest = 0 if level == min(levels) else _SMALLEST_COARSE
            rows.append(_decode(outputs, level, threshold, smallest))
            if keep_maps:
                logits = (outputs[..., 0].astype(np.float32) - OUTPUT_ZERO) / OUTPUT_GAINS[0]
                maps.append(ScoreMap(STRIDE * 2**level, logits))
        merged = _merge(np.concatenate(rows))
        rolls = np.arctan2(merged[:, 5], merged[:, 4])
        certainties = np.hypot(merged[:, 5], merged[:, 4])
        return Proposals(merged[:, :4], rolls, certainties, merged[:, 6], merged[:, 7].astype(int), tuple(maps))

    def _scan(self, image: np.ndarray) -> np.ndarray:
        """Return the network's 8-bit outputs, (rows, columns, 7)."""
        height, width = image.shape[:2]
        if height * width <= _TILE**2:
            return self._run(image)
        outputs = np.empty((-(-height // STRIDE), -(-width // STRIDE), len(OUTPUT_GAINS)), np.uint8)
        cells = _TILE // STRIDE
        for top, left in itertools.product(range(0, height, _TILE), range(0, width, _TILE)):
            above, before = min(top, _TILE_MARGIN), min(left, _TILE_MARGIN)
            tile = image[top - above : top + _TILE + _TILE_MARGIN, left - before : left + _TILE + _TILE_MARGIN]
            inner = self._run(tile)[above // STRIDE :, before // STRIDE :]
            outputs[top // STRIDE :, left // STRIDE :][:cells, :cells] = inner[:cells, :cells]
        return outputs

    def _run(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        if height % _ALIGNMENT or width % _ALIGNMENT:
            image = cv2.copyMakeBorder(image, 0, -height % _ALIGNMENT, 0, -width % _ALIGNMENT, cv2.BORDER_CONSTANT)
        (outputs,) = self._session.run(None, {"patches": to_patches(image[None], PATCH)})
        return outputs[0, : -(-height // STRIDE), : -(-width // STRIDE)]


def _decode(outputs: np.ndarray, level: int, threshold: float, smallest: float) -> np.ndarray:
    """Return a row for each cell that reaches `threshold`: box (4), the roll's cosine and sine, logit and level."""
    passed = np.flatnonzero(outputs[..., 0].ravel() >= math.ceil(OUTPUT_ZERO + threshold * OUTPUT_GAINS[0]))
    rows, columns = np.divmod(passed, outputs.shape[1])
    values = (outputs[rows, columns].astype(float) - OUTPUT_ZERO) / OUTPUT_GAINS
    cell = STRIDE * 2**level
    centres = (np.column_stack([columns, rows]) + 0.5 + values[:, 1:3]) * cell - 0.5
    halves = np.exp(values[:, 3:5]) * cell / 2
    decoded = np.column_stack([centres - halves, centres + halves, values[:, 5:], values[:, 0], [level] * len(rows)])
    return decoded[STRIDE * np.exp((values[:, 3] + values[:, 4]) / 2) >= smallest]


def _merge(cells: np.ndarray) -> np.ndarray:
    """Keep the best of overlapping cells, with their box and roll averaged by score (box voting)."""
    suppressors = suppress(cells[:, :4], cells[:, 6], overlap=_OVERLAP)
    kept = np.flatnonzero(suppressors == KEPT)
    suppressors[kept] = kept
    weights = (1 + np.exp(-cells[:, 6:7])) ** -3
    sums = np.zeros((len(cells), 7))
    np.add.at(sums, suppressors, np.column_stack([weights * cells[:, :6], weights]))
    kept = kept[np.argsort(-cells[kept, 6], kind="stable")]
    return np.column_stack([sums[kept, :6] / sums[kept, 6:], cells[kept, 6:]])
