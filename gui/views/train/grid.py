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

FINDER = "face"  # the name of the face finder's cascade

Cells = dict[tuple[int, int], GridCell]  # by column and row

_ROW_HEADER_WIDTH = 26
_COLUMN_HEADER_HEIGHT = 18
_GAP = 2
_LEAST_HEIGHT = 16
_MOST_HEIGHT = 28
_LEAST_WIDTH = 84
_LEAST_WIDTH_WITH_RATES = 120
_MOST_WIDTH = 190
_CENTRED = Qt.AlignmentFlag.AlignCenter
_DWELL_SECONDS = 4  # Cascades train side by side, and the view should not flicker between them.
_TRAINING_LEGEND = "Each stage: features · detection rate · false-alarm rate, cumulative down its column."
_STORED_LEGEND = (
    "Each column takes the positives that those before it missed; each row is a stage. Rates show as they train."
)
_OWN = ""  # the key of the tab for a landmark that is not one of the five


def cells_of(model: Model | None, own: int = 0) -> list[GridCell]:
    """The cascade stages of a finished model, which keeps no rates."""
    if model is None:
        return []
    cascades = {FINDER: model.finder.cascade}
    if model.dense and own < len(model.scheme) and (own_cascade := model.dense.cascade_for(own)):
        cascades[model.scheme.names[own]] = own_cascade
    for landmark in UNMIRRORED:
        cascades[FIVE_POINTS.names[landmark]] = model.cascade_for(landmark)
    return [
        GridCell(name, index, stage, features=int(features), detection_rate=math.nan, false_alarm_rate=math.nan)
        for name, cascade in cascades.items()
        for index, sub_classifier in enumerate(cascade.columns)
        for stage, features in enumerate(np.bincount(sub_classifier.stages))
    ]


def _has_rates(cell: GridCell) -> bool:
    return not math.isnan(cell.detection_rate)


def _cascade_title(landmark: int) -> str:
    """The title of a landmark's cascade. A mirror pair shares one, which goes by the words that its titles share."""
    partner = FIVE_POINTS.mirror[landmark]
    words = FIVE_POINTS.titles[landmark].split()
    partner_words = FIVE_POINTS.titles[partner].split()
    shared = [word for word in words if word in partner_words]
    return " ".join(shared or words).capitalize()


class SubClassifierGrid(QWidget):
    """The card that shows one cascade at a time: the one that is growing, until the person picks another."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[str, Cells] = {}  # by cascade
        self.tabs: dict[str, QToolButton] = {}
        self._stay_until = 0.0
        self._drawing = _GridDrawing()
        self._legend = label(role="muted", wrap=True)
        self._area = scrolling(self._drawing)
        self._area.viewport().setAutoFillBackground(False)
        self._drawing.setAutoFillBackground(False)

        self._tab_group = QButtonGroup(self)
        self._tab_group.buttonClicked.connect(self._follow_tab)
        self._add_tab(FINDER, "Face finder")
        for landmark in UNMIRRORED:
            self._add_tab(FIVE_POINTS.names[landmark], _cascade_title(landmark))
        self._add_tab(_OWN, "")
        first_landmark = FIVE_POINTS.names[UNMIRRORED[0]]
        self.tabs[first_landmark].setChecked(True)
        tabs = row(*self.tabs.values(), spacing=2)
        self.setLayout(column(card("Sub-classifiers", self._area, self._legend, beside=tabs)))

    def reset(self, cells: list[GridCell]) -> None:
        """Start again from a finished model's stages, or from none."""
        self.cells = {name: {} for name in self.tabs}
        self._stay_until = 0.0
        self.tabs[_OWN].hide()
        for cell in cells:
            self.cells[self._tab_of(cell)][cell.column, cell.row] = cell
        if self.tabs[_OWN].isChecked() and not self.cells[_OWN]:
            self.tabs[FINDER].setChecked(True)
        self._legend.setText(_STORED_LEGEND if cells else _TRAINING_LEGEND)
        self._draw()

    def add(self, cell: GridCell) -> None:
        """Add a stage that has just been trained. Its column goes beside those of the finished model, if any."""
        name = self._tab_of(cell)
        cells = self.cells[name]
        finished_columns = {old.column for old in cells.values() if not _has_rates(old)}
        index = len(finished_columns) + cell.column
        if cell.row == 0:  # Each trial of a run trains the column afresh.
            cells = {position: old for position, old in cells.items() if position[0] != index}
            self.cells[name] = cells
        cells[index, cell.row] = cell
        self._legend.setText(_TRAINING_LEGEND)

        now = time.monotonic()
        tab = self.tabs[name]
        if now > self._stay_until:
            tab.setChecked(True)
        if tab.isChecked():
            self._stay_until = max(self._stay_until, now + _DWELL_SECONDS)
            self._draw()
            middle = self._drawing.cell_rect(index, cell.row).center().toPoint()
            self._area.ensureVisible(middle.x(), middle.y(), _LEAST_WIDTH_WITH_RATES, _MOST_HEIGHT)

    def _tab_of(self, cell: GridCell) -> str:
        """The key of a cell's tab. One tab serves whichever of the scheme's own landmarks is chosen."""
        if cell.cascade in self.tabs:
            return cell.cascade
        self.tabs[_OWN].setText(cell.cascade[:18].replace("&", "&&"))
        self.tabs[_OWN].show()
        return _OWN

    def _add_tab(self, name: str, title: str) -> None:
        tab = QToolButton()
        tab.setText(title)
        tab.setProperty("role", "tab")
        tab.setCheckable(True)
        self._tab_group.addButton(tab)
        self.tabs[name] = tab

    def _follow_tab(self) -> None:
        self._stay_until = math.inf
        self._draw()

    def _draw(self) -> None:
        chosen = next(name for name, tab in self.tabs.items() if tab.isChecked())
        self._drawing.draw(self.cells.get(chosen, {}))


