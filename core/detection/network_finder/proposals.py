"""The first gate: a fully convolutional network scans the pyramid and proposes boxes with their roll."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.result import KEPT, Proposals, ScoreMap
from faceloupe.core.detection.network_finder.runtime import open_network, to_patches
from faceloupe.core.detection.network_finder.suppression import suppress

PATCH = 4
STRIDE = 8
# The network's seven outputs share one 8-bit scale. These gains spread each over it: logit, box (4), roll (2).
OUTPUT_GAINS = np.array([16, 40, 40, 40, 40, 80, 80], np.float32)
OUTPUT_ZERO = 128
OUTPUT_CHANNELS = 16  # the rest are padding, since onnxruntime's fast kernel needs a multiple of 16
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
        self._session = open_network(model)

    def propose(
        self, pyramid: ImagePyramid, levels: Sequence[int], *, threshold: float, keep_maps: bool = False
    ) -> Proposals:
        """Return the boxes on `levels` whose logit reaches `threshold`, after non-maximum suppression."""
        rows, maps = [], []
        for level in levels:
            outputs = self._scan(pyramid.level(level))
            smallest = 0 if level == min(levels) else _SMALLEST_COARSE
            rows.append(_decode(np.ascontiguousarray(outputs), level, float(threshold), smallest))
            if keep_maps:
                logits = (outputs[..., 0].astype(np.float32) - OUTPUT_ZERO) / OUTPUT_GAINS[0]
                maps.append(ScoreMap(STRIDE * 2**level, logits))
        cells = np.concatenate(rows)
        cells = cells[(-cells[:, 6]).argsort(kind="stable")]
        suppressors = suppress(cells[:, :4], cells[:, 6], overlap=_OVERLAP)
        _vote(cells, suppressors)
        merged = cells[suppressors == KEPT]
        rolls = np.arctan2(merged[:, 5], merged[:, 4])
        certainties = np.hypot(merged[:, 5], merged[:, 4])
        return Proposals(merged[:, :4], rolls, certainties, merged[:, 6], merged[:, 7].astype(int), tuple(maps))

    def _scan(self, image: np.ndarray) -> np.ndarray:
        """Return the network's 8-bit outputs, (rows, columns, OUTPUT_CHANNELS)."""
        height, width = image.shape[:2]
        if height * width <= _TILE**2:
            return self._run(image)
        outputs = np.empty((-(-height // STRIDE), -(-width // STRIDE), OUTPUT_CHANNELS), np.uint8)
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


@compiled
def _decode(outputs: np.ndarray, level: int, threshold: float, smallest: float) -> np.ndarray:
    """Return a row for each cell that reaches `threshold`: box (4), the roll's cosine and sine, logit and level."""
    least = math.ceil(OUTPUT_ZERO + threshold * OUTPUT_GAINS[0])
    side = STRIDE * 2**level
    decoded = np.empty((outputs.shape[0] * outputs.shape[1], 8))
    values = np.empty(len(OUTPUT_GAINS))
    count = 0
    for row in range(outputs.shape[0]):
        for column in range(outputs.shape[1]):
            if outputs[row, column, 0] < least:
                continue
            for index in range(len(values)):
                values[index] = (float(outputs[row, column, index]) - OUTPUT_ZERO) / OUTPUT_GAINS[index]
            if STRIDE * math.exp((values[3] + values[4]) / 2) < smallest:
                continue
            for axis, cell in enumerate((column, row)):
                centre = (cell + 0.5 + values[1 + axis]) * side - 0.5
                half = math.exp(values[3 + axis]) * side / 2
                decoded[count, axis] = centre - half
                decoded[count, axis + 2] = centre + half
                decoded[count, 4 + axis] = values[5 + axis]
            decoded[count, 6] = values[0]
            decoded[count, 7] = level
            count += 1
    return decoded[:count]


@compiled
def _vote(cells: np.ndarray, suppressors: np.ndarray) -> None:
    """Give each kept cell the box and roll of all that it suppresses, averaged by score (box voting)."""
    sums = np.zeros((len(cells), 7))
    for index in range(len(cells)):
        kept = index if suppressors[index] == KEPT else suppressors[index]
        weight = (1 + math.exp(-cells[index, 6])) ** -3
        for value in range(6):
            sums[kept, value] += weight * cells[index, value]
        sums[kept, 6] += weight
    for index in range(len(cells)):
        if suppressors[index] == KEPT:
            for value in range(6):
                cells[index, value] = sums[index, value] / sums[index, 6]
