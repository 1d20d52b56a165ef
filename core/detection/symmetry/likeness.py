"""How much like a face the picture is around a pair of supposed eyes.

Nothing here is learnt from images. The picture is compared with a schematic face, in its shading and in the direction
of its lines, and with its own mirror image.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.symmetry.upright import UprightPatch, normalised_gradient, scharr

# The schematic face's grid, in eye distances from the point between the eyes.
_STEP = 0.1
_X, _Y = np.meshgrid(np.arange(-9, 10) * _STEP, np.arange(-5, 16) * _STEP)
_GRID = (_X + 1j * _Y).ravel()
_MOUTH_DEPTHS = (0.95, 1.1, 1.25)  # short, usual and long faces
_NOSES = ((0.62, 0.13), (0.52, 0.18))  # length over the mouth's depth, and a nostril's distance from the axis
_BLACK = 20  # grey levels; below this, a logarithm would only magnify noise
_FEATURE_SIZE = 0.25  # σ in eye distances; shading that changes more slowly is lighting, hair or a beard
# An oval, since the face narrows towards the chin and hair may hang to the brows.
_OUTSIDE_OVAL = np.hypot(_X / 0.95, (_Y - 0.35) / 1.15).ravel() - 1
_WEIGHT = (1 / np.sqrt(1 + np.exp(12 * _OUTSIDE_OVAL))).astype(np.float32)


class _SchematicFaces(NamedTuple):
    """Standardised maps, with a row per point of the grid and a column per kind of face."""

    grey: np.ndarray
    detail: np.ndarray
    lines: np.ndarray  # positive where they are horizontal


def face_likeness(patch: UprightPatch, pairs: np.ndarray) -> np.ndarray:
    """A mean of correlations, from −1 to 1, for each of `pairs` of eyes, (n, 2, 2) in pixels of the patch."""
    eyes = to_complex(pairs)
    left = eyes[:, :1]
    right = eyes[:, 1:]
    grids = (left + right) / 2 + (right - left) * _GRID
    positions = grids.astype(np.complex64).view(np.float32).reshape(len(pairs), -1, 2)
    samples = cv2.remap(_feature_maps(patch), positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    grey, detail, lines, gx = np.moveaxis(samples, 2, 0)

    schematic = _schematic_faces()
    grey_match = _standardised(grey, lighting=True) @ schematic.grey
    detail_match = _standardised(detail) @ schematic.detail
    line_match = _standardised(lines) @ schematic.lines
    match_by_kind = (grey_match + detail_match) / 2 + line_match
    match = match_by_kind.max(axis=1) / 2

    gx = _unit(gx * _WEIGHT).reshape(-1, *_X.shape)
    symmetry = -np.einsum("nyx,nyx->n", gx, gx[..., ::-1])
    return 0.9 * match + 0.1 * symmetry


def _feature_maps(patch: UprightPatch) -> np.ndarray:
    """Four channels: grey levels, their detail, how horizontal the lines are, and the gradient's x."""

    def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), sigma * patch.eye_distance)

    # On a logarithmic scale, dark skin shows its features as clearly as light skin, even against a bright wall.
    grey = 100 * np.log(np.maximum(patch.picture, 0) + _BLACK)
    detail = grey - blurred(grey, _FEATURE_SIZE)

    # Evened out, so that dark glasses or a shaded side do not outweigh the rest.
    contrast = np.abs(detail)
    side = 2 * round(patch.eye_distance / 2) + 1
    detail /= contrast + cv2.blur(contrast, (side, side)) + 1e-3

    gx, gy = normalised_gradient(*scharr(grey))
    lines = blurred(gy * gy - gx * gx, 0.1)
    return cv2.merge([grey, detail, lines, blurred(gx, 0.06)])


