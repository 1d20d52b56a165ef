"""How much like a face the picture is around a pair of supposed eyes.

Nothing here is learnt from images. The picture is compared with a cartoon, in its shading and in the direction of its
lines, and with its own mirror image.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np

from faceloupe.core.detection.symmetry.upright import Upright, levelled, scharr

# The cartoon's grid, in eye distances from the point between the eyes.
_STEP = 0.1
_X, _Y = np.meshgrid(np.arange(-9, 10) * _STEP, np.arange(-5, 16) * _STEP)
_GRID = (_X + 1j * _Y).ravel()
_MOUTH_DEPTHS = (0.95, 1.1, 1.25)  # short, usual and long faces
_NOSES = ((0.62, 0.13), (0.52, 0.18))  # length over the mouth's depth, and a nostril's distance from the axis
_BLACK = 20  # grey levels; below this, a logarithm would only magnify noise
_FEATURE_SIZE = 0.25  # σ in eye distances; shading that changes more slowly is lighting, hair or a beard
# An oval, since the face narrows towards the chin and hair may hang to the brows.
_WEIGHT = (1 / np.sqrt(1 + np.exp(12 * (np.hypot(_X / 0.95, (_Y - 0.35) / 1.15) - 1)))).ravel().astype(np.float32)


def likeness(upright: Upright, pairs: np.ndarray) -> np.ndarray:
    """A mean of correlations, from −1 to 1, for each of `pairs`, (n, 2, 2) in pixels of the picture."""
    left, right = (pairs @ (1, 1j)).T[:, :, None]
    places = ((left + right) / 2 + (right - left) * _GRID).astype(np.complex64).view(np.float32)

    def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), sigma * upright.eye_distance)

    # On a logarithmic scale, dark skin shows its features as clearly as light skin, even against a bright wall.
    picture = 100 * np.log(np.maximum(upright.picture, 0) + _BLACK)
    detail = picture - blurred(picture, _FEATURE_SIZE)
    # Evened out, so that a dark frame or a shaded side does not outweigh the rest.
    contrast = np.abs(detail)
    detail /= contrast + cv2.blur(contrast, (2 * round(upright.eye_distance / 2) + 1,) * 2) + 1e-3
    gx, gy = levelled(*scharr(picture))
    maps = cv2.merge([picture, detail, blurred(gy * gy - gx * gx, 0.1), blurred(gx, 0.06)])
    faces = cv2.remap(maps, places.reshape(len(pairs), -1, 2), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey, details, lines, across = np.moveaxis(faces, 2, 0)

    cartoon_grey, cartoon_details, cartoon_lines = _cartoon()
    shading = _standardised(grey, lighting=True) @ cartoon_grey + _standardised(details) @ cartoon_details
    drawing = (shading / 2 + _standardised(lines) @ cartoon_lines).max(axis=1) / 2
    across = _unit(across * _WEIGHT).reshape(-1, *_X.shape)
    mirrored = -np.einsum("nyx,nyx->n", across, across[..., ::-1])
    return 0.9 * drawing + 0.1 * mirrored


def _spot(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    """A soft ellipse and its mirror image."""
    return np.exp(-(((np.abs(_X) - x) / half_width) ** 2) - ((_Y - y) / half_height) ** 2)


@cache
def _cartoon() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A column per kind of face of: grey levels, their detail, and lines, which are positive where level."""
    greys, lines = [], []
    for mouth, (nose_length, nose_width), dark_skin in product(_MOUTH_DEPTHS, _NOSES, (False, True)):
        nostrils = nose_length * mouth
        grey = 0.4 * _spot(0.52, 0.35, 0.28, 0.2) + 0.4 * _spot(0, 0.1, 0.15, 0.5)  # cheeks and bridge
        grey -= _spot(0.5, 0, 0.2, 0.1) + 0.5 * _spot(0.52, -0.29, 0.3, 0.09)  # eyes and brows
        grey -= 0.8 * _spot(nose_width, nostrils, 0.17, 0.08) + 0.6 * _spot(0, mouth, 0.42, 0.11)
        if dark_skin:
            # Dark skin is drawn by its sheen, on the forehead, the cheeks, the nose's tip and the lower lip.
            grey += 0.7 * _spot(0, -0.5, 0.35, 0.15) + 0.3 * _spot(0.48, 0.42, 0.2, 0.2)
            grey += 0.5 * _spot(0, nostrils - 0.2, 0.1, 0.13) + _spot(0, mouth + 0.1, 0.22, 0.09)
            grey += 0.8 * (_spot(0.35, 0.01, 0.08, 0.07) + _spot(0.65, 0.01, 0.08, 0.07))  # the whites of the eyes
            grey -= 0.5 * _spot(0.2, 0.1, 0.1, 0.35)
        greys.append(grey)
        level = _spot(0.5, -0.1, 0.25, 0.3) + _spot(0, nostrils, 1.5 * nose_width, 0.13) + _spot(0, mouth, 0.38, 0.22)
        sides_of_nose = _spot(0.15, 0.22 * nostrils, 0.13, 0.48 * nostrils)
        lines.append(level - 1.5 * sides_of_nose - 0.6 * _spot(0.85, 0.7, 0.2, 0.5))  # the last is the jaw
    details = [grey - cv2.GaussianBlur(grey, (0, 0), _FEATURE_SIZE / _STEP) for grey in greys]
    grey, detail, line = np.array([greys, details, lines], np.float32).reshape(3, len(greys), -1)
    return _standardised(grey, lighting=True).T, _standardised(detail).T, _standardised(line).T


@cache
def _lighting() -> np.ndarray:
    """Orthonormal columns: a constant, then the slopes and the curve that light makes across a head."""
    terms = np.stack([np.ones_like(_X), _X, _Y, _X**2], axis=-1).reshape(_X.size, -1)
    return np.linalg.qr(terms * _WEIGHT[:, None])[0].astype(np.float32)


def _standardised(rows: np.ndarray, *, lighting: bool = False) -> np.ndarray:
    """Weighted rows of unit length, without their mean or, if asked, without any of the lighting."""
    basis = _lighting() if lighting else _lighting()[:, :1]
    rows = rows * _WEIGHT
    return _unit(rows - rows @ basis @ basis.T)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-4)[:, None]
