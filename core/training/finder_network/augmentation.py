"""Augmentation of pixels: things that cover a face, and changes of light and image quality."""

import cmath
from random import Random

import cv2
import numpy as np

from faceloupe.core.training.finder_network.views import log_uniform

_LUMA = np.tile([0.299, 0.587, 0.114, 0.0], (3, 1))
_IDENTITY = np.eye(3, 4)
_LEVELS = np.arange(256) / 255
_GAMMA_TABLES = [(255 * _LEVELS**gamma).round().astype(np.uint8) for gamma in np.geomspace(0.55, 2.4, 16)]
_NOISE = np.random.default_rng(0).normal(0, 16, (512, 512, 3)).clip(-127, 127).astype(np.int8)
_CIRCLE = np.exp(2j * np.pi * np.arange(12) / 12)
_SUBPIXEL_BITS = 3


def cover_face(image: np.ndarray, points: np.ndarray, size: float, texture: np.ndarray, random: Random) -> np.ndarray:
    """Paint a mask, sunglasses, a hat, a hand or an object over a face, and return which of its points are hidden.

    `points` are five complex numbers in `image`. An object's surface is cut from the photo `texture`.
    """
    eyes, mouth = (points[0] + points[1]) / 2, (points[3] + points[4]) / 2
    down = cmath.rect(size, cmath.phase(mouth - eyes))
    kind = random.random()
    surface: np.ndarray | tuple[float, ...]
    if kind < 0.34:
        outlines = [_mask_outline(points, down, random)]
        surface = _cloth_colour(random)
    elif kind < 0.5:
        lens = _CIRCLE.real * random.uniform(0.14, 0.2) + 1j * _CIRCLE.imag * random.uniform(0.09, 0.15)
        bridge = np.array([points[0], points[1], points[1] - 0.04 * down, points[0] - 0.04 * down])
        outlines = [points[0] - 1j * down * lens, points[1] - 1j * down * lens, bridge]
        surface = tuple(log_uniform(random, 8, 60) * np.array([random.uniform(0.8, 1.2) for _ in range(3)]))
    elif kind < 0.58:
        brim = _CIRCLE.real * random.uniform(0.5, 0.8) + 0.35j * _CIRCLE.imag
        outlines = [eyes - down * (random.uniform(0.28, 0.48) + 1j * brim)]
        surface = _cloth_colour(random)
    elif kind < 0.72:
        outlines = _hand_outlines(points[2], down, random)
        surface = _skin_colour(image, points[2], random)
    else:
        outlines = [_object_outline((eyes + mouth) / 2, size, random)]
        surface = _texture_patch(texture, image.shape, random)
    if kind < 0.1:
        surface = _texture_patch(texture, image.shape, random)
    return _paint(image, outlines, surface, points, random)


def relight(image: np.ndarray, random: Random) -> np.ndarray:
    """Return `image` with another colour balance, exposure, contrast and sharpness. A quarter come out grey."""
    if random.random() < 0.3:
        image = cv2.LUT(image, random.choice(_GAMMA_TABLES))
    saturation = 0.0 if random.random() < 0.25 else random.uniform(0.5, 1.4)
    gain = log_uniform(random, 0.15, 0.6) if random.random() < 0.1 else random.uniform(0.65, 1.3)
    cast = 0.0 if saturation == 0 else 0.35 if random.random() < 0.1 else 0.08
    gains = [[gain * (1 + random.uniform(-cast, cast))] for _ in range(3)]
    matrix = (_LUMA + saturation * (_IDENTITY - _LUMA)) * gains
    if random.random() < 0.4:
        matrix[:, 3] = random.uniform(-25 * gain, 20 + 110 * max(1 - gain, 0))
    image = cv2.transform(image, matrix)
    if random.random() < 0.1:
        image = cv2.GaussianBlur(image, (5, 5), random.uniform(0.4, 1.0), sigmaY=random.uniform(0.4, 1.0))
    return image


def degrade(image: np.ndarray, random: Random) -> np.ndarray:
    """Return `image`, sometimes with sensor noise or JPEG artefacts."""
    if random.random() < 0.12:
        height, width = image.shape[:2]
        top, left = random.randrange(len(_NOISE) - height), random.randrange(len(_NOISE) - width)
        noise = _NOISE[top : top + height, left : left + width]
        image = cv2.addWeighted(image, 1, noise, random.uniform(0.1, 0.5), 0, dtype=cv2.CV_8U)
    if random.random() < 0.12:
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, random.randint(35, 90)])
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return image


