"""Cutting a turned and scaled picture out of an image."""

import cv2
import numpy as np

from faceloupe.core.data import geometry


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
    if step > 1.2:
        if border == cv2.BORDER_REPLICATE or border == cv2.BORDER_CONSTANT:
            image, to_image = _part_in_view(image, to_image, size, margin=4 * step)
        image, to_source = shrink(image, step)
        to_image = geometry.compose(geometry.invert(to_source), to_image)
    return cv2.warpAffine(image, to_image, size, flags=interpolation | cv2.WARP_INVERSE_MAP, borderMode=border)


def shrink(image: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """`image` averaged down by about `factor`, and the exact transform from the result to `image`."""
    halved = 1
    # Exact halving is several times faster than OpenCV's general area filter.
    while factor >= 2 * halved and min(image.shape[:2]) >= 2:
        image = halve(image)
        halved *= 2
    height, width = image.shape[:2]
    size = max(1, round(width * halved / factor)), max(1, round(height * halved / factor))
    if size != (width, height):
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return image, geometry.magnify(halved * width / size[0], halved * height / size[1])


def halve(image: np.ndarray) -> np.ndarray:
    """The mean of each 2 × 2 block. An odd last row or column is dropped."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def _part_in_view(
    image: np.ndarray, to_image: np.ndarray, size: tuple[int, int], *, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    corners = geometry.apply(to_image, np.array([[0, 0], [size[0], 0], [0, size[1]], size]))
    extent = np.array(image.shape[1::-1])
    left, top = np.clip(corners.min(axis=0) - margin, 0, extent - 1).astype(int)
    right, bottom = np.clip(corners.max(axis=0) + margin, 1, extent).astype(int)
    moved = to_image.copy()
    moved[:, 2] -= left, top
    return image[top:bottom, left:right], moved