@cache
def _schematic_faces() -> _SchematicFaces:
    greys = []
    details = []
    lines = []
    for mouth, (nose_length, nose_width), dark_skin in product(_MOUTH_DEPTHS, _NOSES, (False, True)):
        nostrils = nose_length * mouth
        grey = _schematic_grey(mouth, nostrils, nose_width)
        if dark_skin:
            _add_sheen(grey, mouth, nostrils)
        greys.append(grey)
        details.append(grey - cv2.GaussianBlur(grey, (0, 0), _FEATURE_SIZE / _STEP))
        lines.append(_schematic_lines(mouth, nostrils, nose_width))

    def as_rows(maps: list[np.ndarray]) -> np.ndarray:
        return np.array(maps, np.float32).reshape(len(maps), -1)

    return _SchematicFaces(
        grey=_standardised(as_rows(greys), lighting=True).T,
        detail=_standardised(as_rows(details)).T,
        lines=_standardised(as_rows(lines)).T,
    )


def _schematic_grey(mouth: float, nostrils: float, nose_width: float) -> np.ndarray:
    cheeks = 0.4 * _spot(0.52, 0.35, 0.28, 0.2)
    bridge = 0.4 * _spot(0, 0.1, 0.15, 0.5)
    eyes = _spot(0.5, 0, 0.2, 0.1)
    brows = 0.5 * _spot(0.52, -0.29, 0.3, 0.09)
    nose = 0.8 * _spot(nose_width, nostrils, 0.17, 0.08)
    lips = 0.6 * _spot(0, mouth, 0.42, 0.11)
    return cheeks + bridge - (eyes + brows) - (nose + lips)


def _add_sheen(grey: np.ndarray, mouth: float, nostrils: float) -> None:
    """Add the highlights by which dark skin shows its form."""
    forehead = 0.7 * _spot(0, -0.5, 0.35, 0.15)
    cheeks = 0.3 * _spot(0.48, 0.42, 0.2, 0.2)
    nose_tip = 0.5 * _spot(0, nostrils - 0.2, 0.1, 0.13)
    lower_lip = _spot(0, mouth + 0.1, 0.22, 0.09)
    inner_whites = _spot(0.35, 0.01, 0.08, 0.07)
    outer_whites = _spot(0.65, 0.01, 0.08, 0.07)
    sides_of_nose = 0.5 * _spot(0.2, 0.1, 0.1, 0.35)
    grey += forehead + cheeks
    grey += nose_tip + lower_lip
    grey += 0.8 * (inner_whites + outer_whites)
    grey -= sides_of_nose


def _schematic_lines(mouth: float, nostrils: float, nose_width: float) -> np.ndarray:
    eyes = _spot(0.5, -0.1, 0.25, 0.3)
    base_of_nose = _spot(0, nostrils, 1.5 * nose_width, 0.13)
    lips = _spot(0, mouth, 0.38, 0.22)
    sides_of_nose = 1.5 * _spot(0.15, 0.22 * nostrils, 0.13, 0.48 * nostrils)
    jaw = 0.6 * _spot(0.85, 0.7, 0.2, 0.5)
    return eyes + base_of_nose + lips - sides_of_nose - jaw


def _spot(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    """A soft ellipse and its mirror image."""
    across = (np.abs(_X) - x) / half_width
    down = (_Y - y) / half_height
    return np.exp(-(across**2) - down**2)


@cache
def _lighting() -> np.ndarray:
    """Orthonormal columns: a constant, then the slopes and the curve that light makes across a head."""
    terms = np.stack([np.ones_like(_X), _X, _Y, _X**2], axis=-1)
    weighted = terms.reshape(_X.size, -1) * _WEIGHT[:, None]
    basis, _ = np.linalg.qr(weighted)
    return basis.astype(np.float32)


def _standardised(rows: np.ndarray, *, lighting: bool = False) -> np.ndarray:
    """Weighted rows of unit length, without their mean or, if asked, without any of the lighting."""
    basis = _lighting()
    if not lighting:
        basis = basis[:, :1]
    rows = rows * _WEIGHT
    return _unit(rows - rows @ basis @ basis.T)


def _unit(rows: np.ndarray) -> np.ndarray:
    squared_lengths = np.einsum("ij,ij->i", rows, rows)
    return rows / np.sqrt(squared_lengths + 1e-4)[:, None]
