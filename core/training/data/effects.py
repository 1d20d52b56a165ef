"""The random effects of data augmentation.

Each changes a square grey picture in place, except `crop_tightly`. A `shape` is the face's five points, complex.
"""

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.data.scheme import EYES, MOUTH
from faceloupe.core.data.shapes import fit_pose, to_points

_RAMP = np.linspace(0, 1, 256)
_NOISE = np.random.default_rng(0).normal(size=1 << 17).astype(np.float32)
_LONGEST_BLUR = 6  # pixels each way


def add_occluder(pixels: np.ndarray, random: np.random.Generator) -> None:
    """Put something in front of the face: a scrap of the picture's corner, or a smooth thing such as a hand."""
    side = len(pixels)
    height, width = (random.uniform(0.08, 0.3, 2) * side).astype(int) + 1
    top, left = (random.uniform(0.15, 0.68, 2) * side).astype(int)
    if random.random() < 0.5:
        scrap = pixels[:height, :width] // 2 + random.integers(128)
        pixels[top : top + height, left : left + width] = scrap
    else:
        centre = (left + width / 2, top + height / 2)
        oval = (centre, (1.2 * width, 1.2 * height), random.uniform(0, 180))
        cv2.ellipse(pixels, oval, random.uniform(20, 235), cv2.FILLED)


