"""The left column: what the picked stage does, this image's numbers for it, and the error after each stage."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLayout, QWidget

from faceloupe.core.base.wording import milliseconds
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.controls.panel import LayerDetails
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.layers.traced_face import Verdict
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.text import font
from faceloupe.gui.widgets.common import column, frame, label, set_role

WIDTH = 252
_ROW = 20
_TURNED_HEIGHT = 170


class Caption(QWidget):
    """A stage's words and numbers, set as on its slide."""

    def __init__(self) -> None:
        super().__init__()
        self.name = ""
        self.drawing: Drawing | None = None
        self._picture: Picture | None = None
        self.setFixedWidth(WIDTH)

    def describe(self, name: str, drawing: Drawing | None, picture: Picture | None) -> None:
        self.name, self.drawing, self._picture = name, drawing, picture
        self.setFixedHeight(round(self._write(None)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._write(painter)

    def _write(self, painter: QPainter | None) -> float:
        text = TextColumn(painter, 0, 0, WIDTH)
        if self.name:
            layer, drawing = LAYERS[self.name], self.drawing
            text.write(layer.group.upper(), 11, "accent", QFont.Weight.DemiBold)
            text.write(layer.title, 20, weight=QFont.Weight.DemiBold, leading=1.45)
            text.skip(2)
            text.write(layer.description, 12, "muted", leading=1.42)
            text.skip(10)
            text.equation(layer.equation, 14)
            text.skip(10)
            if drawing:
                time = [] if drawing.seconds is None else [(layer.timed or "time", milliseconds(drawing.seconds))]
                text.figures([*drawing.metrics, *time], 16, 2)
            if drawing and drawing.view_rect.angle and self._picture:  # The canvas cannot turn, so this is shown here.
                area = QRectF(
                    0,
                    text.bottom,
                    _TURNED_HEIGHT * drawing.view_rect.extent[0] / drawing.view_rect.extent[1],
                    _TURNED_HEIGHT,
                )
                text.skip(_TURNED_HEIGHT)
                if painter:
                    overlays, rounding = [(Overlay([(drawing, 1.0)]), 1.0)], (6, theme.colour("panel"))
                    paint_scene(
                        painter, area, self._picture, drawing.view_rect, overlays, weight=0.7, rounding=rounding
                    )
        return text.bottom


class ErrorList(QWidget):
    """Each stage that a confirmed label can judge, with its error. A click picks the stage."""

    def __init__(self, choice: LayerSelection) -> None:
        super().__init__()
        self._choice = choice
        self.verdicts: dict[str, Verdict] = {}
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def refresh(self) -> None:
        stages = self._choice.overview.stages() if self._choice.overview else {}
        self.verdicts = {name: drawing.verdict for name, drawing in stages.items() if drawing.verdict}
        self.setFixedHeight(_ROW * len(self.verdicts))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.rect().contains(event.position().toPoint()):
            self._choice.picked.emit(list(self.verdicts)[event.position().toPoint().y() // _ROW])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for index, (name, verdict) in enumerate(self.verdicts.items()):
                line, on = QRectF(0, index * _ROW, self.width(), _ROW), name in self._choice.on
                colour = theme.colour("danger" if verdict.wrong else "good")
                icon = "close-circle" if verdict.wrong else "check-circle-outline"
                theme.draw_icon(painter, QRectF(0, line.top() + 3, 14, 14).toRect(), icon, colour)
                painter.setFont(font(12, QFont.Weight.DemiBold if on else QFont.Weight.Normal))
                painter.setPen(theme.colour("text" if on else "muted"))
                painter.drawText(line.adjusted(20, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, LAYERS[name].title)
                painter.setPen(colour)
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, verdict.figure)


class StageColumn(QWidget):
    """Describes the layer that was switched on last."""

    def __init__(self, choice: LayerSelection) -> None:
        super().__init__()
        self._choice = choice
        self.caption, self.details, self.errors = Caption(), LayerDetails(choice), ErrorList(choice)
        self.verdict = label(wrap=True)
        self._heading = label("ERROR AFTER EACH STAGE", "heading")
        self._rule = frame("rule")
        self._rule.setFixedHeight(1)
        parts = self.caption, self.details, self.verdict, self._rule, self._heading, self.errors, None
        self._layout = column(*parts, spacing=8)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self.setLayout(self._layout)
        choice.changed.connect(self._refresh)
        choice.drawings_changed.connect(self._refresh)
        choice.overviewed.connect(self._list_errors)
        self._refresh()

    def _refresh(self) -> None:
        choice, name = self._choice, next(reversed(self._choice.on), "")
        drawing = choice.drawings.drawing(name, choice.looks[name].variant) if name and choice.drawings else None
        self.caption.describe(name, drawing, choice.drawings.traced.picture if choice.drawings else None)
        self.details.setVisible(bool(name))
        if name:
            self.details.describe(name)
        verdict = drawing.verdict if drawing else None
        self.verdict.setVisible(verdict is not None)
        if verdict:
            self.verdict.setText(f"{verdict.text}.")
            set_role(self.verdict, "danger" if verdict.wrong else "good")
        self._list_errors()

    def _list_errors(self) -> None:
        self.errors.refresh()
        for part in (self._rule, self._heading):
            part.setVisible(bool(self.errors.verdicts))
        self._layout.activate()  # Left to the scroll area, the parts would overlap for a frame.
