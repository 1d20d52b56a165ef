"""The explorer's controls and results, and the worker that scans the windows round a clicked pixel."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.layers.layer import TracedFace
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.legend import Legend
from faceloupe.gui.layers.window_drawing import draw_scan
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.inspect.explorer.charts import CascadeGrid, FeatureRow, ScoreChart
from faceloupe.gui.widgets.common import column, label, row, set_role

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model
    from faceloupe.core.detection.window_scan import WindowScan

_HINT = "Click any pixel of the image to follow the window that is centred on it through the cascade."
_GRID_HINT = (
    "Sub-classifiers run across and their stages down. A cell holds the score, over the threshold that decided. "
    "Point at one for its detection and false-alarm rates."
)


class Explorer(QWidget):
    """The Cascade tab, with the grid. The view puts `details` in its other column, and `drawing` on the canvas."""

    changed = Signal()  # `drawing`

    def __init__(self) -> None:
        super().__init__()
        self.point: np.ndarray | None = None
        self.scan: WindowScan | None = None
        self.drawing: Drawing | None = None
        self._traced: TracedFace | None = None
        self._model: Model | None = None
        self._worker = Worker(self)
        self._lay_out_controls()
        self._lay_out_details()
        self.clear()

    def clear(self) -> None:
        """Forget the window, as when the image changes."""
        self._worker.cancel()
        self.point = None
        self.scan = None
        self.drawing = None
        self._traced = None
        self._model = None
        self._set_results_visible(False)
        self.remark.setText(_HINT)

    def explore(self, traced: TracedFace, model: "Model", point: np.ndarray) -> None:
        """Follow the window that is centred on an image point."""
        self._traced = traced
        self._model = model
        self.point = point
        self._request_scan()

    def _lay_out_controls(self) -> None:
        self.cascades = QComboBox()
        self.cascades.setAccessibleName("Cascade")
        self.cascades.addItems(["Nearest cascade", *FIVE_POINTS.titles, "Cascade finder"])
        self.cascades.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.cascades.activated.connect(self._request_scan)
        self.grid = CascadeGrid()
        self.grid.picked.connect(self._show_column)
        self.with_map = QCheckBox("Depth map")
        self.with_map.setChecked(True)
        self.with_map.setToolTip("How deep every window got")
        self.with_map.clicked.connect(lambda: self._show_column(self.grid.column))
        top = row(self.cascades, self.with_map, spacing=12)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.grid, label(_GRID_HINT, "muted", wrap=True), None, spacing=10))

    def _lay_out_details(self) -> None:
        self.outcome = label(role="strong", wrap=True)
        self.remark = label(_HINT, "muted", wrap=True)
        self.chart = ScoreChart()
        self.features = FeatureRow()
        self.legend = Legend()
        self._chart_title = label(role="heading")
        charts = column(
            self._chart_title,
            self.chart,
            label("STRONGEST HAAR FEATURES", "heading"),
            self.features,
            self.legend,
            spacing=8,
        )
        self._charts = QWidget()
        self._charts.setLayout(charts)
        title = label("Cascade explorer", "title")
        self.details = QWidget()
        self.details.setLayout(column(title, self.outcome, self.remark, self._charts, None, spacing=7))

    def _set_results_visible(self, visible: bool) -> None:
        for widget in (self.outcome, self.grid, self._charts):
            widget.setVisible(visible)

    def _request_scan(self) -> None:
        traced = self._traced
        model = self._model
        point = self.point
        if traced is None or model is None or point is None:
            return
        index = self.cascades.currentIndex()
        cascade = index - 1 if index else None
        missed = None
        if traced.face is None and traced.truth and np.isfinite(traced.truth.five.points).any():
            missed = traced.truth.five.points
        trace = replace(traced.trace, faces=(traced.face, *traced.trace.faces)) if traced.face else traced.trace

        def work() -> "WindowScan":
            from faceloupe.core.detection.window_scan import scan_windows  # Late, since it imports Numba.

            return scan_windows(traced.picture.grey, model, point, trace=trace, cascade=cascade, missed=missed)

        self._worker.request(work, self._show_scan)

    def _show_scan(self, scan: "WindowScan") -> None:
        self.scan = scan
        accepted = ", ".join(f"C{index + 1}" for index in scan.accepted_by)
        outcome = f"accepted by {accepted}" if accepted else "rejected"
        self.outcome.setText(f"{scan.title}: {outcome}")
        set_role(self.outcome, "good" if accepted else "danger")
        self.remark.setText(_remark(scan, self._traced))
        self._set_results_visible(True)
        self._show_column(scan.furthest)

    def _show_column(self, index: int) -> None:
        """Show what one sub-classifier made of the window."""
        if self.scan is None or self._traced is None:
            return
        picture = self._traced.picture
        self.drawing = draw_scan(self.scan, index, picture.size, with_map=self.with_map.isChecked())
        self._chart_title.setText(f"SCORE AND THRESHOLD IN C{index + 1}")
        self.grid.show_paths(self.scan.paths, index)
        self.chart.show_path(self.scan.paths[index])
        self.features.show_features(picture, self.scan, index)
        self.legend.show_entries(self.drawing.legend)
        self.changed.emit()


def _remark(scan: "WindowScan", traced: TracedFace | None) -> str:
    """Where the chosen window is and how far it got, in a sentence or two."""
    x, y = scan.centre
    text = f"The {scan.side:.0f} px window at {x:.0f}, {y:.0f}"
    if not scan.accepted_by:
        path = scan.paths[scan.furthest]
        text += f" got furthest in C{scan.furthest + 1}, to feature {len(path.scores):,} of {len(path.column):,}"
    elif scan.searched:
        text += " is in this landmark's search region"
    if scan.searched is False:
        return f"{text}. The pipeline does not search here."
    if scan.searched is None and traced and (traced.trace.finding or traced.trace.candidates is None):
        return f"{text}. This finder did not run: it is the cascade method's."
    return f"{text}."