def _mask_outline(points: np.ndarray, down: complex, random: Random) -> np.ndarray:
    """Return the outline of a mask or scarf. Its sides stay with the head while its middle follows the nose."""
    eyes = (points[0] + points[1]) / 2
    nose = ((points[2] - eyes) / (-1j * down)).real
    half, top, chin = random.uniform(0.34, 0.48), random.uniform(0.05, 0.22), random.uniform(0.62, 0.82)
    side = [half + (top + 0.07) * 1j, 0.95 * half + 0.45j, random.uniform(0.5, 0.9) * half + (chin - 0.08) * 1j]
    right = np.array([0.45 * half + (top + 0.06) * 1j, *side])
    outline = np.r_[nose + top * 1j, right - 0.6 * nose, 0.5 * nose + chin * 1j, -right[::-1].conj() - 0.6 * nose]
    return eyes - 1j * down * outline


def _hand_outlines(nose: complex, down: complex, random: Random) -> list[np.ndarray]:
    reach = down * cmath.rect(1, random.uniform(-1.7, 1.7))
    palm = nose + reach * complex(random.uniform(0.4, 0.7), random.uniform(-0.25, 0.25))
    finger = 0.26 * _CIRCLE.real + 0.05j * _CIRCLE.imag - 0.3
    spread = random.uniform(0, 0.2)
    fingers = [palm + reach * (finger * cmath.rect(1, -spread * k) + 0.1j * k) for k in (-1.5, -0.5, 0.5, 1.5)]
    return [palm + reach * (0.3 * _CIRCLE.real + 0.21j * _CIRCLE.imag + 0.1), *fingers]


def _object_outline(middle: complex, size: float, random: Random) -> np.ndarray:
    outward = cmath.rect(size, random.uniform(0, 2 * cmath.pi))
    length, breadth = random.uniform(0.15, 0.6), random.uniform(0.15, 0.8)
    shape = _CIRCLE if random.random() < 0.6 else np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])
    # The near edge stops about at the middle of the face, so half of it or more stays in view.
    return middle + outward * (length + random.uniform(-0.08, 0.2) + length * shape.real + 1j * breadth * shape.imag)


def _cloth_colour(random: Random) -> tuple[float, ...]:
    kind = random.random()
    if kind < 0.55:
        return (random.uniform(5, 50) if kind < 0.3 else random.uniform(180, 250),) * 3
    if kind < 0.75:
        return random.uniform(110, 180), random.uniform(170, 215), random.uniform(200, 245)
    return tuple(random.uniform(0, 255) for _ in range(3))


def _skin_colour(image: np.ndarray, nose: complex, random: Random) -> tuple[float, ...]:
    row = min(max(int(nose.imag), 0), image.shape[0] - 1)
    column = min(max(int(nose.real), 0), image.shape[1] - 1)
    return tuple(image[row, column] * random.uniform(0.75, 1.15))


def _texture_patch(texture: np.ndarray, shape: tuple[int, ...], random: Random) -> np.ndarray:
    centre = (random.uniform(0, texture.shape[1] - 1), random.uniform(0, texture.shape[0] - 1))
    return cv2.getRectSubPix(texture, (shape[1], shape[0]), centre)


def _paint(
    image: np.ndarray,
    outlines: list[np.ndarray],
    surface: np.ndarray | tuple[float, ...],
    points: np.ndarray,
    random: Random,
) -> np.ndarray:
    height, width = image.shape[:2]
    alpha = np.zeros((height, width), np.uint8)
    for outline in outlines:
        corners = (outline.astype(complex).view(float).reshape(-1, 2) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(alpha, [corners], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
    if isinstance(surface, tuple):
        top, left = random.randrange(500), random.randrange(500)
        shading = 1 + _NOISE[top : top + 6, left : left + 6, :1] * random.uniform(0, 0.008)
        surface = cv2.resize((shading * surface).clip(0, 255).astype(np.uint8), (width, height))
    weights = alpha * np.float32(1 / 255)
    image[:] = cv2.blendLinear(surface, image, weights, 1 - weights)
    rows = points.imag.round().astype(int).clip(0, height - 1)
    columns = points.real.round().astype(int).clip(0, width - 1)
    return alpha[rows, columns] > 127