def cover_mouth(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Cover the mouth and chin, as a mask, a scarf, a cup or a hand would."""
    _, axis = _pose(shape)
    offset = complex(*random.normal((0, 0.15), 0.12))
    centre = shape[MOUTH].mean() + axis * offset
    width, height = abs(axis) * random.uniform((0.9, 0.6), (2.0, 1.4))
    degrees = np.angle(axis, deg=True) + random.normal(0, 20)
    oval = ((centre.real, centre.imag), (width, height), degrees)
    cloth = cv2.blur(pixels[::-1] // 3, (5, 5)) + np.uint8(random.uniform(10, 170))
    covered = cv2.ellipse(np.zeros_like(pixels), oval, 1, cv2.FILLED)
    cv2.copyTo(cloth, covered, pixels)


def add_motion_blur(pixels: np.ndarray, length: float, random: np.random.Generator) -> None:
    """Blur the picture as a moving head does, by about `length` pixels each way."""
    motion = np.rint(random.normal(0, length, 2))
    x, y = motion.clip(-_LONGEST_BLUR, _LONGEST_BLUR).astype(int).tolist()
    middle = _LONGEST_BLUR
    kernel = np.zeros((2 * middle + 1, 2 * middle + 1), np.float32)
    cv2.line(kernel, (middle - x, middle - y), (middle + x, middle + y), 1)
    kernel += cv2.flip(kernel, -1)  # A drawn line is not exactly centred.
    kernel /= kernel.sum()
    rows = slice(middle - abs(y), middle + abs(y) + 1)
    columns = slice(middle - abs(x), middle + abs(x) + 1)
    pixels[:] = cv2.filter2D(pixels, -1, kernel[rows, columns])


def backlight(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Darken the head against a bright, plain backdrop. The training photos seldom show dark skin or back light."""
    centre, axis = _pose(shape)
    centre += -0.35j * axis
    width, height = 2 * abs(axis) * random.uniform((1.0, 1.45), (1.25, 1.8))
    head = ((centre.real, centre.imag), (width, height), np.angle(axis, deg=True))
    outside = np.full(pixels.shape, 1, np.float32)
    cv2.ellipse(outside, head, 0, cv2.FILLED)
    opacity = cv2.blur(outside, (3, 3)) * np.float32(random.uniform(0.5, 1))
    curve = random.uniform(70, 170) * _RAMP ** random.uniform(1, 2)
    dark = cv2.LUT(pixels, curve.astype(np.float32))
    backdrop = np.float32(random.uniform(170, 255))
    pixels[:] = dark + opacity * (backdrop - dark)


def close_eyes(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Draw the lids together into a dark line of lashes. People seldom publish photos in which they blink."""
    axis = np.complex64(_pose(shape)[1])
    y, x = np.indices(pixels.shape, np.float32)
    positions = x + np.complex64(1j) * y
    left, right = shape[EYES].astype(np.complex64)
    nearer_eye = np.where(np.abs(positions - left) < np.abs(positions - right), left, right)
    local = (positions - nearer_eye) / axis
    opening = np.clip(1 - (local.real / 0.26) ** 2, 0, 1)  # 1 in the middle of an eye, and 0 at its corners
    below_lashes = local.imag - 0.015 * opening
    fading = np.clip(1 - np.abs(below_lashes) / 0.28, 0, 1)
    pull = np.sign(below_lashes) * opening * random.uniform(0.05, 0.085) * fading
    source = positions + pull * axis * np.complex64(1j)
    closed = cv2.remap(pixels, source.real.copy(), source.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    lashes = np.sqrt(opening) / (1 + np.square(np.square(below_lashes / 0.025)))
    pixels[:] = closed * (1 - random.uniform(0.3, 0.7) * lashes)


def add_glints(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Add reflections as in glasses: alike in the two lenses, and on or beside the eyes."""
    size = abs(_pose(shape)[1])
    grey = random.uniform(170, 255)
    shared_offset = complex(*random.normal(0, 0.1, 2))
    width, height = size * random.uniform(0.05, (0.4, 0.2))
    offsets = shared_offset + random.normal(0, 0.04, (2, 2)) @ (1, 1j)
    lit = pixels.copy()
    for centre in shape[EYES] + size * offsets:
        oval = ((centre.real, centre.imag), (width, height), random.normal(0, 30))
        cv2.ellipse(lit, oval, grey, cv2.FILLED, cv2.LINE_AA)
    opacity = random.uniform(0.3, 1)
    cv2.addWeighted(lit, opacity, pixels, 1 - opacity, 0, dst=pixels)


def crop_tightly(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The picture and shape, cropped near the landmarks on some sides, as when a face fills or leaves a picture."""
    # In face sizes: the left and top margins, then the right and bottom ones.
    is_tight = random.random((2, 2)) < 0.3
    margins = np.where(is_tight, random.uniform(-0.08, 0.6, (2, 2)), 9)
    if random.random() < 0.35:
        margins[1, 1] = random.uniform(-0.5, 0.1)  # The mouth may be out of the picture.
    before, after = margins * abs(_pose(shape)[1])
    points = to_points(shape)
    left, top = np.clip(points.min(axis=0) - before, 0, len(pixels) - 2).astype(int)
    right, bottom = np.maximum(points.max(axis=0) + after, (left + 2, top + 2)).astype(int)
    return pixels[top:bottom, left:right], shape - complex(left, top)


def relight(pixels: np.ndarray, random: np.random.Generator, *, occlusion_strength: float = 1.0) -> None:
    """Change gamma, exposure, glare, light from one side, and sensor noise.

    `occlusion_strength` scales how often overexposure or a hard shadow hides part of the picture.
    """
    gamma, exposure, glare, slope_x, slope_y, noise = random.normal(0, (0.3, 0.5, 15, 0.5, 0.3, 2.5))
    kind = random.random()
    overexposed = kind < 0.09 * occlusion_strength
    hard_shadow = kind > 1 - 0.11 * occlusion_strength
    gain = np.exp(min(abs(exposure), 0.8) if overexposed else -abs(exposure))
    curve = abs(glare) * gain + 255 * gain * _RAMP ** np.exp(gamma)
    steepness = 3.0
    if hard_shadow:
        slope_x = random.uniform(-2.5, 2.5)
        steepness = random.uniform(4, 12)
    noise_start = int(random.integers(len(_NOISE)))
    _relight(pixels, curve.astype(np.float32), slope_x, steepness, slope_y, noise * np.sqrt(gain), _NOISE, noise_start)


def _pose(shape: np.ndarray) -> tuple[complex, complex]:
    """The centre and the x axis of one shape."""
    centre, axis = fit_pose(shape)
    return centre.item(), axis.item()


@compiled
def _relight(
    pixels: np.ndarray,
    curve: np.ndarray,
    slope_x: float,
    steepness: float,
    slope_y: float,
    amount: float,
    noise: np.ndarray,
    at: int,
) -> None:
    height, width = pixels.shape
    across = np.exp(slope_x * np.tanh(np.linspace(-steepness, steepness, width)) / 2).astype(np.float32)
    for y in range(height):
        down = np.float32(np.exp(slope_y * (y / height - 0.5)))
        at = (at * 31 + 7919) % (len(noise) - width)
        for x in range(width):
            grey = curve[pixels[y, x]] * across[x] * down + np.float32(amount) * noise[np.uint64(at + x)]
            pixels[y, x] = np.uint8(min(max(grey + np.float32(0.5), np.float32(0)), np.float32(255)))
