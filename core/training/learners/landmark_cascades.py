"""Training the landmark cascades, and cutting the windows that they learn from."""

from dataclasses import replace

import numpy as np

from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, NegativeSource, train_cascade
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.locate import REACH, SIDE, UNIT
from faceloupe.core.detection.mirror_pairs import MIRRORED, pair_mask
from faceloupe.core.media.pyramid import Pyramid, sample_patches
from faceloupe.core.training.data.augmentation import AugmentedFace, augment
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.data.loading import load_face_crops

_NEGATIVE_DISTANCE = 0.1  # face sizes; windows further than this from the landmark are negatives
_REGION_REACH = REACH + 5  # pixels, so that negatives cover a search region that is itself off centre
REGION_SIDE = SIDE + 2 * _REGION_REACH
_REGIONS_PER_LANDMARK = 3  # in each augmented face
_MINING_REGIONS = 128  # that the source of negatives gives at a time
_OFFSETS = np.arange(-_REGION_REACH, _REGION_REACH + 1)
_IS_NEGATIVE = np.hypot(_OFFSETS, _OFFSETS[:, None]) > _NEGATIVE_DISTANCE * UNIT  # for each window of a region


def train_landmark_cascade(
    crops: list[FaceCrop],
    landmark: int,
    *,
    positives: int,
    config: CascadeConfig,
    random: np.random.Generator,
    progress: Reporter,
) -> Cascade:
    """Train the cascade of one landmark and its mirror partner, on so many augmented `positives`."""
    regions = landmark_regions(crops, landmark, positives, random=random, progress=subrange(progress, 0, 0.2))
    return train_cascade(
        FIVE_POINTS.names[landmark],
        positives_in(regions),
        negatives_in(regions),
        config=config,
        random=random,
        progress=subrange(progress, 0.2, 1),
    )


def landmark_regions(
    crops: list[FaceCrop],
    landmark: int,
    count: int,
    *,
    random: np.random.Generator,
    progress: Reporter = no_progress,
) -> np.ndarray:
    """Cut `count` patches around `landmark` and its mirror partner. Each has a positive amid negatives."""
    pair = pair_mask(landmark)
    showing = [crop for crop in crops if crop.known[pair].any()]
    regions = np.empty((count, REGION_SIDE, REGION_SIDE), np.uint8)
    filled = 0
    for face in augment(showing, count, random=random, progress=progress, occlusion_strength=0.5):
        cut = _cut_regions(face, pair, random)[: count - filled]
        regions[filled : filled + len(cut)] = cut
        filled += len(cut)
        if filled == count:
            break
    return regions


def jittered_regions(
    pyramid: Pyramid, centres: np.ndarray, axis: np.ndarray, *, mirrored: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Patches at complex `centres` on a face with this x `axis`, each turned, scaled and shifted a little."""
    zooms_and_turns = np.exp(random.normal(0, (0.07, 0.1), (len(centres), 2)) @ (1, 1j))
    steps = axis / UNIT * zooms_and_turns
    shifts = random.uniform(-0.5, 0.5, (len(centres), 2)) @ (1, 1j)
    return sample_patches(pyramid, centres + steps * shifts, steps, REGION_SIDE, mirrored=mirrored)


def positives_in(regions: np.ndarray) -> np.ndarray:
    """The middle window of each region."""
    middle = slice(_REGION_REACH, -_REGION_REACH)
    return regions[:, middle, middle].copy()


def negatives_in(regions: np.ndarray) -> NegativeSource:
    """A source of the windows that are too far from the middle of their region."""
    is_negative = np.broadcast_to(_IS_NEGATIVE, (_MINING_REGIONS, *_IS_NEGATIVE.shape))

    def source(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return regions[random.integers(len(regions), size=_MINING_REGIONS)], is_negative

    return source


def example_windows(labels: LabelSet, landmark: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` positives and as many negatives, uint8 (count, SIDE, SIDE), to show; none if no face has `landmark`."""
    showing = tuple(image for image in labels.images if _shows(image, landmark))
    crops = load_face_crops(replace(labels, images=showing[:count]))
    if not any(crop.known[landmark] for crop in crops):
        nothing = np.empty((0, SIDE, SIDE), np.uint8)
        return nothing, nothing
    random = np.random.default_rng(0)
    # More are cut than are shown, so that those shown come from different faces.
    regions = landmark_regions(crops, landmark, 2 * _REGIONS_PER_LANDMARK * count, random=random)
    return windows_of(random.permutation(regions)[:count], random)


def windows_of(regions: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The positive window of each region, and one of its negatives."""
    corners = random.choice(np.argwhere(_IS_NEGATIVE), len(regions))
    negatives = [region[y : y + SIDE, x : x + SIDE] for region, (y, x) in zip(regions, corners, strict=True)]
    return positives_in(regions), np.array(negatives)


def _shows(image: LabelledImage, landmark: int) -> bool:
    return any(face.confirmed and np.isfinite(face.visible_points[landmark]).all() for face in image.faces)


def _cut_regions(face: AugmentedFace, pair: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Patches centred on the known landmarks of the mask `pair`."""
    landmarks = np.repeat(np.flatnonzero(pair & face.known), _REGIONS_PER_LANDMARK)
    _, axis = fit_pose(face.shape)
    return jittered_regions(face.pyramid, face.shape[landmarks], axis, mirrored=MIRRORED[landmarks], random=random)
