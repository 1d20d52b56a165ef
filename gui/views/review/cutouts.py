"""The pixels around each face on the sheet, read off the UI thread and held for two pages only."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.data import geometry
from faceloupe.core.labels.stamps import Stamp, stat_file
from faceloupe.core.media.images import image_size, read_preview
from faceloupe.core.media.warp import warp
from faceloupe.gui.session.pictures import cause_of
from faceloupe.gui.tasks.workers import KeyedWorker
from faceloupe.gui.views.review.focus import TilePose

SPAN = 3.2  # of a cutout, in units of its pose
DETAIL = 128  # most pixels kept per unit
DRIFT = 0.4  # units; edits may take a face this far before it is cut again
THUMBNAIL = 320  # pixels, for an image without faces


@dataclass(frozen=True, eq=False)
class Cutout:
    """A square part of an image. Its pose outlasts edits, so that a face stays still while its points are fixed."""

    pixels: np.ndarray
    to_image: np.ndarray
    pose: TilePose | None  # None if it is the whole image


_ImageCutouts = dict[TilePose | None, Cutout]


class _ImageVersion(NamedTuple):
    """An image file as it is now, so that one that is rewritten is read again."""

    path: Path
    stamp: Stamp | None


class _CutoutRequest(NamedTuple):
    """The cutouts to make from one decoding of an image."""

    image: _ImageVersion
    poses: tuple[TilePose | None, ...]


def _make_cutouts(request: _CutoutRequest) -> list[Cutout]:
    path = request.image.path
    longest = max(image_size(path))
    steps = [pose.size / DETAIL if pose else longest / THUMBNAIL for pose in request.poses]
    reduction = next((factor for factor in (8, 4, 2) if factor <= min(steps)), 1)  # JPEG decodes faster at these.
    preview, (width, height) = read_preview(path, math.ceil(longest / reduction))
    to_preview = geometry.invert(geometry.magnify(width / preview.shape[1], height / preview.shape[0]))
    cutouts = []
    for pose, step in zip(request.poses, steps, strict=True):
        x, y = (pose.x, pose.y) if pose else (width / 2, height / 2)
        span = SPAN * pose.size if pose else longest
        step = max(1.0, step)
        # A whole number of pixels from the corner, so that a small face is copied rather than resampled.
        corner = (round(x - span / 2), round(y - span / 2))
        to_image = geometry.similarity(scale=step, shift=corner)
        side = math.ceil(span / step)
        pixels = warp(preview, geometry.compose(to_preview, to_image), (side, side), border=cv2.BORDER_CONSTANT)
        cutouts.append(Cutout(_brightened(pixels) if pose else pixels, to_image, pose))
    return cutouts


def _brightened(pixels: np.ndarray) -> np.ndarray:
    """A dark face lifted towards the others, since the sheet has no controls for a single tile."""
    quarter = len(pixels) // 4
    middle = pixels[quarter:-quarter:2, quarter:-quarter:2]
    highlight = float(np.percentile(middle, 98))
    gain = float(np.clip(215 / max(highlight, 1), 1, 3))
    return cv2.convertScaleAbs(pixels, alpha=gain)


class Cutouts(QObject):
    """A cache of cutouts that fills in the background. `get` never waits: `arrived` says when to ask again."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._cache: dict[_ImageVersion, _ImageCutouts | str] = {}  # a string says why the image cannot be read
        self._images: dict[str, _ImageVersion] = {}
        self._worker = KeyedWorker(self, _make_cutouts, self._keep, self._keep_failure)

    def want(self, folder: Path, wanted: Iterable[tuple[str, TilePose | None]]) -> None:
        """Have these poses of these images ready, in this order, and forget the rest. None is the whole image."""
        poses_by_file: dict[str, list[TilePose | None]] = {}
        for file, pose in wanted:
            poses_by_file.setdefault(file, []).append(pose)
        self._images = {file: _ImageVersion(folder / file, stat_file(folder, file)) for file in poses_by_file}
        cache: dict[_ImageVersion, _ImageCutouts | str] = {}
        requests = []
        for file, poses in poses_by_file.items():
            image = self._images[file]
            found = [self.get(file, pose) for pose in poses]
            cached = self._cache.get(image)
            kept = {cutout.pose: cutout for cutout in found if isinstance(cutout, Cutout)}
            cache[image] = cached if isinstance(cached, str) else kept
            lacking = tuple(pose for pose, cutout in zip(poses, found, strict=True) if cutout is None)
            if lacking:
                requests.append(_CutoutRequest(image, lacking))
        self._cache = cache
        self._worker.want(requests)

    def get(self, file: str, pose: TilePose | None) -> Cutout | str | None:
        """A wanted cutout, why there can be none, or None if it is on its way."""
        cached = self._cache.get(self._images[file], {}) if file in self._images else {}
        if isinstance(cached, str):
            return cached
        if pose is None or pose in cached:
            return cached.get(pose)
        distances = {cutout: pose.distance(cutout.pose) for cutout in cached.values() if cutout.pose}
        near = [cutout for cutout, distance in distances.items() if distance < DRIFT]
        return min(near, key=distances.__getitem__, default=None)

    def _keep(self, request: _CutoutRequest, answer: list[Cutout] | str) -> None:
        cached = self._cache.get(request.image)
        if cached is None:
            return
        if isinstance(answer, str) or isinstance(cached, str):
            self._cache[request.image] = answer if isinstance(answer, str) else cached
        else:
            cached.update((cutout.pose, cutout) for cutout in answer)
        self.arrived.emit()

    def _keep_failure(self, request: _CutoutRequest, error: Exception) -> None:
        self._keep(request, cause_of(error))
