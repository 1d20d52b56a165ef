"""Small pictures of a frame and of a face, which tell a cut from motion and one person from another."""

import math

import cv2
import numpy as np

_THUMBNAIL_SIZE = (32, 24)
_SAMPLES_PER_CELL = 4  # along each side; averaging every pixel of a large frame would cost more than tracking does
_LEAST_CONTRAST = 6.0  # grey levels; keeps the noise of a blank frame from counting as a picture
_CHANGED_CELL = 12.0  # grey levels
# A scene change is one minus the correlation of two thumbnails.
_JUMP = 0.08
_CUT = 0.3
_SUDDEN_RATIO = 4.0  # to the changes just before, which a fast pan raises too
_CUT_SHARE = 0.4  # of the cells that must change; something that covers a face leaves the rest as it was

_PATCH_SIDE = 12
_PATCH_SPAN = 2.6  # face sizes


class Scene:
    """Watches the frames of a video for sudden changes."""

    def __init__(self) -> None:
        self.thumbnail: np.ndarray | None = None  # of the latest frame
        self.is_cut = False  # whether that shows another scene
        self.has_jumped = False  # whether a part of it changed at once, which may or may not be a cut
        self._remembered: np.ndarray | None = None
        self._usual_change = _CUT / _SUDDEN_RATIO  # The first frames may be of a pan.

    def advance(self, image: np.ndarray) -> None:
        """Look at the next frame."""
        last = self.thumbnail
        self.thumbnail = thumbnail(image)
        if last is None:
            return
        change = scene_change(last, self.thumbnail)
        self.has_jumped = change > max(_JUMP, _SUDDEN_RATIO * self._usual_change)
        self.is_cut = self.has_jumped and _is_other_scene(last, self.thumbnail)
        if not self.is_cut:
            self._usual_change += 0.3 * (change - self._usual_change)

    def remember(self) -> None:
        """Keep the latest frame, for `is_remembered`."""
        self._remembered = self.thumbnail

    def is_remembered(self) -> bool:
        """Whether the latest frame shows the scene that was kept."""
        if self._remembered is None or self.thumbnail is None:
            return False
        return not _is_other_scene(self._remembered, self.thumbnail)


def thumbnail(image: np.ndarray) -> np.ndarray:
    """A whole frame as a few float32 cells of grey."""
    width, height = _THUMBNAIL_SIZE
    size = (width * _SAMPLES_PER_CELL, height * _SAMPLES_PER_CELL)
    samples = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
    if samples.ndim == 3:
        samples = cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY)
    return cv2.resize(samples, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)


def scene_change(first: np.ndarray, second: np.ndarray) -> float:
    """One minus the correlation of two thumbnails: 0 for the same scene in any light, and about 1 across a cut."""
    first_spread, second_spread, spread = (cv2.meanStdDev(each)[1].item() for each in (first, second, first - second))
    covariance = (first_spread**2 + second_spread**2 - spread**2) / 2
    scale = math.hypot(first_spread, _LEAST_CONTRAST) * math.hypot(second_spread, _LEAST_CONTRAST)
    return 1 - (covariance + _LEAST_CONTRAST**2) / scale


def has_changed_outside(
    first: np.ndarray, second: np.ndarray, *, faces: list[tuple[complex, float]], width: int, height: int
) -> bool:
    """Whether two thumbnails of frames of this size differ anywhere but in the heads with these centres and sizes."""
    changed = np.abs(first - second) > _CHANGED_CELL
    rows, columns = np.nonzero(changed)
    places = (columns + 0.5) * width / changed.shape[1] + 1j * (rows + 0.5) * height / changed.shape[0]
    for centre, size in faces:
        places = places[np.abs(places - centre) > 2 * size]
    return bool(len(places))


def face_patch(image: np.ndarray, centre: complex, axis: complex) -> np.ndarray:
    """A face as a few float32 cells, upright."""
    side = _PATCH_SIDE * _SAMPLES_PER_CELL
    step = axis * _PATCH_SPAN / side
    corner = centre - step * (1 + 1j) * (side - 1) / 2
    to_image = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    samples = cv2.warpAffine(image, to_image, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(samples, (_PATCH_SIDE, _PATCH_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()


def face_difference(first: np.ndarray, second: np.ndarray) -> float:
    """How unlike two face patches are, as a share of their brightness, in the same light or in another.

    It is a median, so a hand over part of a face adds little.
    """
    first_level = float(first.sum()) / first.size + _LEAST_CONTRAST
    second_level = float(second.sum()) / second.size + _LEAST_CONTRAST
    in_same_light = _middle_value(np.abs(first - second)) / max(first_level, second_level)
    return min(in_same_light, _middle_value(np.abs(first / first_level - second / second_level)))


def _is_other_scene(first: np.ndarray, second: np.ndarray) -> bool:
    changed_share = float((np.abs(first - second) > _CHANGED_CELL).mean())
    return changed_share > _CUT_SHARE and scene_change(first, second) > _CUT


def _middle_value(values: np.ndarray) -> float:
    middle = len(values) // 2
    return float(np.partition(values, middle)[middle])  # `np.median` takes ten times as long on so few.
