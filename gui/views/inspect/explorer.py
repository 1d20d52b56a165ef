"""The cascade explorer: one window's way through the grid of sub-classifiers."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from faceloupe.core.base.wording import number
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.legend import Legend
from faceloupe.gui.layers.painting.primitives import window_outline
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import TracedFace
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.inspect.charts import CascadeGrid, ScoreChart
from faceloupe.gui.views.inspect.features import STRONGEST, draw_survey, feature_marks, strongest
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font
from faceloupe.gui.widgets.common import column, label, row, set_role

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model
    from faceloupe.gui.views.inspect.window_scan import WindowScan

_HINT = "Click any pixel of the image to follow the window that is centred on it through the cascade."
_KEY = "Sub-classifiers run across and their stages down. A cell holds the score, over the threshold that decided."


class FeatureRow(QWidget):
    """The strongest features one by one, each on the window's own part of the photograph."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[TracedFace, WindowScan, int] | None = None
        self.setFixedHeight(80)

    def show_features(self, subject: TracedFace, scan: "WindowScan", column: int) -> None:
        self._shown = subject, scan, column
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._shown is None:
            return
        subject, scan, column = self._shown
        window = window_outline(scan.to_image, scan.cell, scan.cascade.side)
        extent = np.full(2, scan.cascade.side * geometry.scale_of(scan.to_image))
        shot = ViewRect(window.mean(axis=0), extent, float(np.arctan2(-scan.to_image[0, 1], scan.to_image[1, 1])))
        side = self.height() - 20
        with QPainter(self) as painter:
            for index, (rectangles, added) in enumerate(strongest(scan, column)):
                area = QRectF(round(index * (self.width() - side) / (STRONGEST - 1)), 0, side, side)
                drawing = Drawing(feature_marks(rectangles, added), shot, (), lambda point: "", "", ())
                overlays, rounding = [(Overlay([(drawing, 1.0)]), 1.0)], (5, theme.colour("panel"))
                paint_scene(painter, area, subject.picture, shot, overlays, rounding=rounding)
                painter.setFont(font(11, QFont.Weight.DemiBold))
                painter.setPen(theme.colour("good" if added > 0 else "danger"))
                under = QRectF(area.left(), side + 2, side, 16)
                painter.drawText(under, Qt.AlignmentFlag.AlignCenter, "+" * (added > 0) + number(added))


class Explorer(QWidget):
    """The grid. The view puts `details` in its other column, and `drawing` on the canvas."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.point: np.ndarray | None = None
        self.survey: WindowScan | None = None
        self.drawing: Drawing | None = None
        self._inputs: tuple[TracedFace, Model] | None = None
        self._worker = Worker(self)
        self.cascades = QComboBox()
        self.cascades.setAccessibleName("Cascade")
        self.cascades.addItems(["Nearest cascade", *FIVE_POINTS.titles, "Face finder"])
        self.cascades.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.cascades.activated.connect(self._request)
        self.with_map = QCheckBox("Depth map")
        self.with_map.setChecked(True)
        self.with_map.setToolTip("How deep every window got")
        self.verdict, self.remark = label(role="strong", wrap=True), label(_HINT, "muted", wrap=True)
        self.grid, self.chart, self.features, self.legend = CascadeGrid(), ScoreChart(), FeatureRow(), Legend()
        self.grid.picked.connect(self._show)
        self.with_map.clicked.connect(lambda: self._show(self.grid.column))
        self._chart_title = label(role="heading")
        self._results, self.details = QWidget(), QWidget()
        parts = self._chart_title, self.chart, label("STRONGEST HAAR FEATURES", "heading"), self.features, self.legend
        self._results.setLayout(column(*parts, spacing=8))
        title = label("Cascade explorer", "title")
        self.details.setLayout(column(title, self.verdict, self.remark, self._results, None, spacing=7))
        top = row(self.cascades, self.with_map, spacing=12)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.grid, label(_KEY, "muted", wrap=True), None, spacing=10))
        self.clear()

    def clear(self) -> None:
        """Forget the window, as when the image changes."""
        self._worker.cancel()
        self.point = self.survey = self.drawing = self._inputs = None
        self.verdict.hide()
        self.grid.hide()
        self._results.hide()
        self.remark.setText(_HINT)

    def explore(self, subject: TracedFace, model: "Model", point: np.ndarray) -> None:
        """Follow the window that is centred on an image point."""
        self._inputs, self.point = (subject, model), point
        self._request()

    def _request(self) -> None:
        if self._inputs is None or (point := self.point) is None:
            return
        (subject, model), index = self._inputs, self.cascades.currentIndex()

        def work() -> "WindowScan":
            from faceloupe.gui.views.inspect.window_scan import scan_windows

            return scan_windows(subject, model, point, index - 1 if index else None)

        self._worker.request(work, self._take)

    def _take(self, scan: "WindowScan") -> None:
        self.survey = scan
        accepted = [f"C{index + 1}" for index, path in enumerate(scan.paths) if path.accepted]
        accepting = [path.accepted for path in scan.paths]
        furthest = int(np.argmax(accepting if accepted else [len(path.scores) for path in scan.paths]))
        path = scan.paths[furthest]
        self.verdict.setText(f"{scan.title}: " + (f"accepted by {', '.join(accepted)}" if accepted else "rejected"))
        set_role(self.verdict, "good" if accepted else "danger")
        x, y = geometry.apply(scan.to_image, scan.cell)
        remark = f"The {scan.cascade.side * geometry.scale_of(scan.to_image):.0f} px window at {x:.0f}, {y:.0f}"
        if not accepted:
            remark += f" got furthest in C{furthest + 1}, to feature {len(path.scores):,} of {len(path.column):,}"
        elif scan.scanned:
            remark += " is in this landmark's search region"
        outside = not scan.scanned and scan.title in FIVE_POINTS.titles
        self.remark.setText(remark + (". The pipeline does not search here." if outside else "."))
        self.verdict.show()
        self.grid.show()
        self._results.show()
        self._show(furthest)

    def _show(self, column: int) -> None:
        if self.survey and self._inputs:
            subject = self._inputs[0]
            self.drawing = draw_survey(subject, self.survey, column, with_map=self.with_map.isChecked())
            self._chart_title.setText(f"SCORE AND THRESHOLD IN C{column + 1}")
            self.grid.show_paths(self.survey.paths, column)
            self.chart.show_path(self.survey.paths[column])
            self.features.show_features(subject, self.survey, column)
            self.legend.show_entries(self.drawing.legend)
            self.changed.emit()
