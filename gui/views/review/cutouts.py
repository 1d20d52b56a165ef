"""The pixels around each face on the sheet, read off the UI thread and held for two pages only."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal

from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fill_missing, fit_known_pose
from faceloupe.core.labels.stamps import Stamp, stat_file
from faceloupe.core.media.images import image_size, read_preview
from faceloupe.core.media.warp import warp
from faceloupe.gui.session.pictures import cause_of
from faceloupe.gui.tasks.workers import KeyedWorker

SPAN = 3.2  # of a cutout, in face sizes
DETAIL = 128  # most pixels kept per face size
DRIFT = 0.4  # face sizes; edits may take a face this far before it is cut again
THUMBNAIL = 320  # pixels, for an image without faces


class TilePose(NamedTuple):
    """Where a face is in its image, how large, and how turned."""

    x: float
    y: float
    size: float
    angle: float

    def distance(self, other: "TilePose") -> float:
        """How far another pose is from this one, in face sizes, counting a change of size too."""
        shift = math.hypot(self.x - other.x, self.y - other.y)
        return (shift + abs(self.size - other.size)) / self.size


@lru_cache(maxsize=512)  # Two pages of faces are asked for again after every click.
def _pose_of(packed_points: bytes, scheme: Scheme) -> TilePose:
    shape = np.frombuffer(packed_points, complex)
    if np.isnan(shape).all():
        return TilePose(0.0, 0.0, 40.0, 0.0)
    centre, axis = fit_known_pose(fill_missing(shape, scheme), scheme)
    return TilePose(centre.real, centre.imag, max(abs(axis), 4.0), cmath.phase(axis))


@dataclass(frozen=True, eq=False)
class Cutout:
    """A square part of an image. Its pose outlasts edits, so that a face stays still while its points are fixed."""

    pixels: np.ndarray
    to_image: np.ndarray
    pose: TilePose | None  # None if it is the whole image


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
        self._cache: dict[_ImageVersion, list[Cutout] | str] = {}  # a string says why the image cannot be read
        self._images: dict[str, _ImageVersion] = {}
        self._poses: dict[_ImageVersion, list[TilePose | None]] = {}
        self._worker = KeyedWorker(self, _make_cutouts, self._keep, self._keep_failure)

    def want(self, folder: Path, faces_by_file: Mapping[str, Sequence[Face]], scheme: Scheme) -> None:
        """Have these images' faces ready, in this order, and forget the rest."""
        self._images = {}
        self._poses = {}
        requests = []
        for file, faces in faces_by_file.items():
            image = _ImageVersion(folder / file, stat_file(folder, file))
            poses: list[TilePose | None] = [_pose_of(face.points.astype(float).tobytes(), scheme) for face in faces]
            self._images[file] = image
            self._poses[image] = poses or [None]
            lacking = tuple(pose for pose in self._poses[image] if self._find(image, pose) is None)
            if lacking:
                requests.append(_CutoutRequest(image, lacking))
        self._cache = {image: cached for image, cached in self._cache.items() if image in self._poses}
        self._worker.want(requests)

    def get(self, file: str, face: int) -> Cutout | str | None:
        """A wanted face's cutout, why there can be none, or None if it is on its way."""
        image = self._images.get(file)
        return self._find(image, self._poses[image][face]) if image else None

    def _find(self, image: _ImageVersion, pose: TilePose | None) -> Cutout | str | None:
        cached = self._cache.get(image, [])
        if isinstance(cached, str):
            return cached
        if pose is None:
            return next((cutout for cutout in cached if cutout.pose is None), None)
        distances = {cutout: pose.distance(cutout.pose) for cutout in cached if cutout.pose}
        near = [cutout for cutout, distance in distances.items() if distance < DRIFT]
        return min(near, key=distances.__getitem__, default=None)

    def _keep(self, request: _CutoutRequest, answer: list[Cutout] | str) -> None:
        if request.image not in self._poses:
            return
        cached = self._cache.get(request.image, [])
        if isinstance(answer, list) and isinstance(cached, list):
            answer = cached + answer
        self._cache[request.image] = answer
        self.arrived.emit()

    def _keep_failure(self, request: _CutoutRequest, error: Exception) -> None:
        self._keep(request, cause_of(error))
