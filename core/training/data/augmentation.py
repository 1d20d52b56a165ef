"""Data augmentation: endless random variations of the training faces."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose, to_complex, to_points
from faceloupe.core.media.pyramid import Pyramid, build_pyramid
from faceloupe.core.training.data import effects
from faceloupe.core.training.data.face_crops import FaceCrop

_LEAST_CONTRAST = 3  # grey levels

# The chance of each effect. Their order is that of the random draws, which a seed's model depends on.
_MILD_EFFECTS = {"mirror": 0.5, "shrink": 0.15, "defocus": 0.15, "closed eyes": 0.06, "glints": 0.1}
_OCCLUDING_EFFECTS = {"occluder": 0.12, "mask": 0.04, "backlight": 0.13, "tight crop": 0.18, "motion blur": 0.05}


@dataclass(frozen=True, eq=False)
class AugmentedFace:
    """A face crop as some other camera and light would show it."""

    pyramid: Pyramid
    shape: np.ndarray  # complex (landmarks,)
    known: np.ndarray  # bool (landmarks,)


def augment(
    crops: list[FaceCrop],
    count: int,
    *,
    random: np.random.Generator,
    progress: Reporter = no_progress,
    occlusion_strength: float = 1.0,
) -> Iterator[AugmentedFace]:
    """Make `count` augmented faces, going through the crops in shuffled rounds.

    `occlusion_strength` scales how often part of a face is hidden. More helps to find faces, at a cost in precision.
    """
    rounds = -(-count // len(crops))
    order = np.concatenate([random.permutation(len(crops)) for _ in range(rounds)])
    for done, index in enumerate(order[:count]):
        if done % 100 == 0:
            progress(Progress("Varying the faces", done / count))
        face = _augment_one(crops[index], random, occlusion_strength)
        if not _has_contrast(face):
            # Several effects at once can wipe a face out, and a blank oval must not be learnt as one.
            face = _augment_one(crops[index], random, occlusion_strength)
        yield face


def _has_contrast(face: AugmentedFace) -> bool:
    half_size = face.pyramid[1]
    points = to_points(face.shape).clip(0) / 2
    left, top = points.min(axis=0).astype(int)
    right, bottom = points.max(axis=0).astype(int) + 1
    middle = half_size[top:bottom, left:right]
    if not middle.size:
        return False
    _, deviation = cv2.meanStdDev(middle)
    return deviation.item() >= _LEAST_CONTRAST


def _augment_one(crop: FaceCrop, random: np.random.Generator, occlusion_strength: float) -> AugmentedFace:
    chosen = _choose(_MILD_EFFECTS, random, strength=1.0)
    chosen |= _choose(_OCCLUDING_EFFECTS, random, strength=occlusion_strength)
    size = abs(fit_pose(crop.shape)[1].item())
    zoom = min(1.0, random.uniform(18, 32) / size) if "shrink" in chosen else random.uniform(0.8, 1.15)
    warped = _warp(crop, random, size=size, zoom=zoom, mirrored="mirror" in chosen, defocused="defocus" in chosen)
    pixels = warped.pixels
    shape = warped.shape
    if "closed eyes" in chosen:
        effects.close_eyes(pixels, shape, random)
    if "occluder" in chosen:
        effects.add_occluder(pixels, random)
    if "mask" in chosen:
        effects.cover_mouth(pixels, shape, random)
    if "motion blur" in chosen:
        effects.add_motion_blur(pixels, 0.05 * size * zoom, random)
    if "backlight" in chosen:
        effects.backlight(pixels, shape, random)
    if "glints" in chosen:
        effects.add_glints(pixels, shape, random)
    effects.relight(pixels, random, occlusion_strength=occlusion_strength)
    if "tight crop" in chosen:
        pixels, shape = effects.crop_tightly(pixels, shape, random)
    return AugmentedFace(build_pyramid(pixels), shape, warped.known)


def _choose(chances: dict[str, float], random: np.random.Generator, *, strength: float) -> set[str]:
    """The effects that come up, when each one's chance is scaled by `strength`."""
    draws = random.random(len(chances)) / strength
    return {effect for effect, draw in zip(chances, draws.tolist(), strict=True) if draw < chances[effect]}


def _warp(
    crop: FaceCrop,
    random: np.random.Generator,
    *,
    size: float,
    zoom: float,
    mirrored: bool,
    defocused: bool,
) -> FaceCrop:
    """A copy of `crop`, whose face has this `size`, zoomed and a little turned and sheared."""
    old_side = len(crop.pixels)
    side = max(16, round(old_side * zoom * 0.9))
    transform = geometry.similarity(scale=zoom, angle=random.normal(0, 0.15))
    flip = np.diag([-1 if mirrored else 1, 1])
    linear = transform[:, :2] @ (flip + random.normal(0, 0.04, (2, 2)))
    transform[:, :2] = linear
    transform[:, 2] = side / 2 - linear.sum(axis=1) * old_side / 2

    source = crop.pixels
    if defocused or zoom < 0.7:
        against_aliasing = 0.4 / zoom
        defocus = defocused * random.uniform(0.01, 0.04) * size
        source = cv2.GaussianBlur(source, (0, 0), max(against_aliasing, defocus))
    pixels = cv2.warpAffine(source, transform, (side, side), borderMode=cv2.BORDER_REPLICATE)
    shape = to_complex(geometry.apply(transform, to_points(crop.shape)))
    if mirrored:
        return FaceCrop(pixels, shape[FIVE_POINTS.mirror], crop.known[FIVE_POINTS.mirror])
    return FaceCrop(pixels, shape, crop.known)
