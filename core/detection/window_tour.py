"""Choosing a window whose way through a landmark's cascade goes both down and across, and listing its steps."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.cascade.explain import ColumnPath
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import scan
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.core.detection.window_scan import WindowScan, scan_patch

_MOST_COLUMNS = 3  # A longer way across shows nothing new.


class Step(NamedTuple):
    """A window in one cell of the grid."""

    column: int
    row: int
    learners: slice  # those that it met there
    score: float  # after the last of them
    threshold: float
    passed: bool


@dataclass(frozen=True, eq=False)
class Tour:
    """One window's way through the grid, up to the first sub-classifier that accepted it."""

    scan: WindowScan
    steps: tuple[Step, ...]
    columns_run: int  # by the pipeline for this landmark; under first-hit, another window may have ended the search


def choose_tour(model: Model, face: FaceTrace) -> Tour:
    """The tour of one of the windows that the pipeline searched on `face`.

    It prefers one that a later sub-classifier accepted, then one that the pipeline itself took that far.
    """
    best = None
    for landmark, search in enumerate(face.searches):
        cascade = model.cascade_for(landmark)
        integrals = integrate(search.patch[None])
        scans = [scan(column, integrals, cascade.side) for column in cascade.columns[:_MOST_COLUMNS]]
        accepted = np.concatenate([each.accepted for each in scans])
        first = np.where(accepted.any(axis=0), accepted.argmax(axis=0), -1)
        # Depth in the first sub-classifier makes the way down worth watching.
        merit = (
            4 * (first >= 0)
            + 2 * (first > 0)
            + (first < len(search.depth))
            + scans[0].depth[0] / (search.lengths[0] + 1)
        )
        row, column = np.unravel_index(merit.argmax(), merit.shape)
        if best is None or merit.max() > best[0]:
            best = merit.max(), landmark, np.array([column, row])
    assert best
    _, landmark, cell = best
    search = face.searches[landmark]
    window = scan_patch(
        model.cascade_for(landmark),
        search.patch,
        search.to_image,
        point=geometry.apply(search.to_image, cell),
        title=FIVE_POINTS.titles[landmark],
        searched=True,
    )
    last = window.accepted_by[0] if window.accepted_by else len(window.paths) - 1
    steps = [step for column in range(last + 1) for step in _steps_down(window.paths[column], column)]
    return Tour(window, tuple(steps), columns_run=len(search.depth))


def _steps_down(path: ColumnPath, column: int) -> list[Step]:
    met = len(path.scores)
    steps = []
    start = 0
    for row, end in enumerate(path.column.stage_ends.tolist()):
        if start >= met:
            break
        last = min(end, met) - 1
        passed = path.accepted or end < met
        threshold = float(path.column.thresholds[last])
        steps.append(Step(column, row, slice(start, last + 1), float(path.scores[last]), threshold, passed))
        start = end
    return steps
