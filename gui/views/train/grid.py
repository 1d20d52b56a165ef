"""The grid of sub-classifiers: a column for each horizontal one, and a row for each of its vertical stages."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QToolButton, QWidget

from core.cascade.locate import OWNERS
from core.model import Model
from core.progress import GridCell
from core.scheme import SCHEME
from gui import theme
from gui.views.cards import card, scrolling
from gui.widgets import column, label, row

FINDER = "face"

_GUTTER, _HEADER, _ROW, _GAP = 26, 22, 26, 3
_NARROWEST, _WIDEST = 128, 190
_LIVE = "Each stage: features · detection rate · false-alarm rate, cumulative down its column."
_STORED = "The model in use, with the number of features in each stage. Rates show while a column is trained."


def _title(landmark: int) -> str:
    """A mirror pair shares a cascade, so it goes by the words that its titles share."""
    words, partner = SCHEME.titles[landmark].split(), SCHEME.titles[SCHEME.mirror[landmark]].split()
    return " ".join([word for word in words if word in partner] or words).capitalize()


def cells_of(model: Model) -> list[GridCell]:
    """The stages of a finished model, which keeps no rates."""
    cascades = {FINDER: model.finder.cascade} | {SCHEME.names[owner]: model.cascade_for(owner) for owner in OWNERS}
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
        self._following = True
        self._drawing, self._legend = _Drawing(), label(role="muted", wrap=True)
        self._area = scrolling(self._drawing)
        self._area.viewport().setAutoFillBackground(False)
        self._drawing.setAutoFillBackground(False)
        group = QButtonGroup(self)
        for name, title in {FINDER: "Face finder", **{SCHEME.names[owner]: _title(owner) for owner in OWNERS}}.items():
            tab = self.tabs[name] = QToolButton()
            tab.setText(title)
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            group.addButton(tab)
        self.tabs[FINDER].setChecked(True)
        group.buttonClicked.connect(self._pick)
        tabs = row(*self.tabs.values(), spacing=2)
        self.setLayout(column(card("Sub-classifiers", self._area, self._legend, beside=tabs)))

    def reset(self, cells: list[GridCell]) -> None:
        """Start again from a finished model's stages, or from none."""
        self.cells, self._following = {name: {} for name in self.tabs}, True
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
        if self._following:
            self.tabs[cell.cascade].setChecked(True)
        self._show()
        if self._following:
            self._area.ensureVisible(
                *self._drawing.place(index, cell.row).center().toPoint().toTuple(), _NARROWEST, _ROW
            )

    def _pick(self) -> None:
        self._following = False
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
        self.setMinimumSize(_GUTTER + self._columns * (_NARROWEST if rated else 60), _HEADER + self._rows * _ROW)
        self.update()

    def place(self, index: int, stage: int) -> QRectF:
        width = min(_WIDEST, (self.width() - _GUTTER) // max(1, self._columns))
        return QRectF(_GUTTER + index * width, _HEADER + stage * _ROW, width - _GAP, _ROW - _GAP)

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
                painter.drawText(self.place(index, -1).translated(0, _GAP), centred, f"C{index + 1}")
            for stage in range(self._rows):
                painter.drawText(
                    QRectF(0, self.place(0, stage).top(), _GUTTER - 6, _ROW - _GAP), centred, f"{stage + 1}"
                )
            for place, cell in self._cells.items():
                fill, text = theme.colour("raised"), f"{cell.features:,}"
                if not math.isnan(cell.detection_rate):
                    # Deeper as the false alarms fall, on a logarithmic scale.
                    fill = theme.colour("accent")
                    fill.setAlphaF(0.1 - 0.08 * math.log10(max(cell.false_alarm_rate, 1e-5)))
                    alarms = np.format_float_positional(100 * cell.false_alarm_rate, 2, fractional=False, trim="-")
                    text += f" · {cell.detection_rate:.0%} · {alarms}%"
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(fill)
                painter.drawRoundedRect(self.place(*place), 4, 4)
                painter.setPen(theme.colour("text"))
                painter.drawText(self.place(*place), centred, text)
