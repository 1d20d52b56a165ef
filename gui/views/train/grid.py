"""The grid of sub-classifiers: a column for each horizontal one, and a row for each of its vertical stages."""

import math
import time

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QToolButton, QWidget

from faceloupe.core.base.progress import GridCell
from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.model import Model
from faceloupe.gui.views.cards import card, scrolling
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import column, label, row

FINDER = "face"

_GUTTER, _HEADER, _GAP = 26, 18, 2
_LOWEST, _TALLEST = 16, 28
_NARROWEST, _WIDEST = 120, 190
_DWELL_SECONDS = 4  # Cascades train side by side, and the view should not flicker between them.
_LIVE = "Each stage: features · detection rate · false-alarm rate, cumulative down its column."
_STORED = "Each column takes the positives that those before it missed; each row is a stage. Rates show as they train."


def _title(landmark: int) -> str:
    """A mirror pair shares a cascade, so it goes by the words that its titles share."""
    words, partner = FIVE_POINTS.titles[landmark].split(), FIVE_POINTS.titles[FIVE_POINTS.mirror[landmark]].split()
    return " ".join([word for word in words if word in partner] or words).capitalize()


def cells_of(model: Model) -> list[GridCell]:
    """The stages of a finished model, which keeps no rates."""
    cascades = {FINDER: model.finder.cascade} | {
        FIVE_POINTS.names[owner]: model.cascade_for(owner) for owner in UNMIRRORED
    }
    return [
        GridCell(name, index, stage, int(features), math.nan, math.nan)
        for name, cascade in cascades.items()
        for index, sub_classifier in enumerate(cascade.columns)
        for stage, features in enumerate(np.bincount(sub_classifier.stages))
    ]


class SubClassifierGrid(QWidget):
    """Shows one cascade at a time: the one that is growing, until the person picks another."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[str, dict[tuple[int, int], GridCell]] = {}  # by cascade, then (column, row)
        self.tabs: dict[str, QToolButton] = {}
        self._stay_until = 0.0
        self._drawing, self._legend = _Drawing(), label(role="muted", wrap=True)
        self._area = scrolling(self._drawing)
        self._area.viewport().setAutoFillBackground(False)
        self._drawing.setAutoFillBackground(False)
        group = QButtonGroup(self)
        for name, title in {
            FINDER: "Face finder",
            **{FIVE_POINTS.names[owner]: _title(owner) for owner in UNMIRRORED},
        }.items():
            tab = self.tabs[name] = QToolButton()
            tab.setText(title)
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            group.addButton(tab)
        self.tabs[FIVE_POINTS.names[UNMIRRORED[0]]].setChecked(True)
        group.buttonClicked.connect(self._pick)
        tabs = row(*self.tabs.values(), spacing=2)
        self.setLayout(column(card("Sub-classifiers", self._area, self._legend, beside=tabs)))

    def reset(self, cells: list[GridCell]) -> None:
        """Start again from a finished model's stages, or from none."""
        self.cells, self._stay_until = {name: {} for name in self.tabs}, 0.0
        for cell in cells:
            self.cells[cell.cascade][cell.column, cell.row] = cell
        self._legend.setText(_STORED if cells else _LIVE)
        self._show()

    def add(self, cell: GridCell) -> None:
        """A stage has been trained. Its column goes beside those of the finished model, if any."""
        cells = self.cells[cell.cascade]
        index = cell.column + len({old.column for old in cells.values() if math.isnan(old.detection_rate)})
        if cell.row == 0:  # Each trial of a run trains the column afresh.
            cells = self.cells[cell.cascade] = {place: old for place, old in cells.items() if place[0] != index}
        cells[index, cell.row] = cell
        self._legend.setText(_LIVE)
        if time.monotonic() > self._stay_until:
            self.tabs[cell.cascade].setChecked(True)
        if self.tabs[cell.cascade].isChecked():
            self._stay_until = max(self._stay_until, time.monotonic() + _DWELL_SECONDS)
            self._show()
            middle = self._drawing.place(index, cell.row).center().toPoint()
            self._area.ensureVisible(middle.x(), middle.y(), _NARROWEST, _TALLEST)

    def _pick(self) -> None:
        self._stay_until = math.inf
        self._show()

    def _show(self) -> None:
        self._drawing.draw(next(self.cells.get(name, {}) for name, tab in self.tabs.items() if tab.isChecked()))


class _Drawing(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._cells: dict[tuple[int, int], GridCell] = {}
        self._columns = self._rows = 0

    def draw(self, cells: dict[tuple[int, int], GridCell]) -> None:
        self._cells = cells
        self._columns, self._rows = (max((place[axis] + 1 for place in cells), default=0) for axis in (0, 1))
        rated = any(not math.isnan(cell.detection_rate) for cell in cells.values())
        self.setMinimumSize(_GUTTER + self._columns * (_NARROWEST if rated else 84), _HEADER + self._rows * _LOWEST)
        self.update()

    def place(self, index: int, stage: int) -> QRectF:
        width = min(_WIDEST, (self.width() - _GUTTER) // max(1, self._columns))
        height = min(_TALLEST, (self.height() - _HEADER) // max(1, self._rows))
        return QRectF(_GUTTER + index * width, _HEADER + stage * height, width - _GAP, height - _GAP)

    def paintEvent(self, event: QPaintEvent) -> None:
        centred = Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("muted"))
            if not self._cells:
                painter.drawText(self.rect(), centred, "No stage has been trained yet.")
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for index in range(self._columns):
                above = self.place(index, 0)
                painter.drawText(QRectF(above.left(), 0, above.width(), _HEADER - _GAP), centred, f"C{index + 1}")
            for stage in range(self._rows):
                beside = self.place(0, stage)
                painter.drawText(QRectF(0, beside.top(), _GUTTER - 6, beside.height()), centred, f"{stage + 1}")
            for place, cell in self._cells.items():
                fill, text = theme.colour("raised"), counted(cell.features, "feature")
                if not math.isnan(cell.detection_rate):
                    # Deeper as the false alarms fall, on a logarithmic scale.
                    fill = theme.colour("accent")
                    fill.setAlphaF(0.1 - 0.08 * math.log10(max(cell.false_alarm_rate, 1e-5)))
                    alarms = np.format_float_positional(100 * cell.false_alarm_rate, 2, fractional=False, trim="-")
                    text = f"{cell.features} · {cell.detection_rate:.0%} · {alarms}%"
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(fill)
                painter.drawRoundedRect(self.place(*place), 4, 4)
                painter.setPen(theme.colour("text"))
                painter.drawText(self.place(*place), centred, text)
