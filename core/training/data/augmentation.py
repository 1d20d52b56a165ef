"""The endless variations of the training faces that training sees."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, MOUTH
from faceloupe.core.data.shapes import fit_pose, to_complex, to_points
from faceloupe.core.media.pyramid import Pyramid, build_pyramid
from faceloupe.core.training.data.face_crops import FaceCrop

_LEAST_CONTRAST = 3  # grey levels
_RAMP = np.linspace(0, 1, 256)
_NOISE = np.random.default_rng(0).normal(size=1 << 17).astype(np.float32)


@dataclass(frozen=True, eq=False)
class AugmentedFace:
    """A portrait under some other camera and light."""

    pyramid: Pyramid
    shape: np.ndarray
    known: np.ndarray


def augment(
    portraits: list[FaceCrop],
    count: int,
    random: np.random.Generator,
    progress: Reporter = no_progress,
    *,
    hardship: float = 1.0,
) -> Iterator[AugmentedFace]:
    """`count` views, going through the portraits in shuffled rounds.

    `hardship` scales how often part of a face is hidden. That teaches finding it, at some cost in precision.
    """
    rounds = -(-count // len(portraits))
    for done, index in enumerate(np.concatenate([random.permutation(len(portraits)) for _ in range(rounds)])[:count]):
        if done % 100 == 0:
            progress(Progress("Varying the faces", done / count))
        view = _vary(portraits[index], random, hardship)
        yield view if _is_legible(view) else _vary(portraits[index], random, hardship)


def _is_legible(view: AugmentedFace) -> bool:
    """Several changes at once can wipe a face out, and a blank oval would teach that such things are faces."""
    places = to_points(view.shape).clip(0) / 2
    (left, top), (right, bottom) = places.min(axis=0).astype(int), places.max(axis=0).astype(int) + 1
    middle = view.pyramid[1][top:bottom, left:right]
    return bool(middle.size) and cv2.meanStdDev(middle)[1].item() >= _LEAST_CONTRAST


def _vary(portrait: FaceCrop, random: np.random.Generator, hardship: float) -> AugmentedFace:
    mirrored, small, blurred, blinking, glinting = random.random(5) < (0.5, 0.15, 0.15, 0.06, 0.1)
    covered, masked, darkened, cut, shaken = random.random(5) / hardship < (0.12, 0.04, 0.13, 0.18, 0.05)
    size = abs(fit_pose(portrait.shape)[1].item())
    zoom = min(1.0, random.uniform(18, 32) / size) if small else random.uniform(0.8, 1.15)
    side = max(16, round(len(portrait.pixels) * zoom * 0.9))
    move = geometry.similarity(scale=zoom, angle=random.normal(0, 0.15))
    move[:, :2] = move[:, :2] @ (np.diag([-1 if mirrored else 1, 1]) + random.normal(0, 0.04, (2, 2)))
    move[:, 2] = side / 2 - move[:, :2].sum(axis=1) * len(portrait.pixels) / 2
    source = portrait.pixels
    if blurred or zoom < 0.7:
        source = cv2.GaussianBlur(source, (0, 0), max(0.4 / zoom, blurred * random.uniform(0.01, 0.04) * size))
    pixels = cv2.warpAffine(source, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
    order = FIVE_POINTS.mirror if mirrored else slice(None)
    shape = to_complex(geometry.apply(move, to_points(portrait.shape)))[order]
    if blinking:
        pixels = _close_eyes(pixels, shape, random)
    if covered:
        _cover(pixels, random)
    if masked:
        _mask(pixels, shape, random)
    if shaken:
        pixels = _shake(pixels, 0.05 * size * zoom, random)
    if darkened:
        _darken_head(pixels, shape, random)
    if glinting:
        _add_glints(pixels, shape, random)
    relight(pixels, random, hardship)
    if cut:
        pixels, shape = _cut_close(pixels, shape, random)
    return AugmentedFace(build_pyramid(pixels), shape, portrait.known[order])


def _cover(pixels: np.ndarray, random: np.random.Generator) -> None:
    """Something in front of the face: a scrap of the picture's corner, or a smooth thing such as a hand."""
    side = len(pixels)
    height, width = (random.uniform(0.08, 0.3, 2) * side).astype(int) + 1
    top, left = (random.uniform(0.15, 0.68, 2) * side).astype(int)
    if random.random() < 0.5:
        pixels[top : top + height, left : left + width] = pixels[:height, :width] // 2 + random.integers(128)
    else:
        oval = (left + width / 2, top + height / 2), (1.2 * width, 1.2 * height), random.uniform(0, 180)
        cv2.ellipse(pixels, oval, random.uniform(20, 235), -1)


