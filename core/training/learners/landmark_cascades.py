"""The windows that the landmark cascades learn from."""

import numpy as np

from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.shapes import fit_pose
from faceloupe.core.detection.cascade.bootstrap import NegativeSource
from faceloupe.core.detection.cascade.locate import CASCADE_OF, MIRRORED, REACH, SIDE, UNIT
from faceloupe.core.media.pyramid import sample_patches
from faceloupe.core.training.data.augmentation import AugmentedFace, augment
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.data.loading import read_portraits

NEGATIVE_DISTANCE = 0.1  # face sizes; windows further than this from the landmark are negatives
_REGION_REACH = REACH + 5  # pixels, so that negatives cover a search region that is itself off centre
_CUTS = 3  # of each landmark in each view
_offsets = np.arange(-_REGION_REACH, _REGION_REACH + 1)
_FAR = np.hypot(_offsets, _offsets[:, None]) > NEGATIVE_DISTANCE * UNIT


def cut_regions(view: AugmentedFace, landmark: int, cuts: int, random: np.random.Generator) -> np.ndarray:
    """Patches centred on `landmark` and on its mirror partner, where known, each turned and scaled a little."""
    members = np.repeat(np.flatnonzero((np.array(CASCADE_OF) == CASCADE_OF[landmark]) & view.known), cuts)
    steps = fit_pose(view.shape)[1] / UNIT * np.exp(random.normal(0, (0.07, 0.1), (len(members), 2)) @ (1, 1j))
    centres = view.shape[members] + steps * (random.uniform(-0.5, 0.5, (len(members), 2)) @ (1, 1j))
    return sample_patches(view.pyramid, centres, steps, SIDE + 2 * _REGION_REACH, mirrored=MIRRORED[members])


def landmark_regions(
    portraits: list[FaceCrop], landmark: int, count: int, random: np.random.Generator, progress: Reporter = no_progress
) -> np.ndarray:
    """`count` patches: each holds a positive in its middle, and negatives around that."""
    members = np.array(CASCADE_OF) == CASCADE_OF[landmark]
    showing = [portrait for portrait in portraits if portrait.known[members].any()]
    regions = np.empty((count, SIDE + 2 * _REGION_REACH, SIDE + 2 * _REGION_REACH), np.uint8)
    filled = 0
    for view in augment(showing, count, random, progress, hardship=0.5):
        cut = cut_regions(view, landmark, _CUTS, random)[: count - filled]
        regions[filled : filled + len(cut)] = cut
        filled += len(cut)
        if filled == count:
            break
    return regions


def positives_in(regions: np.ndarray) -> np.ndarray:
    """The middle window of each region."""
    return regions[:, _REGION_REACH:-_REGION_REACH, _REGION_REACH:-_REGION_REACH].copy()


def negatives_in(regions: np.ndarray) -> NegativeSource:
    """A source of the windows that are too far from the middle."""
    return lambda random: (regions[random.integers(len(regions), size=128)], np.broadcast_to(_FAR, (128, *_FAR.shape)))


def example_windows(labels: LabelSet, landmark: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` positives and as many negatives, uint8 (count, SIDE, SIDE), to show; none if no face has `landmark`."""
    showing = [
        image
        for image in labels.images
        if any(face.confirmed and np.isfinite(face.visible_points[landmark]).all() for face in image.faces)
    ]
    portraits = read_portraits(LabelSet(labels.root, tuple(showing[:count])))[0]
    random = np.random.default_rng(0)
    if not any(portrait.known[landmark] for portrait in portraits):
        return np.empty((0, SIDE, SIDE), np.uint8), np.empty((0, SIDE, SIDE), np.uint8)
    regions = random.permutation(landmark_regions(portraits, landmark, 2 * _CUTS * count, random))[:count]
    corners = random.choice(np.argwhere(_FAR), count)
    negatives = [region[y : y + SIDE, x : x + SIDE] for region, (y, x) in zip(regions, corners, strict=True)]
    return positives_in(regions), np.array(negatives)
