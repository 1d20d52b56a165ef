"""The second paper's fig. 2, set going: one window's way down and across the bidirectional cascade."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPen, QPolygonF

from faceloupe.core.base.wording import counted, number
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.painting.colours import CORAL, CYAN, MINT, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.primitives import Lines, Primitive, Shade
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.painting.view_rect import ViewRect, window_outline
from faceloupe.gui.layers.window_drawing import feature_primitives
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.text import font, tint

if TYPE_CHECKING:
    from faceloupe.core.detection.window_tour import Step, Tour

LEGEND = (
    LegendKey("Window", CYAN),
    LegendKey("Haar feature that raised its score", MINT),
    LegendKey("Lowered it", CORAL),
)

_STEP_SECONDS = 0.4
_FEATURES_SHOWN = 2
_PICTURE_SHARE = 0.34  # of the width


class GridAnimation:
    """The grid with each cell's rates, beside the window and the strongest Haar features of the cell that it is in."""

    def __init__(self, tour: "Tour", picture: Picture) -> None:
        self.tour = tour
        self.seconds = _STEP_SECONDS * len(tour.steps)
        self._picture = picture
        self._columns = tour.scan.cascade.columns
        self._window = window_outline(tour.scan.to_image, tour.scan.cell, tour.scan.cascade.side)
        self.view_rect = ViewRect.around(self._window, margin=0.3)
        self._overlays = [self._overlay(step) for step in tour.steps]

    @property
    def metrics(self) -> list[tuple[str, str]]:
        """This window's own numbers."""
        last = self.tour.steps[-1]
        met = sum(step.learners.stop - step.learners.start for step in self.tour.steps)
        return [
            ("accepted by", f"C{last.column + 1}" if last.passed else "none"),
            ("features met", f"{met:,}"),
            ("in the grid", f"{sum(map(len, self._columns)):,}"),
        ]

    @property
    def remark(self) -> str:
        """What sets this tour apart from the pipeline's own run, if anything does."""
        run = self.tour.columns_run
        if self.tour.steps[-1].column < run:
            return ""
        return f"The pipeline itself stopped after C{run}, which had accepted another window."

    def cell_texts(self, column: int, row: int) -> tuple[str, str]:
        """A cell's detection and false-alarm rates, or its size if the model did not keep them."""
        sub_classifier = self._columns[column]
        if sub_classifier.rates is None:
            return f"{sub_classifier.stage_ends[row]:,}", ""
        detection, false_alarms = sub_classifier.rates[row]
        return f"{detection:.0%}", f"{false_alarms:.0%}" if false_alarms >= 0.1 else f"{100 * false_alarms:.2g}%"

    def paint(self, painter: QPainter, area: QRectF, *, share: float, unit: float) -> None:
        """Draw the moment that is `share` of the way through, with `unit` pixels to one of a 1600 × 900 slide's."""
        index = min(int(share * len(self.tour.steps)), len(self.tour.steps) - 1)
        side = _PICTURE_SHARE * area.width()
        picture_area = QRectF(area.left(), area.top(), side, side)
        overlays = [(self._overlays[index], 1.0)]
        rounding = 14 * unit, theme.colour("window")
        paint_scene(painter, picture_area, self._picture, self.view_rect, overlays, weight=2 * unit, rounding=rounding)
        self._write_step(TextColumn(painter, area.left(), picture_area.bottom() + 16 * unit, side), index, unit=unit)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_grid(painter, area.adjusted(side + 18 * unit, 0, 0, 0), self.tour.steps[: index + 1], unit=unit)
        painter.restore()

    def _overlay(self, step: "Step") -> Overlay:
        primitives: list[Primitive] = [Shade(self._picture.size, 0.55, holes=[self._window])]
        for feature in reversed(
            self.tour.scan.strongest_features(step.column, _FEATURES_SHOWN, learners=step.learners)
        ):
            primitives += feature_primitives(feature)
        primitives.append(Lines([self._window], CYAN, width=1.5, closed=True))
        return Overlay.of(Drawing(primitives=primitives, view_rect=self.view_rect))

    def _write_step(self, text: TextColumn, index: int, *, unit: float) -> None:
        step = self.tour.steps[index]
        is_last = index == len(self.tour.steps) - 1
        if_passed, if_not = ("accepted", "rejected") if is_last else ("down", "across")
        outcome = if_passed if step.passed else if_not
        text.write(
            f"{self.tour.scan.title}, C{step.column + 1}, stage {step.row + 1}", 24 * unit, weight=QFont.Weight.Bold
        )
        text.write(counted(step.learners.stop - step.learners.start, "feature") + " met", 20 * unit, "muted")
        reading = f"{number(step.score)} {'≥' if step.passed else '<'} {number(step.threshold)}: {outcome}"
        text.write(reading, 22 * unit, "good" if step.passed else "danger", weight=QFont.Weight.DemiBold, leading=1.6)
        text.skip(20 * unit)
        if all(column.rates is None for column in self._columns):
            text.write("This model kept no rates, so each cell gives the features down to it.", 19 * unit, "muted")
            return
        text.write("In each cell, down to there:", 19 * unit, "muted")
        text.write("the share detected, of what the columns before it missed,", 19 * unit)
        text.write("then the share of negatives that pass.", 19 * unit, "warning")

    def _paint_grid(self, painter: QPainter, area: QRectF, steps: "tuple[Step, ...]", *, unit: float) -> None:
        rows = 1 + max(len(column.stage_ends) for column in self._columns)
        width = area.width() / len(self._columns)
        height = min(area.height() / rows, 70 * unit)
        size = min(17 * unit, 0.38 * height, 0.24 * width)

        def cell(column: int, row: int) -> QRectF:
            box = QRectF(area.left() + column * width, area.top() + (row + 1) * height, width, height)
            return box.adjusted(7 * unit, 2 * unit, -3 * unit, -2 * unit)

        visited = {(step.column, step.row): step for step in steps}
        for column, sub_classifier in enumerate(self._columns):
            _write(painter, cell(column, -1), f"C{column + 1}", "text", letters=font(1.4 * size, QFont.Weight.Bold))
            for row in range(len(sub_classifier.stage_ends)):
                step = visited.get((column, row))
                box = cell(column, row)
                ground = tint(theme.colour("good" if step.passed else "danger"), 0.3) if step else theme.colour("panel")
                painter.setPen(QPen(theme.colour("accent"), 3 * unit) if step is steps[-1] else Qt.PenStyle.NoPen)
                painter.setBrush(ground)
                painter.drawRoundedRect(box, 5 * unit, 5 * unit)
                detection, false_alarms = self.cell_texts(column, row)
                half = box.height() / 2
                _write(painter, box.adjusted(0, 2 * unit, 0, -half), detection, "text", letters=font(size))
                _write(painter, box.adjusted(0, half, 0, -2 * unit), false_alarms, "warning", letters=font(size))
        for step in steps[:-1]:
            if not step.passed:
                _paint_crossing(painter, cell(step.column, step.row), cell(step.column + 1, 0), unit=unit)


def _paint_crossing(painter: QPainter, rejecting: QRectF, following: QRectF, *, unit: float) -> None:
    """The line from the cell that rejected a window to the top of the next column."""
    x = (rejecting.right() + following.left()) / 2
    start, end = rejecting.center().y(), following.center().y()
    corners = [QPointF(rejecting.right(), start), QPointF(x, start), QPointF(x, end), QPointF(following.left(), end)]
    painter.setPen(QPen(theme.colour("danger"), 2.5 * unit))
    painter.drawPolyline(QPolygonF(corners))


def _write(painter: QPainter, area: QRectF, text: str, token: str, *, letters: QFont) -> None:
    painter.setFont(letters)
    painter.setPen(theme.colour(token))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
