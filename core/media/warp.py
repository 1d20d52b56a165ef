"""Cutting a turned and scaled picture out of an image."""

import cv2
import numpy as np

from faceloupe.core.data import geometry

_LARGEST_UNFILTERED_STEP = 1.2  # image pixels to one of the result


def warp(
    image: np.ndarray,
    to_image: np.ndarray,
    size: tuple[int, int],
    *,
    border: int = cv2.BORDER_REPLICATE,
    interpolation: int = cv2.INTER_LINEAR,
) -> np.ndarray:
    """The picture of `size` (width, height) whose pixel p shows `image` at `to_image`·p.

    When that shrinks the image, the part in view is averaged down first, so that fine detail does not alias.
    """
    step = geometry.scale_of(to_image)
    if step > _LARGEST_UNFILTERED_STEP:
        if border in (cv2.BORDER_REPLICATE, cv2.BORDER_CONSTANT):
            image, to_image = _part_in_view(image, to_image, size, margin=4 * step)
        image, to_source = shrink(image, step)
        to_image = geometry.compose(geometry.invert(to_source), to_image)
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, size, flags=flags, borderMode=border)


def shrink(image: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """`image` averaged down by about `factor`, and the exact transform from the result to `image`."""
    halved = 1
    # Exact halving is several times faster than OpenCV's general area filter.
    while factor >= 2 * halved and min(image.shape[:2]) >= 2:
        image = halve(image)
        halved *= 2
    height, width = image.shape[:2]
    new_width = max(1, round(width * halved / factor))
    new_height = max(1, round(height * halved / factor))
    if (new_width, new_height) != (width, height):
        image = cv2.resize(image, (new_width, new_height), interpolation=cv2.INTER_AREA)
    to_source = geometry.magnify(halved * width / new_width, halved * height / new_height)
    return image, to_source


def halve(image: np.ndarray) -> np.ndarray:
    """The mean of each 2 × 2 block. An odd last row or column is dropped."""
    height = image.shape[0] // 2
    width = image.shape[1] // 2
    even_part = image[: 2 * height, : 2 * width]
    return cv2.resize(even_part, (width, height), interpolation=cv2.INTER_AREA)


def _part_in_view(
    image: np.ndarray, to_image: np.ndarray, size: tuple[int, int], *, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """The part of `image` that a warp samples, and `to_image` adjusted to it."""
    width, height = size
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]])
    corners = geometry.apply(to_image, corners)
    extent = np.array(image.shape[1::-1])
    lowest = corners.min(axis=0) - margin
    highest = corners.max(axis=0) + margin
    left, top = np.clip(lowest, 0, extent - 1).astype(int)
    right, bottom = np.clip(highest, 1, extent).astype(int)
    moved = to_image.copy()
    moved[:, 2] -= left, top
    return image[top:bottom, left:right], moved