def _mask(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """A mask, a scarf, a cup or a hand over the mouth and chin."""
    axis = fit_pose(shape)[1].item()
    centre = shape[MOUTH].mean() + axis * complex(*random.normal((0, 0.15), 0.12))
    width, height = abs(axis) * random.uniform((0.9, 0.6), (2.0, 1.4))
    oval = (centre.real, centre.imag), (width, height), np.angle(axis, deg=True) + random.normal(0, 20)
    cloth = cv2.blur(pixels[::-1] // 3, (5, 5)) + np.uint8(random.uniform(10, 170))
    cv2.copyTo(cloth, cv2.ellipse(np.zeros_like(pixels), oval, 1, -1), pixels)


def _shake(pixels: np.ndarray, reach: float, random: np.random.Generator) -> np.ndarray:
    """The blur of a moving head, about `reach` pixels each way."""
    x, y = np.rint(random.normal(0, reach, 2)).clip(-6, 6).astype(int).tolist()
    path = cv2.line(np.zeros((13, 13), np.float32), (6 - x, 6 - y), (6 + x, 6 + y), 1)
    path = cv2.add(path, cv2.flip(path, -1))  # A drawn line is not exactly centred.
    return cv2.filter2D(pixels, -1, (path / path.sum())[6 - abs(y) : 7 + abs(y), 6 - abs(x) : 7 + abs(x)])


def _darken_head(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Dark skin or back light against a bright, plain backdrop, which the training photos seldom show."""
    centre, axis = (value.item() for value in fit_pose(shape))
    centre += -0.35j * axis
    width, height = abs(axis) * random.uniform((1.0, 1.45), (1.25, 1.8))
    outside = np.full(pixels.shape, 1, np.float32)
    cv2.ellipse(outside, ((centre.real, centre.imag), (2 * width, 2 * height), np.angle(axis, deg=True)), 0, -1)
    outside = cv2.blur(outside, (3, 3)) * np.float32(random.uniform(0.5, 1))
    dark = cv2.LUT(pixels, (random.uniform(70, 170) * _RAMP ** random.uniform(1, 2)).astype(np.float32))
    pixels[:] = dark + outside * (np.float32(random.uniform(170, 255)) - dark)


def _close_eyes(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw the lids together into a dark line of lashes. People seldom publish photos in which they blink."""
    axis = np.complex64(fit_pose(shape)[1].item())
    y, x = np.indices(pixels.shape, np.float32)
    places, (left, right) = x + np.complex64(1j) * y, shape[EYES].astype(np.complex64)
    local = (places - np.where(np.abs(places - left) < np.abs(places - right), left, right)) / axis
    almond = np.clip(1 - (local.real / 0.26) ** 2, 0, 1)
    below = local.imag - 0.015 * almond
    pull = np.sign(below) * almond * random.uniform(0.05, 0.085) * np.clip(1 - np.abs(below) / 0.28, 0, 1)
    source = places + pull * axis * np.complex64(1j)
    closed = cv2.remap(pixels, source.real.copy(), source.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    lashes = np.sqrt(almond) / (1 + np.square(np.square(below / 0.025)))
    return (closed * (1 - random.uniform(0.3, 0.7) * lashes)).astype(np.uint8)


def _add_glints(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Reflections in glasses: alike in the two lenses, and on or beside the eyes."""
    size = abs(fit_pose(shape)[1].item())
    lit, grey = pixels.copy(), random.uniform(170, 255)
    offset, (width, height) = complex(*random.normal(0, 0.1, 2)), size * random.uniform(0.05, (0.4, 0.2))
    for eye in shape[EYES] + size * (offset + random.normal(0, 0.04, (2, 2)) @ (1, 1j)):
        cv2.ellipse(lit, ((eye.real, eye.imag), (width, height), random.normal(0, 30)), grey, -1, cv2.LINE_AA)
    share = random.uniform(0.3, 1)
    cv2.addWeighted(lit, share, pixels, 1 - share, 0, dst=pixels)


def _cut_close(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The picture ends near the landmarks on some sides, as when a face fills the frame or is leaving it."""
    margins = np.where(random.random((2, 2)) < 0.3, random.uniform(-0.08, 0.6, (2, 2)), 9)
    if random.random() < 0.35:
        margins[1, 1] = random.uniform(-0.5, 0.1)  # The mouth may be out of the picture.
    margins *= abs(fit_pose(shape)[1].item())
    left, top = np.clip(to_points(shape).min(axis=0) - margins[0], 0, len(pixels) - 2).astype(int)
    right, bottom = np.maximum(to_points(shape).max(axis=0) + margins[1], (left + 2, top + 2)).astype(int)
    return pixels[top:bottom, left:right], shape - complex(left, top)


def relight(pixels: np.ndarray, random: np.random.Generator, hardship: float = 1.0) -> None:
    """Change a grey picture in place: gamma, exposure, glare, light from one side, and sensor noise."""
    gamma, dimming, glare, slope_x, slope_y, noise = random.normal(0, (0.3, 0.5, 15, 0.5, 0.3, 2.5))
    kind = random.random()
    burnt, harsh = kind < 0.09 * hardship, kind > 1 - 0.11 * hardship
    gain = np.exp(min(abs(dimming), 0.8) if burnt else -abs(dimming))
    curve = (abs(glare) * gain + 255 * gain * _RAMP ** np.exp(gamma)).astype(np.float32)
    slope_x, steepness = (random.uniform(-2.5, 2.5), random.uniform(4, 12)) if harsh else (slope_x, 3.0)
    _relight(
        pixels, curve, slope_x, steepness, slope_y, noise * np.sqrt(gain), _NOISE, int(random.integers(len(_NOISE)))
    )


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
