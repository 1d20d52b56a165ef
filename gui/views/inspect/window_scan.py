"""The cascade explorer's work: the real scan over the windows round a pixel, and one window's way. Imports Numba."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import fill_missing, fit_pose, to_complex, to_points
from faceloupe.core.detection.cascade import locate
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.explain import ColumnPath, explain
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import scan
from faceloupe.core.detection.finder import windows
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.trace import LandmarkSearch
from faceloupe.core.media.pyramid import Pyramid, build_pyramid, sample_patches
from faceloupe.gui.layers.painting.primitives import cell_at
from faceloupe.gui.layers.traced_face import TracedFace

_FACE_REACH = 1.5  # face sizes from the middle of a landmark's map to its edge
_FINDER_REACH = 20  # windows
_SMALLEST_FACE = 20.0  # pixels


@dataclass(frozen=True, eq=False)
class WindowScan:
    """What one cascade makes of every window in a square, and of the one that was clicked."""

    title: str
    cascade: Cascade
    patch: np.ndarray  # uint8; window (x, y) is patch[y : y + side, x : x + side]
    to_image: np.ndarray  # from a window's (x, y) to its centre
    depth: np.ndarray  # (sub-classifiers, y, x)
    cell: np.ndarray  # (2,): the clicked window's x and y
    paths: tuple[ColumnPath, ...]
    scanned: bool  # whether the pipeline itself tried this very window


def scan_windows(subject: TracedFace, model: Model, point: np.ndarray, cascade: int | None) -> WindowScan:
    """`cascade` is a landmark, one more than the last for the face finder, or None for whichever suits `point`."""
    pyramid, at = build_pyramid(subject.picture.grey), complex(*point)
    shape, searches = _nearest_face(subject, at)
    if cascade is None:
        near = shape is not None and np.abs(shape - at).min() < abs(fit_pose(shape)[1].item())
        found = near and (subject.face is not None or bool(searches))
        cascade = int(np.abs(shape - at).argmin()) if found and shape is not None else len(FIVE_POINTS)
    if cascade == len(FIVE_POINTS):
        size = _likeliest_size(pyramid, model.finder.cascade, at)
        return _scan(pyramid, "Face finder", model.finder.cascade, at, size / windows.UNIT, _FINDER_REACH, point)
    axis = _likeliest_size(pyramid, model.finder.cascade, at) if shape is None else fit_pose(shape)[1].item()
    step, reach = axis / locate.UNIT, round(_FACE_REACH * locate.UNIT)
    middle = at if shape is None or abs(shape.mean() - at) > 0.95 * _FACE_REACH * abs(axis) else shape.mean()
    title, mirrored = FIVE_POINTS.titles[cascade], bool(locate.MIRRORED[cascade])
    search = searches[cascade] if searches else None
    return _scan(pyramid, title, model.cascade_for(cascade), middle, step, reach, point, mirrored, search)


def _nearest_face(subject: TracedFace, at: complex) -> tuple[np.ndarray | None, tuple[LandmarkSearch, ...]]:
    """The complex shape, found or labelled, that is nearest to a point, with its searches if it has any."""
    faces = [(f.prediction.points if f.rough is None else f.rough, f.searches) for f in subject.trace.faces]
    if subject.face is None and subject.truth is not None:
        faces.append((subject.truth, ()))
    shapes = [(fill_missing(to_complex(points)), searches) for points, searches in faces]
    return min(shapes, key=lambda each: abs(each[0].mean() - at)) if shapes else (None, ())


def _likeliest_size(pyramid: Pyramid, finder: Cascade, at: complex) -> float:
    """The face size at which the finder's window on this point gets furthest."""
    octaves = max(np.log2(min(pyramid[0].shape) / 2 / _SMALLEST_FACE), 0.1)
    sizes = _SMALLEST_FACE * 2 ** np.arange(0, octaves, 1 / windows.SCALES_PER_OCTAVE)
    integrals = integrate(sample_patches(pyramid, np.full(len(sizes), at), sizes / windows.UNIT + 0j, finder.side))
    scans = [(scan(column, integrals, finder.side), len(column)) for column in finder.columns]
    merit = np.max([each.depth / length + each.accepted * each.score.clip(0) for each, length in scans], axis=0)
    return float(sizes[merit.argmax()])


def _scan(
    pyramid: Pyramid,
    title: str,
    cascade: Cascade,
    middle: complex,
    step: complex,
    reach: int,
    point: np.ndarray,
    mirrored: bool = False,
    search: LandmarkSearch | None = None,
) -> WindowScan:
    if search:  # Keep to the pipeline's own grid.
        nearest = np.rint(geometry.apply(geometry.invert(search.to_image), np.array([middle.real, middle.imag])))
        middle = complex(*geometry.apply(search.to_image, nearest))
    right, down = -step if mirrored else step, 1j * step
    to_image = to_points(np.array([right, down, middle - reach * (right + down)])).T.copy()
    side = cascade.side + 2 * reach
    (patch,) = sample_patches(pyramid, np.array([middle]), np.array([step + 0j]), side, mirrored=np.array([mirrored]))
    if search:
        # Sampling again could round a grey level otherwise, so where the pipeline looked, its own pixels are used.
        rows, columns = np.indices(search.patch.shape) + (reach - nearest[::-1, None, None]).astype(int)
        inside = (rows >= 0) & (rows < side) & (columns >= 0) & (columns < side)
        patch[rows[inside], columns[inside]] = search.patch[inside]
    integrals = integrate(patch[None])
    depth = np.concatenate([scan(column, integrals, cascade.side).depth for column in cascade.columns])
    cell = np.rint(geometry.apply(geometry.invert(to_image), point)).clip(0, 2 * reach).astype(int)
    scanned = bool(search and cell_at(search.to_image, search.depth.shape, point))
    return WindowScan(title, cascade, patch, to_image, depth, cell, explain(cascade, patch, *cell.tolist()), scanned)
