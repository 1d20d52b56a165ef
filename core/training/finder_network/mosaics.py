"""Training batches for the proposal network: mosaics packed with faces, and what each cell should answer."""

import cmath
import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.detection.network_finder.proposals import STRIDE
from faceloupe.core.training.finder_network.augmentation import cover_face, degrade, relight
from faceloupe.core.training.finder_network.photos import Photo
from faceloupe.core.training.finder_network.sources import Source
from faceloupe.core.training.finder_network.views import FaceSampler, View, log_uniform

SIDE = 256
# The channels of a cell's target. The box is the centre's offset in cells, then the logarithm of its extent in cells.
IS_FACE, SCORE_WEIGHT, BOX_WEIGHT, ROLL_WEIGHT, BOX, ROLL, CHANNELS = 0, 1, 2, 3, 4, 8, 10
_SMALLEST, _LARGEST = 6.5, 84.0  # face sizes; a larger face is found on a coarser pyramid level
_SHARES = {Source.WIDER: 0.79, Source.CUHK: 0.05, Source.IBUG: 0.05, Source.FAIRFACE: 0.11}


class Mosaics(NamedTuple):
    """A batch of mosaics."""

    images: np.ndarray  # (mosaics, SIDE, SIDE, 3) uint8
    targets: np.ndarray  # (mosaics, cells, cells, CHANNELS)


class MosaicMaker:
    """Draws mosaics. Most of a photo is background, so tiles cut around faces teach far more for the same work."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self._faces = FaceSampler(photos, _SHARES, smallest=_SMALLEST, hard_weight=2.5)
        self._scenes = [photo for photo in photos if photo.source is Source.WIDER]
        self._backgrounds = [photo for photo in photos if photo.source is Source.BACKGROUND]

    def batch(self, count: int, random: Random) -> Mosaics:
        """Return `count` mosaics."""
        images = np.empty((count, SIDE, SIDE, 3), np.uint8)
        targets = np.zeros((count, SIDE // STRIDE, SIDE // STRIDE, CHANNELS), np.float32)
        for image, target in zip(images, targets, strict=True):
            for left, top, width, height in _tiles(0, 0, SIDE, SIDE, random):
                cells = target[top // STRIDE : (top + height) // STRIDE, left // STRIDE : (left + width) // STRIDE]
                image[top : top + height, left : left + width] = self._tile(width, height, cells, random)
            image[:] = degrade(image, random)
        return Mosaics(images, targets)

    def _tile(self, width: int, height: int, cells: np.ndarray, random: Random) -> np.ndarray:
        """Return one tile's pixels, and write its targets into `cells`."""
        if random.random() < 0.17:
            photo, view = self._anywhere(width, height, random)
            image = view.render(photo, width, height)
        else:
            photo, face = self._faces.draw(random)
            view, size = _around_face(photo, face, width, height, random)
            image = view.render(photo, width, height)
            if size >= 14 and random.random() < 0.25 and not cmath.isnan(photo.points[face, 0]):
                texture = random.choice(self._backgrounds).levels[0]
                cover_face(image, view.landmarks(photo.points[face]), size, texture, random)
        cells[..., SCORE_WEIGHT] = photo.source.fully_labelled
        rough = photo.source is Source.FAIRFACE
        faces = view.move(photo.centres), view.extents(photo.extents), view.rolls(photo.rolls)
        _assign(cells, *faces, np.isfinite(photo.points[:, 0]) | rough, 0.3 if rough else 1.0)
        return relight(image, random)

    def _anywhere(self, width: int, height: int, random: Random) -> tuple[Photo, View]:
        photo = random.choice(self._backgrounds if random.random() < 0.25 else self._scenes)
        rows, columns = photo.levels[0].shape[:2]
        origin = complex(random.uniform(0.05, 0.95) * columns, random.uniform(0.05, 0.95) * rows)
        gain = cmath.rect(log_uniform(random, 0.2, 1.4), _random_turn(random, 0.1))
        return photo, View(origin, complex(width, height) / 2, gain, random.random() < 0.5)


