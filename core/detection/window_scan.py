"""One cascade's real scan of the windows round a pixel, and the path of the window that is centred on it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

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
from faceloupe.core.detection.mirror_pairs import MIRRORED
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.trace import LandmarkSearch, Trace
from faceloupe.core.media.pyramid import Pyramid, build_pyramid, sample_patches

FINDER = len(FIVE_POINTS)  # The cascades are numbered by their landmarks, and the face finder's comes last.

_FACE_REACH = 1.5  # face sizes from the middle of a landmark's map to its edge
_FINDER_REACH = 20  # windows
_SMALLEST_FACE = 20.0  # pixels


class FeatureEffect(NamedTuple):
    """A Haar feature where it lies on the image, and what it did to a window's score."""

    rectangles: np.ndarray  # (2, 4, 2): the corners of the added rectangle and of the subtracted one
    contribution: float


@dataclass(frozen=True, eq=False)
class WindowScan:
    """What one cascade makes of every window in a square, and of the chosen one."""

    title: str
    cascade: Cascade
    to_image: np.ndarray  # from a window's (x, y) to its centre
    depth: np.ndarray  # (sub-classifiers, y, x)
    cell: np.ndarray  # (2,): the chosen window's x and y
    paths: tuple[ColumnPath, ...]  # the chosen window's, in each sub-classifier
    searched: bool | None  # whether the pipeline's search for the landmark tried this window; None for the finder

    @property
    def centre(self) -> np.ndarray:
        """The chosen window's centre in the image."""
        return geometry.apply(self.to_image, self.cell)

    @property
    def side(self) -> float:
        """A window's side in image pixels."""
        return self.cascade.side * geometry.scale_of(self.to_image)

    @property
    def accepted_by(self) -> list[int]:
        """The sub-classifiers that accepted the chosen window."""
        return [column for column, path in enumerate(self.paths) if path.accepted]

    @property
    def furthest(self) -> int:
        """The first sub-classifier that accepted the chosen window, or else the one in which it got deepest."""
        if self.accepted_by:
            return self.accepted_by[0]
        return int(np.argmax([len(path.scores) for path in self.paths]))

    def strongest_features(self, column: int, count: int, *, learners: slice = slice(None)) -> list[FeatureEffect]:
        """Those of a sub-classifier's `learners` that moved the chosen window's score most, strongest first."""
        path = self.paths[column]
        contributions = path.contributions
        met = np.arange(len(contributions))[learners]
        effects = []
        for learner in met[np.argsort(-np.abs(contributions[met]))[:count]]:
            edges = path.column.rectangles[learner]
            corners = edges[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] - self.cascade.side / 2
            rectangles = geometry.apply(self.to_image, corners + self.cell)
            effects.append(FeatureEffect(rectangles, float(contributions[learner])))
        return effects


@dataclass(frozen=True, eq=False)
class _KnownFace:
    """A face that was found or labelled."""

    shape: np.ndarray  # complex, with all five points
    searches: tuple[LandmarkSearch, ...]  # empty if the landmark cascades did not run on it
    found: bool

    @property
    def axis(self) -> complex:
        return fit_pose(self.shape)[1].item()


@dataclass(frozen=True)
class _Grid:
    """A square of window centres. Places and steps are complex."""

    middle: complex
    step: complex  # from one window to the next on its right, before any mirroring
    reach: int  # windows from the middle to an edge
    mirrored: bool = False

    @property
    def to_image(self) -> np.ndarray:
        right = -self.step if self.mirrored else self.step
        down = 1j * self.step
        corner = self.middle - self.reach * (right + down)
        return to_points(np.array([right, down, corner])).T.copy()

    def sample(self, pyramid: Pyramid, window_side: int) -> np.ndarray:
        """The uint8 pixels of all the windows: window (x, y) is patch[y : y + side, x : x + side]."""
        (patch,) = sample_patches(
            pyramid,
            np.array([self.middle]),
            np.array([self.step], complex),
            window_side + 2 * self.reach,
            mirrored=np.array([self.mirrored]),
        )
        return patch


def scan_windows(
    grey: np.ndarray,
    model: Model,
    point: np.ndarray,
    *,
    trace: Trace,
    cascade: int | None = None,
    missed: np.ndarray | None = None,
) -> WindowScan:
    """Scan the windows round an image point, and follow the one that is centred on it.

    `cascade` is a landmark, `FINDER`, or None for whichever suits the point. A landmark's windows take their size and
    roll from the nearest face: one of `trace`, or the five labelled points of a face that it `missed`.
    """
    own = _scan_own_cascade(model, trace, point) if cascade is None else None
    if own:
        return own
    pyramid = build_pyramid(grey)
    at = complex(*point)
    face = _nearest_face(trace, missed, at)
    if cascade is None:
        cascade = _suitable_cascade(face, at)
    if cascade == FINDER:
        return _scan_for_face(pyramid, model, point)
    return _scan_for_landmark(pyramid, model, point, landmark=cascade, face=face)


