"""Training examples for the 68-point network: stored crops of faces, and augmented batches of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.detection.dense.frame import SIDE, SPAN, crop_frame
from faceloupe.core.media.pyramid import Pyramid, sample_patches

STORED_SIDE = 208  # pixels
STORED_SPAN = 4.6  # face sizes
_STORED_STEP = STORED_SPAN / STORED_SIDE
_STORED_MIDDLE = (STORED_SIDE - 1) * (0.5 + 0.5j)

_AXIS = (np.arange(SIDE) - (SIDE - 1) / 2) * (SPAN / SIDE)
_GRID = (_AXIS + 1j * _AXIS[:, None]).ravel()
# Warps and shadows are sums of Gaussian bumps. The first two stand for the depth of the face and of the nose.
_BUMPS = np.array([-0.1j, -0.15j, *(x + 1j * y for x in (-1.2, -0.4, 0.4, 1.2) for y in (-1.2, -0.4, 0.4, 1.2))])
_BUMP_WIDTHS = np.array([0.8, 0.25] + [0.45] * 16)


@dataclass(frozen=True, eq=False)
class Crops:
    """Upright faces, each cut out with a margin around its `crop_frame`."""

    pixels: np.ndarray  # uint8 (n, STORED_SIDE, STORED_SIDE)
    shapes: np.ndarray  # complex (n, points), in face sizes from the middle; NaN where there is no label


def cut_crop(pyramid: Pyramid, five: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row of `Crops`, for the face with these complex five points and this shape."""
    centre, axis = crop_frame(five)
    return sample_patches(pyramid, centre, axis * _STORED_STEP, STORED_SIDE)[0], (shape - centre) / axis


def in_pixels(local: np.ndarray) -> np.ndarray:
    """Complex places in a stored crop, from face sizes to its pixels."""
    return local / _STORED_STEP + _STORED_MIDDLE


def in_face_sizes(places: np.ndarray) -> np.ndarray:
    """The inverse of `in_pixels`."""
    return (places - _STORED_MIDDLE) * _STORED_STEP


def _basis(places: np.ndarray) -> np.ndarray:
    """The value of each bump at complex `places`, then their x, their y and a one."""
    bumps = np.exp(-0.5 * (np.abs(places[..., None] - _BUMPS) / _BUMP_WIDTHS) ** 2)
    return np.concatenate([bumps, np.stack([places.real, places.imag, np.ones(places.shape)], axis=-1)], axis=-1)


_GRID_BASIS = np.ascontiguousarray(_basis(_GRID).T, np.float32)


def augment(
    pixels: list[np.ndarray], shapes: np.ndarray, mirrored: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Network inputs, float32 (n, SIDE, SIDE), and their shapes, from rows of `Crops` whose points keep their names."""
    count = len(pixels)

    def scatter(*size: int) -> np.ndarray:
        return random.normal(size=size) + 1j * random.normal(size=size)

    # Most starts are about as wrong as the finder's, and a few are as wrong as the last frame of a fast movement.
    spread = random.choice([1.0, 2.5], count, p=[0.85, 0.15])
    turn = np.exp(spread * (0.055 * random.normal(size=count) + 0.07j * random.normal(size=count)))
    stretch = 0.035 * scatter(count)
    shift = 0.05 * spread * scatter(count)
    right, down = turn * (1 + stretch), 1j * turn * (1 - stretch)
    bumps = 0.028 * scatter(count, len(_BUMPS)) * random.uniform(0, 1.4, (count, 1))
    head_turn = 0.11 * random.normal(size=count) + 0.07j * random.normal(size=count)
    bumps[:, 0], bumps[:, 1] = head_turn, 0.3 * head_turn + 0.01 * scatter(count)
    warps = np.column_stack([bumps, right, down, shift - 0.6 * head_turn])
    warps[mirrored] = -warps[mirrored].conj()

    maps = np.stack([warps.real, warps.imag], axis=1) / _STORED_STEP
    maps[..., -1] += (STORED_SIDE - 1) / 2
    maps = (maps.reshape(2 * count, -1).astype(np.float32) @ _GRID_BASIS).reshape(count, 2, SIDE, SIDE)
    images = np.empty((count, SIDE, SIDE), np.float32)
    for index, stored in enumerate(pixels):
        image = cv2.remap(stored, maps[index, 0], maps[index, 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        images[index] = _degrade(image, pixels[random.integers(count)], random)
    shadows = random.normal(size=(count, len(_GRID_BASIS))) * random.uniform(0, 0.25, (count, 1))
    shadows[:, -3:-1] *= 0.6
    shadows[:, -1] = 1
    images *= np.maximum(shadows.astype(np.float32) @ _GRID_BASIS, 0.15).reshape(images.shape)
    return images, _unwarp(shapes, warps)


def _unwarp(shapes: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """The places that `warps` carry onto `shapes`, by fixed-point iteration."""
    right, down = warps[:, [-3]], warps[:, [-2]]
    area = (right.conj() * down).imag
    targets, places = np.nan_to_num(shapes), np.zeros_like(shapes)
    for _ in range(7):
        miss = targets - (_basis(places) @ warps[..., None])[..., 0]
        places += ((miss.conj() * down).imag + 1j * (right.conj() * miss).imag) / area
    return np.where(np.isfinite(shapes), places, np.nan)


_NOISE = np.random.default_rng(0).normal(size=(4 * SIDE, 4 * SIDE)).astype(np.float32)


def _degrade(image: np.ndarray, other: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """`image` as a worse camera might show it, perhaps partly covered by a piece of `other`."""
    covered, small, noisy = random.random(3) < (0.3, 0.25, 0.3)
    if covered:
        mask = np.zeros_like(image)
        centre, sides = random.uniform(8, SIDE - 8, 2).tolist(), random.uniform(10, 60, 2).tolist()
        cv2.ellipse(mask, (centre, sides, random.uniform(0, 180)), 1, -1)
        top, left = random.integers(STORED_SIDE - SIDE, size=2)
        cover = other[top : top + SIDE, left : left + SIDE].T
        cv2.copyTo(cv2.convertScaleAbs(cover, alpha=random.random(), beta=random.uniform(0, 100)), mask, image)
    if small:
        side = int(SIDE * random.uniform(0.45, 0.9) ** 2)
        blurred = cv2.GaussianBlur(image, (0, 0), 0.35 * SIDE / side)
        image = cv2.resize(cv2.resize(blurred, (side, side)), (SIDE, SIDE))
    tones = 255 * np.linspace(0, 1, 256, dtype=np.float32) ** float(np.exp(0.35 * random.normal()))
    toned: np.ndarray = cv2.LUT(image, tones)
    if noisy:
        top, left = random.integers(3 * SIDE, size=2)
        toned += random.uniform(0, 7) * _NOISE[top : top + SIDE, left : left + SIDE]
    return toned
