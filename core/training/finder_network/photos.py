"""The training photos, decoded once into a memory-mapped file of image pyramids."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.detection.network_finder.image_pyramid import halved
from faceloupe.core.training.finder_network.sources import LabelledPhoto, Source

_LEVELS = 6
_SMALL_FACE_SIZE = 24  # a scene is shrunk until its smaller faces have this size
_PORTRAIT_FACE_SIZE = 56  # neither network reads more detail than this
_PORTRAIT_CONTEXT = 1.25  # what is kept on each side of a portrait's centre, in face sizes


class Photo(NamedTuple):
    """A decoded photo. Points are complex numbers, x + iy, in the pixels of the first level."""

    source: Source
    levels: list[np.ndarray]  # RGB, each half the size of the one before
    centres: np.ndarray  # (faces,)
    extents: np.ndarray  # (faces, 2): width and height
    points: np.ndarray  # (faces, 5); NaN where not labelled
    rolls: np.ndarray  # (faces,) unit complex numbers; 1 where there are no points

    @property
    def sizes(self) -> np.ndarray:
        """The geometric mean of each face's width and height."""
        return np.sqrt(self.extents.prod(axis=1))


def roll_of(points: np.ndarray) -> np.ndarray:
    """Return the roll of faces, (..., 5), as unit complex numbers. The eye-to-mouth axis keeps it right in profile."""
    across = points[..., 1] - points[..., 0] + points[..., 4] - points[..., 3]
    down = points[..., 3] + points[..., 4] - points[..., 0] - points[..., 1]
    return np.exp(1j * np.angle(np.nan_to_num(across - 1j * down)))


def write_photos(photos: Sequence[LabelledPhoto], folder: Path) -> None:
    """Decode `photos` into `folder`. A face with only points gets a box in the style of those that have both."""
    box_model = _fit_box_model(photos)
    layout, faces = [], []
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "pixels.bin").open("wb") as file:
        for index, photo in enumerate(photos):
            boxes = photo.boxes if np.isfinite(photo.boxes).all() else _boxes_from_points(photo.points, box_model)
            corners = np.concatenate([boxes.reshape(-1, 2, 2), photo.points], axis=1)
            image, corners = _reduced(photo, corners)
            layout.append((photo.source, file.tell(), *image.shape[:2]))
            faces.append(np.c_[np.full(len(corners), index), corners.reshape(-1, 14)])
            for _ in range(_LEVELS):
                file.write(image.tobytes())
                image = halved(image)
    np.savez(folder / "index.npz", layout=np.array(layout), faces=np.concatenate(faces))


def read_photos(folder: Path) -> list[Photo]:
    """Map the photos that `write_photos` left in `folder`."""
    pixels = np.asarray(np.memmap(folder / "pixels.bin", np.uint8, "r"))
    with np.load(folder / "index.npz") as index:
        layout, faces = index["layout"], index["faces"]
    starts = np.searchsorted(faces[:, 0], np.arange(len(layout) + 1))
    corners = faces[:, 1::2] + 1j * faces[:, 2::2]
    centres = corners[:, :2].mean(axis=1)
    extents = (faces[:, 3:5] - faces[:, 1:3]).clip(0.5)
    rolls = roll_of(corners[:, 2:])
    photos = []
    for number, (source, offset, height, width) in enumerate(layout.tolist()):
        levels = []
        for _ in range(_LEVELS):
            levels.append(pixels[offset : offset + 3 * height * width].reshape(height, width, 3))
            offset += 3 * height * width
            height, width = (height + 1) // 2, (width + 1) // 2
        own = slice(starts[number], starts[number + 1])
        photos.append(Photo(Source(source), levels, centres[own], extents[own], corners[own, 2:], rolls[own]))
    return photos


def _reduced(photo: LabelledPhoto, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Decode a photo, and drop the pixels that training would never read."""
    image = cv2.imread(str(photo.path), cv2.IMREAD_COLOR)
    if image is None:
        raise OSError(f"{photo.path} is not a readable image")
    sizes = np.sqrt((corners[:, 1] - corners[:, 0]).clip(0.5).prod(axis=1))
    scale = 1.0
    if not photo.source.fully_labelled:
        centre = corners[0, :2].mean(axis=0)
        left, top = (centre - _PORTRAIT_CONTEXT * sizes[0]).clip(0).astype(int)
        right, bottom = (centre + _PORTRAIT_CONTEXT * sizes[0]).astype(int)
        image = image[top:bottom, left:right]
        corners = corners - (left, top)
        scale = min(1.0, _PORTRAIT_FACE_SIZE / sizes[0])
    elif len(sizes):
        scale = float(np.clip(_SMALL_FACE_SIZE / np.quantile(sizes, 0.2), 0.45, 1.0))
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB), (corners + 0.5) * scale - 0.5


def _normalised(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the shapes without position and scale, as regression features, then that position and scale."""
    centres = points.mean(axis=1, keepdims=True)
    spreads = np.sqrt(points.var(axis=1).sum(axis=1))[:, None, None]
    shapes = ((points - centres) / spreads).reshape(-1, 10)
    return np.c_[shapes, np.abs(shapes), np.ones(len(shapes))], centres, spreads


def _fit_box_model(photos: Sequence[LabelledPhoto]) -> np.ndarray:
    """Fit a ridge regression from five points to the box."""
    boxes = np.concatenate([photo.boxes for photo in photos])
    points = np.concatenate([photo.points for photo in photos])
    usable = (boxes[:, 2] - boxes[:, 0] >= 32) & np.isfinite(points).all(axis=(1, 2))
    features, centres, spreads = _normalised(points[usable])
    targets = ((boxes[usable].reshape(-1, 2, 2) - centres) / spreads).reshape(-1, 4)
    return np.linalg.solve(features.T @ features + 3 * np.eye(features.shape[1]), features.T @ targets)


def _boxes_from_points(points: np.ndarray, box_model: np.ndarray) -> np.ndarray:
    features, centres, spreads = _normalised(points)
    return ((features @ box_model).reshape(-1, 2, 2) * spreads + centres).reshape(-1, 4)