def _scan_own_cascade(model: Model, trace: Trace, point: np.ndarray) -> WindowScan | None:
    """The scan of the nearest search that holds `point`, among those of the cascades that a person trained."""
    holding = [
        (row, search)
        for face in trace.faces
        for row, search in face.scheme_searches.items()
        if geometry.cell_at(search.to_image, search.depth.shape, point)
    ]
    if not (holding and model.dense):
        return None
    middle = np.full(2, locate.REACH)
    row, search = min(holding, key=lambda each: math.dist(geometry.apply(each[1].to_image, middle), point))
    cascade = model.dense.cascade_for(row)
    assert cascade
    title = model.scheme.titles[row]
    return scan_patch(cascade, search.patch, search.to_image, point=point, title=title, searched=True)


def _nearest_face(trace: Trace, missed: np.ndarray | None, at: complex) -> _KnownFace | None:
    faces = []
    for face in trace.faces:
        points = (face.five or face.prediction).points if face.rough is None else face.rough
        if np.isfinite(points).any():
            faces.append(_KnownFace(fill_missing(to_complex(points)), face.searches, found=True))
    if missed is not None:
        faces.append(_KnownFace(fill_missing(to_complex(missed)), (), found=False))
    return min(faces, key=lambda face: abs(face.shape.mean() - at), default=None)


def _suitable_cascade(face: _KnownFace | None, at: complex) -> int:
    """The nearest landmark's cascade on a face that was found, and the finder's anywhere else."""
    if face is None or not face.found:
        return FINDER
    distances = np.abs(face.shape - at)
    if distances.min() >= abs(face.axis):
        return FINDER
    return int(distances.argmin())


def _likeliest_size(pyramid: Pyramid, finder: Cascade, at: complex) -> float:
    """The face size at which the finder's window on this point gets furthest."""
    largest = min(pyramid[0].shape) / 2
    octaves = max(np.log2(largest / _SMALLEST_FACE), 0.1)
    sizes = _SMALLEST_FACE * 2 ** np.arange(0, octaves, 1 / windows.SCALES_PER_OCTAVE)
    patches = sample_patches(pyramid, np.full(len(sizes), at), sizes / windows.UNIT + 0j, finder.side)
    integrals = integrate(patches)
    merits = []
    for column in finder.columns:
        result = scan(column, integrals, finder.side)
        merits.append(result.depth / len(column) + result.accepted * result.score.clip(0))
    return float(sizes[np.max(merits, axis=0).argmax()])


def _scan_for_face(pyramid: Pyramid, model: Model, point: np.ndarray) -> WindowScan:
    cascade = model.finder.cascade
    at = complex(*point)
    size = _likeliest_size(pyramid, cascade, at)
    grid = _Grid(at, size / windows.UNIT, _FINDER_REACH)
    patch = grid.sample(pyramid, cascade.side)
    return scan_patch(cascade, patch, grid.to_image, point=point, title="Cascade finder", searched=None)


def _scan_for_landmark(
    pyramid: Pyramid, model: Model, point: np.ndarray, *, landmark: int, face: _KnownFace | None
) -> WindowScan:
    cascade = model.cascade_for(landmark)
    middle = complex(*point)
    axis = face.axis if face else _likeliest_size(pyramid, model.finder.cascade, middle)
    if face and abs(face.shape.mean() - middle) <= 0.95 * _FACE_REACH * abs(axis):
        middle = face.shape.mean()
    search = face.searches[landmark] if face and face.searches else None
    if search:  # Keep to the pipeline's own grid.
        to_cells = geometry.invert(search.to_image)
        middle_cell = np.rint(geometry.apply(to_cells, np.array([middle.real, middle.imag])))
        middle = complex(*geometry.apply(search.to_image, middle_cell))
    reach = round(_FACE_REACH * locate.UNIT)
    grid = _Grid(middle, axis / locate.UNIT, reach, mirrored=bool(MIRRORED[landmark]))
    patch = grid.sample(pyramid, cascade.side)
    searched = False
    if search:
        # Sampling again could round a grey level otherwise, so where the pipeline looked, its own pixels are used.
        _paste(search.patch, patch, corner=(reach - middle_cell).astype(int))
        searched = geometry.cell_at(search.to_image, search.depth.shape, point) is not None
    title = FIVE_POINTS.titles[landmark]
    return scan_patch(cascade, patch, grid.to_image, point=point, title=title, searched=searched)


def _paste(source: np.ndarray, target: np.ndarray, *, corner: np.ndarray) -> None:
    """Copy as much of `source` as fits into `target`, with its first pixel at `corner`, (x, y)."""
    rows, columns = np.indices(source.shape) + corner[::-1, None, None]
    height, width = target.shape
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    target[rows[inside], columns[inside]] = source[inside]


def scan_patch(
    cascade: Cascade, patch: np.ndarray, to_image: np.ndarray, *, point: np.ndarray, title: str, searched: bool | None
) -> WindowScan:
    """Scan every window of a uint8 `patch`, and follow the one that is centred nearest to an image point."""
    integrals = integrate(patch[None])
    depths = [scan(column, integrals, cascade.side).depth for column in cascade.columns]
    nearest = np.rint(geometry.apply(geometry.invert(to_image), point))
    cell = nearest.clip(0, len(patch) - cascade.side).astype(int)
    return WindowScan(
        title=title,
        cascade=cascade,
        to_image=to_image,
        depth=np.concatenate(depths),
        cell=cell,
        paths=explain(cascade, patch, *cell.tolist()),
        searched=searched,
    )