class _GridDrawing(QWidget):
    """The cells of one cascade, under numbered headers."""

    def __init__(self) -> None:
        super().__init__()
        self._cells: Cells = {}
        self._columns = 0
        self._rows = 0

    def draw(self, cells: Cells) -> None:
        self._cells = cells
        self._columns = max((index + 1 for index, _ in cells), default=0)
        self._rows = max((stage + 1 for _, stage in cells), default=0)
        width = _LEAST_WIDTH_WITH_RATES if any(map(_has_rates, cells.values())) else _LEAST_WIDTH
        self.setMinimumWidth(_ROW_HEADER_WIDTH + self._columns * width)
        self.setMinimumHeight(_COLUMN_HEADER_HEIGHT + self._rows * _LEAST_HEIGHT)
        self.update()

    def cell_rect(self, index: int, stage: int) -> QRectF:
        free_width = self.width() - _ROW_HEADER_WIDTH
        free_height = self.height() - _COLUMN_HEADER_HEIGHT
        width = min(_MOST_WIDTH, free_width // max(1, self._columns))
        height = min(_MOST_HEIGHT, free_height // max(1, self._rows))
        left = _ROW_HEADER_WIDTH + index * width
        top = _COLUMN_HEADER_HEIGHT + stage * height
        return QRectF(left, top, width - _GAP, height - _GAP)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("muted"))
            if not self._cells:
                painter.drawText(self.rect(), _CENTRED, "No stage has been trained yet.")
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            self._paint_headers(painter)
            for (index, stage), cell in self._cells.items():
                _paint_cell(painter, self.cell_rect(index, stage), cell)

    def _paint_headers(self, painter: QPainter) -> None:
        for index in range(self._columns):
            cell = self.cell_rect(index, 0)
            header = QRectF(cell.left(), 0, cell.width(), _COLUMN_HEADER_HEIGHT - _GAP)
            painter.drawText(header, _CENTRED, f"C{index + 1}")
        for stage in range(self._rows):
            cell = self.cell_rect(0, stage)
            header = QRectF(0, cell.top(), _ROW_HEADER_WIDTH - 6, cell.height())
            painter.drawText(header, _CENTRED, f"{stage + 1}")


def _paint_cell(painter: QPainter, rect: QRectF, cell: GridCell) -> None:
    if _has_rates(cell):
        # Deeper as the false alarms fall, on a logarithmic scale.
        decades = -math.log10(max(cell.false_alarm_rate, 1e-5))
        fill = theme.colour("accent")
        fill.setAlphaF(0.1 + 0.08 * decades)
        alarms = np.format_float_positional(100 * cell.false_alarm_rate, 2, fractional=False, trim="-")
        text = f"{cell.features} · {cell.detection_rate:.0%} · {alarms}%"
    else:
        fill = theme.colour("raised")
        text = counted(cell.features, "feature")
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(rect, 4, 4)
    painter.setPen(theme.colour("text"))
    painter.drawText(rect, _CENTRED, text)
