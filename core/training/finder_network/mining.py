"""Hard-example mining: what the proposal network proposes on the training photos, right or wrong."""

import cmath
import math
from collections.abc import Sequence
from random import Random

import numpy as np

from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.proposals import Proposer, scan_levels
from faceloupe.core.training.finder_network.photos import Photo
from faceloupe.core.training.finder_network.sources import Source
from faceloupe.core.training.finder_network.views import View, log_uniform

NO_FACE = -1
# A proposal, in its photo's coordinates. Its axis has the box's size as length and its roll as angle.
MINED = np.dtype([("photo", int), ("face", int), ("centre", complex), ("axis", complex), ("logit", float)])
# Both are below the finder's own, because the network has seen these photos. Large false proposals are scarce.
_SMALL_THRESHOLD, _LARGE_THRESHOLD, _LARGE_SIZE = -1.1, -1.7, 24
_VIEWS = {Source.WIDER: 5, Source.BACKGROUND: 16}
_FALSE_OVERLAP, _TRUE_OVERLAP = 0.25, 0.45


def mine(photos: Sequence[Photo], proposer: Proposer, seed: int) -> np.ndarray:
    """Return the proposals, as `MINED` records, on several views of each fully labelled photo."""
    random = Random(seed)
    found = []
    for index, photo in enumerate(photos):
        for number in range(_VIEWS.get(photo.source, 0)):
            turn = random.uniform(-0.3, 0.3) + (0 if number % 2 else random.randint(1, 3) * math.pi / 2)
            scale = log_uniform(random, 0.3, 1.3 if photo.source is Source.BACKGROUND else 0.7)
            gain = cmath.rect(scale, turn) if number else 1 + 0j
            found.append(_mine_view(photo, index, gain, proposer))
    return np.concatenate(found)


def _mine_view(photo: Photo, index: int, gain: complex, proposer: Proposer) -> np.ndarray:
    rows, columns = photo.levels[0].shape[:2]
    width = round(abs(gain.real) * columns + abs(gain.imag) * rows)
    height = round(abs(gain.imag) * columns + abs(gain.real) * rows)
    view = View(complex(columns - 1, rows - 1) / 2, complex(width - 1, height - 1) / 2, gain, mirrored=False)
    pyramid = ImagePyramid(view.render(photo, width, height))
    proposals = proposer.propose(pyramid, scan_levels(pyramid, 0), threshold=_LARGE_THRESHOLD)
    centres = (proposals.boxes[:, :2] + proposals.boxes[:, 2:]) @ [0.5, 0.5j]
    extents = proposals.boxes[:, 2:] - proposals.boxes[:, :2]
    overlaps = _overlaps(centres, extents, view.move(photo.centres), view.extents(photo.extents))
    best = overlaps.max(axis=1, initial=0)
    mined = np.empty(len(centres), MINED)
    mined["photo"] = index
    mined["face"] = np.where(best >= _TRUE_OVERLAP, overlaps.argmax(axis=1), NO_FACE) if overlaps.size else NO_FACE
    mined["centre"] = (centres - view.target) / gain + view.origin
    mined["axis"] = np.sqrt(extents.prod(axis=1)) * np.exp(1j * proposals.rolls) / gain
    mined["logit"] = proposals.logits
    likely = (mined["logit"] >= _SMALL_THRESHOLD) | (np.abs(mined["axis"]) >= _LARGE_SIZE)
    return mined[likely & ((best < _FALSE_OVERLAP) | (best >= _TRUE_OVERLAP))]


def _overlaps(centres: np.ndarray, extents: np.ndarray, others: np.ndarray, other_extents: np.ndarray) -> np.ndarray:
    """Return the intersection over union of each box with each other box."""
    offsets = centres[:, None] - others
    gaps = np.abs(np.stack([offsets.real, offsets.imag], axis=-1))
    sides = np.minimum((extents[:, None] + other_extents) / 2 - gaps, np.minimum(extents[:, None], other_extents))
    shared = sides.clip(0).prod(axis=-1)
    return shared / (extents.prod(axis=1)[:, None] + other_extents.prod(axis=1) - shared)
