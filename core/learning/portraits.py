"""Training faces held in memory, and the endless variations of them that training sees."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from core import geometry
from core.compiled import compiled
from core.faces import Face
from core.pyramid import Pyramid, build_pyramid
from core.scheme import SCHEME
from core.shapes import MEAN, filled, frames, to_complex, to_points
from core.warp import warp

_LARGEST_SIZE = 52.0  # pixels; the finest patches gain nothing from more
_SPAN = 4.0  # face sizes across a crop
_NOISE = np.random.default_rng(0).normal(size=1 << 17).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Portrait:
    """A square grey crop around one face."""

    pixels: np.ndarray
    shape: np.ndarray  # complex (landmarks,), with the mean shape's guess for each point that is not known
    known: np.ndarray  # bool (landmarks,): labelled and visible


@dataclass(frozen=True, eq=False)
class View:
    """A portrait under some other camera and light."""

    pyramid: Pyramid
    shape: np.ndarray
    known: np.ndarray


def is_usable(face: Face) -> bool:
    """Whether a face can teach: confirmed, with at least two visible points that are apart."""
    visible = to_complex(face.visible_points)
    visible = visible[np.isfinite(visible)]
    return face.confirmed and len(visible) >= 2 and bool(np.abs(visible - visible[0]).max() > 2)


def cut_portrait(grey: np.ndarray, face: Face) -> Portrait:
    """The crop of a usable face."""
    visible = to_complex(face.visible_points)
    shape = filled(visible)
    centre, axis = (value.item() for value in frames(shape))
    step = max(1.0, abs(axis) / _LARGEST_SIZE)
    side = max(16, round(_SPAN * abs(axis) / step))
    corner = np.round(centre - step * side * (0.5 + 0.5j))
    pixels = warp(grey, geometry.similarity(scale=step, shift=(corner.real, corner.imag)), (side, side))
    return Portrait(pixels, (shape - corner) / step, np.isfinite(visible))


def views(portraits: list[Portrait], count: int, random: np.random.Generator) -> Iterator[View]:
    """`count` views, going through the portraits in shuffled rounds."""
    rounds = -(-count // len(portraits))
    for index in np.concatenate([random.permutation(len(portraits)) for _ in range(rounds)])[:count]:
        yield _vary(portraits[index], random)


def _vary(portrait: Portrait, random: np.random.Generator) -> View:
    mirrored, small, blurred, covered, darkened = random.random(5) < (0.5, 0.15, 0.15, 0.12, 0.15)
    size = abs(frames(portrait.shape)[1].item())
    zoom = min(1.0, random.uniform(18, 32) / size) if small else random.uniform(0.8, 1.15)
    side = max(16, round(len(portrait.pixels) * zoom * 0.9))
    move = geometry.similarity(scale=zoom, angle=random.normal(0, 0.15))
    move[:, :2] = move[:, :2] @ (np.diag([-1 if mirrored else 1, 1]) + random.normal(0, 0.04, (2, 2)))
    move[:, 2] = side / 2 - move[:, :2].sum(axis=1) * len(portrait.pixels) / 2
    source = portrait.pixels
    if blurred or zoom < 0.7:
        source = cv2.GaussianBlur(source, (0, 0), max(0.4 / zoom, blurred * random.uniform(0.01, 0.04) * size))
    pixels = cv2.warpAffine(source, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
    order = SCHEME.mirror if mirrored else slice(None)
    shape = to_complex(geometry.apply(move, to_points(portrait.shape)))[order]
    if covered:
        height, width = (random.uniform(0.08, 0.28, 2) * side).astype(int) + 1
        top, left = (random.uniform(0.15, 0.7, 2) * side).astype(int)
        pixels[top : top + height, left : left + width] = pixels[:height, :width] // 2 + random.integers(128)
    if darkened:
        _darken_head(pixels, shape, random)
    relight(pixels, random)
    return View(build_pyramid(pixels), shape, portrait.known[order])


def _darken_head(pixels: np.ndarray, shape: np.ndarray, random: np.random.Generator) -> None:
    """Dark skin or back light against a bright, plain backdrop, which the training photos seldom show."""
    centre, axis = (value.item() for value in frames(shape))
    centre += -0.35j * axis
    width, height = abs(axis) * random.uniform((1.0, 1.45), (1.25, 1.8))
    outside = np.full(pixels.shape, 1, np.float32)
    cv2.ellipse(outside, ((centre.real, centre.imag), (2 * width, 2 * height), np.angle(axis, deg=True)), 0, -1)
    outside = cv2.blur(outside, (3, 3)) * np.float32(random.uniform(0.5, 1))
    dark = cv2.LUT(
        pixels, (random.uniform(70, 170) * np.linspace(0, 1, 256) ** random.uniform(1, 2)).astype(np.float32)
    )
    pixels[:] = dark + outside * (np.float32(random.uniform(170, 255)) - dark)


def with_more_turned(portraits: list[Portrait]) -> list[Portrait]:
    """The portraits, with the fifth that is furthest from the mean shape twice and the furthest of those thrice."""
    shapes = np.array([portrait.shape for portrait in portraits])
    centres, axes = frames(shapes)
    order = np.argsort(-np.abs((shapes - centres) / axes - MEAN).sum(axis=1), kind="stable")
    return portraits + [portraits[index] for index in (*order[: len(order) // 5], *order[: len(order) // 15])]


def relight(pixels: np.ndarray, random: np.random.Generator) -> None:
    """Change a grey picture in place: gamma, exposure, glare, light from one side, and sensor noise."""
    gamma, dimming, glare, slope_x, slope_y, noise = random.normal(0, (0.3, 0.5, 15, 0.5, 0.3, 2.5))
    gain = np.exp(-abs(dimming))
    curve = (abs(glare) * gain + 255 * gain * np.linspace(0, 1, 256) ** np.exp(gamma)).astype(np.float32)
    _relight(pixels, curve, slope_x, slope_y, noise * np.sqrt(gain), _NOISE, int(random.integers(len(_NOISE))))


@compiled
def _relight(
    pixels: np.ndarray, curve: np.ndarray, slope_x: float, slope_y: float, amount: float, noise: np.ndarray, at: int
) -> None:
    height, width = pixels.shape
    across = np.exp(slope_x * np.tanh(np.linspace(-3, 3, width)) / 2).astype(np.float32)
    for y in range(height):
        down = np.float32(np.exp(slope_y * (y / height - 0.5)))
        at = (at * 31 + 7919) % (len(noise) - width)
        for x in range(width):
            grey = curve[pixels[y, x]] * across[x] * down + np.float32(amount) * noise[np.uint64(at + x)]
            pixels[y, x] = np.uint8(min(max(grey + np.float32(0.5), np.float32(0)), np.float32(255)))