def _tiles(left: int, top: int, width: int, height: int, random: Random) -> Iterator[tuple[int, int, int, int]]:
    """Cut a rectangle into tiles at random, so that a cell's place says nothing about where faces are."""
    longer = max(width, height)
    if longer <= random.uniform(96, 170):
        yield left, top, width, height
        return
    cut = STRIDE * random.randint(6, longer // STRIDE - 6)
    if width == longer:
        yield from _tiles(left, top, cut, height, random)
        yield from _tiles(left + cut, top, width - cut, height, random)
    else:
        yield from _tiles(left, top, width, cut, random)
        yield from _tiles(left, top + cut, width, height - cut, random)


def _random_turn(random: Random, share: float) -> float:
    """Return an angle that is near 0, except for a `share` that are quarter turns or anything at all."""
    kind = random.random() / share
    if kind < 0.45:
        return random.uniform(-math.pi, math.pi)
    quarters = random.choice((1, 1, 2, 3, 3)) if kind < 1 else 0
    return quarters * math.pi / 2 + (random.gauss(0, 0.2) if random.random() < 0.5 else 0)


def _around_face(photo: Photo, face: int, width: int, height: int, random: Random) -> tuple[View, float]:
    """Return a view that shows the face somewhere in the tile, and the face's size in it."""
    own_size = math.sqrt(photo.extents[face, 0] * photo.extents[face, 1])
    largest = min(1.5 * own_size, 0.9 * min(width, height), _LARGEST - 4)
    # A portrait has little around its face, so a small one would leave the tile empty.
    smallest = max(8.0, min(0.45 * own_size, 13.0)) if photo.source is Source.WIDER else 0.5 * largest
    size = log_uniform(random, smallest, largest)
    gain = cmath.rect(size / own_size, _random_turn(random, 0.24 if size >= 18 else 0.06))
    margin = 0.0 if size >= 18 and random.random() < 0.2 else 0.45 * size + 2
    target = complex(random.uniform(margin, width - margin), random.uniform(margin, height - margin))
    return View(photo.centres[face], target, gain, random.random() < 0.5), size


@compiled
def _assign(
    cells: np.ndarray, centres: np.ndarray, extents: np.ndarray, rolls: np.ndarray, sure_roll: np.ndarray, trust: float
) -> None:
    """Give each cell near the middle of a face that face as its target. A ring around those learns only the box."""
    rows, columns = cells.shape[:2]
    nearest = np.full((rows, columns), np.inf)
    for face in range(len(centres)):
        x, y = (centres[face].real + 0.5) / STRIDE, (centres[face].imag + 0.5) / STRIDE
        width, height = extents[face, 0] / STRIDE, extents[face, 1] / STRIDE
        left, right = max(x - width / 2, 0), min(x + width / 2, columns)
        top, bottom = max(y - height / 2, 0), min(y + height / 2, rows)
        if right <= left or bottom <= top:
            continue
        size = math.sqrt(width * height)
        in_view = (right - left) * (bottom - top) / (width * height)
        learnt = _SMALLEST <= size * STRIDE <= _LARGEST and in_view >= 0.4
        radius = max(0.72, 0.2 * size)
        weight = 0.72 / radius
        for row in range(max(int(top) - 1, 0), min(int(bottom) + 2, rows)):
            for column in range(max(int(left) - 1, 0), min(int(right) + 2, columns)):
                distance = math.hypot(column + 0.5 - (left + right) / 2, row + 0.5 - (top + bottom) / 2) / radius
                cell = cells[row, column]
                if distance > 1.5:
                    if distance < 3 and nearest[row, column] == np.inf:
                        cell[SCORE_WEIGHT] = 1
                    continue
                rank = distance if learnt else distance + 1
                if rank >= nearest[row, column]:
                    continue
                nearest[row, column] = rank
                cell[:] = 0
                if learnt:
                    central = distance <= 1
                    cell[IS_FACE] = central
                    cell[SCORE_WEIGHT] = weight * central
                    cell[BOX_WEIGHT] = weight * trust * (1 if central else 0.25)
                    cell[ROLL_WEIGHT] = weight * (1 if central else 0.25) * (1 if sure_roll[face] else 0.3)
                    cell[BOX], cell[BOX + 1] = x - column - 0.5, y - row - 0.5
                    cell[BOX + 2], cell[BOX + 3] = math.log(width), math.log(height)
                    cell[ROLL], cell[ROLL + 1] = rolls[face].real, rolls[face].imag
