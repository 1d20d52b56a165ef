"""The pixels around each face on the sheet, read off the UI thread and held for two pages only."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.labels.entry import Stamp
from faceloupe.core.labels.stamps import stat_file
from faceloupe.core.media.images import image_size, read_preview
from faceloupe.core.media.warp import warp
from faceloupe.gui.session.pictures import cause_of
from faceloupe.gui.tasks.workers import KeyedWorker

# Lengths are in face sizes: the eye distance of the mean face, once that is laid over the landmarks.
SPAN = 3.2  # of a cutout
DETAIL = 128  # most pixels kept per face size
DRIFT = 0.4  # how far edits may take a face before it is cut again
THUMBNAIL = 320  # pixels, for an image without faces


class TilePose(NamedTuple):
    """Where a face is in its image, how large, and how turned."""

    x: float
    y: float
    size: float
    angle: float

    @classmethod
    def of(cls, face: Face) -> "TilePose":
        return cls._fitted(np.asarray(face.points, np.float64).tobytes())

    @classmethod
    @lru_cache(maxsize=512)  # Two pages of faces are asked for again after every click.
    def _fitted(cls, packed: bytes) -> "TilePose":
        points = np.frombuffer(packed).reshape(-1, 2)
        if np.isnan(points).all():
            return cls(0.0, 0.0, 40.0, 0.0)
        fit = geometry.fit_similarity(FIVE_POINTS.mean_shape, fill_missing_points(points, FIVE_POINTS))
        return cls(fit[0, 2], fit[1, 2], max(geometry.scale_of(fit), 4.0), geometry.angle_of(fit))

    def distance(self, other: "TilePose") -> float:
        """In face sizes, counting a change of size too."""
        return (math.hypot(self.x - other.x, self.y - other.y) + abs(self.size - other.size)) / self.size


@dataclass(frozen=True, eq=False)
class Cutout:
    """Part of an image. Its frame outlasts edits, so that a face stays still while its points are fixed."""

    pixels: np.ndarray  # square
    to_image: np.ndarray
    frame: TilePose | None  # None if it is the whole image


class _Image(NamedTuple):
    path: Path
    stamp: Stamp | None  # so that a file that is rewritten is read again


class _Order(NamedTuple):
    image: _Image
    frames: tuple[TilePose | None, ...]


def _cut(order: _Order) -> list[Cutout]:
    side = max(image_size(order.image.path))
    coarsest = min(frame.size / DETAIL if frame else side / THUMBNAIL for frame in order.frames)
    reduction = next((factor for factor in (8, 4, 2) if factor <= coarsest), 1)  # JPEG decodes faster at these.
    pixels, size = read_preview(order.image.path, math.ceil(side / reduction))
    from_image = geometry.invert(geometry.magnify(size[0] / pixels.shape[1], size[1] / pixels.shape[0]))
    cutouts = []
    for frame in order.frames:
        x, y, span = (frame.x, frame.y, SPAN * frame.size) if frame else (size[0] / 2, size[1] / 2, side)
        step = max(1.0, frame.size / DETAIL if frame else side / THUMBNAIL)
        # A whole number of pixels from the corner, so that a small face is copied rather than resampled.
        to_image = geometry.similarity(scale=step, shift=(round(x - span / 2), round(y - span / 2)))
        count = math.ceil(span / step)
        part = warp(pixels, geometry.compose(from_image, to_image), (count, count), border=cv2.BORDER_CONSTANT)
        cutouts.append(Cutout(_brightened(part) if frame else part, to_image, frame))
    return cutouts


def _brightened(pixels: np.ndarray) -> np.ndarray:
    """A dark face lifted towards the others, since the sheet has no controls for a single tile."""
    quarter = len(pixels) // 4
    light = float(np.percentile(pixels[quarter:-quarter:2, quarter:-quarter:2], 98))
    return cv2.convertScaleAbs(pixels, alpha=float(np.clip(215 / max(light, 1), 1, 3)))


class Cutouts(QObject):
    """`get` never waits: `arrived` says when to ask again."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._held: dict[_Image, list[Cutout] | str] = {}  # a string says why the image cannot be read
        self._images: dict[str, _Image] = {}
        self._frames: dict[_Image, list[TilePose | None]] = {}
        self._worker = KeyedWorker(self, _cut, self._keep, lambda order, error: self._keep(order, cause_of(error)))

    def want(self, folder: Path, images: Iterable[tuple[str, Sequence[Face]]]) -> None:
        """Have these images' faces ready, in this order, and forget the rest."""
        self._images, self._frames, orders = {}, {}, []
        for file, faces in images:
            image = self._images[file] = _Image(folder / file, stat_file(folder, file))
            frames = self._frames[image] = [TilePose.of(face) for face in faces] or [None]
            if lacking := tuple(frame for frame in frames if self._find(image, frame) is None):
                orders.append(_Order(image, lacking))
        self._held = {image: held for image, held in self._held.items() if image in self._frames}
        self._worker.want(orders)

    def get(self, file: str, face: int) -> Cutout | str | None:
        """A wanted face's cutout, why there can be none, or None if it is on its way."""
        image = self._images.get(file)
        return self._find(image, self._frames[image][face]) if image else None

    def _find(self, image: _Image, frame: TilePose | None) -> Cutout | str | None:
        held = self._held.get(image, [])
        if isinstance(held, str):
            return held
        if frame is None:
            return next((cutout for cutout in held if cutout.frame is None), None)
        distance, nearest = min(
            ((frame.distance(cutout.frame), cutout) for cutout in held if cutout.frame),
            key=lambda pair: pair[0],
            default=(math.inf, None),
        )
        return nearest if distance < DRIFT else None

    def _keep(self, order: _Order, answer: list[Cutout] | str) -> None:
        if order.image in self._frames:
            held = self._held.get(order.image, [])
            self._held[order.image] = answer if isinstance(answer, str) or isinstance(held, str) else held + answer
            self.arrived.emit()
